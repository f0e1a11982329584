//! Cycles, area, compile time and simulation speed of the benchmarks. Each result is checked against PoCL's.

mod chart;
mod emulator;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;
use weir_boards::{Area, Target};
use weir_tests::files::{Flags, anchor, jobs, prepare, stem};
use weir_tests::{Contents, Failure, Settings, Simulated};

#[derive(Parser)]
struct Arguments {
    /// Job files; without any, all of tests/bench.
    jobs: Vec<PathBuf>,
    /// Where to draw the speed of each, as SVG.
    #[arg(long)]
    chart: Option<PathBuf>,
    /// Time the emulator against Oclgrind instead.
    #[arg(long)]
    oclgrind: bool,
    #[command(flatten)]
    flags: Flags,
}

struct Row {
    name: String,
    /// Innermost loop bodies, as written.
    iterations: Option<u64>,
    literal_cycles: u64,
    floor: u64,
    built: Built,
}

struct Built {
    simulated: Simulated,
    area: Area,
    compile_seconds: f64,
}

fn main() -> std::io::Result<ExitCode> {
    let arguments = Arguments::parse();
    let paths = if arguments.jobs.is_empty() { jobs("bench") } else { arguments.jobs };
    if arguments.oclgrind {
        let compared = emulator::compare(&paths, &arguments.flags.settings());
        return compared
            .map(|()| ExitCode::SUCCESS)
            .map_err(|error| std::io::Error::other(error.to_string()));
    }
    println!(
        "| Kernel | `--literal` | Cycles | Memory floor | Iterations a cycle | LUTs | RAMs | DSPs | Compile (s) \
         | Verilator build (s) | Cycles/s |\n|---|{}",
        "--:|".repeat(10)
    );
    let mut rows = Vec::new();
    for path in &paths {
        match measure(path, &arguments.flags.settings()) {
            Ok(row) => {
                print(&row);
                rows.push(row);
            }
            Err(failure) => eprintln!("{}: {failure}", path.display()),
        }
    }
    let rates: Vec<f64> = rows.iter().filter_map(|row| row.rate(row.built.simulated.cycles)).collect();
    if !rates.is_empty() {
        let mean = (rates.iter().map(|rate| rate.ln()).sum::<f64>() / rates.len() as f64).exp();
        println!("\nGeometric mean of {} kernels: {mean:.2} iterations a cycle", rates.len());
    }
    if rows.len() < paths.len() {
        return Ok(ExitCode::FAILURE);
    }
    if let Some(path) = arguments.chart {
        std::fs::write(path, chart::draw(&rows))?;
    }
    Ok(ExitCode::SUCCESS)
}

impl Row {
    fn rate(&self, cycles: u64) -> Option<f64> {
        Some(self.iterations? as f64 / cycles as f64)
    }
}

fn print(row: &Row) {
    let Row { name, literal_cycles, floor, built: Built { simulated, area, compile_seconds }, .. } = row;
    let Simulated { cycles, build_time, run_time } = simulated;
    let rate = row.rate(*cycles).map(|rate| format!("{rate:.1}")).unwrap_or_default();
    println!(
        "| {name} | {literal_cycles} | {cycles} | {floor} | {rate} | {} | {} | {} | {compile_seconds:.2} | {:.1} | {:.0} |",
        area.luts,
        area.rams,
        area.dsps,
        build_time.as_secs_f64(),
        *cycles as f64 / run_time.as_secs_f64()
    );
}

fn measure(path: &Path, settings: &Settings) -> Result<Row, Failure> {
    let (trial, wanted) = prepare(path, settings)?;
    let build = |literal: bool| {
        let (options, started) =
            (weir_compiler::Options { literal, ..trial.settings.options.clone() }, Instant::now());
        let design = weir_compiler::compile(&trial.job.source(), &options);
        let design = design.map_err(|errors| Failure::fault("compile", &errors[0]))?;
        let compile_seconds = started.elapsed().as_secs_f64();
        Ok(Built { simulated: trial.check_rtl(&design, &wanted)?, area: design.report.area, compile_seconds })
    };
    Ok(Row {
        name: stem(path),
        iterations: anchor(&stem(path), "iterations"),
        literal_cycles: build(true)?.simulated.cycles,
        floor: floor(&trial.contents(), &wanted, &trial.settings.options.target),
        built: build(trial.settings.options.literal)?,
    })
}

/// The cycles in which memory could read each buffer that holds data, and write each that changes.
fn floor(before: &Contents, after: &Contents, target: &Target) -> u64 {
    let moved = |(before, after): (&Vec<u8>, &Vec<u8>)| {
        before.len() * (usize::from(before.iter().any(|&byte| byte != 0)) + usize::from(before != after))
    };
    let bytes: usize = before.iter().zip(after).map(moved).sum();
    (bytes as f64 / target.bytes_per_cycle()).ceil() as u64
}
