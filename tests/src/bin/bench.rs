//! Cycles, compile time and simulation speed of the benchmarks. Each result is checked against PoCL's.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;
use weir_tests::files::{Flags, anchor, jobs, prepare, stem};
use weir_tests::{Failure, Settings, Simulated};

#[derive(Parser)]
struct Arguments {
    /// Job files; without any, all of tests/bench.
    jobs: Vec<PathBuf>,
    #[command(flatten)]
    flags: Flags,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let paths = if arguments.jobs.is_empty() { jobs("bench") } else { arguments.jobs };
    let mut status = ExitCode::SUCCESS;
    println!(
        "| Kernel | Cycles | Goal | Compile (s) | Verilator build (s) | Cycles/s |\n|---|--:|--:|--:|--:|--:|"
    );
    for path in paths {
        if let Err(failure) = measure(&path, &arguments.flags.settings()) {
            eprintln!("{}: {failure}", path.display());
            status = ExitCode::FAILURE;
        }
    }
    status
}

fn measure(path: &Path, settings: &Settings) -> Result<(), Failure> {
    let (trial, wanted) = prepare(path, settings)?;
    let started = Instant::now();
    let design = weir_compiler::compile(&trial.job.source(), &trial.settings.options);
    let design = design.map_err(|errors| Failure::fault("compile", &errors[0]))?;
    let compile = started.elapsed().as_secs_f64();
    let Simulated { cycles, build_time, run_time } = trial.check_rtl(&design, &wanted)?;
    let (name, build, speed) = (stem(path), build_time.as_secs_f64(), cycles as f64 / run_time.as_secs_f64());
    let goal = anchor(&name, "goal_cycles").map(|goal| goal.to_string()).unwrap_or_default();
    println!("| {name} | {cycles} | {goal} | {compile:.2} | {build:.1} | {speed:.0} |");
    Ok(())
}
