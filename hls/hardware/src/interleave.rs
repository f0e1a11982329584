//! Chooses how many runs of each loop take turns in its pipeline.

use cranelift_entity::SecondaryMap;
use weir_ir::LoopId;

use crate::graph::{Interleaving, LevelId};
use crate::pace::{Guess, Pace, Rate};
use crate::plan::Plan;

const GUESS: Guess = Guess { trips: 8, ignores_counts: false, hits: false };
const MOST_RUNS: u32 = 64;
/// A smaller gain is not worth the queues.
const LEAST_GAIN: f64 = 1.1;
/// What those queues add to a recurrence, in cycles.
const OVERHEAD: f64 = 2.0;
/// Slots for each run, so that one long run does not soon hold up the short ones behind it.
const SLOTS: f64 = 8.0;
const WINDOW_BITS: std::ops::RangeInclusive<u32> = 5..=8;

/// The plan has none interleaved yet. Gives nothing where no recurrence holds up any loop.
pub fn choose(plan: &Plan) -> Option<SecondaryMap<LoopId, Interleaving>> {
    let graph = &plan.graph;
    let wanted = |pace: &Pace, level: LevelId, rate: &Rate| {
        let floor = rate.base.max(rate.shared.cycles);
        let Some(id) = graph.levels[level].source else { return 1 };
        if !graph.levels[level].may_interleave || rate.recurrence.cycles <= LEAST_GAIN * floor {
            return 1;
        }
        let for_inner = graph.children(level).map(|child| 2 * pace.rates[child].runs).max().unwrap_or(1);
        let needed = ((rate.recurrence.cycles + OVERHEAD) / floor).ceil().min(MOST_RUNS.into()) as u32;
        let allowed = plan.input.kernel.loops[id].pragmas.max_interleaving.filter(|&most| most > 0);
        needed.max(for_inner).next_power_of_two().min(MOST_RUNS).min(allowed.unwrap_or(MOST_RUNS))
    };
    let mut pace = Pace::new(plan, GUESS, wanted);

    if pace.rates.values().all(|rate| rate.recurrence.cycles <= rate.base) {
        return None;
    }

    let mut chosen = SecondaryMap::new();
    for (level, data) in graph.levels.iter() {
        let (Some(id), Some(parent)) = (data.source, data.parent) else { continue };
        let around = graph.ancestry(parent);
        let is_alone = around.iter().all(|&outer| !graph.levels[outer].trips.may_exceed(1));
        // Where the parent offers one run at a time, there is nothing to take turns with.
        let lone_run = pace.trips(level) * pace.rates[level].run_period();
        if is_alone || LEAST_GAIN * pace.rates[parent].period() >= lone_run {
            let rate = &mut pace.rates[level];
            (rate.base, rate.runs) = (rate.run_period(), 1);
        }
        let runs = pace.rates[level].runs;
        let slots = (SLOTS * f64::from(runs)).max(pace.latency(level) / (2.0 * pace.rates[level].period()));
        let window_bits = (slots.log2().ceil() as u32).clamp(*WINDOW_BITS.start(), *WINDOW_BITS.end());
        chosen[id] = Interleaving { runs, window_bits };
    }
    Some(chosen)
}
