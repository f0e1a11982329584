//! Checks generated kernels by the batch, and shrinks those that fail.

use std::fs;
use std::ops::Range;

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use weir_boards::Target;
use weir_compiler::Options;

use crate::Case;
use crate::compare::{Expected, Failure, Settings, check};
use crate::generate::{finish, generate};
use crate::native::Native;
use crate::shrink::shrink;

/// Seeds that share a quotient by this share their settings, a source file and a Verilator build.
pub const BATCH: u64 = 8;

pub struct Finding {
    pub seed: u64,
    pub failure: Failure,
    pub settings: Settings,
    /// Its source still has its marks.
    pub case: Case,
}

/// The board, clock, budget and stalls for a seed. Most batches get the default clock and budget.
pub fn settings(seed: u64, rtl: bool) -> Settings {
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
    Settings { options, rtl, stall_seed: rng.random_bool(0.5).then_some(seed / BATCH) }
}

/// The seeds of a range, batch by batch.
pub fn batches(seeds: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    let starts = (seeds.start / BATCH * BATCH..seeds.end).step_by(BATCH as usize);
    starts.map(move |start| start.max(seeds.start)..seeds.end.min(start + BATCH))
}

/// Tries a batch as one program and, if that fails, each of its kernels alone.
pub fn run_batch(seeds: Range<u64>, settings: &Settings) -> Vec<Finding> {
    let cases: Vec<_> = seeds.clone().map(generate).collect();
    let Err(failure) = check_generated(&cases, settings) else { return Vec::new() };
    let finding = |seed, failure, case| Finding { seed, failure, settings: settings.clone(), case };
    if let [case] = &cases[..] {
        return vec![finding(seeds.start, failure, case.clone())];
    }
    // Only a fault of the hardware is worth a build for each kernel.
    let alone =
        Settings { rtl: settings.rtl && (failure.refusal || failure.stage == "rtl"), ..settings.clone() };
    let findings = seeds.clone().zip(&cases).filter_map(|(seed, case)| {
        let failure = check_generated(std::slice::from_ref(case), &alone).err()?;
        Some(finding(seed, failure, case.clone()))
    });
    let findings: Vec<_> = findings.collect();
    // Kernels that fit the device one by one need not fit it together.
    if findings.is_empty() && !failure.refusal {
        vec![finding(seeds.start, failure, Case::join(&cases))]
    } else {
        findings
    }
}

fn check_generated(cases: &[Case], settings: &Settings) -> Result<(), Failure> {
    let all = Case::join(cases);
    let source = finish(&all.source);
    let native = Native::build(&source).map_err(|error| Failure::fault("the generator", error))?;
    let contents = cases.iter().flat_map(|case| match native.run(case) {
        Some(contents) => contents.into_iter().map(Some).collect(),
        None => vec![None; case.buffers.len()],
    });
    let expected = Expected { contents: contents.collect(), tolerance: 0.0 };
    let folder = tempfile::tempdir().expect("there is a folder for temporary files");
    let path = folder.path().join("generated.cl");
    fs::write(&path, source).expect("the folder takes a file");
    check(&path, &all, &expected, settings)
}

impl Finding {
    pub fn shrink(&mut self, attempts: usize) {
        let settings = Settings { rtl: self.failure.stage == "rtl", ..self.settings.clone() };
        self.case.source = shrink(&self.case.source, attempts, |source| {
            let candidate = Case { source: source.into(), ..self.case.clone() };
            let is_alike =
                |it: &Failure| (it.stage, it.refusal) == (self.failure.stage, self.failure.refusal);
            let failure = check_generated(&[candidate], &settings).err().filter(is_alike);
            failure.map(|failure| self.failure = failure).is_some()
        });
    }

    /// The source, with the flags of `weir run` under which it fails.
    pub fn source(&self) -> String {
        format!("// flags: {}\n{}", self.settings.flags(), finish(&self.case.source))
    }
}

impl Settings {
    fn flags(&self) -> String {
        let Options { target, literal, budget_percent, .. } = &self.options;
        let stalls = self.stall_seed.map(|seed| format!(" --stall-seed {seed}")).unwrap_or_default();
        let literal = if *literal { " --literal" } else { "" };
        format!(
            "--board {} --clock {} --budget {budget_percent}{literal}{stalls}",
            target.board.name, target.clock_mhz
        )
    }
}
