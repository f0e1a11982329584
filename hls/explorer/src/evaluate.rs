//! What the compiler makes of one choice of attributes.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde::Serialize;
use weir_boards::Area;
use weir_compiler::Loaded;
use weir_ir::{Diagnostic, LoopId, MemoryAttributes, Nesting, Program, Value};
use weir_report::{Memory, Report, Step};

use crate::profile::{Counts, Profile};
use crate::worker::{guard, lock};
use crate::{Array, Design, Result};

/// When more are kept, all are forgotten.
const MOST_EVALUATIONS: usize = 512;
/// Where global memory is busy for more of a launch than this, the order of its bursts begins to tell.
const BUSY_SHARE: f64 = 0.6;

#[derive(Clone, Debug, Serialize)]
pub struct Evaluation {
    /// The text inside `__attribute__((...))`.
    pub attributes: String,
    pub figures: Figures,
    /// `None` where the array has become plain values.
    pub memory: Option<Memory>,
    /// The bodies that access the array, the busiest first.
    pub bodies: Vec<Body>,
    /// The keys of all the arrays whose accesses collide in this design.
    pub colliding: Vec<String>,
    pub warnings: Vec<Diagnostic>,
}

/// Cycles, stalls and area are estimates.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Figures {
    /// Of the loop that spends most cycles on the array, or with no such loop, of the kernel's busiest.
    pub ii: u32,
    /// Of the job, or without one, of one launch of the array's kernel.
    pub cycles: u64,
    /// Without a job, what every integer argument and the range were taken to be.
    pub assumed_size: Option<u64>,
    /// Why the cycles may be far off.
    pub depends_on_data: Option<String>,
    /// The cycles in which a loop waits for a port of the array.
    pub stalls: u64,
    pub conflict_free: bool,
    /// Of the array, with its multiplexers.
    pub array_area: Option<Area>,
    pub design_area: Area,
    /// The mean of the design's shares of the device's LUTs, registers and RAM blocks.
    pub device_share: f64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Body {
    /// `None` outside every loop.
    pub line: Option<u32>,
    pub ii: u32,
    pub limited_by: Option<String>,
    pub recurrence: Vec<Step>,
    pub iterations: u64,
    /// Indices into the memory's accesses.
    pub accesses: Vec<usize>,
    /// Those whose addresses only a job can tell.
    pub unknown: Vec<usize>,
    /// For each of the first iterations, the accesses that it makes, with their byte addresses.
    pub trace: Vec<Vec<(usize, u64)>>,
}

impl Design {
    pub fn evaluate(&self, array: &Array, attributes: &MemoryAttributes) -> Result<Arc<Evaluation>> {
        let key = (array.key.clone(), weir_memory::spell(attributes));
        if let Some(known) = lock(&self.evaluations).get(&key) {
            return Ok(known.clone());
        }
        let evaluation = Arc::new(guard(|| self.evaluate_anew(array, attributes))?);
        let mut known = lock(&self.evaluations);
        if known.len() >= MOST_EVALUATIONS {
            known.clear();
        }
        known.insert(key, evaluation.clone());
        Ok(evaluation)
    }

    /// The program as the front end would give it with these attributes in the source.
    pub(crate) fn loaded_with(&self, array: &Array, attributes: &MemoryAttributes) -> Loaded {
        let mut program = self.program.clone();
        array.put_attributes(&mut program, attributes);
        Loaded { program, warnings: Vec::new() }
    }

    fn evaluate_anew(&self, array: &Array, attributes: &MemoryAttributes) -> Result<Evaluation> {
        let mut profiled = None;
        let design =
            weir_compiler::compile_for(self.loaded_with(array, attributes), &self.options, &mut |program| {
                let profile = self.profiles.of(program, self.job.as_ref(), &self.options.target);
                let workloads =
                    self.launches(array, &profile).iter().map(|it| it.workload(program)).collect();
                profiled = Some((program.clone(), profile));
                workloads
            })?;
        let (program, profile) =
            profiled.ok_or_else(|| Diagnostic::bug("the compiler asked for no workload"))?;
        let launches = self.launches(array, &profile);

        let (report, memory) = (&design.report, array.plan_in(&design.report));
        let outcome = Outcome { array, program: &program, profile: &profile, report };
        let bodies = memory.map(|memory| outcome.bodies(memory)).unwrap_or_default();
        let by_data = launches.iter().find_map(|counts| profile.dependent[counts.kernel].timing);
        let traffic = launches.iter().map(|counts| profile.traffic[counts.kernel].cycles(counts));
        let paces: Vec<_> = design.cycles.iter().copied().zip(traffic).collect();
        let is_busy = paces.iter().any(|&(own, traffic)| traffic as f64 > BUSY_SHARE * own as f64);
        let by_data =
            by_data.or(is_busy.then_some("global memory sets the pace, and the addresses decide its speed"));
        let unfinished =
            profile.unfinished.as_ref().map(|cause| format!("trip counts are guessed, as {cause}"));
        let figures = Figures {
            ii: bodies
                .iter()
                .find(|body| body.line.is_some())
                .map_or_else(|| outcome.busiest_ii(), |body| body.ii),
            cycles: self.end_of_last(paces.iter().map(|&(own, traffic)| own.max(traffic))),
            assumed_size: profile.assumed,
            depends_on_data: unfinished.or(by_data.map(str::to_owned)),
            stalls: memory.map_or(0, |memory| stalls(memory, &bodies)),
            conflict_free: memory.is_none_or(|memory| memory.conflict_free),
            array_area: memory.map(|memory| memory.area),
            design_area: report.area,
            device_share: mean_share(report.area, report.available),
        };
        let collides = |it: &&Array| it.plan_in(report).is_some_and(|memory| !memory.conflict_free);
        let colliding = self.arrays.iter().filter(collides).map(|it| it.key.clone()).collect();
        let (attributes, memory) = (weir_memory::spell(attributes), memory.cloned());
        Ok(Evaluation { attributes, figures, memory, bodies, colliding, warnings: design.warnings })
    }

