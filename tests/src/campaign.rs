//! Checks generated kernels by the batch, and shrinks those that fail.

use std::ops::Range;
use std::path::{Path, PathBuf};

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use weir_boards::Target;
use weir_compiler::Options;
use weir_job::Job;

use crate::generate::{Case, finish, generate};
use crate::native::Native;
use crate::shrink::shrink;
use crate::{Contents, Failure, Settings, Trial, put, scratch, verilog};

/// Seeds that share a quotient by this share their settings, a source file and a Verilator build.
pub const BATCH: u64 = 4;

/// How far a kernel is taken. Each includes the first two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Depth {
    /// The interpreter, after each stage.
    Stages,
    /// The back end.
    Compile,
    /// Verilator's lint.
    Lint,
    /// The Verilog in Icarus, which shows X. It passes over channels, and boards with several banks.
    Icarus,
    /// The Verilog in Verilator.
    Rtl,
}

impl Depth {
    /// The least that shows a failure.
    fn of(failure: &Failure) -> Self {
        match failure.stage {
            "compile" => Self::Compile,
            "lint" => Self::Lint,
            "icarus" => Self::Icarus,
            "build" | "rtl" => Self::Rtl,
            _ => Self::Stages,
        }
    }

    pub fn check(self, trial: &Trial, wanted: &Contents) -> Result<(), Failure> {
        trial.check_stages(wanted)?;
        if self == Self::Stages {
            return Ok(());
        }
        let design = trial.compile()?;
        match self {
            Self::Rtl => trial.check_rtl(&design, wanted).map(drop),
            Self::Icarus
                if design.source.channels.is_empty()
                    && trial.settings.options.target.board.memory.banks.len() == 1 =>
            {
                verilog::check_four_states(trial, &design, wanted)
            }
            Self::Lint => verilog::lint(&design),
            _ => Ok(()),
        }
    }
}

pub struct Finding {
    pub failure: Failure,
    settings: Settings,
    /// Its source still has its marks.
    case: Case,
}

/// The board, clock, budget and stalls for a seed. Most batches get the default clock and budget.
pub fn settings(seed: u64) -> Settings {
    let mut rng = ChaCha8Rng::seed_from_u64(!(seed / BATCH));
    let board =
        ["a10gx", "a10gx", "a10gx", "pac_a10", "ecp5_sram"].choose(&mut rng).expect("there are boards");
    let mut options = Options::new(Target::named(board).expect("the board is built in"));
    if rng.random_bool(0.25) {
        options.target.clock_mhz = options.target.clock_mhz * rng.random_range(2..=6) / 4;
    }
    if rng.random_bool(0.25) {
        options.budget_percent = rng.random_range(1..=50);
    }
    options.literal = rng.random_bool(0.2);
    Settings { options, stall_seed: rng.random_bool(0.5).then_some(seed / BATCH) }
}

/// The seeds of a range, batch by batch.
pub fn batches(seeds: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    let starts = (seeds.start / BATCH * BATCH..seeds.end).step_by(BATCH as usize);
    starts.map(move |start| start.max(seeds.start)..seeds.end.min(start + BATCH))
}

/// Tries a batch as one program and, if that fails, each of its kernels alone.
pub fn run_batch(seeds: Range<u64>, depth: Depth) -> Vec<Finding> {
    // Icarus builds in no time, and pays for each kernel in each cycle.
    if depth == Depth::Icarus && seeds.end - seeds.start > 1 {
        return seeds.flat_map(|seed| run_batch(seed..seed + 1, depth)).collect();
    }
    let (cases, settings): (Vec<_>, _) = (seeds.clone().map(generate).collect(), settings(seeds.start));
    let Err(failure) = check(&Case::join(&cases), &settings, depth) else { return Vec::new() };
    let finding = |failure, case| Finding { failure, settings: settings.clone(), case };
    if let [case] = &cases[..] {
        return vec![finding(failure, case.clone())];
    }
    // A wrong buffer or a wait names its seed, which saves a build for each of the others.
    let is_named =
        |seed: &u64| ['`', '_'].iter().any(|end| failure.detail.contains(&format!("_{seed}{end}")));
    let suspects: Vec<_> = seeds.clone().filter(is_named).collect();
    let mut findings = Vec::new();
    let mut others = Vec::new();
    for (seed, case) in seeds.clone().zip(&cases) {
        let is_suspect = suspects.is_empty() || suspects.contains(&seed);
        match is_suspect.then(|| check(case, &settings, Depth::of(&failure))) {
            Some(Err(failure)) => findings.push(finding(failure, case.clone())),
            _ => others.push(case.clone()),
        }
    }
    if findings.is_empty() && !failure.refusal {
        return vec![finding(failure, Case::join(&cases))];
    }
    // The others have yet to go the whole way. Those that fit the device alone need not fit it together.
    if Depth::of(&failure) < depth && !others.is_empty() {
        let is_crowded = findings.is_empty();
        for case in others.chunks(if is_crowded { 1 } else { others.len() }).map(Case::join) {
            findings.extend(check(&case, &settings, depth).err().map(|failure| finding(failure, case)));
        }
    }
    findings
}

/// Writes a case into a folder, and runs its source on this CPU and in the interpreter.
pub fn prepare(case: &Case, settings: &Settings, folder: &Path) -> Result<(Trial, Contents), Failure> {
    let source = finish(&case.source);
    let native = Native::build(&source).map_err(|error| Failure::fault("the generator", error))?;
    put(folder, "generated.cl", source);
    let job = Job::parse(&folder.join("generated.toml"), case.job("generated.cl"));
    let trial = Trial::load(job.map_err(|error| Failure::fault("the generator", error))?, settings)?;
    let wanted = trial.check_source(&native.run(&trial))?;
    Ok((trial, wanted))
}

fn check(case: &Case, settings: &Settings, depth: Depth) -> Result<(), Failure> {
    let (trial, wanted) = prepare(case, settings, scratch().path())?;
    depth.check(&trial, &wanted)
}

impl Finding {
    pub fn seed(&self) -> u64 {
        self.case.seed
    }

    pub fn shrink(&mut self, attempts: usize) {
        let depth = Depth::of(&self.failure);
        self.case.source = shrink(&self.case.source, attempts, |source| {
            let candidate = Case { source: source.into(), ..self.case.clone() };
            let is_alike =
                |it: &Failure| (it.stage, it.refusal) == (self.failure.stage, self.failure.refusal);
            let failure = check(&candidate, &self.settings, depth).err().filter(is_alike);
            failure.map(|failure| self.failure = failure).is_some()
        });
    }

    /// Writes it as a file test, and gives the job's path.
    pub fn save(&self, folder: &Path) -> PathBuf {
        let (job, source) = (format!("seed_{}.toml", self.case.seed), format!("seed_{}.cl", self.case.seed));
        put(folder, &source, format!("// flags: {}\n{}", self.settings.flags(), finish(&self.case.source)));
        put(folder, &job, self.case.job(&source))
    }
}
