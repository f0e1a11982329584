//! Synthesis by Yosys, with its default scripts.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde::Deserialize;
use weir_boards::Area;
use weir_rtl::arithmetic::HARD_FLOAT_BLOCK;

use crate::{Error, YOSYS, read_json};

/// What nextpnr reads.
pub const NETLIST: &str = "netlist.json";
const STATISTICS: &str = "cells.json";

/// The output of `stat -json`.
#[derive(Deserialize)]
pub struct Statistics {
    pub modules: BTreeMap<String, Cells>,
}

#[derive(Deserialize)]
pub struct Cells {
    num_cells_by_type: BTreeMap<String, u64>,
}

impl Cells {
    /// Of all types whose name starts so.
    pub fn count(&self, prefix: &str) -> u64 {
        self.num_cells_by_type
            .iter()
            .filter(|(kind, _)| kind.starts_with(prefix))
            .map(|(_, count)| count)
            .sum()
    }

    /// Yosys maps to Cyclone V, which has Arria 10's ALM and MLAB, and block RAMs of half the size.
    fn alm_area(&self) -> Area {
        let small_multipliers = self.count("MISTRAL_MUL18X18") + self.count("MISTRAL_MUL9X9");
        Area {
            luts: self.count("MISTRAL_ALUT") + self.count("MISTRAL_MLAB"),
            ffs: self.count("MISTRAL_FF"),
            rams: self.count("MISTRAL_M10K"),
            dsps: self.count("MISTRAL_MUL27X27")
                + small_multipliers.div_ceil(2)
                + self.count(HARD_FLOAT_BLOCK),
        }
    }
}

/// `files` are relative to `folder`. They are arguments, so that no name is read as a command.
fn run(folder: &Path, files: &[String], synthesis: &str) -> Result<Statistics, Error> {
    let script = format!("{synthesis}; tee -q -o {STATISTICS} stat -json");
    let arguments: Vec<&str> = ["-p", &script].into_iter().chain(files.iter().map(String::as_str)).collect();
    YOSYS.run(folder, &arguments)?;
    read_json(&folder.join(STATISTICS))
}

pub fn map_to_ecp5(folder: &Path, files: &[String], top: &str, options: &str) -> Result<Statistics, Error> {
    run(folder, files, &format!("synth_ecp5 {options} -top {top} -json {NETLIST}"))
}

/// The cells that nextpnr would get, as Verilog.
pub fn ecp5_verilog(folder: &Path, files: &[String], top: &str) -> Result<String, Error> {
    const VERILOG: &str = "netlist.v";
    // A simulator is slow to drive a bus bit by bit.
    run(
        folder,
        files,
        &format!("synth_ecp5 -top {top}; splitnets; opt_clean -purge; write_verilog -noattr {VERILOG}"),
    )?;
    fs::read_to_string(folder.join(VERILOG)).map_err(Error::at(&folder.join(VERILOG)))
}

pub fn map_to_alms(folder: &Path, files: &[String], top: &str) -> Result<Area, Error> {
    let statistics =
        run(folder, files, &format!("synth_intel_alm -family cyclonev -noiopad -noclkbuf -top {top}"))?;
    Ok(statistics.modules.values().map(Cells::alm_area).sum())
}
