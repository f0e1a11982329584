//! How many iterations of a loop should have their own copy of an array at once.

use weir_analysis::Analysis;
use weir_boards::Target;
use weir_ir::{LoopId, Memory, OpKind, Stmt};

use crate::profile::Profile;

const MOST_COPIES: u64 = 256;
/// Guesses, in cycles: through a body, into and out of an inner loop, and round a recurrence that
/// holds more than plain logic.
const BODY_LATENCY: f64 = 24.0;
const LOOP_LATENCY: f64 = 16.0;
const RECURRENCE: f64 = 4.0;
/// A copy more is not worth a smaller gain.
const TOLERANCE: f64 = 1.0 / 16.0;
/// Beyond two, an array's copies fill no more than this share of the block RAM, or this many blocks.
const FAIR_SHARE: u64 = 50;
const FAIR_BLOCKS: u64 = 16;

#[derive(Clone, Copy, Debug)]
pub struct Copies {
    pub count: u32,
    /// Over a launch, for want of more.
    pub lost_cycles: f64,
}

/// The numbers worth trying, greatest first.
pub fn choices(
    memory: &Memory,
    fresh_in: Option<LoopId>,
    analysis: &Analysis,
    profile: &Profile,
    target: &Target,
) -> Vec<Copies> {
    let Some(id) = fresh_in else { return vec![Copies { count: 1, lost_cycles: 0.0 }] };
    if let Some(count) = memory.attributes.private_copies {
        return vec![Copies { count: count as u32, lost_cycles: 0.0 }];
    }
    let (interval, lifetime) = interval_and_lifetime(id, analysis, profile, target);
    let ram = &target.device.block_ram;
    let block_bytes =
        ram.shapes.iter().map(|shape| shape.depth * u64::from(shape.width) / 8).min().unwrap_or(0);
    let affordable = ((ram.count / FAIR_SHARE).max(FAIR_BLOCKS) * block_bytes / memory.bytes.max(1)).max(2);
    let pragmas = &analysis.kernel.loops[id].pragmas;
    let allowed = pragmas.max_concurrency.filter(|&most| most > 0).map_or(MOST_COPIES, u64::from);
    let useful = (lifetime / interval - TOLERANCE).min(profile.runs(Some(id))).ceil().min(MOST_COPIES as f64);
    let most = (useful as u64).next_power_of_two().min(1 << affordable.ilog2()).min(allowed);
    let most = if pragmas.no_pipelining { 1 } else { most as u32 };
    let cycles = |count: u32| profile.runs(Some(id)) * interval.max(lifetime / f64::from(count));
    let counts = std::iter::successors(Some(most), |&count| (count > 1).then_some(count / 2));
    counts.map(|count| Copies { count, lost_cycles: cycles(count) - cycles(most) }).collect()
}

/// The cycles between iterations where they overlap freely, and those that each takes.
fn interval_and_lifetime(id: LoopId, analysis: &Analysis, profile: &Profile, target: &Target) -> (f64, f64) {
    let kernel = analysis.kernel;
    let mut waits_for_memory = false;
    kernel.walk_within(Some(id), &mut |stmt, _| {
        waits_for_memory |= matches!(stmt, Stmt::Op(value)
            if matches!(kernel.ops[value].kind, OpKind::Load(_)) && kernel.memory_of(value).is_none());
    });
    let memory_latency = if waits_for_memory { target.board.memory.banks[0].latency } else { 0 };
    let (mut interval, mut lifetime) = (1f64, BODY_LATENCY + f64::from(memory_latency));
    for inner in analysis.kernel.children(Some(id)) {
        let cycles = busy_cycles(inner, analysis, profile);
        interval = interval.max(cycles);
        // Only other iterations, each with its copy, can fill the slots that a recurrence leaves.
        lifetime +=
            LOOP_LATENCY + cycles * if has_slow_recurrence(inner, analysis) { RECURRENCE } else { 1.0 };
    }
    (interval, lifetime)
}

fn busy_cycles(id: LoopId, analysis: &Analysis, profile: &Profile) -> f64 {
    let inner = analysis.kernel.children(Some(id)).map(|inner| busy_cycles(inner, analysis, profile));
    profile.likely_trips(analysis, id) * inner.fold(f64::from(profile.least_ii(Some(id))), f64::max)
}

/// Whether a multiplication, a float operation or a load lies between two carried values.
fn has_slow_recurrence(id: LoopId, analysis: &Analysis) -> bool {
    let kernel = analysis.kernel;
    let carried = &kernel.loops[id].carried;
    let mut slow_since_carried: std::collections::HashMap<_, _> =
        carried.iter().map(|c| (c.current, false)).collect();
    for &stmt in &kernel.loops[id].body {
        let Stmt::Op(value) = stmt else { continue };
        let op = &kernel.ops[value];
        if let Some(slow) = op.args.iter().filter_map(|arg| slow_since_carried.get(arg).copied()).max() {
            let itself = matches!(op.kind, OpKind::Multiply(_) | OpKind::Float(_) | OpKind::Load(_));
            slow_since_carried.insert(value, slow || itself);
        }
    }
    carried.iter().any(|c| slow_since_carried.get(&c.next) == Some(&true))
}
