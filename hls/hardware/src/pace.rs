//! How fast each level goes, and when each cluster sees an iteration. These are estimates, from
//! which to size queues and choose interleavings; results never depend on them.

use std::collections::HashMap;

use cranelift_entity::SecondaryMap;
use weir_ir::LoopId;
use weir_rtl::fifo::REORDER_LATENCY;
use weir_schedule::Limit;

use crate::cluster::ClusterId;
use crate::graph::{Kind, LevelId, LinkId, LinkKind, NodeId, ROOT, Reach};
use crate::lower::FLAG;
use crate::plan::Plan;
use crate::queues::Queue;

#[derive(Clone, Copy)]
pub struct Guess {
    /// Of a loop whose count is not known.
    pub trips: u64,
    /// Every loop has that many, known or not.
    pub ignores_counts: bool,
    /// Loads on a recurrence find their data in the cache, where they have one.
    pub hits: bool,
}

/// In cycles for each iteration.
#[derive(Clone, Default)]
pub struct Rate {
    /// What ports and inner loops allow.
    pub base: f64,
    /// What the recurrences within one run allow.
    pub recurrence: Cycle,
    /// What the copies of memories allow.
    pub shared: Cycle,
    pub runs: u32,
}

/// The slowest way from an iteration to a later one.
#[derive(Clone, Default)]
pub struct Cycle {
    pub cycles: f64,
    /// Where it lies within one cluster.
    pub cluster: Option<ClusterId>,
    /// Otherwise, the `Send` or `Again` at which it leaves each of its clusters.
    pub exits: Vec<NodeId>,
}

impl Rate {
    /// Between iterations of any runs.
    pub fn period(&self) -> f64 {
        self.base.max(self.shared.cycles).max(self.recurrence.cycles / f64::from(self.runs.max(1)))
    }

    /// Between iterations of one run.
    pub fn run_period(&self) -> f64 {
        self.period().max(self.recurrence.cycles)
    }
}

pub struct Pace<'p> {
    plan: &'p Plan<'p>,
    guess: Guess,
    counted: SecondaryMap<LoopId, Option<f64>>,
    /// The links that lead to each cluster within an iteration.
    incoming: SecondaryMap<ClusterId, Vec<LinkId>>,
    entries: SecondaryMap<LevelId, Vec<LinkId>>,
    pub rates: SecondaryMap<LevelId, Rate>,
    starts: HashMap<ClusterId, f64>,
}

/// The longest way to each cluster from one other, and the link by which it arrives.
type Ways = HashMap<ClusterId, Option<(f64, Option<LinkId>)>>;

impl<'p> Pace<'p> {
    /// `runs` says how many runs of a level take turns, given its rate and those further in.
    pub fn new(plan: &'p Plan<'p>, guess: Guess, runs: impl Fn(&Self, LevelId, &Rate) -> u32) -> Self {
        Self::with_counts(plan, guess, SecondaryMap::new(), runs)
    }

