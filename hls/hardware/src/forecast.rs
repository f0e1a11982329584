//! Estimates the cycles of a launch whose trip counts are known.

use cranelift_entity::SecondaryMap;
use weir_ir::LoopId;

use crate::graph::{LevelId, ROOT};
use crate::pace::{Guess, Pace};
use crate::plan::Plan;

const GUESS: Guess = Guess { trips: 64, ignores_counts: false, hits: true };
/// From the start bit to the first iteration, and from the last to the interrupt.
const CONTROL_CYCLES: f64 = 10.0;

/// One launch of a kernel.
#[derive(Clone, Debug, Default)]
pub struct Workload {
    pub kernel: usize,
    /// The mean trips of each loop, where they were counted.
    pub trips: SecondaryMap<LoopId, Option<f64>>,
}

pub fn cycles(plan: &Plan, workload: &Workload) -> u64 {
    let runs = |_: &Pace, level, _: &_| plan.graph.levels[level].interleaving.runs;
    let mut pace = Pace::with_counts(plan, GUESS, workload.trips.clone(), runs);
    (iteration(plan, &mut pace, ROOT) + CONTROL_CYCLES).round() as u64
}

/// To the end of all that one iteration starts: nothing waits for a loop that gives no result.
fn iteration(plan: &Plan, pace: &mut Pace, level: LevelId) -> f64 {
    let own = pace.latency(level);
    let run = |inner| {
        let before_last = (pace.trips(inner) - 1.0) * pace.rates[inner].run_period();
        pace.entry(inner) + before_last + iteration(plan, pace, inner)
    };
    plan.graph.children(level).map(run).fold(own, f64::max)
}
