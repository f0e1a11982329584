//! `weir run`: one job, or a suite of them side by side.

mod job;
mod junit;
mod limits;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Instant;

use weir_compiler::Options;
use weir_ir::{Diagnostic, Severity};
use weir_runtime::{error, file_error, publish_file};

use self::job::JobRun;
use crate::build::BuildFlags;
use crate::console;
use crate::failure::{Failure, Result};
use crate::supervisor::guard;

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(value_name = "JOB.toml", required = true)]
    jobs: Vec<PathBuf>,
    /// The folder for the results; with several jobs, each gets DIR/NAME
    #[arg(short, long, value_name = "DIR", default_value = "weir-out")]
    output: PathBuf,
    /// Run the interpreter, and build no hardware
    #[arg(long, conflicts_with_all = ["check", "stall_seed", "trace"])]
    emulate: bool,
    /// Run the Verilog and the interpreter, and compare them
    #[arg(long)]
    check: bool,
    /// Add random back-pressure and latency to every memory port and io channel
    #[arg(long, value_name = "N")]
    stall_seed: Option<u64>,
    /// Write the waveform DIR/trace.fst
    #[arg(long)]
    trace: bool,
    /// Fail a run that takes longer
    #[arg(long, value_name = "N")]
    max_cycles: Option<u64>,
    /// Write the verdicts as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Run only part I of N, counted from 1
    #[arg(long, value_name = "I/N", value_parser = parse_shard)]
    shard: Option<(usize, usize)>,
    /// How many jobs run at once [default: the number of cores]
    #[arg(short = 'j', long = "jobs", value_name = "N")]
    at_once: Option<NonZeroUsize>,
    #[command(flatten)]
    build: BuildFlags,
}

struct Verdict {
    name: String,
    seconds: f64,
    printed: String,
    /// The cycles, where there was a clock.
    result: Result<Option<u64>>,
}

fn parse_shard(text: &str) -> std::result::Result<(usize, usize), &'static str> {
    let shard = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
    shard
        .filter(|(index, count)| (1..=*count).contains(index))
        .ok_or("expected I/N with I from 1 to N, such as 2/4")
}

pub fn run(arguments: &Arguments) -> Result {
    let (options, jobs) = (arguments.build.options()?, arguments.selected()?);
    let judge = |(name, path): &(String, &PathBuf)| arguments.judge(name, path, &options);
    let mut verdicts = weir_compiler::threads::map(&jobs, arguments.at_once.map(usize::from), judge);
    if let Some(path) = &arguments.junit {
        publish_file(path, junit::render(&verdicts).as_bytes())?;
    }
    if !arguments.is_suite() {
        return verdicts.pop().map_or(Ok(()), |verdict| verdict.result.map(drop));
    }
    let failed: Vec<_> =
        verdicts.iter().filter(|verdict| verdict.result.is_err()).map(|verdict| &*verdict.name).collect();
    console::out(format!("{} passed, {} failed\n", verdicts.len() - failed.len(), failed.len()));
    let has_bug = verdicts.iter().any(|verdict| verdict.result.as_ref().is_err_and(Failure::is_bug));
    let severity = if has_bug { Severity::Bug } else { Severity::Error };
    let summary = Diagnostic { severity, ..error(format!("these jobs failed: {}", failed.join(", "))) };
    if failed.is_empty() { Ok(()) } else { Err(summary.into()) }
}

impl Arguments {
    fn is_suite(&self) -> bool {
        self.jobs.len() > 1
    }

    /// This shard's jobs. They are dealt out by name, so the order of the arguments does not matter.
    fn selected(&self) -> Result<Vec<(String, &PathBuf)>> {
        let mut by_name = BTreeMap::new();
        for path in &self.jobs {
            let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            if let Some(other) = by_name.insert(name, path).filter(|&other| other != path) {
                let cause = format!("its results would share a folder with those of {}", other.display());
                return Err(file_error(path, cause)
                    .with_help("the jobs of one run need different names")
                    .into());
            }
        }
        let (index, count) = self.shard.unwrap_or((1, 1));
        Ok(by_name.into_iter().skip(index - 1).step_by(count).collect())
    }

    fn judge(&self, name: &str, path: &std::path::Path, options: &Options) -> Verdict {
        let started = Instant::now();
        let folder = if self.is_suite() { self.output.join(name) } else { self.output.clone() };
        let mut printed = Vec::new();
        let result = console::with_status(name, |status| {
            guard(|| {
                JobRun { arguments: self, folder: &folder, status, printed: &mut printed }.run(path, options)
            })
        });
        let seconds = started.elapsed().as_secs_f64();
        if self.is_suite() {
            console::out(&printed);
        }
        match &result {
            Ok(cycles) => {
                let how = cycles
                    .map_or(if self.emulate { "emulated" } else { "simulated" }.into(), |cycles| {
                        format!("{cycles} cycles")
                    });
                let checked = if self.check { ", equal to the emulator" } else { "" };
                console::out(format!("{name}: ok, {how}{checked} ({seconds:.1} s)\n"));
            }
            Err(failure) if self.is_suite() => {
                console::err(failure.to_string());
                console::out(format!("{name}: FAILED ({seconds:.1} s)\n"));
            }
            Err(_) => {}
        }
        Verdict {
            name: name.to_owned(),
            seconds,
            printed: String::from_utf8_lossy(&printed).into_owned(),
            result,
        }
    }
}
