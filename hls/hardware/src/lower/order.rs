//! Keeps effects in order. A token leaves the loops around the earlier effect, as far as the level
//! at which the two meet, and enters those around the later one.

use std::collections::{BTreeMap, BTreeSet};

use weir_analysis::Dependence;
use weir_ir::{Compare, Exit, OpKind, Value};

use super::Lowering;
use super::effects::{Effect, FLAG};
use crate::graph::{ALWAYS, Kind, LevelId, LinkKind, NodeId, Reach};

/// No pipeline holds more iterations, so a longer distance allows nothing more.
const LONGEST_DISTANCE: u64 = 1024;

/// Each of `later` follows all of `earlier`, `distance` iterations of `level` on.
struct Precedence {
    earlier: BTreeSet<Value>,
    later: BTreeSet<Value>,
    level: LevelId,
    distance: u32,
    reach: Reach,
}

impl Lowering<'_> {
    pub(super) fn order(&mut self) {
        let mut precedences = self.dependences();
        precedences.extend(self.copies());
        let unpipelined: Vec<_> = self.unpipelined().collect();

        // The innermost level at which each effect must reach memory, and each must fetch anew.
        let (mut awaited, mut refreshed) = (BTreeMap::new(), BTreeMap::new());
        for Precedence { earlier, later, level, .. } in precedences.iter().chain(&unpipelined) {
            for &from in earlier {
                let is_seen_outside =
                    later.is_empty() || later.iter().any(|&to| !self.are_coherent(from, to));
                let deepest: &mut Option<LevelId> = awaited.entry(from).or_default();
                *deepest = is_seen_outside.then_some(*level).max(*deepest);
            }
            let writes =
                |&&from: &&Value| matches!(self.kernel.ops[from].kind, OpKind::Store(_) | OpKind::Fence);
            for &to in later
                .iter()
                .filter(|&&to| earlier.iter().filter(writes).any(|&from| !self.are_coherent(from, to)))
            {
                let deepest = refreshed.entry(to).or_insert(*level);
                *deepest = *level.max(deepest);
            }
        }
        refreshed.into_iter().for_each(|(value, level)| self.refresh(value, level));
        let ends: BTreeMap<_, _> =
            awaited.into_iter().map(|(value, level)| (value, self.end_of(value, level))).collect();

        for Precedence { earlier, later, level, distance, reach } in precedences {
            let span = earlier.first().map(|&value| self.kernel.ops[value].span);
            self.span = span.unwrap_or(self.span);
            let mut tokens: Vec<_> = earlier.iter().map(|value| self.raise(ends[value], level)).collect();
            if distance > 0 {
                let (carry, recall) = self.recall(level, None, reach);
                tokens.into_iter().for_each(|token| self.keep(carry, token));
                let by_run = reach == Reach::Run && self.graph.levels[level].is_interleaved();
                self.graph.carries[carry].distance = if by_run { 1 } else { distance };
                tokens = vec![recall];
            } else if tokens.len() > 1 {
                tokens = vec![self.join(level, tokens)];
            }
            later.into_iter().for_each(|value| self.gate(value, tokens[0]));
        }
        for Precedence { earlier, level, .. } in unpipelined {
            let tokens: Vec<_> = earlier.iter().map(|value| self.raise(ends[value], level)).collect();
            let mut nodes = self.graph.nodes.values_mut();
            nodes
                .find(|node| node.kind == Kind::Again && node.level == Some(level))
                .expect("one run")
                .after = tokens;
        }
        self.order_channels();
    }

    fn dependences(&mut self) -> Vec<Precedence> {
        let mut earlier: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        let dependences = &self.input.mapped.dependences;
        let waiting: BTreeSet<_> =
            dependences.iter().filter(|it| it.from != it.to).map(|it| it.carrier).collect();
        for &Dependence { from, to, carrier, distance } in dependences {
            let (Some(&a), Some(&b)) = (self.effects.get(&from), self.effects.get(&to)) else { continue };
            let common = self.meeting(a, b);
            let Some(level) = carrier.map_or(Some(common), |id| self.levels.get(&id).copied()) else {
                continue;
            };
            let inner = self.between(common, level);
            self.forbid_turns(&inner, waiting.contains(&carrier));
            // One unit or site serves its own requests in order, but a run may overtake another.
            if from != to || inner.iter().any(|&it| self.graph.levels[it].is_interleaved()) {
                let distance = distance.min(LONGEST_DISTANCE) as u32;
                earlier.entry((level, distance, to, a.level)).or_default().insert(from);
            }
        }
        // Effects that wait for the same ones share a token, and so do all between two inner loops.
        let mut shared: BTreeMap<_, (BTreeSet<_>, BTreeSet<_>)> = BTreeMap::new();
        for ((level, distance, to, source), from) in earlier {
            let target = self.effects[&to].level;
            let is_on_chip = self.effects[&to].link.is_none();
            let exactly = (source == level || target == level || !is_on_chip).then(|| from.clone());
            let (earlier, later) = shared.entry((level, distance, source, target, exactly)).or_default();
            earlier.extend(from);
            later.insert(to);
        }
        let is_spaced = |level: LevelId| {
            self.graph.levels[level].source.is_some_and(|id| self.input.mapped.spaced_loops.contains(&id))
        };
        let precedence = |((level, distance, _, _, _), (earlier, later))| Precedence {
            earlier,
            later,
            level,
            distance,
            reach: if is_spaced(level) { Reach::Level } else { Reach::Run },
        };
        shared.into_iter().map(precedence).collect()
    }

    /// For the levels between a dependence and its carrier, innermost first. Where the carrier's iterations wait
    /// for each other anyway, as time steps do, the many runs within one of them may still take turns. Those
    /// end more slowly than an accumulator does, which each step would pay for.
    fn forbid_turns(&mut self, inner: &[LevelId], carrier_waits: bool) {
        let mut has_many_runs = false;
        for &id in inner.iter().rev() {
            let source = self.graph.levels[id].source;
            let may_take_turns = has_many_runs && !source.is_some_and(|it| self.can_accumulate(it));
            let level = &mut self.graph.levels[id];
            level.may_interleave &= may_take_turns;
            has_many_runs |= carrier_waits && level.trips.may_exceed(1);
        }
    }

    /// An iteration takes a copy of a memory only when the last user of that copy has done with it.
    fn copies(&self) -> Vec<Precedence> {
        let mut users: BTreeMap<_, BTreeSet<Value>> = BTreeMap::new();
        for (level, data) in self.graph.levels.iter() {
            for memory in data.source.iter().flat_map(|&id| &self.kernel.loops[id].fresh) {
                let Some(accesses) = self.accesses.get(memory) else { continue };
                let bodies: BTreeSet<_> = accesses.iter().map(|value| self.effects[value].level).collect();
                users
                    .entry((level, self.kernel.memories[*memory].copies, bodies))
                    .or_default()
                    .extend(accesses);
            }
        }
        let precedence = |((level, distance, _), later): (_, BTreeSet<_>)| Precedence {
            earlier: later.clone(),
            later,
            level,
            distance,
            reach: Reach::Level,
        };
        users.into_iter().map(precedence).collect()
    }

    /// For each loop that must not be pipelined, the effects that its next iteration follows.
    fn unpipelined(&self) -> impl Iterator<Item = Precedence> {
        let levels = self.graph.levels.iter();
        let levels = levels
            .filter(|(_, level)| level.source.is_some_and(|id| self.kernel.loops[id].pragmas.no_pipelining));
        levels.map(|(level, _)| {
            let inside =
                self.effects.iter().filter(|(_, effect)| self.graph.ancestry(effect.level).contains(&level));
            let earlier = inside.map(|(&value, _)| value).collect();
            Precedence { earlier, later: BTreeSet::new(), level, distance: 1, reach: Reach::Run }
        })
    }

    /// Keeps what may block, or be polled, from holding back a channel operation that comes before it.
    fn order_channels(&mut self) {
        for pair in self.channel_uses.clone().windows(2) {
            let [earlier, later] = [self.effects[&pair[0]], self.effects[&pair[1]]];
            let begun = self.join(earlier.level, vec![earlier.start]);
            let token = self.raise(begun, self.meeting(earlier, later));
            self.gate(pair[1], token);
        }
    }

    /// The innermost level around both.
    pub(super) fn meeting(&self, a: Effect, b: Effect) -> LevelId {
        let (mut a, mut b) = (a.level, b.level);
        while a != b {
            let later = if a > b { &mut a } else { &mut b };
            *later = self.graph.levels[*later].parent.expect("the root comes first");
        }
        a
    }

    /// `inner` and the levels around it that are inside `outer`.
    fn between(&self, inner: LevelId, outer: LevelId) -> Vec<LevelId> {
        self.graph.ancestry(inner).into_iter().take_while(|&level| level != outer).collect()
    }

    /// Makes a load forget what it fetched, whenever a new iteration of `level` reaches it.
    fn refresh(&mut self, value: Value, level: LevelId) {
        let Effect { level: own, start, link: Some(link) } = self.effects[&value] else { return };
        if matches!(self.graph.links[link].kind, LinkKind::Load(_))
            && self.graph.nodes[start].args[FLAG] != ALWAYS
        {
            let mut fresh = ALWAYS;
            for inner in self.between(own, level) {
                let first = self.hold(own, self.graph.levels[inner].head);
                fresh = self.and(fresh, first);
            }
            self.graph.nodes[start].args[FLAG] = fresh;
            self.graph.links[link].refreshed_in = Some(level);
        }
    }

    /// A node that follows the end of an effect, at least wherever that ends an iteration of `level`.
    /// Without one, only its own cache need have seen it.
    fn end_of(&mut self, value: Value, level: Option<LevelId>) -> NodeId {
        let Effect { level: own, start, link } = self.effects[&value];
        self.span = self.kernel.ops[value].span;
        let end = match link.map(|link| (link, self.graph.links[link])) {
            None => start,
            Some((id, link)) => link.receive.unwrap_or_else(|| {
                let mut when = ALWAYS;
                if let (LinkKind::Store(_), Some(level)) = (link.kind, level) {
                    // Whether a `while` loop goes on may depend on this very store, by way of its cache.
                    let is_last_known = self.is_counted(own) || !self.caches.contains_key(&value);
                    let confirm = self.needs_confirming(own, start, if is_last_known { level } else { own });
                    self.graph.nodes[start].args[FLAG] = confirm;
                    // A cache answers every request, and a store unit only those to confirm.
                    if !self.caches.contains_key(&value) {
                        when = confirm;
                    }
                }
                self.graph.receive(own, id, (when, true), 0, self.span)
            }),
        };
        self.join(own, vec![end])
    }

    fn is_counted(&self, level: LevelId) -> bool {
        self.graph.levels[level].source.is_some_and(|id| matches!(self.kernel.loops[id].exit, Exit::Count(_)))
    }

    /// To confirm a store ends its burst, so only the last before something waits is confirmed.
    fn needs_confirming(&mut self, own: LevelId, send: NodeId, level: LevelId) -> NodeId {
        if own == level {
            let enable = self.graph.nodes[send].args[1];
            let lanes = self.graph.nodes[enable].width;
            let none = self.constant(0u8, lanes);
            return if lanes == 1 {
                enable
            } else {
                self.pure(OpKind::Compare(Compare::NotEqual), &[enable, none], 1)
            };
        }
        let mut when = ALWAYS;
        for inner in self.between(own, level) {
            let data = &self.graph.levels[inner];
            // Whether a `while` loop goes on may depend on the very run that stores.
            if inner != own && !self.is_counted(inner) {
                break;
            }
            let again = self.hold(own, data.again);
            let last = self.not(again);
            when = self.and(when, last);
            if self.reorders.contains_key(&inner) {
                break;
            }
        }
        when
    }

    /// A token of `level` that follows all that a token further in does within the iteration.
    fn raise(&mut self, mut token: NodeId, level: LevelId) -> NodeId {
        while self.graph.level_of(token) != level {
            token = self.leave(token);
        }
        token
    }

    fn gate(&mut self, value: Value, token: NodeId) {
        let Effect { level, start, .. } = self.effects[&value];
        let token = self.hold(level, token);
        self.graph.nodes[start].after.push(token);
    }
}
