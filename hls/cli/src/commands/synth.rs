//! `weir synth`

use std::path::PathBuf;

use weir_ir::{Diagnostic, Severity};
use weir_runtime::{error, file_error};
use weir_synth::Options;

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
    console::out(synthesis.to_string());
    if synthesis.misses_clock() {
        let missed =
            file_error(folder, format!("the design misses its clock of {} MHz", synthesis.clock_mhz));
        let missed =
            missed.with_help("try another --seed, or compile it for a higher --clock than it is to run at");
        console::warn(&[Diagnostic { severity: Severity::Warning, ..missed }]);
    }
    Ok(())
}
