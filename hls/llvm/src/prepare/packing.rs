//! Makes values of what the source can only pass by address, so that LLVM keeps them out of memory.

use weir_frontend::markers;

use crate::ll::{Inserter, Module, Opcode, Shape, Type, Val};

/// The type to move a variable as. A struct or union goes in words, since its own type leaves out
/// bytes that another member of a union may use.
fn moved_type(module: &Module, address: Val) -> Option<(Type, u32)> {
    let slot = Some(address.uncast()).filter(|slot| slot.is(Opcode::LLVMAlloca))?;
    let (ty, align) = (slot.allocated_type(), slot.alignment());
    if !matches!(ty.shape(), Shape::Struct(_) | Shape::Array(..)) {
        return Some((ty, align));
    }
    let bytes = module.layout().bytes(ty);
    let word = [4, 2, 1].into_iter().find(|&word| word <= align && bytes.is_multiple_of(word.into()))?;
    Some((module.integer_type(8 * word).array(bytes / u64::from(word)), align))
}

pub fn expand(module: &Module) {
    let parcel = module.integer_type(32);
    for name in [markers::PACK, markers::UNPACK] {
        for call in module.function(name).map(Val::calls).unwrap_or_default() {
            let (arguments, insert) = (call.arguments(), Inserter::before(call));
            let Some((ty, align)) = arguments.get(1).and_then(|&address| moved_type(module, address)) else {
                continue;
            };
            let typed_name = format!("{name}.{}", ty.text());
            if name == markers::PACK {
                let pack = module.declare(&typed_name, parcel, &[ty]);
                call.replace_with(insert.call(pack, &[insert.load(ty, arguments[1], align)]));
            } else {
                let unpack = module.declare(&typed_name, ty, &[parcel]);
                insert.store(insert.call(unpack, &arguments[..1]), arguments[1], align);
            }
            call.erase();
        }
    }
}

/// Gives a kernel its own copy of each struct argument, so that the argument is only ever read.
pub fn copy_structs(module: &Module, kernel: Val) {
    let Some(first) = kernel.instructions().next() else { return };
    for (index, parameter) in (0..).zip(kernel.parameters()) {
        if let Some(ty) = kernel.by_value_type(index).filter(|_| parameter.ty().address_space() == 0) {
            let insert = Inserter::before(first);
            let copy = insert.allocate(ty);
            parameter.replace_with(copy);
            let bytes = module.integer_type(64).constant(module.layout().bytes(ty));
            insert.copy(copy, parameter, copy.alignment(), bytes);
        }
    }
}
