//! What the emulator sees of a program: how often each loop runs, and the first addresses of each
//! load and store.

mod assumed;
mod data;
mod instrument;
mod traffic;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};

use weir_boards::Target;
use weir_compiler::Workload;
use weir_ir::{LoopId, MemoryAttributes, Nesting, Program, SecondaryMap, Value};
use weir_runtime::{Checks, Emulator, Engine, Plan};

pub use self::data::Dependent;
use self::instrument::Event;
use self::traffic::Traffic;
use crate::worker::lock;

/// The emulator counts a hundred operations as a cycle, so this is about a second.
const MOST_JOB_CYCLES: u64 = 3_000_000;

pub struct Profile {
    /// Those that ended. Of a job, they are its launches in their order.
    pub launches: Vec<Counts>,
    /// By kernel, from its first launch.
    pub touches: Vec<Vec<Touch>>,
    /// By kernel.
    pub dependent: Vec<Dependent>,
    /// By kernel.
    pub traffic: Vec<Traffic>,
    /// Without a job, what every integer argument was taken to be.
    pub assumed: Option<u64>,
    /// Why the emulator did not get to the end.
    pub unfinished: Option<String>,
}

#[derive(Clone, Default)]
pub struct Counts {
    pub kernel: usize,
    /// In the whole launch.
    pub iterations: BTreeMap<LoopId, u64>,
}

#[derive(Clone, Copy)]
pub struct Touch {
    pub access: Value,
    /// Of the access's loop, counted through all its runs.
    pub iteration: u64,
    pub address: u64,
}

/// Most choices of attributes leave the loops alone, and so share a profile.
#[derive(Default)]
pub struct Profiles(Mutex<Vec<(Program, Pending)>>);

type Pending = Arc<OnceLock<Arc<Profile>>>;

impl Profiles {
    /// The program is as the memory planner gets it.
    pub fn of(&self, program: &Program, job: Option<&Plan>, target: &Target) -> Arc<Profile> {
        let mut plain = program.clone();
        let memories = plain.kernels.iter_mut().flat_map(|kernel| kernel.memories.values_mut());
        memories.for_each(|memory| memory.attributes = MemoryAttributes::default());
        let pending = {
            let mut known = lock(&self.0);
            let place = known.iter().position(|(other, _)| *other == plain).unwrap_or_else(|| {
                known.push((plain, Pending::default()));
                known.len() - 1
            });
            known[place].1.clone()
        };
        pending.get_or_init(|| Arc::new(Profile::new(program, job, target))).clone()
    }
}

impl Profile {
    fn new(program: &Program, job: Option<&Plan>, target: &Target) -> Self {
        let instrumented = instrument::instrument(program);
        let mut profile = Self {
            launches: Vec::new(),
            touches: vec![Vec::new(); program.kernels.len()],
            dependent: program.kernels.iter().map(Dependent::new).collect(),
            traffic: Vec::new(),
            assumed: None,
            unfinished: None,
        };
        match job {
            Some(plan) => profile.run_job(&instrumented, plan, target),
            None => {
                let (size, log, ending) = assumed::run(&instrumented);
                (profile.assumed, profile.unfinished) = (Some(size), ending.err());
                profile.read(&log);
            }
        }
        let touched = program.kernels.iter().zip(&profile.touches);
        profile.traffic = touched.map(|(kernel, touches)| Traffic::new(kernel, touches, target)).collect();
        profile
    }

    fn run_job(&mut self, instrumented: &Program, plan: &Plan, target: &Target) {
        let mut log = Vec::new();
        let ending = Emulator::new(instrumented, Checks::Source, Some(MOST_JOB_CYCLES)).and_then(|mut it| {
            plan.run(&mut it, &target.board.memory, &mut |engine: &mut dyn Engine| {
                log.extend(engine.take_printed())
            })
        });
        self.unfinished = ending
            .err()
            .map(|error| if error.at.is_some() { error.message } else { "the job is too long".into() });
        self.read(&log);
        let mut ended = std::mem::take(&mut self.launches);
        for step in &plan.steps {
            let place = ended.iter().position(|counts| counts.kernel == step.kernel);
            let unseen = Counts { kernel: step.kernel, ..Counts::default() };
            self.launches.push(place.map_or(unseen, |place| ended.remove(place)));
        }
    }

    fn read(&mut self, log: &[u8]) {
        let mut open = vec![BTreeMap::new(); self.touches.len()];
        let mut has_ended = vec![false; self.touches.len()];
        for (kernel, event) in instrument::events(log) {
            match event {
                Event::Touch(touch) => self.touches[kernel].extend((!has_ended[kernel]).then_some(touch)),
                Event::Iterations(id, count) => drop(open[kernel].insert(id, count)),
                Event::End => {
                    has_ended[kernel] = true;
                    self.launches.push(Counts { kernel, iterations: std::mem::take(&mut open[kernel]) });
                }
            }
        }
    }

    pub fn iterations(&self, kernel: usize, id: LoopId) -> u64 {
        let own = self.launches.iter().filter(|counts| counts.kernel == kernel);
        own.filter_map(|counts| counts.iterations.get(&id)).sum()
    }
}

impl Counts {
    pub fn workload(&self, program: &Program) -> Workload {
        let (nesting, mut trips) = (Nesting::new(&program.kernels[self.kernel]), SecondaryMap::new());
        for (&id, &iterations) in &self.iterations {
            let runs = nesting.of_loop[id].map_or(1, |parent| self.iterations[&parent]);
            trips[id] = Some(iterations as f64 / runs.max(1) as f64);
        }
        Workload { kernel: self.kernel, trips }
    }
}