    /// `counted` has the mean trips of the loops that were seen to run.
    pub fn with_counts(
        plan: &'p Plan<'p>,
        guess: Guess,
        counted: SecondaryMap<LoopId, Option<f64>>,
        runs: impl Fn(&Self, LevelId, &Rate) -> u32,
    ) -> Self {
        let (incoming, entries, rates, starts) = Default::default();
        let mut pace = Self { plan, guess, counted, incoming, entries, rates, starts };
        let mut returns: SecondaryMap<LevelId, Vec<_>> = SecondaryMap::new();
        for (id, link) in plan.links() {
            let (Some(send), Some(receive)) = (link.send, link.receive) else { continue };
            let (to, level) = (plan.clusters.home(receive), plan.graph.level_of(receive));
            match link.kind {
                LinkKind::Vacancy => {}
                LinkKind::Circle => returns[level].push((send, to, 1, Reach::Run)),
                LinkKind::Back { distance, reach } => returns[level].push((send, to, distance, reach)),
                _ => pace.incoming[to].push(id),
            }
            if link.kind == LinkKind::Enter {
                pace.entries[level].push(id);
            }
        }
        for (id, cluster) in plan.clusters.all.iter() {
            let (rate, head) = (&mut pace.rates[cluster.level], plan.graph.levels[cluster.level].head);
            rate.base = rate.base.max(cluster.schedule.turns.max(1).into());
            if cluster.schedule.limit != Limit::None
                && f64::from(cluster.schedule.ii) > rate.recurrence.cycles
            {
                rate.recurrence =
                    Cycle { cycles: cluster.schedule.ii.into(), cluster: Some(id), exits: Vec::new() };
            }
            let again = cluster.nodes.iter().filter(|&&node| plan.graph.nodes[node].kind == Kind::Again);
            returns[cluster.level].extend(again.map(|&node| (node, plan.clusters.home(head), 1, Reach::Run)));
        }
        for level in plan.graph.levels.keys().rev() {
            let mut rate = pace.rates[level].clone();
            let inner =
                plan.graph.children(level).map(|child| pace.trips(child) * pace.rates[child].period());
            rate.base = inner.filter(|_| !guess.ignores_counts).fold(rate.base, f64::max);
            for &(exit, to, distance, reach) in &returns[level] {
                let slowest = if reach == Reach::Run { &mut rate.recurrence } else { &mut rate.shared };
                if let Some(cycle) =
                    pace.cycle(exit, to, distance).filter(|cycle| cycle.cycles > slowest.cycles)
                {
                    *slowest = cycle;
                }
            }
            rate.runs = runs(&pace, level, &rate);
            pace.rates[level] = rate;
        }
        pace
    }

    /// With the interleavings that the plan has.
    pub fn of(plan: &'p Plan<'p>, guess: Guess) -> Self {
        Self::new(plan, guess, |_, level, _| plan.graph.levels[level].interleaving.runs)
    }

    pub fn trips(&self, level: LevelId) -> f64 {
        if let Some(mean) = self.plan.graph.levels[level].source.and_then(|id| self.counted[id]) {
            return mean.max(1.0);
        }
        let trips = self.plan.graph.levels[level].trips;
        let guessed = self.guess.trips.min(trips.at_most.unwrap_or(u64::MAX));
        trips.constant.filter(|_| !self.guess.ignores_counts).unwrap_or(guessed).max(1) as f64
    }

    fn sender(&self, link: LinkId) -> NodeId {
        self.plan.graph.links[link].send.expect("only links with both ends are paced")
    }

    /// From the start of the sender's cluster to the word's arrival, and for a link that leaves a
    /// loop, from the first iteration.
    fn crossing(&self, link: LinkId, hits: bool) -> f64 {
        let (plan, send) = (self.plan, self.sender(link));
        let kind = plan.graph.links[link].kind;
        let is_deep = |queue: &Queue| matches!(queue, Queue::Fifo(fifo) if fifo.is_in_block_ram(&plan.input.target.device));
        let latency = match (kind, plan.units.get(&link)) {
            (_, Some(unit)) if hits && plan.graph.nodes[send].args[FLAG] != crate::graph::ALWAYS => {
                1 + unit.hit_latency
            }
            (_, Some(unit)) => 1 + unit.latency,
            (LinkKind::Reorder, _) => REORDER_LATENCY,
            (LinkKind::ChannelWrite(_), _) => 2,
            _ => 1 + u32::from(plan.queues.get(&link).is_some_and(is_deep)),
        };
        let level = plan.graph.level_of(send);
        let run =
            if kind.leaves() { (self.trips(level) - 1.0) * self.rates[level].run_period() } else { 0.0 };
        run + f64::from(plan.stages[send] + latency)
    }

