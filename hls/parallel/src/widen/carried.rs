//! Hands carried values from lane to lane, or gathers them in a tree.

use weir_ir::{Builder, Carried, LoopId, Value};

use super::{Lane, Level, Widener, at, project};
use crate::emit::Emit;
use crate::reduction::Reduction;
use crate::scan::{Scan, Steps};

/// One copy of a carried value.
pub struct Register {
    pub old: Carried,
    reduction: Option<Reduction>,
    pub lane: Lane,
    current: Value,
}

impl Widener<'_> {
    pub(super) fn registers(&mut self, b: &mut Builder, id: LoopId) -> Vec<Register> {
        let own = 1 << self.nest.depth(id);
        let mut registers = Vec::new();
        for &old in &self.nest.kernel.loops[id].carried {
            let reduction = Reduction::of(self.nest.kernel, id, &old);
            for lane in self.each(self.nest.variance[old.current] & !own) {
                let current = b.kernel.ops.push(self.nest.kernel.ops[old.current].clone());
                self.set(old.current, lane, current);
                registers.push(Register { old, reduction: reduction.clone(), lane, current });
            }
            if let Some(reduction) = reduction {
                let identity = reduction.operator.identity(b, b.width(old.current));
                for lane in self.each(self.nest.variance[old.current]) {
                    self.set(old.current, lane, identity);
                }
                self.partials.extend(reduction.partials);
            } else if self.widths[id] > 1 {
                self.scans.extend(Scan::of(self.nest.kernel, id, &old).map(|scan| (old.current, scan)));
            }
        }
        registers
    }

    /// What a lane hands on: its `next`, or what it got if it has no iteration and the result matters.
    pub(super) fn handed_on(
        &mut self,
        b: &mut Builder,
        carried: &Carried,
        lane: Lane,
        running: &Level,
    ) -> Value {
        let next = self.get(carried.next, lane);
        let runs = running
            .masks
            .get(&project(lane, running.masks_vary))
            .filter(|_| self.used.contains(&carried.result));
        if let Some(scan) = self.scans.get(&carried.current) {
            let first =
                project(at(lane, self.nest.depth(running.id), 0), self.nest.variance[carried.current]);
            let takes = scan
                .condition
                .map(|(bit, level)| if level { self.get(bit, lane) } else { b.not(self.get(bit, lane)) });
            let any = b.all(&takes.into_iter().chain(runs.copied()).collect::<Vec<_>>());
            let (start, own) =
                (self.get(carried.current, first), Steps { any, term: self.get(scan.term, lane) });
            return scan.advance(b, self.prefixes.entry((carried.current, first)).or_default(), start, own);
        }
        runs.map_or(next, |&runs| b.select(runs, next, self.get(carried.current, lane)))
    }

    pub(super) fn close(&mut self, b: &mut Builder, register: &Register, running: &Level) -> Carried {
        let (depth, width) = (self.nest.depth(running.id), self.widths[running.id]);
        let mut of_lane = |index| self.handed_on(b, &register.old, at(register.lane, depth, index), running);
        let next = match &register.reduction {
            None => of_lane(width - 1),
            Some(Reduction { operator, .. }) => {
                let terms: Vec<_> = (0..width).map(of_lane).collect();
                let sum = b.tree(&terms, |b, x, y| operator.apply(b, x, y));
                operator.apply(b, register.current, sum)
            }
        };
        let result = b.kernel.ops.push(self.nest.kernel.ops[register.old.result].clone());
        Carried { current: register.current, init: self.get(register.old.init, register.lane), next, result }
    }
}
