//! Starts each task as early as its edges and its port allow.

use std::collections::HashMap;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::{Edge, EdgeKind, Problem};

/// A component that still moves after this many rounds is taken never to settle.
const MOST_ROUNDS: usize = 64;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Moment {
    stage: u32,
    picoseconds: u32,
}

pub struct Earliest<'p> {
    problem: &'p Problem,
    incoming: Vec<Vec<Edge>>,
    /// Strongly connected, each after those that it depends on.
    components: Vec<Vec<usize>>,
}

impl<'p> Earliest<'p> {
    pub fn new(problem: &'p Problem) -> Self {
        let mut incoming = vec![Vec::new(); problem.tasks.len()];
        let mut graph = DiGraph::<(), ()>::new();
        problem.tasks.iter().for_each(|_| _ = graph.add_node(()));
        for &edge in &problem.edges {
            incoming[edge.to].push(edge);
            graph.add_edge(NodeIndex::new(edge.from), NodeIndex::new(edge.to), ());
        }
        let sorted = |component: Vec<NodeIndex>| {
            let mut tasks: Vec<_> = component.into_iter().map(NodeIndex::index).collect();
            tasks.sort_unstable();
            tasks
        };
        Self { problem, incoming, components: kosaraju_scc(&graph).into_iter().rev().map(sorted).collect() }
    }

    /// The least interval from `least` up that the edges allow, and the recurrence that rules out
    /// the one below it.
    pub fn least_ii(&self, least: u32) -> (u32, Option<Vec<usize>>) {
        let (mut low, mut high, mut recurrence) = (least, least, None);
        while let Err(tasks) = self.place(high, None) {
            (low, high, recurrence) = (high + 1, 2 * high, Some(tasks));
        }
        while low < high {
            let middle = low.midpoint(high);
            match self.place(middle, None) {
                Ok(_) => high = middle,
                Err(tasks) => (low, recurrence) = (middle + 1, Some(tasks)),
            }
        }
        (high, recurrence)
    }

    /// The stages, or the tasks that push each other later without end. Ports count only where
    /// there is an `interval` for them to repeat in.
    pub fn place(&self, ii: u32, interval: Option<u32>) -> Result<Vec<u32>, Vec<usize>> {
        let tasks = &self.problem.tasks;
        let mut starts = vec![Moment::default(); tasks.len()];
        let mut causes = vec![None; tasks.len()];
        let mut holders = HashMap::new();
        for component in &self.components {
            for round in 0.. {
                let mut moved = None;
                for &task in component {
                    let old = starts[task];
                    let mut start = old;
                    for edge in &self.incoming[task] {
                        let allowed = self.allowed(edge, starts[edge.from], ii);
                        if allowed > start {
                            (start, causes[task]) = (allowed, Some(edge.from));
                        }
                    }
                    if let (Some(port), Some(interval)) = (tasks[task].port, interval) {
                        if round > 0 {
                            holders.remove(&(port, old.stage % interval));
                        }
                        while holders.contains_key(&(port, start.stage % interval)) {
                            start = Moment { stage: start.stage + 1, picoseconds: 0 };
                        }
                        holders.insert((port, start.stage % interval), task);
                    }
                    if tasks[task].pinned && start.stage > 0 {
                        return Err(trace(&causes, task));
                    }
                    starts[task] = start;
                    moved = moved.or((start > old).then_some(task));
                }
                match moved {
                    Some(task) if round >= MOST_ROUNDS.min(2 * component.len()) => {
                        return Err(trace(&causes, task));
                    }
                    Some(_) => {}
                    None => break,
                }
            }
        }
        Ok(starts.iter().map(|start| start.stage).collect())
    }

    /// The first moment at which an edge lets its target start.
    fn allowed(&self, edge: &Edge, source: Moment, ii: u32) -> Moment {
        let overlap = match edge.kind {
            EdgeKind::Data { overlap } => overlap.0,
            EdgeKind::Order { cycles, distance } => {
                let stage = (source.stage + cycles).saturating_sub(distance.saturating_mul(ii));
                return Moment { stage, picoseconds: 0 };
            }
        };
        let [from, to] = [edge.from, edge.to].map(|task| self.problem.tasks[task].timing);
        let mut ready = match from.latency {
            0 => Moment { picoseconds: source.picoseconds + from.input.0, ..source },
            latency => Moment { stage: source.stage + latency, picoseconds: from.output.0 },
        };
        ready.picoseconds = ready.picoseconds.saturating_sub(overlap);
        let overruns = ready.picoseconds + to.input.0 > self.problem.budget.0;
        if overruns && ready.picoseconds > 0 && to.input.0 > 0 {
            Moment { stage: ready.stage + 1, picoseconds: 0 }
        } else {
            ready
        }
    }
}

/// The cycle that the causes lead into, or else the path that ends in `last`.
fn trace(causes: &[Option<usize>], last: usize) -> Vec<usize> {
    let mut path = Vec::new();
    let mut places = HashMap::new();
    for task in std::iter::successors(Some(last), |&task| causes[task]) {
        if let Some(place) = places.insert(task, path.len()) {
            path.drain(..place);
            break;
        }
        path.push(task);
    }
    path.reverse();
    let first = (0..path.len()).min_by_key(|&place| path[place]).unwrap_or(0);
    path.rotate_left(first);
    path
}
