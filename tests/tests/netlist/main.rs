//! What Yosys makes of the Verilog for the ECP5 has to give the results that the Verilog gives.

use std::fs;
use std::path::Path;

use weir_rtl::RtlFile;
use weir_rtl::manifest::KernelManifest;
use weir_tests::files::prepare;
use weir_tests::verilog::check_four_states;
use weir_tests::{Settings, scratch, tool};

/// `cells` are the hard blocks that the netlist has to use.
fn check(job: &str, cells: &[&str]) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("netlist/{job}.toml"));
    let (trial, wanted) = prepare(&path, &Settings::from_flags("--board ecp5_sram --literal")).unwrap();
    let mut design = trial.compile().unwrap();
    check_four_states(&trial, &design, &wanted).unwrap();

    let netlist = weir_synth::netlist(&design.rtl, scratch().path()).unwrap();
    for cell in cells {
        assert!(netlist.contains(&format!("\n  {cell} ")), "{job} has no {cell}");
    }
    // The device starts with zeros in its LUT RAM.
    let netlist = netlist.replace("64'hxxxxxxxxxxxxxxxx", "64'h0");
    let netlist =
        netlist.replace("  DP16KD ", "  test_DP16KD ").replace("  MULT18X18D ", "  test_MULT18X18D ");
    let text =
        [netlist, soft_cells(), block_ram(), multiplier(), include_str!("block_ram.v").into()].concat();
    design.rtl = vec![RtlFile { module: "kernel_system".into(), text }];
    // The signals that the probes watch are gone.
    for kernel in &mut design.manifest.kernels {
        let KernelManifest { progress, waits, traps, stalls, .. } = kernel;
        (*progress, *waits, *traps, *stalls) = Default::default();
    }
    check_four_states(&trial, &design, &wanted).unwrap();
}

/// Yosys's own models, which for block RAM and multipliers are empty.
fn soft_cells() -> String {
    let yosys = fs::canonicalize(weir_synth::YOSYS.find().expect("Yosys is installed")).unwrap();
    let folder = yosys.with_file_name("../share/yosys/ecp5");
    let arguments = ["-E", "-DNO_INCLUDES", "-o", "/dev/stdout", "cells_sim.v"];
    let text = String::from_utf8(tool(&folder, "iverilog", arguments).unwrap()).unwrap();
    // Icarus has no tasks at elaboration.
    text.replace("\t$error(", "\tinitial $error(")
}

/// The one-bit pins of a bus, highest first.
fn pins(bus: &str, width: u32) -> String {
    (0..width).rev().map(|bit| format!("{bus}{bit}")).collect::<Vec<_>>().join(", ")
}

fn multiplier() -> String {
    let (a, b, c, p) = (pins("A", 18), pins("B", 18), pins("C", 18), pins("P", 36));
    format!(
        "module test_MULT18X18D (input wire {a}, {b}, {c}, SIGNEDA, SIGNEDB, SOURCEA, SOURCEB, output wire {p});
           assign {{{p}}} = $signed({{SIGNEDA && A17, {a}}}) * $signed({{SIGNEDB && B17, {b}}});
         endmodule\n"
    )
}

fn block_ram() -> String {
    let rows: Vec<_> = (0..64).rev().map(|row| format!("INITVAL_{row:02X}")).collect();
    let mut text = format!(
        "module test_DP16KD #(parameter [319:0] {} = 0, parameter GSR = 0, RESETMODE = 0, ASYNC_RESET_RELEASE = 0",
        rows.join(" = 0, ")
    );
    let (mut ports, mut connections) = (Vec::new(), Vec::new());
    for side in ["A", "B"] {
        text += &", DATA_WIDTH_# = 18, WRITEMODE_# = \"NORMAL\", REGMODE_# = 0, CSDECODE_# = 0, CLK#MUX = 0"
            .replace('#', side);
        let (address, data, word) = (pins("AD#", 14), pins("DI#", 18), pins("DO#", 18));
        let inputs = format!("CLK#, CE#, WE#, RST#, {address}, {data}");
        ports.push(
            format!("input wire OCE#, CS#0, CS#1, CS#2, {inputs}, output wire {word}").replace('#', side),
        );
        connections.push(format!("{{{inputs}}}, {{{word}}}").replace('#', side));
    }
    format!(
        "{text}) ({});
           block_ram #({{{}}}, DATA_WIDTH_A, DATA_WIDTH_B, WRITEMODE_A, WRITEMODE_B) ram ({});
         endmodule\n",
        ports.join(", "),
        rows.join(", "),
        connections.join(", ")
    )
}

#[test]
fn a_table_in_block_ram_and_a_signed_product() {
    check("gamma", &["DP16KD", "MULT18X18D"]);
}

#[test]
fn a_ram_that_is_read_and_written_back_and_a_table_in_logic() {
    check("weighted_bins", &["DP16KD", "MULT18X18D"]);
}

#[test]
fn floats_with_a_table_and_a_delay_in_ram() {
    check("echo", &["TRELLIS_DPR16X4", "MULT18X18D"]);
}
