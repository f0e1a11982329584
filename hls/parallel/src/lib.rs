//! Automatic parallelism.
//!
//! Each outermost loop is a nest. `reorder` lists the orders that its dependences allow, `promote`
//! keeps reused values in registers, and `search` asks the `model` which loops to widen and which
//! data to tile. `tile`, `widen` and `spread` then build that plan, and `version` keeps a slower way
//! for the launches that it does not hold for.

mod apart;
mod attributes;
mod bundle;
mod creep;
mod emit;
mod improve;
mod kernels;
mod model;
mod nest;
mod notes;
mod obstacle;
mod premises;
mod promise;
mod promote;
mod reduction;
mod reorder;
mod scan;
mod search;
mod small_sizes;
mod spread;
mod steps;
#[cfg(test)]
mod tests;
mod tile;
mod version;
mod widen;

use weir_boards::{Area, Target};
use weir_ir::{Kernel, Program};
use weir_report::Note;

pub use crate::attributes::obey_attributes;
use crate::kernels::{Planned, share_out};
use crate::model::Prices;

pub struct Parallelised {
    pub program: Program,
    /// For each kernel.
    pub notes: Vec<Vec<Note>>,
    /// Rough estimates, which leave out the nests that are too large for one.
    pub cycles: f64,
    pub area: Area,
}

pub fn budget_area(target: &Target, budget_percent: u32) -> Area {
    target.device.resources.scaled(f64::from(budget_percent.min(100)) / 100.0)
}

/// Takes a normalised program, and spends only `left` of the budget.
pub fn parallelise(program: &Program, target: &Target, budget_percent: u32, left: Area) -> Parallelised {
    let (prices, budget_percent) = (Prices::new(target), budget_percent.min(100));
    let mut best = share_out(&program.kernels, &prices, budget_percent, left);

    let mut kernels = program.kernels.clone();
    let recasts: [fn(&Kernel, &Planned) -> Option<Kernel>; 4] = [
        |kernel, _| weir_opt::relax_atomics(kernel),
        |kernel, _| weir_opt::unroll_short_loops(kernel),
        |kernel, _| weir_opt::unswap_buffers(kernel),
        |kernel, planned| apart::test_streams(kernel, &planned.stuck),
    ];
    for recast in recasts.into_iter().filter(|_| budget_percent > 0) {
        let tried =
            (0..kernels.len()).filter_map(|index| Some((index, recast(&kernels[index], &best[index])?)));
        let (indices, forms): (Vec<_>, Vec<_>) = tried.unzip();
        let kept = (0..kernels.len()).filter(|index| !indices.contains(index)).map(|index| best[index].area);
        let others = share_out(&forms, &prices, budget_percent, left.saturating_sub(kept.sum()));
        for (index, (mut other, form)) in indices.into_iter().zip(others.into_iter().zip(forms)) {
            if other.beats(&best[index], &prices, budget_percent, left) {
                other.notes.extend(notes::recast(&program.kernels[index], &form));
                (best[index], kernels[index]) = (other, form);
            }
        }
    }
    best.iter_mut().for_each(|planned| planned.notes.sort_by_key(|note| note.at));
    let (cycles, area) = (best.iter().map(|it| it.cycles).sum(), best.iter().map(|it| it.area).sum());
    let (kernels, notes) = best.into_iter().map(|planned| (planned.kernel, planned.notes)).unzip();
    Parallelised { program: Program { kernels, ..program.clone() }, notes, cycles, area }
}
