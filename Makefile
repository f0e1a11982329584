CARGO ?= cargo
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

RUN_PACKAGES := clang-19 libllvm19 libclc-19 verilator g++ zlib1g-dev ocl-icd-opencl-dev
BUILD_PACKAGES := $(RUN_PACKAGES) llvm-19-dev libclang-19-dev libpolly-19-dev libzstd-dev cmake
TEST_PACKAGES := $(BUILD_PACKAGES) iverilog yosys pocl-opencl-icd clinfo clang-format-19 shellcheck

# Installs those of the packages that are missing.
define install_packages
	@missing=$$(for package in $(1); do \
	  dpkg-query -W -f '$${Status}' $$package 2>/dev/null | grep -q 'ok installed' || echo $$package; done); \
	if [ -n "$$missing" ]; then \
	  $(SUDO) apt-get update -q && \
	  $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends $$missing; fi
endef

.PHONY: build build-packages test-packages demo test test-builtins lint prove bench fuzz

build:
	$(CARGO) build --locked --release

build-packages:
	$(call install_packages,$(BUILD_PACKAGES))

test-packages:
	$(call install_packages,$(TEST_PACKAGES))

demo: build-packages
	$(MAKE) build
	target/release/weir run examples/blur.toml --check -o target/demo

test:
	$(CARGO) test --locked --workspace

# Every length of vector in the interpreter, and every scalar function in Verilator.
test-builtins:
	WEIR_LANES=1,2,3,4,8,16 WEIR_SAMPLES=5000 $(CARGO) test --locked -p weir-llvm builtins
	WEIR_ALL_BUILTINS=1 $(CARGO) test --locked -p weir-tests --test language builtins

prove:
	$(MAKE) -C rtl-templates/proofs

lint:
	clang-format-19 --dry-run -Werror sim/verilator-sys/cpp/* hls/llvm/library/* hls/frontend/include/*
	shellcheck .ci/run

bench: build
	target/release/weir-bench --chart docs/bench.svg
	target/release/weir-bench tests/polybench/*.toml

# Fresh seeds each time. A failure is shrunk and left in target/fuzz.
FROM ?= $(shell date +%s)
fuzz: build
	target/release/weir-fuzz --from $(FROM) --count 30000
	target/release/weir-fuzz --from $(FROM) --count 3000 --to rtl
	target/release/weir-fuzz --from $(FROM) --count 1000 --memories --to rtl
	target/release/weir-fuzz --from $(FROM) --count 1000 --csmith
	target/release/weir-fuzz --from $(FROM) --count 240 --csmith --to rtl
