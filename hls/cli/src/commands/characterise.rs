//! `weir characterise`

use std::path::PathBuf;

use weir_runtime::{error, publish_file};

use crate::console;
use crate::failure::Result;

#[derive(clap::Args)]
pub struct Arguments {
    /// Where to write the table; weir is built with board-specs/devices/ecp5_logic.toml
    #[arg(short, value_name = "FILE", default_value = "ecp5_logic.toml")]
    output: PathBuf,
}

pub fn run(Arguments { output }: &Arguments) -> Result {
    let scratch =
        tempfile::tempdir().map_err(|cause| error(format!("cannot make a folder to work in: {cause}")))?;
    let table = console::with_status("the ECP5's logic", |status| {
        status.set("measuring");
        weir_synth::characterise(scratch.path())
    });
    let table = table.map_err(|cause| {
        // The message may name a log in it.
        let _ = scratch.keep();
        error(cause.to_string())
    })?;
    publish_file(output, table.as_bytes())?;
    console::out(table);
    Ok(())
}
