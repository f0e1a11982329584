//! Runs compiled kernels, in the emulator or in Verilator, for `weir run` and for the OpenCL driver.
//! It never calls the compiler.

mod binary;
mod emulator;
mod engine;
mod io;
mod output;
mod record;
mod runner;
mod simulator;

pub use binary::{Binary, Hardware};
pub use emulator::Emulator;
pub use engine::{Engine, Progress};
pub use io::{IoChannel, drain};
pub use output::{Files, finish_publishing, publish_file};
pub use record::{LaunchRecord, Record};
pub use runner::{Outcome, Plan, place_variables};
pub use simulator::Simulator;
pub use weir_interp::Checks;
use weir_ir::{Diagnostic, Position};

/// An error that has no place in any file.
pub fn error(message: impl Into<String>) -> Diagnostic {
    Diagnostic { at: None, ..Diagnostic::error(Position::default(), message) }
}

/// An error in a file as a whole.
pub fn file_error(path: &std::path::Path, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Position { file: path.display().to_string(), line: 0, column: 0 }, message)
}
