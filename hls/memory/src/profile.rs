//! Guesses how often each body runs, and how slowly it may run without holding the kernel up.

use std::collections::HashMap;

use weir_analysis::{Analysis, Dependence};
use weir_ir::{LoopId, Stmt, Value};

/// A loop's body, or the kernel's own.
pub type BodyId = Option<LoopId>;

/// What a loop is taken to run where nothing bounds it closely.
const USUAL_TRIPS: u64 = 128;
const USUAL_OUTER_TRIPS: u64 = 8;
const BELIEVABLE_TRIPS: u64 = 4096;
/// What such a loop can be counted on to run.
const FEWEST_TRIPS: u64 = 2;

pub struct Profile {
    runs: HashMap<BodyId, f64>,
    least_ii: HashMap<BodyId, u32>,
    /// They mostly run one iteration.
    spaced_loops: Vec<LoopId>,
    /// The iterations of the busiest body.
    pub hottest: f64,
}

impl Profile {
    pub fn new(analysis: &Analysis, dependences: &[Dependence], spaced_loops: &[LoopId]) -> Self {
        let (least_ii, spaced_loops) = (chain_bounds(analysis, dependences), spaced_loops.to_vec());
        let mut profile = Self { runs: HashMap::new(), least_ii, spaced_loops, hottest: 1.0 };
        profile.visit(analysis, None, 1.0);
        // The kernel's own body runs once, so its turns add a few cycles to the launch and no more.
        profile.least_ii.insert(None, u32::MAX);
        profile
    }

    pub fn likely_trips(&self, analysis: &Analysis, id: LoopId) -> f64 {
        let trips = analysis.trips(id);
        let bound = trips.at_most.filter(|&most| most <= BELIEVABLE_TRIPS);
        let is_outer = analysis.kernel.children(Some(id)).any(|inner| !self.spaced_loops.contains(&inner));
        let usual = if is_outer { USUAL_OUTER_TRIPS } else { USUAL_TRIPS };
        self.sure_trips(analysis, id).or(bound).unwrap_or(usual).max(1) as f64
    }

    fn sure_trips(&self, analysis: &Analysis, id: LoopId) -> Option<u64> {
        if self.spaced_loops.contains(&id) { Some(1) } else { analysis.trips(id).constant }
    }

    /// Iterations in a whole launch.
    pub fn runs(&self, body: BodyId) -> f64 {
        self.runs[&body]
    }

    /// Ports beyond those for this initiation interval would stand idle.
    pub fn least_ii(&self, body: BodyId) -> u32 {
        self.least_ii[&body]
    }

    fn visit(&mut self, analysis: &Analysis, body: BodyId, runs: f64) {
        self.runs.insert(body, runs);
        self.hottest = self.hottest.max(runs);
        let asked = body.and_then(|id| analysis.kernel.loops[id].pragmas.ii);
        let mut least = self.least_ii.get(&body).copied().unwrap_or(1).max(asked.unwrap_or(1));
        for id in analysis.kernel.children(body) {
            self.visit(analysis, Some(id), runs * self.likely_trips(analysis, id));
            let trips = self.sure_trips(analysis, id).unwrap_or(FEWEST_TRIPS);
            let cycles = trips.saturating_mul(self.least_ii(Some(id)).into());
            least = least.max(cycles.try_into().unwrap_or(u32::MAX));
        }
        self.least_ii.insert(body, asked.unwrap_or(least));
    }
}

/// Dependent accesses stand a cycle apart, so a chain that an iteration hands to the next bounds the II.
fn chain_bounds(analysis: &Analysis, dependences: &[Dependence]) -> HashMap<BodyId, u32> {
    let kernel = analysis.kernel;
    let body = |value: Value| analysis.nesting.of_value[value];
    let local = dependences.iter().filter(|dependence| {
        let memory = kernel.memory_of(dependence.from);
        memory.is_some()
            && memory == kernel.memory_of(dependence.to)
            && body(dependence.from) == body(dependence.to)
    });
    let mut later: HashMap<Value, Vec<Value>> = HashMap::new();
    for dependence in local.clone().filter(|dependence| dependence.carrier.is_none()) {
        later.entry(dependence.from).or_default().push(dependence.to);
    }
    let mut ranks: HashMap<Value, u64> = HashMap::new();
    kernel.walk(|stmt, _| {
        let Stmt::Op(value) = stmt else { return };
        let next = ranks.get(&value).map_or(1, |rank| rank + 1);
        for &to in later.get(&value).into_iter().flatten() {
            ranks.entry(to).and_modify(|rank| *rank = next.max(*rank)).or_insert(next);
        }
    });
    let rank = |value| ranks.get(&value).copied().unwrap_or(0);
    let mut bounds = HashMap::new();
    for carried in
        local.filter(|dependence| dependence.carrier.is_some() && dependence.carrier == body(dependence.to))
    {
        let chain = (rank(carried.from) + 1).saturating_sub(rank(carried.to));
        let bound = bounds.entry(carried.carrier).or_insert(1);
        *bound = (chain.div_ceil(carried.distance.max(1)) as u32).max(*bound);
    }
    bounds
}