    fn cycle(&self, exit: NodeId, to: ClusterId, distance: u32) -> Option<Cycle> {
        let home = |node| self.plan.clusters.home(node);
        let mut ways = Ways::from([(to, Some((0.0, None)))]);
        let back = match self.plan.graph.nodes[exit].kind {
            Kind::Send(link) => self.crossing(link, false),
            _ => f64::from(self.plan.stages[exit] + 1),
        };
        let cycles = (self.way(home(exit), &mut ways)? + back) / f64::from(distance);
        let before = |&node: &NodeId| Some(self.sender(ways[&home(node)]?.1?));
        let mut exits: Vec<_> = std::iter::successors(Some(exit), before).collect();
        exits.reverse();
        Some(Cycle { cycles, cluster: None, exits })
    }

    fn way(&self, to: ClusterId, ways: &mut Ways) -> Option<f64> {
        if !ways.contains_key(&to) {
            let through = |&link: &LinkId| {
                let before = self.way(self.plan.clusters.home(self.sender(link)), ways)?;
                Some((before + self.crossing(link, self.guess.hits), Some(link)))
            };
            let longest = self.incoming[to].iter().filter_map(through).max_by(|a, b| a.0.total_cmp(&b.0));
            ways.insert(to, longest);
        }
        ways[&to].map(|(cycles, _)| cycles)
    }

    /// When each cluster first sees an iteration, from the launch. No cache has anything yet.
    pub fn first_times(mut self) -> impl Iterator<Item = (ClusterId, f64)> + use<'p> {
        self.guess.hits = false;
        let clusters = &self.plan.clusters;
        let mut ways = Ways::from([(clusters.home(self.plan.graph.levels[ROOT].head), Some((0.0, None)))]);
        clusters.all.keys().map(move |id| (id, self.way(id, &mut ways).unwrap_or(0.0)))
    }

    /// The cycles from the head of its level to a cluster. An inner loop is taken to begin only once
    /// all has entered it.
    pub fn start(&mut self, cluster: ClusterId) -> f64 {
        if let Some(&known) = self.starts.get(&cluster) {
            return known;
        }
        let mut links = self.incoming[cluster].clone();
        links.retain(|&link| self.plan.graph.links[link].kind != LinkKind::Enter);
        let start = links.into_iter().map(|link| self.arrival(link)).fold(0.0, f64::max);
        self.starts.insert(cluster, start);
        start
    }

    /// The cycles from the head of the parent to that of a level.
    pub fn entry(&mut self, level: LevelId) -> f64 {
        self.entries[level].clone().into_iter().map(|link| self.arrival(link)).fold(0.0, f64::max)
    }

    /// When a word arrives, from the head of the outer of the link's levels.
    pub fn arrival(&mut self, link: LinkId) -> f64 {
        let send = self.sender(link);
        let arrival = self.start(self.plan.clusters.home(send)) + self.crossing(link, false);
        let (level, kind) = (self.plan.graph.level_of(send), self.plan.graph.links[link].kind);
        if !kind.leaves() {
            return arrival;
        }
        // The runs that take turns, or wait for their order, are all on the way at once.
        let interleaving = self.plan.graph.levels[level].interleaving;
        let together =
            if kind == LinkKind::Reorder { 1 << interleaving.window_bits } else { interleaving.runs };
        let crowd = f64::from(together - 1) * self.trips(level) * self.rates[level].period();
        self.entry(level) + if self.guess.ignores_counts { arrival } else { arrival.max(crowd) }
    }

    /// The cycles through one iteration.
    pub fn latency(&mut self, level: LevelId) -> f64 {
        let plan = self.plan;
        let end = |(id, cluster): (ClusterId, &crate::cluster::Cluster)| {
            self.start(id)
                + f64::from(cluster.nodes.iter().map(|&node| plan.end(node) + 1).max().unwrap_or(0))
        };
        plan.clusters.all.iter().filter(|(_, cluster)| cluster.level == level).map(end).fold(0.0, f64::max)
    }
}
