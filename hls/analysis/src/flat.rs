//! Restates a dependence between the runs of an inner loop as one between its iterations, so that a
//! run need not wait for the end of the one before.

use weir_ir::{LoopId, OpKind, Place};

use crate::{Analysis, Dependence, Direction};

/// With shorter runs it may be better to fill the wait with other iterations of the outer loops.
const SHORTEST_RUN: u64 = 16;
/// After so many iterations the wait is small, beside what a slow recurrence gains if its runs take turns.
const LONG_RUN: u64 = 256;

impl Analysis<'_> {
    /// The new distances count on from one run to the next. The access depends on itself
    /// in the old carrier and in each loop between, to say that the runs keep their order.
    pub fn flatten(&self, dependences: &mut Vec<Dependence>) {
        for index in 0..dependences.len() {
            let old = dependences[index];
            if let Some((body, distance)) = self.flat_distance(&old) {
                dependences[index] = Dependence { carrier: Some(body), distance, ..old };
                let around = self.nesting.path(self.nesting.of_loop[body]);
                let carriers = around.into_iter().map(Some).skip_while(|&id| id != old.carrier);
                dependences.extend(carriers.map(|carrier| Dependence { to: old.from, carrier, ..old }));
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
        let mut carried = self.kernel.loops[body].carried.iter();
        let is_slow = carried.any(|it| matches!(self.kernel.ops[it.next].kind, OpKind::Float(_)));
        let is_worthwhile = (run >= SHORTEST_RUN || run > 1 && self.depth(Some(carrier)) == 1)
            && !(is_slow && inner.len() > 1 && run >= LONG_RUN);
        let keeps_step = || !inner.iter().any(|&id| self.may_run(dependence, Direction::Backwards, id));
        (is_worthwhile && keeps_step()).then_some((body, run.saturating_mul(distance)))
    }
}
