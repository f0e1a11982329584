//! Float sums that one DSP does together with a product.

use weir_ir::{Carried, Float, LoopId, OpKind, Value};

use super::Lowering;
use crate::graph::{ALWAYS, Kind, LevelId, NodeId};

const ONE: u32 = 1f32.to_bits();

/// A carried value that each iteration adds to, and that nothing else looks at before.
#[derive(Clone, Copy)]
pub struct Sum {
    init: Value,
    term: Value,
    /// The term is added when this bit has that level.
    condition: Option<(Value, bool)>,
}

impl Lowering<'_> {
    fn is_hard(&self, value: Value, kind: Float) -> bool {
        let op = &self.kernel.ops[value];
        self.input.target.device.hard_float.is_some() && op.kind == OpKind::Float(kind) && op.width == 32
    }

    /// The factors of a product that nothing else uses.
    fn factors(&self, level: LevelId, product: Value) -> Option<[NodeId; 2]> {
        let node = &self.graph.nodes[self.values[&product]];
        let is_own =
            self.is_hard(product, Float::Multiply) && self.uses[product] == 1 && node.level == Some(level);
        is_own.then(|| [node.args[0], node.args[1]])
    }

    fn is_running(&self, node: NodeId) -> bool {
        matches!(self.graph.nodes[node].kind, Kind::Recall { carry, .. } if !self.graph.holds(carry))
    }

    pub(super) fn multiply_add(&mut self, level: LevelId, sum: Value) -> Option<NodeId> {
        let args = &self.kernel.ops[Some(sum).filter(|&sum| self.is_hard(sum, Float::Add))?].args;
        let products =
            [0, 1].into_iter().filter_map(|at| Some((self.factors(level, args[at])?, args[1 - at])));
        let ([a, b], addend) =
            products.max_by_key(|(factors, _)| factors.iter().any(|&factor| self.is_running(factor)))?;
        let addend = self.value(level, addend);
        // The addend would go through the multiplier's stage too, which slows a lone recurrence.
        if self.is_running(addend) && !self.graph.levels[level].is_interleaved() {
            return None;
        }
        Some(self.add(level, Kind::MultiplyAdd, &[a, b, addend], 32))
    }

    /// An accumulator holds one sum, so it serves only a loop whose runs do not take turns.
    pub(super) fn find_sums(&mut self, level: LevelId, id: LoopId) {
        if self.interleavings.is_some() && !self.graph.levels[level].is_interleaved() {
            let found = self.kernel.loops[id]
                .carried
                .iter()
                .filter_map(|carried| Some((carried.next, self.sum(carried)?)));
            self.sums.extend(found.collect::<Vec<_>>());
        }
    }

    pub(super) fn can_accumulate(&self, id: LoopId) -> bool {
        self.kernel.loops[id].carried.iter().any(|carried| self.sum(carried).is_some())
    }

    fn sum(&self, &Carried { current, init, next, .. }: &Carried) -> Option<Sum> {
        let kernel = self.kernel;
        let term_of = |sum: Value| match kernel.ops[sum].args[..] {
            [a, b] if self.is_hard(sum, Float::Add) && (a == current) != (b == current) => {
                Some(if a == current { b } else { a })
            }
            _ => None,
        };
        let (OpKind::Select, &[bit, if_true, if_false]) =
            (&kernel.ops[next].kind, &kernel.ops[next].args[..])
        else {
            return Some(Sum {
                init,
                term: term_of(next).filter(|_| self.uses[current] == 1)?,
                condition: None,
            });
        };
        let added =
            if if_false == current { if_true } else { Some(if_false).filter(|_| if_true == current)? };
        // The DSP would change any other initial value, even where nothing is added to it.
        let start = f32::from_bits(kernel.constant(init)?.try_into().ok()?);
        let fits =
            self.uses[current] == 2 && self.uses[added] == 1 && !start.is_nan() && !start.is_subnormal();
        Some(Sum {
            init,
            term: term_of(added).filter(|_| fits)?,
            condition: Some((bit, if_false == current)),
        })
    }

    pub(super) fn accumulate(&mut self, level: LevelId, next: Value) -> Option<NodeId> {
        let Sum { init, term, condition } = *self.sums.get(&next)?;
        let parent = self.graph.levels[level].parent?;
        let init = self.value(parent, init);
        let init = self.enter(level, init);
        let enable = condition.map_or(ALWAYS, |(bit, wanted)| {
            let bit = self.value(level, bit);
            if wanted { bit } else { self.not(bit) }
        });
        let [a, b] =
            self.factors(level, term).unwrap_or_else(|| [self.value(level, term), self.constant(ONE, 32)]);
        Some(self.add(level, Kind::Accumulate, &[self.graph.levels[level].head, init, enable, a, b], 32))
    }
}
