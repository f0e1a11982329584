# Makes LLVM IR of one matrix product in three ways. Then: weir run c.toml rust.toml polly.toml --check -o out
# Both compilers leave loops whole here, since weir unrolls and vectorises for hardware itself.
all: c.ll rust.ll polly.ll

c.ll: gemm.c
	clang-19 -g -O1 -S -emit-llvm $< -o $@

rust.ll: gemm.rs
	rustc --edition 2024 --crate-type lib -g -C opt-level=1 -C panic=abort \
	  -C no-prepopulate-passes --emit llvm-ir $< -o $@

# Polly's own pattern for matrix products would call malloc.
polly.ll: gemm.c
	clang-19 -g -O1 -Xclang -disable-llvm-passes -S -emit-llvm $< -o - | \
	  opt-19 -S -passes='default<O1>' -disable-loop-unrolling -polly -polly-process-unprofitable \
	  -polly-pattern-matching-based-opts=false -polly-default-tile-size=8 -o $@
