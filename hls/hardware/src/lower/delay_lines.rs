//! Carried values. Where a long chain of them only passes a value along, one queue stands for it.

use std::collections::{HashMap, HashSet};

use weir_ir::{Carried, LoopId};

use super::Lowering;
use crate::graph::{CarryId, LevelId, Reach};

/// A shorter chain is cheaper in registers, and would not cover the queue's latency.
const SHORTEST_LINE: u32 = 12;

impl Lowering<'_> {
    /// Defines the current values. Gives each carry with the carried value whose `next` it keeps.
    pub(super) fn begin_carried(&mut self, level: LevelId, id: LoopId) -> Vec<(CarryId, usize)> {
        let (kernel, parent) = (self.kernel, self.graph.levels[level].parent.expect("a loop has a parent"));
        let carried = &kernel.loops[id].carried;
        let by_current: HashMap<_, _> =
            carried.iter().zip(0..).map(|(link, index)| (link.current, index)).collect();
        let same_start = |a: &Carried, b: &Carried| {
            a.init == b.init
                || kernel.constant(a.init).is_some_and(|bits| kernel.constant(b.init) == Some(bits))
        };
        // The link before, if nothing else looks at either.
        let feeder = |index: &usize| {
            let link = &carried[*index];
            let &before = by_current.get(&link.next)?;
            let unseen =
                self.uses[link.next] == 1 && self.uses[link.result] + self.uses[carried[before].result] == 0;
            (unseen && same_start(link, &carried[before])).then_some(before)
        };
        let feeders: HashSet<usize> = (0..carried.len()).filter_map(|index| feeder(&index)).collect();
        let mut lines = Vec::new();
        for end in (0..carried.len()).filter(|index| !feeders.contains(index)) {
            let chain: Vec<_> = std::iter::successors(Some(end), feeder).collect();
            match chain.len() as u32 {
                length @ SHORTEST_LINE.. => lines.push((end, chain[chain.len() - 1], length)),
                _ => lines.extend(chain.into_iter().map(|link| (link, link, 1))),
            }
        }

        let mut carries = Vec::new();
        for (end, start, length) in lines {
            let init = self.value(parent, carried[end].init);
            let (carry, current) = self.recall(level, Some(init), Reach::Run);
            self.graph.nodes[current].span = kernel.ops[carried[end].current].span;
            if length > 1 {
                self.graph.nodes[current].args[0] = self.is_early(level, length);
                self.graph.carries[carry].distance = length;
                self.graph.levels[level].may_interleave = false;
            }
            self.define(carried[end].current, current);
            carries.push((carry, start));
        }
        carries
    }
}
