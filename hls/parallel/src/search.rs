//! Looks for the best plan for a nest.
//!
//! Plain hill climbing stops early, because a tile often pays only together with lanes. So the
//! search keeps the best plan of each size, and climbs from all of them, the best first.

use std::collections::{BTreeMap, HashSet};

use weir_boards::Area;

use crate::model::{Chosen, Estimate, Model, Plan};

/// What filling the whole budget must gain, as the natural logarithm of a speed-up.
pub const PRICE_OF_BUDGET: f64 = 0.7;
/// What a plan must gain for needing a second way beside it.
const PRICE_OF_TEST: f64 = 0.2;
/// The share of an allowance that is left to that second way.
pub const SECOND_WAY: f64 = 0.1;
/// The same for the most operations, which slow the compiler and the simulator.
const PRICE_OF_OPERATIONS: f64 = 0.6;
const SIZES_PER_DOUBLING: f64 = 5.0;
/// Large private arrays get few lanes: with a budget of the whole device, they may fill this much.
const MOST_LANE_BYTES: f64 = 512.0 * 1024.0;
/// The share of the budget, and the doublings, that tiles may have beyond their typical size.
const SPARE_ROOM: f64 = 0.06;
const MOST_SPARE: u32 = 4;
const MOST_BLOCK: u32 = 4096;

/// What a nest may grow to.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub area: Area,
    /// The same for a plan that needs a second way.
    pub tested_area: Area,
    /// Keeps the compiler and the simulator quick.
    pub operations: u64,
    /// The whole program's share of the device.
    pub budget: f64,
    /// What the rest of the launch is taken to last.
    pub other_cycles: f64,
}

impl Limits {
    pub fn admit(&self, estimate: &Estimate) -> bool {
        let most = (if estimate.is_tested { self.tested_area } else { self.area }).to_array();
        estimate.operations <= self.operations
            && estimate.lane_bytes <= MOST_LANE_BYTES * self.budget
            && estimate.area.to_array().iter().zip(most).all(|(&used, most)| used <= most)
    }

    /// Lower is better.
    pub fn score(&self, model: &Model, estimate: &Estimate) -> f64 {
        (estimate.cycles + self.other_cycles).ln()
            + PRICE_OF_OPERATIONS * estimate.operations as f64 / self.operations as f64
            + PRICE_OF_BUDGET * model.prices.share(estimate.area) / self.budget
            + if estimate.is_tested { PRICE_OF_TEST } else { 0.0 }
    }
}

#[derive(Clone)]
pub struct Found {
    pub plan: Plan,
    pub estimate: Estimate,
    pub score: f64,
}

/// `effort` is how many plans it may estimate.
pub fn search(model: &Model, limits: &Limits, effort: usize) -> Option<Found> {
    let mut best: BTreeMap<(i64, usize), (Found, bool)> = BTreeMap::new();
    let mut seen = HashSet::new();
    let mut next = vec![model.as_written()];
    loop {
        for plan in next.into_iter().filter(|plan| seen.insert(plan.clone())) {
            let Some(estimate) = model.estimate(&plan).filter(|estimate| limits.admit(estimate)) else {
                continue;
            };
            let size = (model.prices.share(estimate.area).max(1e-6).log2() * SIZES_PER_DOUBLING) as i64;
            let (key, score) = ((size, plan.tiles.len()), limits.score(model, &estimate));
            if best.get(&key).is_none_or(|(known, _)| score < known.score) {
                best.insert(key, (Found { plan, estimate, score }, true));
            }
        }
        let open = best.values_mut().filter(|(_, is_open)| *is_open && seen.len() < effort);
        let Some((found, is_open)) = open.min_by(|a, b| a.0.score.total_cmp(&b.0.score)) else { break };
        *is_open = false;
        next = neighbours(model, &found.plan);
    }
    let found = best.into_values().map(|(found, _)| found).min_by(|a, b| a.score.total_cmp(&b.score))?;
    Some(with_spare_room(model, limits, found))
}

/// Larger tiles let more launches take the fast way.
fn with_spare_room(model: &Model, limits: &Limits, found: Found) -> Found {
    let most = model.prices.share(found.estimate.area) + SPARE_ROOM * limits.budget;
    let roomier = (1..=MOST_SPARE).rev().filter(|_| found.estimate.is_tested).find_map(|spare| {
        let plan = Plan { spare, ..found.plan.clone() };
        let estimate =
            model.estimate(&plan).filter(|e| limits.admit(e) && model.prices.share(e.area) <= most)?;
        Some(Found { plan, estimate, score: found.score })
    });
    roomier.unwrap_or(found)
}

/// A tile serves one iteration of the loops around its scope, so those inside a widened loop go.
pub fn with_width(model: &Model, plan: &Plan, index: usize, width: u32) -> Plan {
    let mut plan = plan.clone();
    plan.widths[index] = width;
    if !width.is_power_of_two() {
        plan.depths[index] = 1;
    }
    plan.tiles.retain(|chosen| {
        let scope = model.candidates[chosen.index].scope;
        width == 1 || scope == index || !model.bodies[scope].path.contains(&index)
    });
    tidy(model, plan)
}

