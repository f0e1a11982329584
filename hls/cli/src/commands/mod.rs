//! The subcommands of `weir`, one to a file.

pub(crate) mod boards;
mod characterise;
mod compile;
mod diff;
pub(crate) mod doctor;
mod example;
mod explore;
mod run;
mod synth;

use clap::{CommandFactory, Parser};

use crate::build::spell_for_clap;
use crate::console;
use crate::failure::Result;

/// Compiles OpenCL C and LLVM IR to pipelined Verilog, and runs it in Verilator.
#[derive(Parser)]
#[command(name = "weir", version)]
enum Command {
    /// Compile a .cl, .ll or .bc file to Verilog and a report
    Compile(compile::Arguments),
    /// Compile and simulate jobs, and write their buffers and cycle counts
    Run(run::Arguments),
    /// Try bankings of a kernel's arrays in a browser, or list their trade-offs
    Explore(explore::Arguments),
    /// Synthesise a compiled design, and measure its area and clock
    Synth(synth::Arguments),
    /// Measure the delay and area of logic on the ECP5, and write its device table
    Characterise(characterise::Arguments),
    /// Show what changed in II, area and cycles between two output folders
    Diff(diff::Arguments),
    /// Write an example kernel and its job file
    Example(example::Arguments),
    /// List the boards
    Boards,
    /// Check the outside programs, and say how to get a missing one
    Doctor,
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
}

pub fn main() -> Result {
    match Command::parse_from(std::env::args_os().map(spell_for_clap)) {
        Command::Compile(arguments) => compile::run(&arguments),
        Command::Run(arguments) => run::run(&arguments),
        Command::Explore(arguments) => explore::run(&arguments),
        Command::Synth(arguments) => synth::run(&arguments),
        Command::Characterise(arguments) => characterise::run(&arguments),
        Command::Diff(arguments) => diff::run(&arguments),
        Command::Example(arguments) => example::run(&arguments),
        Command::Boards => boards::run(),
        Command::Doctor => doctor::run(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "weir", &mut script);
            console::out(script);
            Ok(())
        }
    }
}
