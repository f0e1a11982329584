//! Automatic parallelism.
//!
//! Each outermost loop is a nest. `reorder` lists the orders that its dependences allow, `promote`
//! keeps reused values in registers, and `search` asks the `model` which loops to widen and which
//! data to tile. `tile`, `widen` and `spread` then build that plan, and `version` keeps a slower way
//! for the launches that it does not hold for. All of this is done again for each form in `recast`.

mod apart;
mod arrays;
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
mod pivot;
mod premises;
mod promise;
mod promote;
mod recast;
mod reduction;
mod relay;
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
use weir_ir::Program;
use weir_report::Note;

pub use crate::attributes::obey_attributes;
use crate::kernels::share_out;
use crate::model::Prices;
use crate::recast::RECASTS;

pub struct Parallelised {
    pub program: Program,
    /// For each kernel.
    pub notes: Vec<Vec<Note>>,
    /// Rough estimates, which leave out the nests that are too large for one.
    pub cycles: f64,
    pub area: Area,
    /// Some kernel was given another form before it was planned.
    pub is_recast: bool,
}

/// What a plan may use.
#[derive(Clone, Copy)]
pub struct Means {
    /// What is left of the budget.
    pub room: Area,
    pub may_recast: bool,
}

impl Means {
    pub fn all(target: &Target, budget_percent: u32) -> Self {
        Self {
            room: target.device.resources.scaled(f64::from(budget_percent.min(100)) / 100.0),
            may_recast: true,
        }
    }
}

/// Takes a normalised program.
pub fn parallelise(program: &Program, target: &Target, budget_percent: u32, means: Means) -> Parallelised {
    let left = means.room;
    let (prices, budget_percent) = (Prices::new(target), budget_percent.min(100));
    let mut best = share_out(&program.kernels, &prices, budget_percent, left);

    let mut kernels = program.kernels.clone();
    let mut changes = vec![Vec::new(); kernels.len()];
    for recast in RECASTS.into_iter().filter(|_| means.may_recast && budget_percent > 0) {
        let tried = (0..kernels.len())
            .filter_map(|index| Some((index, (recast.form)(&kernels[index], &best[index])?)));
        let (indices, forms): (Vec<_>, Vec<_>) = tried.unzip();
        let kept = (0..kernels.len()).filter(|index| !indices.contains(index)).map(|index| best[index].area);
        let others = share_out(&forms, &prices, budget_percent, left.saturating_sub(kept.sum()));
        for (index, (other, form)) in indices.into_iter().zip(others.into_iter().zip(forms)) {
            if other.beats(&best[index], recast.price, &prices, budget_percent, left) {
                changes[index].extend((recast.notes)(&kernels[index], &form));
                (best[index], kernels[index]) = (other, form);
            }
        }
    }
    for (planned, changes) in best.iter_mut().zip(changes) {
        planned.notes.extend(changes);
        planned.notes.sort_by_key(|note| note.at);
    }
    let is_recast = kernels != program.kernels;
    let (cycles, area) = (best.iter().map(|it| it.cycles).sum(), best.iter().map(|it| it.area).sum());
    let (kernels, notes) = best.into_iter().map(|planned| (planned.kernel, planned.notes)).unzip();
    Parallelised { program: Program { kernels, ..program.clone() }, notes, cycles, area, is_recast }
}
