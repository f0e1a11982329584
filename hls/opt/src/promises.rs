//! Takes back what a loop promises of its iterations, for a pass that makes them depend on each other.

use weir_ir::{Ivdep, Kernel, LoopId, Place};

/// What it promised of all other places still holds.
pub fn withdraw_promises(kernel: &mut Kernel, id: LoopId, places: &[&Place]) {
    let it = &mut kernel.loops[id];
    let covers_all = |promise: &Ivdep| promise.array.is_none() && promise.safelen.is_none();
    let was_free = std::mem::take(&mut it.parallel) || it.pragmas.ivdep.iter().any(covers_all);
    it.pragmas.ivdep.retain(|promise| promise.array.as_ref().is_some_and(|array| !places.contains(&array)));
    if !was_free {
        return;
    }
    let accesses = kernel.ops_within(id).into_iter().filter_map(|value| kernel.ops[value].kind.access());
    let others: Vec<_> = accesses.map(|it| &it.place).filter(|it| !places.contains(it)).cloned().collect();
    let it = &mut kernel.loops[id];
    for other in others {
        let promise = Ivdep { safelen: None, array: Some(other), of_loads: false };
        if !it.pragmas.ivdep.contains(&promise) {
            it.pragmas.ivdep.push(promise);
        }
    }
}
