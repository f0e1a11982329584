//! Chooses an order and a plan for one nest, and builds them.

use std::collections::{BTreeSet, HashSet, VecDeque};

use weir_boards::Area;
use weir_ir::{Kernel, LoopId};
use weir_report::Note;

use crate::model::{Estimate, Model, Plan, Prices};
use crate::nest::{Nest, Widths};
use crate::premises::with_premises;
use crate::relay::relayed;
use crate::reorder::{self, Reordering};
use crate::search::{Found, Limits, SECOND_WAY, search};
use crate::small_sizes::with_small_sizes;
use crate::steps::join_steps;
use crate::tile::{self, Placed};
use crate::{notes, promise, promote, spread, version, widen};

/// A nest is left as written unless the model expects this much.
const LEAST_SPEED_UP: f64 = 1.15;
/// Larger sizes would get the slower way, so a test for small ones must gain more.
const LEAST_SPEED_UP_IF_SMALL: f64 = 1.4;
/// What each step of reordering must gain, in the units of a score.
const PRICE_OF_STEP: f64 = 0.02;
/// Efforts, in accesses analysed and in plans estimated, so that every machine decides alike.
const ORDER_EFFORT: usize = 160;
const FIRST_EFFORT: usize = 1200;
const FINAL_EFFORT: usize = 12000;
const FINALISTS: usize = 3;

pub struct Improver<'a> {
    pub prices: &'a Prices<'a>,
    /// The whole program's share of the device.
    pub budget: f64,
    /// What the rest of the launch is taken to last.
    pub other_cycles: f64,
    /// What a nest may grow to.
    pub operations: u64,
    pub notes: Vec<Note>,
}

/// One of the versions of a nest that a launch chooses between.
#[derive(Clone, Copy)]
pub struct Way<'a> {
    /// Of the nest as written.
    pub before: &'a Estimate,
    /// The arguments that a launch must find to be different buffers.
    pub apart: &'a BTreeSet<(u32, u32)>,
    pub is_first: bool,
}

/// One order of a nest's iterations.
pub struct Variant {
    pub kernel: Kernel,
    pub steps: Vec<Reordering>,
}

struct Attempt {
    variant: Variant,
    found: Found,
    limits: Limits,
    /// What a launch tests, in words.
    premises: Vec<String>,
}

struct Built {
    kernel: Kernel,
    /// Of all its ways.
    area: Area,
    /// Of the first.
    cycles: f64,
}

