//! Restates a dependence between the runs of an inner loop as one between its iterations, so that a
//! run need not wait for the end of the one before.

use weir_ir::{LoopId, Place};

use crate::{Analysis, Dependence, Direction};

/// With shorter runs it may be better to fill the wait with other iterations of the outer loops.
const SHORTEST_RUN: u64 = 16;

impl Analysis<'_> {
    /// The new distances count on from one run to the next. A dependence of the access on itself
    /// stays with the old carrier, to say that the runs keep their order.
    pub fn flatten(&self, dependences: &mut Vec<Dependence>) {
        for index in 0..dependences.len() {
            let old = dependences[index];
            if let Some((body, distance)) = self.flat_distance(&old) {
                dependences[index] = Dependence { carrier: Some(body), distance, ..old };
                dependences.push(Dependence { to: old.from, ..old });
            }
        }
    }

    fn flat_distance(&self, dependence: &Dependence) -> Option<(LoopId, u64)> {
        let &Dependence { from, to, distance, .. } = dependence;
        let (carrier, body) = (dependence.carrier?, self.nesting.of_value[from]?);
        let is_here = |access| {
            self.nesting.of_value[access] == Some(body)
                && matches!(self.place(access), Some(Place::OnChip(_)))
        };
        if from == to
            || body == carrier
            || !is_here(from)
            || !is_here(to)
            || self.address(from) != self.address(to)
        {
            return None;
        }
        let inner = &self.nesting.path(Some(body))[self.depth(Some(carrier))..];
        let trips = |&id: &LoopId| {
            self.trips(id).constant.filter(|_| !self.varies_in(self.kernel.loops[id].guard, carrier))
        };
        let run = inner.iter().try_fold(1u64, |run, id| run.checked_mul(trips(id)?))?;
        let is_worthwhile = run >= SHORTEST_RUN || run > 1 && self.depth(Some(carrier)) == 1;
        let keeps_step = || !inner.iter().any(|&id| self.may_run(dependence, Direction::Backwards, id));
        (is_worthwhile && keeps_step()).then_some((body, run.saturating_mul(distance)))
    }
}
