//! Estimates the cycles of a launch whose trip counts are known.

use cranelift_entity::SecondaryMap;
use weir_ir::LoopId;

use crate::cluster::ClusterId;
use crate::graph::{Kind, LevelId, LinkKind, NodeId};
use crate::pace::{Guess, Pace};
use crate::plan::Plan;

const GUESS: Guess = Guess { trips: 64, ignores_counts: false, hits: true };
/// From the start bit to the first iteration, and from the last to the interrupt.
const CONTROL_CYCLES: f64 = 10.0;
/// For the last words to leave a store unit.
const DRAIN_CYCLES: u32 = 52;

/// One launch of a kernel.
#[derive(Clone, Debug, Default)]
pub struct Workload {
    pub kernel: usize,
    /// The mean trips of each loop, where they were counted.
    pub trips: SecondaryMap<LoopId, Option<f64>>,
}

pub fn cycles(plan: &Plan, workload: &Workload) -> u64 {
    let runs = |_: &Pace, level, _: &_| plan.graph.levels[level].interleaving.runs;
    let pace = Pace::with_counts(plan, GUESS, workload.trips.clone(), runs);
    // From each level's first iteration to its last.
    let mut spans = SecondaryMap::<LevelId, f64>::new();
    for (level, data) in plan.graph.levels.iter() {
        let Some(parent) = data.parent else { continue };
        spans[level] = spans[parent] + (pace.trips(level) - 1.0) * pace.rates[level].run_period();
    }
    let end = |(id, first): (ClusterId, f64)| {
        let cluster = &plan.clusters.all[id];
        let node_end = |&node: &NodeId| match plan.graph.nodes[node].kind {
            Kind::Send(link) if matches!(plan.graph.links[link].kind, LinkKind::Store(_)) => {
                plan.end(node) + DRAIN_CYCLES
            }
            _ => plan.end(node),
        };
        first + spans[cluster.level] + f64::from(cluster.nodes.iter().map(node_end).max().unwrap_or(0))
    };
    (pace.first_times().map(end).fold(0.0, f64::max) + CONTROL_CYCLES).round() as u64
}