fn tidy(model: &Model, mut plan: Plan) -> Plan {
    for index in 0..plan.depths.len() {
        if !is_blocked(model, &plan, index) {
            plan.depths[index] = 1;
        }
    }
    plan
}

fn is_blocked(model: &Model, plan: &Plan, index: usize) -> bool {
    plan.tiles
        .iter()
        .map(|chosen| &model.candidates[chosen.index])
        .any(|c| c.scope == index && c.tile.blocked)
}

fn with_tile(model: &Model, plan: &Plan, index: usize) -> Plan {
    let (candidate, mut plan) = (&model.candidates[index], plan.clone());
    let clashes = |other: &Chosen| {
        model.candidates[other.index].tile.accesses.iter().any(|a| candidate.tile.accesses.contains(a))
    };
    plan.tiles.retain(|other| !clashes(other));
    plan.tiles
        .push(Chosen { index, lanes: (model.prices.word_bytes as u64 / candidate.tile.unit).max(1) as u32 });
    plan.tiles.sort_unstable();
    let scope = &model.bodies[candidate.scope];
    scope.path[..scope.depth].iter().for_each(|&outer| plan.widths[outer] = 1);
    tidy(model, plan)
}

/// A recurrence through several buffers gains nothing until the last of them is on the chip.
fn all_on_chip(model: &Model, plan: &Plan, scope: usize) -> Plan {
    let is_whole =
        |&index: &usize| model.candidates[index].scope == scope && !model.candidates[index].tile.blocked;
    let mut tiles: Vec<_> = (0..model.candidates.len()).filter(is_whole).collect();
    tiles.sort_by_key(|&index| model.candidates[index].tile.accesses.len());
    tiles.into_iter().fold(plan.clone(), |plan, index| with_tile(model, &plan, index))
}

pub fn neighbours(model: &Model, plan: &Plan) -> Vec<Plan> {
    let loops = || 1..model.bodies.len();
    let doubled = |plan: &Plan, index: usize| {
        let (widths, wanted) = (&model.bodies[index].widths, (plan.widths[index] + 1).next_power_of_two());
        with_width(
            model,
            plan,
            index,
            widths.iter().copied().find(|&w| w >= wanted).unwrap_or(widths[widths.len() - 1]),
        )
    };
    let halved = |plan: &Plan, index: usize| {
        with_width(model, plan, index, (plan.widths[index].next_power_of_two() / 2).max(1))
    };
    let mut plans = Vec::new();
    for index in loops() {
        let (widths, now) = (&model.bodies[index].widths, plan.widths[index]);
        let near = widths
            .iter()
            .filter(|&&w| w == 1 || w <= 2 * now && 2 * w >= now || w == 4 * now)
            .chain(widths.last());
        plans.extend(near.map(|&width| with_width(model, plan, index, width)));
        if now > 1 {
            // Trading a factor of 2 for one of 3 fills a budget that lies between powers of two.
            let narrower = halved(plan, index);
            for other in loops().filter(|&other| other != index) {
                let tripled =
                    model.bodies[other].widths.iter().rfind(|&&width| width <= 3 * plan.widths[other]);
                plans.push(doubled(&narrower, other));
                plans.extend(tripled.map(|&width| with_width(model, &narrower, other, width)));
            }
        }
        if is_blocked(model, plan, index) {
            let depth = plan.depths[index];
            for depth in [depth / 2, depth * 2, depth * 8] {
                if depth > 0
                    && depth * now <= MOST_BLOCK
                    && f64::from(depth * now) < model.bodies[index].trips
                {
                    plans.push(plan.clone());
                    plans.last_mut().expect("just added").depths[index] = depth;
                }
            }
        }
    }
    let leaves = loops().filter(|&index| model.bodies[index].children.is_empty());
    plans.push(leaves.fold(plan.clone(), |plan, index| doubled(&plan, index)));

    plans.extend(
        loops()
            .filter(|&index| !model.bodies[index].ties.is_empty())
            .map(|index| all_on_chip(model, plan, index)),
    );

    for (index, candidate) in model.candidates.iter().enumerate() {
        let Some(at) = plan.tiles.iter().position(|chosen| chosen.index == index) else {
            let mut tiled = with_tile(model, plan, index);
            plans.push(tiled.clone());
            let trips = model.bodies[candidate.scope].trips;
            if candidate.tile.blocked
                && !is_blocked(model, plan, candidate.scope)
                && trips > f64::from(16 * tiled.block(candidate.scope))
            {
                tiled.depths[candidate.scope] = 16;
                plans.push(tiled);
            }
            continue;
        };
        let lanes = plan.tiles[at].lanes;
        for lanes in [lanes / 4, lanes / 2, lanes * 2] {
            if lanes > 0 && f64::from(lanes) * candidate.tile.unit as f64 <= model.prices.word_bytes {
                plans.push(plan.clone());
                plans.last_mut().expect("just added").tiles[at].lanes = lanes;
            }
        }
        let mut without = plan.clone();
        without.tiles.remove(at);
        plans.push(tidy(model, without));
    }
    plans
}