impl Improver<'_> {
    /// `root` is an enclosed nest. It gives the area that was added and the cycles, or `None` if nothing changed.
    pub fn improve(&mut self, kernel: &mut Kernel, root: LoopId, allowance: Area) -> Option<(Area, f64)> {
        let written = Nest::new(kernel, root);
        let model = Model::new(&written, self.prices, false);
        let before = model.estimate(&model.as_written())?;
        let is_troubled =
            written.observable(root).is_none() && !version::troubling_aliases(&written).is_empty();
        let apart = if is_troubled { version::all_aliases(&written) } else { BTreeSet::new() };
        let (mut fast, mut plain) = (kernel.clone(), Area::default());
        if is_troubled {
            version::set_apart(&mut fast, root, &apart);
            plain = before.area;
        }
        let room = (before.area + allowance).saturating_sub(plain);
        let Some(Built { kernel: built, area, cycles }) =
            self.way(fast, root, room, Way { before: &before, apart: &apart, is_first: true })
        else {
            self.notes.extend(notes::unchanged(&model, &self.limits(room, &before), &before));
            return None;
        };
        *kernel = built;
        Some(((area + plain).saturating_sub(before.area), cycles))
    }

    fn limits(&self, room: Area, before: &Estimate) -> Limits {
        Limits {
            area: room,
            tested_area: room.saturating_sub(before.area).scaled(1.0 - SECOND_WAY),
            operations: self.operations.max(before.operations),
            budget: self.budget,
            other_cycles: self.other_cycles,
        }
    }

    /// The first way may rest on tests of sizes, and the second takes the launches that fail them.
    fn way(&mut self, mut kernel: Kernel, root: LoopId, room: Area, way: Way) -> Option<Built> {
        let slow = version::fork(&mut kernel, root);
        // The loads that start a relay promise nothing of their indices, so they may need a bound too.
        let bounded = || with_small_sizes(relayed(&kernel, root).as_ref().unwrap_or(&kernel), root);
        let small = (way.is_first && kernel.is_outermost(root)).then(bounded).flatten();
        let general = self.attempt(kernel, root, room, way, None);
        let gains = |small: &Attempt| match general.as_ref().map(|it| &it.found) {
            None => true,
            Some(general) if general.plan.tiles.is_empty() => {
                small.found.estimate.cycles * LEAST_SPEED_UP_IF_SMALL < general.estimate.cycles
            }
            // A tile asks for smaller sizes still.
            Some(general) => small.found.score < general.score,
        };
        let small = small
            .and_then(|(kernel, sizes)| self.attempt(kernel, root, room, way, Some(sizes)))
            .filter(gains);
        let Attempt { variant, found, limits, premises } = small.or(general)?;

        let nest = Nest::new(&variant.kernel, root);
        let model = Model::new(&nest, self.prices, way.is_first).with_tiles();
        let outcome = notes::Outcome { steps: &variant.steps, found: &found, way, premises: &premises };
        self.notes.extend(notes::describe(&model, &limits, &outcome));
        let (mut built, mut area) = (build(&model, &found.plan, slow), found.estimate.area);
        if built.is_outermost(slow) {
            let room = way.before.area + room.saturating_sub(area + way.before.area).scaled(0.5);
            let second =
                way.is_first.then(|| self.way(built.clone(), slow, room, Way { is_first: false, ..way }));
            let (with_second, second_area) =
                second.flatten().map_or((built, way.before.area), |it| (it.kernel, it.area));
            (built, area) = (with_second, area + second_area);
        }
        version::release(&mut built, slow);
        Some(Built { kernel: built, area, cycles: found.estimate.cycles })
    }

    /// The best plan for a way, if it is worth building.
    fn attempt(
        &self,
        kernel: Kernel,
        root: LoopId,
        room: Area,
        way: Way,
        sizes: Option<String>,
    ) -> Option<Attempt> {
        let mut limits = self.limits(room, way.before);
        let premised = way.is_first.then(|| with_premises(&kernel, root)).flatten();
        let rows = premised.is_some().then(|| "rows do not overlap and indices do not wrap".into());
        let premises: Vec<_> = sizes.into_iter().chain(rows).collect();
        if !premises.is_empty() {
            limits.area = limits.tested_area;
        }
        let variants = variants(premised.unwrap_or(kernel), root);
        let (variant, found) = self.choose(variants, root, &limits, way.is_first)?;
        let is_worth_it = found.estimate.cycles * LEAST_SPEED_UP < way.before.cycles;
        is_worth_it.then_some(Attempt { variant, found, limits, premises })
    }

    /// A short search in every order, then a long one in the best few.
    fn choose(
        &self,
        variants: Vec<Variant>,
        root: LoopId,
        limits: &Limits,
        may_test: bool,
    ) -> Option<(Variant, Found)> {
        let (index, found) = {
            let nests: Vec<_> = variants.iter().map(|variant| Nest::new(&variant.kernel, root)).collect();
            let models: Vec<_> =
                nests.iter().map(|nest| Model::new(nest, self.prices, may_test).with_tiles()).collect();
            let ranked = |indices: Vec<usize>, effort| {
                let searched = indices
                    .into_iter()
                    .filter_map(|index| Some((index, search(&models[index], limits, effort)?)));
                let mut all: Vec<_> = searched.collect();
                let score = |(index, found): &(usize, Found)| {
                    found.score + PRICE_OF_STEP * variants[*index].steps.len() as f64
                };
                all.sort_by(|a, b| score(a).total_cmp(&score(b)));
                all
            };
            let mut indices: Vec<_> = (0..variants.len()).collect();
            if indices.len() > FINALISTS {
                indices = ranked(indices, FIRST_EFFORT)
                    .into_iter()
                    .take(FINALISTS)
                    .map(|(index, _)| index)
                    .collect();
            }
            ranked(indices, FINAL_EFFORT).into_iter().next()?
        };
        Some((variants.into_iter().nth(index)?, found))
    }
}

