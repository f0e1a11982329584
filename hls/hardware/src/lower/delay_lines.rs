//! Carried values. Where a long chain of them only passes a value along, one queue stands for it.
//! Where a chain feeds its own start, the recurrence gets as many iterations as the chain is long.

use std::collections::{HashMap, HashSet};

use weir_ir::{Carried, Loop, LoopId, Stmt, Value};

use super::Lowering;
use crate::graph::{CarryId, LevelId, Reach};

/// A shorter chain is cheaper in registers, and would not cover the queue's latency.
const SHORTEST_LINE: u32 = 12;
/// A recurrence needs no more iterations than this to hide its latency.
const LONGEST_SHIFT: u32 = 32;
const NEAREST_FAR_LINK: u32 = 4;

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

        let before = |index: &usize| by_current.get(&carried[*index].next).copied();
        let feedback = match self.graph.levels[level].is_interleaved() {
            true => HashMap::new(),
            false => self.feedback_taps(&kernel.loops[id], &before, &same_start),
        };

        let mut carries = Vec::new();
        for (end, start, length) in lines {
            let shifted = feedback.get(&end).copied().filter(|_| length == 1);
            let (start, length) = shifted.unwrap_or((start, length));
            let init = self.value(parent, carried[end].init);
            let (carry, current) = self.recall(level, Some(init), Reach::Run);
            self.graph.nodes[current].span = kernel.ops[carried[end].current].span;
            if length > 1 {
                // Each of the first iterations takes the initial value, and only the very first has it from outside.
                self.graph.nodes[current].args[0] = self.is_early(level, length);
                self.graph.nodes[current].args[1] = self.hold(level, init);
                self.graph.carries[carry].distance = length;
                self.graph.carries[carry].is_shifted = shifted.is_some();
                self.graph.levels[level].may_interleave &= shifted.is_some();
            }
            self.define(carried[end].current, current);
            carries.push((carry, start));
        }
        carries
    }

    /// The links that the start of their chain is computed from, each with that start and its distance
    /// from it. Where a chain feeds on its very last value, only its far links gain anything.
    fn feedback_taps(
        &self,
        source: &Loop,
        before: &impl Fn(&usize) -> Option<usize>,
        same_start: &impl Fn(&Carried, &Carried) -> bool,
    ) -> HashMap<usize, (usize, u32)> {
        let carried = &source.carried;
        let mut chains: HashMap<usize, Vec<(usize, u32)>> = HashMap::new();
        for (index, link) in carried.iter().enumerate() {
            let chain = std::iter::successors(Some(index), before).take(LONGEST_SHIFT as usize);
            let alike = chain.take_while(|&other| same_start(link, &carried[other])).zip(1..);
            if let Some((start, length)) = alike.last().filter(|(start, _)| before(start).is_none()) {
                chains.entry(start).or_default().push((index, length));
            }
        }
        let mut taps = HashMap::new();
        for (start, mut links) in chains.into_iter().filter(|(_, links)| links.len() > 1) {
            let mut inputs: HashSet<Value> = HashSet::from([carried[start].next]);
            for &stmt in source.body.iter().rev() {
                if let Stmt::Op(value) = stmt
                    && inputs.contains(&value)
                {
                    inputs.extend(&self.kernel.ops[value].args);
                }
            }
            links.retain(|&(index, _)| inputs.contains(&carried[index].current));
            let nearest = if links.iter().any(|&(_, length)| length == 1) { NEAREST_FAR_LINK } else { 2 };
            let far = links.into_iter().filter(|&(_, length)| length >= nearest);
            taps.extend(far.map(|(index, length)| (index, (start, length))));
        }
        taps
    }
}
