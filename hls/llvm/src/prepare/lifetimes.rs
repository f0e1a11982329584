//! Keeps variables from seeming to live longer than they do.

use crate::ll::{Inserter, Module, Opcode, Shape, Val};

/// A larger variable is unlikely to become values.
const MAX_CLEARED_BYTES: u64 = 512;

fn calls(module: &Module, name: &'static str) -> impl Iterator<Item = Val> {
    module.functions().filter(move |function| function.name().starts_with(name)).flat_map(Val::calls)
}

/// Each end of a lifetime makes `break` and `continue` pass through a shared block.
pub fn remove_ends(module: &Module) {
    calls(module, "llvm.lifetime.end").for_each(Val::erase);
}

/// Otherwise a variable that is set in part, or under a condition, carries its old value round the loop.
pub fn clear_at_starts(module: &Module) {
    for start in calls(module, "llvm.lifetime.start") {
        let slot = start.operand(1);
        if slot.is(Opcode::LLVMAlloca)
            && slot.operand(0).integer() == Some(1)
            && let bytes @ 1..=MAX_CLEARED_BYTES = module.layout().bytes(slot.allocated_type())
        {
            let ty = match slot.allocated_type().shape() {
                Shape::Struct(_) | Shape::Array(..) => module.integer_type(8 * bytes as u32),
                _ => slot.allocated_type(),
            };
            Inserter::before(start).store(ty.undefined(), slot, slot.alignment());
        }
    }
}

pub fn remove_undefined_stores(kernel: Val) {
    let is_void = |at: &Val| at.is(Opcode::LLVMStore) && at.operand(0).is_undefined() && !at.is_ordered();
    kernel.instructions().filter(is_void).for_each(Val::erase);
}
