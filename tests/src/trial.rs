//! Runs a job after each stage of the compiler, and finds the first that goes wrong.

use std::time::{Duration, Instant};

use weir_compiler::{Design, Loaded, Options};
use weir_ir::{Diagnostic, Program};
use weir_job::{Job, differences};
use weir_rtl::manifest::StallKind;
use weir_runtime::{Checks, Emulator, Engine, Hardware, Plan, Record, Simulator};

use crate::Failure;
use crate::failure::guarded;

/// Far more than any job here needs.
const MAX_CYCLES: Option<u64> = Some(30_000_000);

/// The bytes of each buffer of a job.
pub type Contents = Vec<Vec<u8>>;

#[derive(Clone, Debug)]
pub struct Settings {
    pub options: Options,
    pub stall_seed: Option<u64>,
}

/// What another compiler left in each buffer. Where that is not known, the front end's word stands.
pub struct Expected {
    pub contents: Vec<Option<Vec<u8>>>,
    pub tolerance: f64,
}

/// A job whose source the front end has read.
pub struct Trial {
    pub job: Job,
    pub plan: Plan,
    pub loaded: Loaded,
    pub settings: Settings,
}

pub struct Simulated {
    pub cycles: u64,
    pub build_time: Duration,
    pub run_time: Duration,
}

impl Trial {
    pub fn load(job: Job, settings: &Settings) -> Result<Self, Failure> {
        let unfit = |error| Failure::fault("the job", error);
        let mut settings = settings.clone();
        settings.options.flags = job.flags().map_err(unfit)?;
        settings.options.top = Some(job.file.launches[0].kernel.get_ref().clone());
        let loaded = weir_compiler::load(&job.source(), &settings.options);
        let loaded = loaded.map_err(|errors| Failure::of_compiler("load", &errors[0]))?;
        let plan = Plan::new(&job, &loaded.program).map_err(unfit)?;
        Ok(Self { job, plan, loaded, settings })
    }

    /// Before the run.
    pub fn contents(&self) -> Contents {
        self.plan.buffers.iter().map(|(_, buffer)| buffer.array.bytes.clone()).collect()
    }

    /// Holds the front end to `expected`, and gives its results: every later stage owes the same bits.
    pub fn check_source(&self, expected: &Expected) -> Result<Contents, Failure> {
        let got = self.emulate("load", &self.loaded.program)?;
        let known =
            expected.contents.iter().zip(&got).map(|(known, got)| known.as_ref().unwrap_or(got).clone());
        self.compare("load", &got, &known.collect(), expected.tolerance)?;
        Ok(got)
    }

    /// Interprets the program after each stage.
    pub fn check_stages(&self, wanted: &Contents) -> Result<(), Failure> {
        let (mut verdict, mut last) = (Ok(()), self.loaded.program.clone());
        let mut watch = |stage, program: &Program| {
            if verdict.is_ok() && *program != last {
                verdict = self.emulate(stage, program).and_then(|got| self.compare(stage, &got, wanted, 0.0));
                last = program.clone();
            }
        };
        let optimised = guarded("optimise", || {
            weir_compiler::optimise(self.loaded.clone(), &self.settings.options, &mut watch)
                .map_err(|error| Failure::of_compiler("optimise", &error))
        });
        verdict.and(optimised.map(drop))
    }

    pub fn compile(&self) -> Result<Design, Failure> {
        guarded("compile", || {
            weir_compiler::compile_loaded(self.loaded.clone(), &self.settings.options)
                .map_err(|error| Failure::of_compiler("compile", &error))
        })
    }

    pub fn check_rtl(&self, design: &Design, wanted: &Contents) -> Result<Simulated, Failure> {
        let hardware = Hardware {
            rtl: design.rtl.clone(),
            manifest: design.manifest.clone(),
            report: design.report.clone(),
        };
        let options = weir_sim::Options {
            stall_seed: self.settings.stall_seed,
            max_cycles: MAX_CYCLES,
            ..Default::default()
        };
        let started = Instant::now();
        let simulator = Simulator::new(&design.source, &hardware, &self.settings.options.target, &options);
        let mut simulator = simulator.map_err(|error| Failure::fault("build", error))?;
        let build_time = started.elapsed();
        let (got, record) = self.run(&mut simulator).map_err(|error| Failure::fault("rtl", error))?;
        let run_time = started.elapsed() - build_time;
        self.compare("rtl", &got, wanted, 0.0)?;
        check_stalls(design, &record)?;
        Ok(Simulated { cycles: record.cycles.unwrap_or(0), build_time, run_time })
    }

    fn emulate(&self, stage: &'static str, program: &Program) -> Result<Contents, Failure> {
        let run = || {
            weir_ir::verify(program)?;
            self.run(&mut Emulator::new(program, Checks::Passes, MAX_CYCLES)?)
        };
        guarded(stage, || run().map(|(contents, _)| contents).map_err(|fault| Failure::fault(stage, fault)))
    }

    fn run(&self, engine: &mut dyn Engine) -> Result<(Contents, Record), Diagnostic> {
        let outcome = self.plan.run(engine, &self.settings.options.target.board.memory, &mut |_| {})?;
        let contents = outcome.buffers.into_iter().map(|(_, array)| array.bytes).collect();
        Ok((contents, outcome.record))
    }

    pub(crate) fn compare(
        &self,
        stage: &'static str,
        got: &Contents,
        wanted: &Contents,
        tolerance: f64,
    ) -> Result<(), Failure> {
        let mut wrong = Vec::new();
        for ((name, buffer), (got, wanted)) in self.plan.buffers.iter().zip(got.iter().zip(wanted)) {
            let array = buffer.array.with_bytes(wanted.clone());
            if let [first, .., count] = &differences(name, got, &array, tolerance)[..] {
                wrong.push(format!("{first} ({count})"));
            }
        }
        if wrong.is_empty() { Ok(()) } else { Err(Failure::fault(stage, wrong.join("; "))) }
    }
}

/// A memory that the report calls conflict free holds nothing up.
fn check_stalls(design: &Design, record: &Record) -> Result<(), Failure> {
    for stall in record.stalls.iter().filter(|stall| stall.kind == StallKind::Memory && stall.cycles > 0) {
        let kernels = design.report.kernels.iter().filter(|kernel| kernel.name == stall.kernel);
        let mut memories = kernels.flat_map(|kernel| &kernel.memories);
        if !memories.any(|memory| memory.name == stall.name && !memory.conflict_free) {
            let (name, kernel, cycles) = (&stall.name, &stall.kernel, stall.cycles);
            let detail =
                format!("`{name}` of `{kernel}` is called conflict free, but stalls {cycles} cycles");
            return Err(Failure::fault("rtl", detail));
        }
    }
    Ok(())
}
