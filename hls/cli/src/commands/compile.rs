//! `weir compile`

use std::path::PathBuf;

use weir_runtime::Files;

use crate::build::{BuildFlags, load, make_hardware};
use crate::console;
use crate::failure::Result;

#[derive(clap::Args)]
pub struct Arguments {
    file: PathBuf,
    /// The folder for rtl/ and the reports
    #[arg(short, long, value_name = "DIR", default_value = "weir-out")]
    output: PathBuf,
    #[command(flatten)]
    build: BuildFlags,
}

pub fn run(Arguments { file, output, build }: &Arguments) -> Result {
    let options = build.options()?;
    let hardware = console::with_status(&file.display().to_string(), |status| {
        status.set("compiling");
        make_hardware(&load(file, &options)?, &options)
    })?;
    let mut files = Files::default();
    hardware.add_rtl(&mut files, &options.target);
    hardware.add_reports(&mut files, "");
    files.add("report.html", weir_explorer::report_page(&hardware.report, None, true));
    files.publish(output, std::slice::from_ref(file))?;
    console::out(hardware.report.summary());
    Ok(())
}
