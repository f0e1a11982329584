//! Holds weir's clock and area to what Yosys and nextpnr make of its Verilog. Each design is first
//! simulated, and checked against PoCL.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use weir_runtime::{Files, Hardware};
use weir_synth::{Options, Synthesis};
use weir_tests::files::{Flags, anchor, prepare, stem};
use weir_tests::{Failure, Settings};

#[derive(Parser)]
struct Arguments {
    #[arg(required = true)]
    jobs: Vec<PathBuf>,
    /// Measure the area only.
    #[arg(long)]
    no_route: bool,
    /// Where each design and the tools' logs are left.
    #[arg(short, default_value = "target/timing")]
    output: PathBuf,
    #[command(flatten)]
    flags: Flags,
}

struct Row {
    name: String,
    cycles: u64,
    synthesis: Synthesis,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let options = Options { route: !arguments.no_route, seed: 1 };
    println!(
        "| Kernel | Cycles | MHz | LUTs | Registers | RAMs | DSPs | Against Bambu |\n|---|{}",
        "--:|".repeat(7)
    );
    let mut rows = Vec::new();
    for path in &arguments.jobs {
        match measure(path, &arguments.flags.settings(), &arguments.output.join(stem(path)), options) {
            Ok(row) => {
                print(&row);
                rows.push(row);
            }
            Err(failure) => eprintln!("{}: {failure}", path.display()),
        }
    }
    println!("\nEstimates are in brackets.");
    print_errors("LUTs", rows.iter().map(|row| (row.synthesis.estimate.luts, row.synthesis.area.luts)));
    print_errors("registers", rows.iter().map(|row| (row.synthesis.estimate.ffs, row.synthesis.area.ffs)));
    let logarithms: Vec<f64> = rows.iter().filter_map(Row::against_bambu).map(f64::ln).collect();
    if !logarithms.is_empty() {
        let mean = (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp();
        println!("LUTs x time against Bambu's, geometric mean of {}: {mean:.2}", logarithms.len());
    }
    if rows.len() < arguments.jobs.len() { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

fn measure(path: &Path, settings: &Settings, folder: &Path, options: Options) -> Result<Row, Failure> {
    let (trial, wanted) = prepare(path, settings)?;
    let design = trial.compile()?;
    let cycles = trial.check_rtl(&design, &wanted)?.cycles;
    let hardware = Hardware { rtl: design.rtl, manifest: design.manifest, report: design.report };
    let mut files = Files::default();
    hardware.add_rtl(&mut files, &trial.settings.options.target);
    hardware.add_reports(&mut files, "");
    files.publish(folder, &[]).map_err(|error| Failure::fault("output", error))?;
    let synthesis =
        weir_synth::synthesise(folder, options).map_err(|error| Failure::fault("synth", error))?;
    Ok(Row { name: stem(path), cycles, synthesis })
}

impl Row {
    /// LUTs times routed time, as a share of Bambu's.
    fn against_bambu(&self) -> Option<f64> {
        let [luts, cycles, mhz] =
            ["bambu_luts", "bambu_cycles", "bambu_mhz"].map(|column| anchor(&self.name, column));
        let own = (self.synthesis.area.luts * self.cycles) as f64 / self.synthesis.fmax_mhz?;
        Some(own / ((luts? * cycles?) as f64 / mhz? as f64))
    }
}

fn print(row: &Row) {
    let Synthesis { area, estimate, fmax_mhz, .. } = row.synthesis;
    let pairs = [
        (area.luts, estimate.luts),
        (area.ffs, estimate.ffs),
        (area.rams, estimate.rams),
        (area.dsps, estimate.dsps),
    ];
    println!(
        "| {} | {} | {} | {} | {} |",
        row.name,
        row.cycles,
        fmax_mhz.map(|mhz| format!("{mhz:.1}")).unwrap_or_default(),
        pairs.map(|(measured, estimate)| format!("{measured} ({estimate})")).join(" | "),
        row.against_bambu().map(|share| format!("{share:.2}")).unwrap_or_default()
    );
}

/// Of pairs of an estimate and a measurement.
fn print_errors(what: &str, pairs: impl Iterator<Item = (u64, u64)>) {
    let mut errors: Vec<f64> = pairs
        .map(|(estimate, measured)| 100.0 * estimate.abs_diff(measured) as f64 / measured as f64)
        .collect();
    errors.sort_by(f64::total_cmp);
    if let Some(worst) = errors.last() {
        let median = (errors[errors.len() / 2] + errors[(errors.len() - 1) / 2]) / 2.0;
        println!("Error in {what}: {median:.0}% in the median, {worst:.0}% at worst");
    }
}
