//! Picks one plan for each array: the fewest cycles first, then the least cost, within the device.
//!
//! A loop runs at the pace of its slowest array, so speed that one array cannot give is not worth
//! buying in another. That, and the device's limits, make the choice an integer linear program.

use std::collections::BTreeMap;

use good_lp::{Expression, ProblemVariables, Solution, SolverModel, Variable, highs, variable};
use weir_boards::{Area, Target};

use crate::array::Array;
use crate::plan::Usage;
use crate::profile::BodyId;
use crate::search::Scored;

/// Time is counted in this fraction of the busiest body's iterations, to keep the program integral.
const TIME_STEPS: f64 = 1024.0;
/// Costs are scaled down to numbers that the solver's tolerances suit.
const COST_SCALE: f64 = 1000.0;
const MOST_NODES: i32 = 2000;

/// LUTs, registers, block RAMs and LUT RAMs.
pub type Resources = [u64; 4];

pub fn resources(usage: Usage, target: &Target) -> Resources {
    let area = usage.total_area(target);
    [area.luts, area.ffs, area.rams, usage.lut_rams]
}

/// What the board's shell leaves.
pub fn available(target: &Target) -> Resources {
    let Area { luts, ffs, rams, .. } = target.available();
    [luts, ffs, rams, target.device.lut_ram.count]
}

pub fn fits<'s>(chosen: impl IntoIterator<Item = &'s Scored>, limits: Resources, target: &Target) -> bool {
    let usage = chosen.into_iter().fold(Usage::default(), |sum, option| sum.plus(option.usage, 1));
    resources(usage, target).iter().zip(limits).all(|(&used, limit)| used <= limit)
}

pub fn time_steps(cycles: f64, array: &Array) -> f64 {
    (cycles / array.hottest * TIME_STEPS).ceil()
}

/// The index of each array's plan, if any choice fits.
pub fn solve(
    arrays: &[Array],
    options: &[Vec<Scored>],
    limits: Resources,
    target: &Target,
) -> Option<Vec<usize>> {
    let program = Program { arrays, options, limits, target };
    let (_, time) = program.minimise(None)?;
    Some(program.minimise(Some(time))?.0)
}

struct Program<'a> {
    arrays: &'a [Array<'a>],
    options: &'a [Vec<Scored>],
    limits: Resources,
    target: &'a Target,
}

impl Program<'_> {
    /// Minimises the time or, given that, the cost. Returns the choice and its time.
    fn minimise(&self, time_limit: Option<f64>) -> Option<(Vec<usize>, f64)> {
        let mut variables = ProblemVariables::new();
        let mut constraints = Vec::new();
        let (mut time, mut cost) = (Expression::default(), Expression::default());
        let mut used: [Expression; 4] = Default::default();
        let mut waits: BTreeMap<BodyId, Variable> = BTreeMap::new();
        let mut choices = Vec::new();
        for (array, options) in self.arrays.iter().zip(self.options) {
            let picks = variables.add_vector(variable().binary(), options.len());
            let weighted = |weight: &dyn Fn(&Scored) -> f64| -> Expression {
                picks.iter().zip(options).map(|(&pick, option)| pick * weight(option)).sum()
            };
            constraints.push(weighted(&|_| 1.0).eq(1.0));
            cost += weighted(&|option| option.cost as f64 / COST_SCALE);
            time += weighted(&|option| time_steps(option.lost_cycles, array));
            for (index, sum) in used.iter_mut().enumerate() {
                *sum += weighted(&|option| resources(option.usage, self.target)[index] as f64);
            }
            for (index, body) in array.bodies.iter().enumerate() {
                // The cycles by which each iteration is slower than it could be.
                let wait = *waits.entry(body.id).or_insert_with(|| {
                    let wait = variables.add(variable().min(0.0));
                    time += wait * time_steps(body.runs, array);
                    wait
                });
                constraints.push(weighted(&|option| f64::from(option.ii[index] - body.least_ii)).leq(wait));
            }
            choices.push(picks);
        }
        constraints.extend(used.into_iter().zip(self.limits).map(|(sum, limit)| sum.leq(limit as f64)));
        constraints.extend(time_limit.map(|limit| time.clone().leq(limit + 0.5)));
        let objective = if time_limit.is_some() { cost } else { time.clone() };
        let model = variables.minimise(objective).using(highs).set_threads(1);
        let model = model.set_option("mip_rel_gap", 0.0).set_option("mip_max_nodes", MOST_NODES);
        let solution = model.with_all(constraints).solve().ok()?;
        let picked = |picks: &Vec<Variable>| picks.iter().position(|&pick| solution.value(pick) > 0.5);
        Some((choices.iter().map(picked).collect::<Option<_>>()?, solution.eval(time).round()))
    }
}