    fn launches(&self, array: &Array, profile: &Profile) -> Vec<Counts> {
        if self.job.is_some() {
            return profile.launches.clone();
        }
        let own = profile.launches.iter().find(|counts| counts.kernel == array.kernel_index).cloned();
        vec![own.unwrap_or(Counts { kernel: array.kernel_index, ..Counts::default() })]
    }

    /// A launch waits for those that the job puts before it, and for its kernel.
    fn end_of_last(&self, cycles: impl Iterator<Item = u64>) -> u64 {
        let Some(plan) = &self.job else { return cycles.sum() };
        let (mut ends, mut busy_until) = (Vec::<u64>::new(), HashMap::new());
        for (step, cycles) in plan.steps.iter().zip(cycles) {
            let free = busy_until.entry(step.kernel).or_default();
            *free = step.after.iter().map(|&other| ends[other]).fold(*free, u64::max).saturating_add(cycles);
            ends.push(*free);
        }
        ends.into_iter().max().unwrap_or(0)
    }
}

struct Outcome<'a> {
    array: &'a Array,
    program: &'a Program,
    profile: &'a Profile,
    report: &'a Report,
}

impl Outcome<'_> {
    fn bodies(&self, memory: &Memory) -> Vec<Body> {
        let index = self.array.kernel_index;
        let (kernel, loops) = (&self.program.kernels[index], &self.report.kernels[index].loops);
        let nesting = Nesting::new(kernel);
        let mut groups: BTreeMap<Option<LoopId>, Vec<(usize, Value)>> = BTreeMap::new();
        for (place, access) in memory.accesses.iter().enumerate() {
            let value = Value::from_u32(access.id);
            groups.entry(nesting.of_value[value]).or_default().push((place, value));
        }
        // The addresses of a merged array are not those that the emulator saw.
        let is_traced = memory.name == self.array.name;
        let body = |(id, accesses): (Option<LoopId>, Vec<(usize, Value)>)| {
            let is_unknown = |&(_, value): &(usize, Value)| {
                let by_data =
                    kernel.ops.is_valid(value) && self.profile.dependent[index].address(kernel, value);
                by_data && self.profile.assumed.is_some()
            };
            let (unknown, known): (Vec<_>, Vec<_>) = accesses.iter().copied().partition(is_unknown);
            let built = loops.iter().find(|it| Some(LoopId::from_u32(it.id)) == id);
            Body {
                line: id.map(|id| kernel.loops[id].span.line),
                ii: built.map_or(1, |it| it.ii),
                limited_by: built.and_then(|it| it.limited_by.clone()),
                recurrence: built.map(|it| it.recurrence.clone()).unwrap_or_default(),
                iterations: id.map_or(1, |id| self.profile.iterations(index, id)),
                accesses: accesses.iter().map(|&(place, _)| place).collect(),
                unknown: unknown.iter().map(|&(place, _)| place).collect(),
                trace: if is_traced { self.trace(&known, memory.bytes) } else { Vec::new() },
            }
        };
        let mut bodies: Vec<_> = groups.into_iter().map(body).collect();
        bodies.sort_by_key(|it| {
            std::cmp::Reverse((it.iterations.saturating_mul(it.ii.into()), it.ii, it.accesses.len()))
        });
        bodies
    }

    fn trace(&self, accesses: &[(usize, Value)], bytes: u64) -> Vec<Vec<(usize, u64)>> {
        let places: HashMap<_, _> = accesses.iter().map(|&(place, value)| (value, place)).collect();
        let mut trace: Vec<Vec<_>> = Vec::new();
        for touch in
            self.profile.touches[self.array.kernel_index].iter().filter(|touch| touch.address < bytes)
        {
            if let Some(&place) = places.get(&touch.access) {
                let iteration = touch.iteration as usize;
                trace.resize(trace.len().max(iteration + 1), Vec::new());
                trace[iteration].push((place, touch.address));
            }
        }
        trace
    }

    fn busiest_ii(&self) -> u32 {
        let index = self.array.kernel_index;
        let loops = self.report.kernels[index].loops.iter();
        let cycles = |it: &&weir_report::Loop| {
            self.profile.iterations(index, LoopId::from_u32(it.id)).saturating_mul(it.ii.into())
        };
        loops.max_by_key(cycles).map_or(1, |it| it.ii)
    }
}

/// Where ports set a loop's pace, each iteration waits for all its turns but one.
fn stalls(memory: &Memory, bodies: &[Body]) -> u64 {
    let waits = |body: &Body| {
        let own =
            memory.collisions.iter().filter(|it| it.accesses.iter().all(|it| body.accesses.contains(it)));
        let turns = own.map(|collision| collision.cycles).max().unwrap_or(1).min(body.ii);
        body.iterations.saturating_mul(turns.saturating_sub(1).into())
    };
    bodies.iter().map(waits).sum()
}

fn mean_share(used: Area, all: Area) -> f64 {
    let [luts, ffs, rams, _] = used.shares_of(all);
    (luts + ffs + rams) / 3.0
}
