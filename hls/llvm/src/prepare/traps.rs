//! Turns a branch to a failed check into a conditional trap. The run ends there anyway, and a loop
//! without that exit has a trip count.

use weir_frontend::markers;

use crate::ll::{Block, Inserter, Kind, Module, Opcode, Val};

/// `abort`, a failed `assert` and Rust's panics.
pub fn is_trap(call: Val) -> bool {
    call.callee().is_some_and(|callee| {
        callee.kind() == Kind::Function && callee.has_attribute(None, "noreturn")
            || callee.name() == "llvm.debugtrap"
    })
}

/// The trap of a block that does nothing else that a user could see.
fn trap_in(block: Block) -> Option<Val> {
    let is_visible =
        |at: &Val| at.callee().is_some() && !at.callee_name().starts_with("llvm.") || is_trap(*at);
    block.instructions().find(is_visible).filter(|&call| is_trap(call))
}

/// Says whether there was any.
pub fn straighten(module: &Module, kernel: Val) -> bool {
    let (bit, mut found) = (module.integer_type(1), false);
    for block in kernel.blocks().filter(|block| block.terminator().is(Opcode::LLVMBr)) {
        let (branch, traps) = (block.terminator(), block.successors().into_iter().map(trap_in));
        let (trap, if_false) = match traps.collect::<Vec<_>>()[..] {
            [Some(trap), None] => (trap, bit.constant(0)),
            [None, Some(trap)] => (trap, bit.constant(1)),
            _ => continue,
        };
        let insert = Inserter::before(branch).placed_like(trap);
        let fails = insert.binary(Opcode::LLVMXor, branch.operand(0), if_false);
        insert.call(module.declare(markers::TRAP, bit, &[bit]), &[fails]);
        branch.set_operand(0, if_false);
        found = true;
    }
    found
}
