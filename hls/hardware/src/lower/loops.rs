//! Loops, and the ways into them, round them and out of them.

use weir_analysis::Trips;
use weir_ir::{Binary, Compare, Exit, LoopId, OpKind, Sign};

use super::Lowering;
use crate::graph::{
    ALWAYS, Carry, CarryId, Interleaving, Kind, Level, LevelId, LinkKind, NodeId, ROOT, Reach,
};

impl Lowering<'_> {
    pub(super) fn root(&mut self) {
        let launch = self.graph.link(LinkKind::Launch);
        let head = self.graph.receive(ROOT, launch, (ALWAYS, true), 0, self.span);
        self.graph.levels.push(Level {
            source: None,
            parent: None,
            depth: 0,
            span: self.span,
            trips: Trips { constant: Some(1), at_most: Some(1) },
            head,
            with_head: Vec::new(),
            again: ALWAYS,
            interleaving: Interleaving::default(),
            may_interleave: false,
            least_ii: 1,
        });
    }

    pub(super) fn inner_loop(&mut self, parent: LevelId, id: LoopId) {
        let source = &self.kernel.loops[id];
        self.span = source.span;
        let (runs, limit) = self.extent(parent, id);
        let level = self.begin(parent, id);
        self.live[level] = Some(self.hold(level, runs));

        let width = self.kernel.width(source.counter);
        let [zero, one] = [0u8, 1].map(|number| self.constant(number, width));
        let head = self.graph.levels[level].head;
        let (counting, count) = self.recall_bare(level, width);
        let counter = self.select(head, zero, count);
        self.graph.nodes[counter].name = Some("counter".into());
        self.values.insert(source.counter, counter);
        let counted = self.pure(OpKind::Binary(Binary::Add), &[counter, one], width);
        self.keep(counting, counted);
        let carries = self.begin_carried(level, id);
        let is_in_order = limit.is_some_and(|limit| self.graph.nodes[limit].level.is_none());
        if self.graph.levels[level].is_interleaved() && !is_in_order {
            let reorder = self.graph.link(LinkKind::Reorder);
            self.reorders.insert(level, reorder);
        }

        self.find_sums(level, id);
        self.body(level, &source.body);

        self.span = source.span;
        let live = self.live(level);
        let again = match (source.exit, limit) {
            (_, Some(limit)) => self.is_short_of(level, count, limit),
            (Exit::While(again) | Exit::Count(again), None) => {
                let again = self.value(level, again);
                self.and(live, again)
            }
        };
        self.end(level, again);
        for (carry, index) in carries {
            let next = self.value(level, source.carried[index].next);
            self.keep(carry, next);
        }
        for carried in
            source.carried.iter().filter(|carried| self.uses[carried.result] > 0).collect::<Vec<_>>()
        {
            // In a skipped run the current value is the initial one, which may be easier to come by.
            let is_steady = self.graph.nodes[self.values[&carried.init]].level.is_none();
            let skipped = if is_steady || self.sums.contains_key(&carried.next) {
                carried.init
            } else {
                carried.current
            };
            let [next, skipped] = [carried.next, skipped].map(|value| self.value(level, value));
            let result = self.select(live, next, skipped);
            self.values.insert(carried.result, result);
        }
    }

    /// Whether the counter has yet to reach its last value. The parent answers for the first
    /// iteration, so that the comparison which paces the loop starts from registers.
    fn is_short_of(&mut self, level: LevelId, count: NodeId, limit: NodeId) -> NodeId {
        let (head, width) = (self.graph.levels[level].head, self.graph.nodes[limit].width);
        let several = match self.graph.constant(limit) {
            Some(limit) => self.constant(u8::from(limit.bits() > 0), 1),
            None => {
                let zero = self.constant(0u8, width);
                self.pure(OpKind::Compare(Compare::NotEqual), &[limit, zero], 1)
            }
        };
        let mut known = limit;
        if self.graph.nodes[limit].level.is_some() {
            let (entered, carry);
            (entered, (carry, known)) = (self.enter(level, limit), self.recall_bare(level, width));
            let kept = self.select(head, entered, known);
            self.keep(carry, kept);
        }
        let several = self.enter(level, several);
        let is_short = self.pure(OpKind::Compare(Compare::NotEqual), &[count, known], 1);
        self.select(head, several, is_short)
    }

    /// Whether the source makes any iteration, and for a counted loop the counter's last value.
    fn extent(&mut self, parent: LevelId, id: LoopId) -> (NodeId, Option<NodeId>) {
        let source = &self.kernel.loops[id];
        let guard = self.value(parent, source.guard);
        let guard = self.and(self.live(parent), guard);
        let Exit::Count(count) = source.exit else { return (guard, None) };
        let width = self.kernel.width(count);
        let [zero, one] = [0u8, 1].map(|number| self.constant(number, width));
        let (any, last) = match self.kernel.constant(count) {
            Some(count) if count.bits() > 0 => (ALWAYS, self.constant(count - 1u8, width)),
            _ => {
                let count = self.value(parent, count);
                let any = self.pure(OpKind::Compare(Compare::NotEqual), &[count, zero], 1);
                (any, self.pure(OpKind::Binary(Binary::Sub), &[count, one], width))
            }
        };
        let runs = self.and(guard, any);
        (runs, Some(self.select(runs, last, zero)))
    }

    fn begin(&mut self, parent: LevelId, id: LoopId) -> LevelId {
        let source = &self.kernel.loops[id];
        let level = self.graph.levels.next_key();
        let head = self.add(level, Kind::First, &[], 1);
        self.graph.nodes[head].name = Some("first".into());
        self.graph.levels.push(Level {
            source: Some(id),
            parent: Some(parent),
            depth: self.graph.levels[parent].depth + 1,
            span: source.span,
            trips: self.input.analysis.trips(id),
            head,
            with_head: Vec::new(),
            again: ALWAYS,
            interleaving: self.interleavings.map(|all| all[id]).unwrap_or_default(),
            may_interleave: parent != ROOT && !source.pragmas.no_pipelining,
            least_ii: source.pragmas.ii.unwrap_or(1),
        });
        self.levels.insert(id, level);
        let token = self.join(parent, Vec::new());
        let start = self.enter(level, token);
        self.graph.levels[level].with_head.push(start);
        level
    }

    /// Closes the way from an iteration to the next.
    fn end(&mut self, level: LevelId, again: NodeId) {
        self.graph.levels[level].again = again;
        if !self.graph.levels[level].is_interleaved() {
            self.add(level, Kind::Again, &[again], 0);
            return;
        }
        let (turn, next) = self.recall(level, None, Reach::Run);
        let (head, vacancies) = (self.graph.levels[level].head, self.graph.link(LinkKind::Vacancy));
        let vacancy = self.graph.receive(level, vacancies, (head, true), 0, self.span);
        self.graph.levels[level].with_head.extend([next, vacancy]);
        let last = self.not(again);
        self.graph.send(level, vacancies, &[last], self.span);
        // Only now is it known when an iteration has a successor to keep anything for.
        let earlier = self.graph.carries.values().take(turn.as_u32() as usize + 1).map(|carry| carry.keep);
        for keep in earlier.collect::<Vec<_>>() {
            if self.graph.nodes[keep].level == Some(level) {
                self.graph.nodes[keep].args[0] = again;
            }
        }
    }

    /// A new carry, of a token unless it has an `init` from the parent.
    pub(super) fn recall(&mut self, level: LevelId, init: Option<NodeId>, reach: Reach) -> (CarryId, NodeId) {
        let Level { head, again, .. } = self.graph.levels[level];
        let by_run = reach == Reach::Run && self.graph.levels[level].is_interleaved();
        let init = init.map(|init| self.enter(level, init));
        let args: Vec<_> = (by_run || init.is_some()).then_some(head).into_iter().chain(init).collect();
        let carry = self.graph.carries.next_key();
        let width = init.map_or(0, |init| self.graph.nodes[init].width);
        let recall = self.add(level, Kind::Recall { carry, preloaded: false }, &args, width);
        let keep = self.add(level, Kind::Keep(carry), &[if by_run { again } else { ALWAYS }], 0);
        self.graph.nodes[keep].after.push(recall);
        self.graph.carries.push(Carry {
            recall,
            keep,
            distance: 1,
            reach,
            is_shifted: false,
            is_bypassed: false,
        });
        (carry, recall)
    }

    /// A new carry that has any value in the first iteration.
    fn recall_bare(&mut self, level: LevelId, width: u32) -> (CarryId, NodeId) {
        let (carry, recall) = self.recall(level, None, Reach::Run);
        self.graph.nodes[recall].args = vec![self.graph.levels[level].head];
        self.graph.nodes[recall].width = width;
        (carry, recall)
    }

    pub(super) fn keep(&mut self, carry: CarryId, next: NodeId) {
        self.graph.attach(self.graph.carries[carry].keep, next);
    }

    /// A node of the parent as the first iteration of each run sees it.
    pub(super) fn enter(&mut self, level: LevelId, node: NodeId) -> NodeId {
        let Some(parent) = self.graph.nodes[node].level else { return node };
        if let Some(&entered) = self.entered.get(&(level, node)) {
            return entered;
        }
        let Level { head, span, .. } = self.graph.levels[level];
        let link = self.graph.link(LinkKind::Enter);
        let send = self.graph.send(parent, link, &[ALWAYS], span);
        self.graph.attach(send, node);
        let entered = self.graph.receive(level, link, (head, true), self.graph.nodes[node].width, span);
        self.graph.nodes[entered].name = self.graph.nodes[node].name.clone();
        self.entered.insert((level, node), entered);
        entered
    }

    /// A node of a level further out as every iteration sees it.
    pub(super) fn hold(&mut self, level: LevelId, node: NodeId) -> NodeId {
        let own = self.graph.nodes[node].level;
        let Some(parent) = self.graph.levels[level].parent.filter(|_| own.is_some_and(|own| own != level))
        else {
            return node;
        };
        if let Some(&held) = self.held.get(&(level, node)) {
            return held;
        }
        let outside = self.hold(parent, node);
        let held = if self.graph.nodes[node].width == 0 {
            // What the first iteration follows, the others do.
            self.enter(level, outside)
        } else {
            let (carry, held) = self.recall(level, Some(outside), Reach::Run);
            self.keep(carry, held);
            self.graph.nodes[held].name = self.graph.nodes[node].name.clone();
            held
        };
        self.held.insert((level, node), held);
        held
    }

    /// A node of the last iteration of each run, as the parent sees it.
    pub(super) fn leave(&mut self, node: NodeId) -> NodeId {
        if let Some(&left) = self.left.get(&node) {
            return left;
        }
        let level = self.graph.level_of(node);
        let link = self.reorders.get(&level).copied().unwrap_or_else(|| self.graph.link(LinkKind::Leave));
        let Level { again, span, parent, .. } = self.graph.levels[level];
        let parent = parent.expect("nothing leaves the root");
        let send = self.graph.links[link].send.unwrap_or_else(|| {
            let last = self.not(again);
            let send = self.graph.send(level, link, &[last], span);
            if self.reorders.contains_key(&level) {
                let slot = self.slot(level, LinkKind::Slot(link));
                self.graph.attach(send, slot);
            }
            send
        });
        let word = self.graph.links[link].receive;
        let word = word.unwrap_or_else(|| self.graph.receive(parent, link, (ALWAYS, true), 0, span));
        self.graph.attach(send, node);
        let (low, width) = (self.graph.nodes[word].width, self.graph.nodes[node].width);
        self.graph.nodes[word].width += width;
        let left = match width {
            0 => self.join(parent, vec![word]),
            _ => self.pure(OpKind::Extract { low }, &[word], width),
        };
        self.left.insert(node, left);
        left
    }

    /// The slot in which the run's results wait their turn.
    fn slot(&mut self, level: LevelId, slots: LinkKind) -> NodeId {
        let Level { head, span, interleaving, .. } = self.graph.levels[level];
        let link = self.graph.link(slots);
        let reserved = self.graph.receive(level, link, (head, true), interleaving.window_bits, span);
        self.graph.levels[level].with_head.push(reserved);
        let unset = self.constant(0u8, interleaving.window_bits);
        let (carry, slot) = self.recall(level, Some(unset), Reach::Run);
        self.graph.nodes[slot].args[1] = reserved;
        self.keep(carry, slot);
        slot
    }

    /// Whether fewer than `count` iterations of the run came before.
    pub(super) fn is_early(&mut self, level: LevelId, count: u32) -> NodeId {
        let width = count.ilog2() + 1;
        let [zero, count] = [0, count].map(|number| self.constant(number, width));
        let (carry, age) = self.recall(level, Some(zero), Reach::Run);
        let is_early = self.pure(OpKind::Compare(Compare::NotEqual), &[age, count], 1);
        let step =
            if width > 1 { self.pure(OpKind::Extend(Sign::Unsigned), &[is_early], width) } else { is_early };
        let older = self.pure(OpKind::Binary(Binary::Add), &[age, step], width);
        self.keep(carry, older);
        is_early
    }
}