/// The nest as written, and the orders that the fewest steps lead to, each with its reuse in registers.
pub fn variants(start: Kernel, root: LoopId) -> Vec<Variant> {
    let mut pending = VecDeque::from([Variant { kernel: start, steps: Vec::new() }]);
    let (mut variants, mut seen, mut effort) = (Vec::new(), HashSet::new(), 0);
    while let Some(Variant { kernel, steps }) = pending.pop_front().filter(|_| effort < ORDER_EFFORT) {
        let kernel = weir_opt::simplify(&kernel);
        if !kernel.is_outermost(root) || !seen.insert(reorder::outline(&kernel, root)) {
            continue;
        }
        let nest = Nest::new(&kernel, root);
        effort += nest.accesses(root).len().max(kernel.loops_within(root).len());
        let neighbours = reorder::neighbours(&nest).into_iter();
        pending.extend(
            neighbours.map(|(step, kernel)| Variant { kernel, steps: [steps.as_slice(), &[step]].concat() }),
        );
        variants.push(Variant { kernel: join_steps(promote::promote(kernel, root), root), steps });
    }
    variants.retain(|variant| variant.kernel.is_outermost(root));
    variants
}

/// The way `slow` is left to the launches that the plan does not hold for, and goes if there are none.
pub fn build(model: &Model, plan: &Plan, slow: LoopId) -> Kernel {
    let (nest, mut kernel) = (model.nest, model.nest.kernel.clone());
    let mut widths = Widths::with_default(1);
    nest.loops.iter().zip(&plan.widths).for_each(|(&id, &width)| widths[id] = width);
    promise::record(nest, &mut kernel);
    // A tile's transfers may write a byte more than once.
    if !plan.tiles.is_empty() {
        nest.loops.iter().for_each(|&id| kernel.loops[id].pragmas.written_once.clear());
    }
    let place = |chosen: &crate::model::Chosen| {
        let (candidate, sized) = (&model.candidates[chosen.index], model.sized(plan, chosen.index));
        let room = sized.expect("the plan was estimated").room;
        let lanes = chosen.lanes.min(room.extents[0].next_power_of_two() as u32);
        Placed { tile: &candidate.tile, room, block: plan.block(candidate.scope), lanes }
    };
    let spare =
        tile::stage(nest, &mut kernel, &plan.tiles.iter().map(place).collect::<Vec<_>>(), &mut widths);
    version::choose(&mut kernel, [nest.root, slow], |b| version::not_negative(b, nest, spare));

    let (kernel, root) = widen::widen(&Nest::new(&kernel, nest.root), &widths);
    let kernel = spread::spread(&weir_opt::simplify(&kernel), root);
    // A lane may load what the one before it stored.
    let mut kernel = weir_opt::reuse_data(&kernel).unwrap_or(kernel);
    version::release(&mut kernel, root);
    kernel
}

/// An enclosed nest as written.
pub struct Survey {
    pub work: f64,
    pub estimate: Estimate,
    pub may_widen: bool,
}

pub fn survey(kernel: &Kernel, root: LoopId, prices: &Prices) -> Option<Survey> {
    let nest = Nest::new(kernel, root);
    let model = Model::new(&nest, prices, false);
    let may_widen = model.bodies[1..].iter().any(|body| body.widths.len() > 1);
    Some(Survey { work: model.work(), estimate: model.estimate(&model.as_written())?, may_widen })
}
