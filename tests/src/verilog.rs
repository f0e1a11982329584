//! What other tools make of a design's Verilog.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use weir_compiler::Design;
use weir_rtl::control::{SETTINGS, STATUS};

use crate::{Contents, Failure, Trial, put, scratch, tool};

const BENCH: &str = include_str!("four_states.v");
/// Each buffer starts on a multiple of this.
const PAGE: usize = 4096;

fn write_files(design: &Design, folder: &Path) -> Vec<String> {
    let names = design.rtl.iter().map(|file| format!("{}.v", file.module));
    names.zip(&design.rtl).map(|(name, file)| (put(folder, &name, &file.text), name).1).collect()
}

pub fn lint(design: &Design) -> Result<(), Failure> {
    let folder = scratch();
    let flags = "--lint-only -Wall --default-language 1364-2005 --top-module kernel_system".split(' ');
    let arguments = flags.map(String::from).chain(write_files(design, folder.path()));
    let first_lines = |said: String| said.lines().take(12).collect::<Vec<_>>().join("\n");
    tool(folder.path(), "verilator", arguments)
        .map(drop)
        .map_err(|said| Failure::fault("lint", first_lines(said)))
}

/// Runs the launches one after another in Icarus Verilog, where every register and RAM starts as X.
/// No output may be X after reset, and the results have to be right. The board is to have one bank.
pub fn check_four_states(trial: &Trial, design: &Design, wanted: &Contents) -> Result<(), Failure> {
    let (mut image, mut addresses) = (vec![0; PAGE], Vec::new());
    for bytes in trial.contents() {
        addresses.push(image.len() as u64);
        image.extend(bytes);
        image.resize(image.len().next_multiple_of(PAGE), 0);
    }
    let scratch = scratch();
    let (folder, board) = (scratch.path(), &trial.settings.options.target.board);
    put(folder, "before.hex", image.iter().map(|byte| format!("{byte:02x}\n")).collect::<String>());
    put(folder, "host.vh", host(trial, design, &addresses));
    let bank = &board.memory.banks[0];
    put(folder, "bench.v", BENCH.replace("BANK", &bank.port));
    let flags = format!(
        "-g2005 -s bench -Pbench.BYTES={} -Pbench.WIDTH={} -Pbench.ADDRESS_BITS={} -Pbench.COUNT_BITS={} bench.v",
        image.len(),
        bank.width,
        bank.address_bits(),
        bank.burstcount_bits()
    );
    let fault = |said| Failure::fault("icarus", said);
    tool(folder, "iverilog", flags.split(' ').map(String::from).chain(write_files(design, folder)))
        .map_err(fault)?;
    let said = tool(folder, "vvp", ["-n", "a.out"]).map_err(fault)?;
    let after = fs::read_to_string(folder.join("after.hex"))
        .map_err(|_| fault(String::from_utf8_lossy(&said).into()))?;
    let after: Vec<_> = after.lines().filter_map(|line| u8::from_str_radix(line, 16).ok()).collect();
    let got = addresses.iter().zip(wanted).map(|(&at, bytes)| after[at as usize..][..bytes.len()].to_vec());
    trial.compare("icarus", &got.collect(), wanted, 0.0)
}

/// The calls of the bench's tasks that make the launches.
fn host(trial: &Trial, design: &Design, addresses: &[u64]) -> String {
    let mut text = String::new();
    for launch in trial.plan.steps.iter().map(|step| step.launch(addresses)) {
        let kernel = &design.manifest.kernels[launch.kernel];
        let base = kernel.control_address.expect("a launched kernel has registers");
        for (address, word) in (base + SETTINGS..).step_by(8).zip(weir_sim::settings(&launch).chunks(8)) {
            let digits: String = word.iter().rev().map(|byte| format!("{byte:02x}")).collect();
            let _ = writeln!(text, "write({address}, 64'h{digits});");
        }
        let starts = if kernel.single_work_item { launch.range.work_items() } else { 1 };
        let _ = writeln!(text, "repeat ({starts}) run({});", base + STATUS);
    }
    text
}
