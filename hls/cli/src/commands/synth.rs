//! `weir synth`

use std::path::PathBuf;

use weir_runtime::{error, file_error};
use weir_synth::{Options, Synthesis};

use crate::console;
use crate::failure::Result;

#[derive(clap::Args)]
pub struct Arguments {
    /// What `weir compile` wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Measure the area only
    #[arg(long)]
    no_route: bool,
    /// For placement
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u32,
}

pub fn run(Arguments { folder, no_route, seed }: &Arguments) -> Result {
    let synthesis = console::with_status(&folder.display().to_string(), |status| {
        status.set("synthesising");
        weir_synth::synthesise(folder, Options { route: !no_route, seed: *seed })
    });
    let synthesis = synthesis.map_err(|cause| error(cause.to_string()))?;
    let Synthesis { measured_by, area, estimate, clock_mhz, .. } = &synthesis;
    console::out(format!("measured by {measured_by}:\n"));
    for (what, measured, estimate) in [
        ("LUTs", area.luts, estimate.luts),
        ("registers", area.ffs, estimate.ffs),
        ("RAMs", area.rams, estimate.rams),
        ("DSPs", area.dsps, estimate.dsps),
    ] {
        console::out(format!("  {measured:>8} {what} (estimated: {estimate})\n"));
    }
    if let Some(fmax) = synthesis.fmax_mhz {
        console::out(format!("  {fmax:>8.1} MHz (target: {clock_mhz})\n"));
    }
    if synthesis.misses_clock() {
        let help = synthesis.critical_path.iter().map(|step| {
            format!(
                "{:6.2} ns  {} {}",
                step.arrival_ns,
                step.signal,
                step.source.as_deref().unwrap_or_default()
            )
        });
        let missed = file_error(folder, format!("the design misses its clock of {clock_mhz} MHz"));
        console::warn(&[weir_ir::Diagnostic {
            severity: weir_ir::Severity::Warning,
            help: help.collect(),
            ..missed
        }]);
    }
    Ok(())
}
