//! Reports the arrays that have no load or store left, as their elements have become values.

use std::collections::HashSet;

use weir_ir::{Kernel, OpKind, Space, Stmt};
use weir_report::{Memory, MemoryKind};

/// `planned` are the arrays that do have loads or stores.
pub fn describe(kernel: &Kernel, planned: &[Memory]) -> Vec<Memory> {
    let mut seen: HashSet<_> = planned.iter().map(|memory| memory.at).collect();
    let shifted = shifted_arrays(kernel);
    let promoted = kernel.memories.values().filter(|memory| {
        memory.space != Space::Constant && memory.attributes.merge.is_none() && seen.insert(memory.span)
    });
    let describe = |memory: &weir_ir::Memory| Memory {
        name: memory.name.clone(),
        at: memory.span,
        kind: match shifted.contains(memory.name.as_str()) {
            true => MemoryKind::ShiftRegister,
            false => MemoryKind::Registers,
        },
        banks: 1,
        bank_width_bytes: memory.element_bytes.max(1),
        replicas: 1,
        conflict_free: true,
        bytes: memory.bytes,
        element_bytes: memory.element_bytes,
        shape: memory.shape.clone(),
        built_from: "registers".to_owned(),
        bank_function: "0".to_owned(),
        depth: memory.shape.iter().product(),
        copies: 1,
        attributes: "register".to_owned(),
        notes: vec!["every index is a constant, so its elements are values of the pipeline".to_owned()],
        ..Memory::default()
    };
    promoted.map(describe).collect()
}

/// The array that a value named like `rows[7]` came from.
pub fn array_of(value_name: &str) -> Option<&str> {
    Some(value_name.split_once('[')?.0)
}

/// Those in which one element takes the value that another had in the iteration before, or that have a ring.
fn shifted_arrays(kernel: &Kernel) -> HashSet<&str> {
    let array = |value: weir_ir::Value| array_of(kernel.ops[value].name.as_deref()?);
    let mut shifted: HashSet<_> = kernel.memories.values().filter_map(|ring| array_of(&ring.name)).collect();
    kernel.walk(|stmt, _| {
        let Stmt::Loop(id) = stmt else { return };
        for link in &kernel.loops[id].carried {
            let next = &kernel.ops[link.next];
            let sources = if next.kind == OpKind::Select { &next.args[1..] } else { &[link.next][..] };
            let is_neighbour = |&source: &_| {
                source != link.current
                    && kernel.ops[source].kind == OpKind::FromLoop
                    && array(source) == array(link.current)
            };
            shifted.extend(array(link.current).filter(|_| sources.iter().any(is_neighbour)));
        }
    });
    shifted
}
