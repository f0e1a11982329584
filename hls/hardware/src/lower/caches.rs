//! Finds the global accesses that should share a cache: those on a recurrence through DRAM, which
//! would otherwise cost a trip to memory in each iteration.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::EntityRef;
use petgraph::unionfind::UnionFind;
use weir_ir::{OpKind, Order, Value};
use weir_rtl::global::SharedCache;

use super::Lowering;
use super::effects::FLAG;
use crate::graph::{LevelId, LinkKind};

/// With more iterations between a store and its load, separate units keep up as well.
const FARTHEST: u64 = 32;
/// The cache takes two or three cycles for each access, so more would be no faster.
const MOST_PORTS: usize = 48;

impl Lowering<'_> {
    pub(super) fn share_caches(&mut self) {
        if self.input.target.board.memory.banks[0].fixed_latency {
            return;
        }
        let level = |value: Value| self.effects[&value].level;
        let known = |value| self.effects.contains_key(value);
        let dependences = self.input.mapped.dependences.iter().filter(|it| known(&it.from) && known(&it.to));
        let is_load = |value: Value| matches!(self.kind_of(value), Some(LinkKind::Load(_)));
        let is_store = |value: Value| matches!(self.kind_of(value), Some(LinkKind::Store(_)));
        // The loads that must see, in every iteration, what was written just before.
        let constant: Vec<_> = dependences
            .clone()
            .filter(|it| {
                is_load(it.to) && (is_store(it.from) || self.kernel.ops[it.from].kind == OpKind::Fence)
            })
            .filter(|it| {
                let meeting = it
                    .carrier
                    .map_or(Some(self.meeting(self.effects[&it.from], self.effects[&it.to])), |id| {
                        self.levels.get(&id).copied()
                    });
                meeting == Some(level(it.to))
            })
            .collect();
        let seeds: BTreeSet<_> =
            constant.iter().filter(|it| (1..FARTHEST).contains(&it.distance)).map(|it| it.to).collect();

        // Other innermost loops stream, which their own units do better.
        let slow: BTreeSet<LevelId> =
            seeds.iter().flat_map(|&load| self.graph.ancestry(level(load))).collect();
        let closed: Vec<_> = self.effects.keys().copied().filter(|_| self.channel_uses.is_empty()).collect();
        let may_share = |&value: &Value| {
            let is_in_loop = self.graph.levels[level(value)].parent.is_some();
            (is_load(value) || is_store(value))
                && is_in_loop
                && slow.contains(&level(value))
                && self.is_cacheable(value, &closed)
        };
        let sharers: BTreeSet<_> = self.effects.keys().copied().filter(may_share).collect();
        let mut sets = UnionFind::new(self.kernel.ops.len());
        for dependence in dependences.filter(|it| sharers.contains(&it.from) && sharers.contains(&it.to)) {
            sets.union(dependence.from.index(), dependence.to.index());
        }
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        sharers.iter().for_each(|&value| groups.entry(sets.find(value.index())).or_default().push(value));
        groups.retain(|_, members| {
            members.len() <= MOST_PORTS && members.iter().any(|value| seeds.contains(value))
        });
        // A writer outside would empty the cache in each iteration.
        for dependence in constant.iter().filter(|it| !sets.equiv(it.from.index(), it.to.index())) {
            groups.remove(&sets.find(dependence.to.index()));
        }

        let never = self.constant(0u8, 1);
        for members in groups.into_values() {
            for value in &members {
                self.graph.nodes[self.effects[value].start].args[FLAG] = never;
                self.caches.insert(*value, self.graph.caches.len());
            }
            self.graph.caches.push(members.iter().filter_map(|value| self.effects[value].link).collect());
        }
    }

    fn kind_of(&self, value: Value) -> Option<LinkKind> {
        self.effects[&value].link.map(|link| self.graph.links[link].kind)
    }

    /// `closed` holds all effects, unless the kernel may be waiting to hear from another.
    fn is_cacheable(&self, value: Value, closed: &[Value]) -> bool {
        let (analysis, op) = (&self.input.analysis, &self.kernel.ops[value]);
        analysis.is_natural_word(value)
            && analysis.bytes(value) <= SharedCache::WORD_BYTES.into()
            && (op.kind.access().is_some_and(|access| access.order != Order::Volatile)
                || self.input.mapped.kernel.is_closed_atomic(&analysis.nesting, closed, value))
    }

    /// Whether one cache serves both, so that the later sees the earlier without more ado.
    pub(super) fn are_coherent(&self, a: Value, b: Value) -> bool {
        self.caches.get(&a).is_some_and(|cache| self.caches.get(&b) == Some(cache))
    }
}
