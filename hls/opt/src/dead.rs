//! Drops whatever has no bearing on an effect.

use weir_ir::{Kernel, LoopId, MemoryId, Nesting, OpKind, Order, Place, SecondaryMap, Stmt, Value};

/// For a current value or a result, its loop and its index among that loop's carried values.
pub(crate) fn carriers(kernel: &Kernel) -> SecondaryMap<Value, Option<(LoopId, usize)>> {
    let mut carriers = SecondaryMap::new();
    for id in kernel.loops_inside(None) {
        for (index, c) in kernel.loops[id].carried.iter().enumerate() {
            (carriers[c.current], carriers[c.result]) = (Some((id, index)), Some((id, index)));
        }
    }
    carriers
}

pub(crate) fn drop_dead_code(kernel: &mut Kernel) {
    let live = Live::new(kernel);
    let stays = |stmt: &Stmt| match *stmt {
        Stmt::Op(value) => live.values[value],
        Stmt::Loop(id) => live.loops[id],
    };
    kernel.body.retain(stays);
    for it in kernel.loops.values_mut() {
        it.body.retain(stays);
        it.carried.retain(|c| live.values[c.current] || live.values[c.result]);
        it.fresh.retain(|&memory| live.memories[memory]);
    }
}

#[derive(Default)]
struct Live {
    values: SecondaryMap<Value, bool>,
    loops: SecondaryMap<LoopId, bool>,
    memories: SecondaryMap<MemoryId, bool>,
}

impl Live {
    fn new(kernel: &Kernel) -> Self {
        let (nesting, carriers) = (Nesting::new(kernel), carriers(kernel));
        let mut pending = Vec::new();
        // A store on the chip matters once a load of its memory does.
        let mut stores = SecondaryMap::<MemoryId, Vec<Value>>::new();
        kernel.walk(|stmt, _| {
            let Stmt::Op(value) = stmt else { return };
            match &kernel.ops[value].kind {
                OpKind::Load(access) if access.order != Order::Volatile => {}
                OpKind::Store(access) if access.order != Order::Volatile => match access.place {
                    Place::OnChip(memory) => stores[memory].push(value),
                    Place::Global(_) => pending.push(value),
                },
                kind => pending.extend(kind.takes_enable().then_some(value)),
            }
        });
        let mut live = Self::default();
        while let Some(value) = pending.pop() {
            if std::mem::replace(&mut live.values[value], true) {
                continue;
            }
            pending.extend(&kernel.ops[value].args);
            if let Some(memory) = kernel.memory_of(value) {
                live.memories[memory] = true;
                pending.append(&mut stores[memory]);
            }
            let mut around = nesting.of_value[value];
            if let Some((id, index)) = carriers[value] {
                let c = kernel.loops[id].carried[index];
                pending.extend([c.init, c.next]);
                around = Some(id);
            }
            while let Some(id) = around.filter(|&id| !std::mem::replace(&mut live.loops[id], true)) {
                pending.extend([kernel.loops[id].guard, kernel.loops[id].exit.value()]);
                around = nesting.of_loop[id];
            }
        }
        live
    }
}
