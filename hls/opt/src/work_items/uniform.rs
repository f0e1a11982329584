//! Finds the values that all work-items of a group share, and makes them all go round a loop with
//! a barrier together.

use weir_ir::{
    Binary, Builder, Carried, Compare, Exit, Kernel, LoopId, OpKind, Order, SecondaryMap, Sign, Stmt, Value,
};

use crate::build::effects_within;
use crate::{masked, rewrite_bodies};

/// Whether each value may differ between work-items. All that a loop without a barrier defines does.
pub(super) fn varying(kernel: &Kernel) -> SecondaryMap<Value, bool> {
    let stores: Vec<_> =
        effects_within(kernel, None).into_iter().filter(|&value| kernel.is_store(value)).collect();
    let mut written: Vec<_> =
        stores.iter().filter_map(|&store| kernel.ops[store].kind.access()).map(|it| &it.place).collect();
    written.dedup();
    let shares_loads = kernel.has_barrier(None);
    let mut shared_loops = SecondaryMap::new();
    kernel.loops_inside(None).into_iter().for_each(|id| shared_loops[id] = kernel.has_barrier(Some(id)));

    let mut varying = SecondaryMap::<Value, bool>::new();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        kernel.walk(|stmt, around| match stmt {
            Stmt::Op(value) => {
                let op = &kernel.ops[value];
                let by_itself = match &op.kind {
                    OpKind::LocalId(_) | OpKind::GlobalId(_) => true,
                    OpKind::Load(access) if shares_loads && access.order != Order::Volatile => {
                        written.iter().any(|place| crate::accesses::overlap(kernel, place, &access.place))
                    }
                    kind => !kind.is_pure(),
                };
                let is_private = around.is_some_and(|id| !shared_loops[id]);
                let now = by_itself || is_private || op.args.iter().any(|&arg| varying[arg]);
                changed |= now != std::mem::replace(&mut varying[value], now);
            }
            Stmt::Loop(id) => {
                let it = &kernel.loops[id];
                varying[it.counter] = !shared_loops[id];
                for c in &it.carried {
                    let now = !shared_loops[id] || varying[c.init] || varying[c.next];
                    changed |= now != std::mem::replace(&mut varying[c.current], now);
                    varying[c.result] = now;
                }
            }
        });
    }
    varying
}

/// Afterwards a loop with a barrier has a shared guard and count, or else it is a `While` loop that
/// has to run for as long as any work-item asks, and that leaves the others as they are.
pub(super) fn converge(kernel: &mut Kernel) {
    let mut done = SecondaryMap::<LoopId, bool>::new();
    loop {
        let varying = varying(kernel);
        let diverges = |&id: &LoopId| {
            let it = &kernel.loops[id];
            !done[id] && (varying[it.guard] || varying[it.exit.value()]) && kernel.has_barrier(Some(id))
        };
        let Some(id) = kernel.loops_inside(None).into_iter().find(diverges) else { return };
        done[id] = true;
        rewrite_bodies(kernel, |b, stmt| {
            if stmt == Stmt::Loop(id) {
                keep_company(b, id, &varying);
            }
            b.body.push(stmt);
        });
    }
}

fn keep_company(b: &mut Builder, id: LoopId, varying: &SecondaryMap<Value, bool>) {
    let old = b.kernel.loops[id].clone();
    let runs = b.runs(id);
    let mut active = b.carried(runs);
    let (body, mut carried) = b.nested(|b| {
        for &stmt in &old.body {
            match stmt {
                Stmt::Op(value) if b.kernel.ops[value].kind.takes_enable() => {
                    b.kernel.ops[value].args[0] = masked(b, b.kernel.ops[value].args[0], active.current);
                }
                Stmt::Op(_) => {}
                Stmt::Loop(inner) => {
                    b.kernel.loops[inner].guard = b.and(b.kernel.loops[inner].guard, active.current)
                }
            }
            b.body.push(stmt);
        }
        let again = match old.exit {
            Exit::While(again) => again,
            Exit::Count(count) => {
                let next = b.with_number(Binary::Add, old.counter, 1);
                b.compare(Compare::Less(Sign::Unsigned), next, count)
            }
        };
        active.next = b.and(active.current, again);
        let mut carried = Vec::new();
        for c in &old.carried {
            let mut own = *c;
            // Those who still run agree on the value, but each leaves with its own.
            if !varying[c.current] {
                own.current = b.loop_value(b.width(c.init));
                carried.push(Carried { result: b.loop_value(b.width(c.init)), ..*c });
            }
            carried.push(Carried { next: b.select(active.current, c.next, own.current), ..own });
        }
        carried
    });
    carried.push(active);
    let guard = if varying[old.guard] { b.number(1, 1) } else { old.guard };
    let it = &mut b.kernel.loops[id];
    (it.guard, it.exit, it.body, it.carried) = (guard, Exit::While(active.next), body, carried);
}
