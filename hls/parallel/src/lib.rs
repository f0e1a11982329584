//! Automatic parallelism.
//!
//! Each outermost loop is a nest. `reorder` lists the orders that its dependences allow, `promote`
//! keeps reused values in registers, and `search` asks the `model` which loops to widen and which
//! data to tile. `tile`, `widen` and `spread` then build that plan, and `version` keeps a slower way
//! for the launches that it does not hold for.

mod attributes;
mod budget;
mod bundle;
mod creep;
mod emit;
mod improve;
mod model;
mod nest;
mod notes;
mod obstacle;
mod promise;
mod promote;
mod reduction;
mod reorder;
mod scan;
mod search;
mod spread;
#[cfg(test)]
mod tests;
mod tile;
mod version;
mod widen;

use weir_boards::{Area, Target};
use weir_ir::{Kernel, LoopId, Nesting, Program};
use weir_report::Note;

pub use crate::attributes::obey_attributes;
use crate::budget::{less, scaled};
use crate::improve::Improver;
use crate::model::Prices;
use crate::nest::{MOST_DEPTH, children, loops_within, ops_within};

/// Larger nests were unrolled by their authors, and would take long to analyse.
const MOST_ACCESSES: usize = 200;
const MOST_OPERATIONS: usize = 5000;
const MOST_LOOPS: usize = 40;
/// Of all kernels together; those with the least work are left as written.
const MOST_NESTS: usize = 24;
/// The operations that a nest may grow to, for each percent of the budget.
const OPERATIONS_PER_PERCENT: u64 = 500;
/// The iterations a cycle that the other nests of a kernel are taken to reach.
const TYPICAL_LANES: f64 = 32.0;

struct Task {
    kernel: usize,
    outermost: LoopId,
    /// The square root of its work: time falls as area rises, so that is the best share.
    weight: f64,
}

/// Takes a normalised program. The notes are by kernel, in the program's order.
pub fn parallelise(program: &Program, target: &Target, budget_percent: u32) -> (Program, Vec<Vec<Note>>) {
    parallelise_within(program, target, budget_percent, budget_area(target, budget_percent))
}

pub fn budget_area(target: &Target, budget_percent: u32) -> Area {
    scaled(target.device.resources, f64::from(budget_percent.min(100)) / 100.0)
}

/// As [`parallelise`], with only `left` of the budget to spend.
pub fn parallelise_within(
    program: &Program,
    target: &Target,
    budget_percent: u32,
    mut left: Area,
) -> (Program, Vec<Vec<Note>>) {
    let (prices, mut program) = (Prices::new(target), program.clone());
    let mut notes = vec![Vec::new(); program.kernels.len()];
    let budget = f64::from(budget_percent.min(100)) / 100.0;

    let mut tasks = Vec::new();
    for (index, kernel) in program.kernels.iter().enumerate() {
        for outermost in children(kernel, None) {
            let surveyed = is_tractable(kernel, outermost).then(|| {
                let mut enclosed = kernel.clone();
                let root = version::enclose(&mut enclosed, outermost);
                improve::survey(&enclosed, root, &prices)
            });
            match surveyed.flatten() {
                Some((work, estimate)) => {
                    left = less(left, estimate.area);
                    tasks.push(Task { kernel: index, outermost, weight: work.sqrt() });
                }
                None => notes[index].push(notes::too_large(kernel.loops[outermost].span)),
            }
        }
    }

    // What the lighter nests do not use goes to the heavier ones.
    tasks.sort_by(|a, b| a.weight.total_cmp(&b.weight));
    for at in tasks.len().saturating_sub(if budget_percent == 0 { 0 } else { MOST_NESTS })..tasks.len() {
        let Task { kernel, outermost, weight } = tasks[at];
        let allowance = scaled(left, weight / tasks[at..].iter().map(|task| task.weight).sum::<f64>());
        let operations = OPERATIONS_PER_PERCENT * u64::from(budget_percent.min(100));
        let others = tasks.iter().filter(|task| task.kernel == kernel && task.outermost != outermost);
        let other_cycles =
            prices.round_trip + others.map(|task| task.weight.powi(2)).sum::<f64>() / TYPICAL_LANES;
        let mut improver = Improver { prices: &prices, other_cycles, budget, operations, notes: Vec::new() };
        left = less(left, improve_nest(&mut program.kernels[kernel], outermost, allowance, &mut improver));
        notes[kernel].extend(improver.notes);
    }
    notes.iter_mut().for_each(|notes| notes.sort_by_key(|note| note.at));
    (program, notes)
}

fn improve_nest(kernel: &mut Kernel, outermost: LoopId, allowance: Area, improver: &mut Improver) -> Area {
    if !children(kernel, None).any(|id| id == outermost) {
        return Area::default();
    }
    let mut enclosed = kernel.clone();
    let root = version::enclose(&mut enclosed, outermost);
    let added = improver.improve(&mut enclosed, root, allowance);
    if added.is_some() {
        *kernel = weir_opt::simplify(&enclosed);
    }
    added.unwrap_or_default()
}

fn is_tractable(kernel: &Kernel, id: LoopId) -> bool {
    let (loops, ops, nesting) = (loops_within(kernel, id), ops_within(kernel, id), Nesting::new(kernel));
    // Blocks and transfers make a nest deeper.
    loops.iter().all(|&inner| 2 * nesting.path(Some(inner)).len() + 5 < MOST_DEPTH)
        && loops.len() <= MOST_LOOPS
        && ops.len() <= MOST_OPERATIONS
        && ops.iter().filter(|&&value| kernel.ops[value].kind.takes_enable()).count() <= MOST_ACCESSES
}
