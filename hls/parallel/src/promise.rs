//! Writes what the analysis proved onto the loops, so that it outlives passes after which the same
//! could no longer be proved: a masked wide access seems to reach into the next row.

use indexmap::IndexSet;
use weir_analysis::Dependence;
use weir_ir::{Ivdep, Kernel, LoopId, Place, Value};

use crate::nest::Nest;

pub fn record(nest: &Nest, kernel: &mut Kernel) {
    for &id in nest.loops.iter().filter(|&&id| nest.observable(id).is_none()) {
        if nest.carried_by(id).next().is_none() {
            kernel.loops[id].parallel = true;
            continue;
        }
        let mut places: Vec<&Place> = Vec::new();
        for place in nest.accesses(id).into_iter().filter_map(|access| nest.analysis.place(access)) {
            if !places.contains(&place) {
                places.push(place);
            }
        }
        kernel.loops[id].pragmas.ivdep.extend(places.into_iter().filter_map(|place| {
            let touches = |end| nest.analysis.place(end) == Some(place);
            let safelen =
                nest.carried_by(id).filter(|d| touches(d.from) || touches(d.to)).map(|d| d.distance).min();
            let array = Some(place.clone());
            if safelen != Some(1) {
                return Some(Ivdep { safelen, array, of_loads: false });
            }
            // Only a load that waits for a store costs a trip to memory.
            let is_reread = nest.rereads(id).any(|d| touches(d.from) || touches(d.to));
            (matches!(place, Place::Global(_)) && !is_reread).then_some(Ivdep {
                safelen: None,
                array,
                of_loads: true,
            })
        }));
    }
}

/// The buffers of which one run of a loop stores no byte twice, so that the stores of its lanes need no order.
pub fn written_once<'a>(
    nest: &Nest,
    id: LoopId,
    inside: impl IntoIterator<Item = &'a Dependence>,
) -> Vec<Place> {
    let stored = |access: Value| nest.analysis.place(access).filter(|_| nest.kernel.is_store(access));
    let mut places: IndexSet<_> = nest.accesses(id).into_iter().filter_map(stored).collect();
    for dependence in inside.into_iter().filter(|it| nest.kernel.is_store(it.to)) {
        places.retain(|&place| stored(dependence.from) != Some(place));
    }
    places.into_iter().filter(|place| matches!(place, Place::Global(_))).cloned().collect()
}

/// What is left of promises when each iteration does `factor` of the old ones.
pub fn coarsen(promises: &[Ivdep], factor: u32) -> impl Iterator<Item = Ivdep> {
    let scaled =
        move |old: &Ivdep| Ivdep { safelen: old.safelen.map(|n| n / u64::from(factor)), ..old.clone() };
    promises.iter().map(scaled).filter(|promise| promise.safelen != Some(0))
}
