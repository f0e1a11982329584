# Each prove_*.v has one output, `broken`. ABC's PDR proves that no sequence of inputs ever raises it.
PROOFS := $(basename $(wildcard prove_*.v))
RTL := $(wildcard ../rtl/flow/*.v ../rtl/global/*.v)
TO_GATES := memory_map; techmap; opt -fast -keepdc; dffunmap; aigmap; setundef -anyseq
BUILD := ../../target/proofs

.PHONY: all $(PROOFS)
all: $(PROOFS)

# Undefined bits, and registers and RAMs without an initial value, may have any value.
$(PROOFS): %: %.v
	@mkdir -p $(BUILD)
	@yosys -q -p 'read_verilog $< $(RTL); prep -flatten -top $@; $(TO_GATES); write_aiger -zinit $(BUILD)/$@.aig'
	@yosys-abc -c 'read $(BUILD)/$@.aig; strash; dc2; pdr -T 600' > $(BUILD)/$@.log
	@grep -q 'Property proved' $(BUILD)/$@.log || { tail -n 3 $(BUILD)/$@.log; exit 1; }
	@echo '$@: proved'
