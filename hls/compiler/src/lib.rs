//! The compiler's stages, in order.

use std::path::Path;

use weir_boards::Target;
pub use weir_frontend::Loaded;
use weir_ir::{Diagnostic, Program};
use weir_report::Report;
use weir_rtl::RtlFile;
use weir_rtl::manifest::Manifest;

pub const DEFAULT_BUDGET_PERCENT: u32 = 25;

#[derive(Clone, Debug)]
pub struct Options {
    pub target: Target,
    /// As for `clBuildProgram`, one word each.
    pub flags: Vec<String>,
    /// The entry of an IR file that marks no kernel.
    pub top: Option<String>,
    /// No parallelism beyond what pragmas ask for.
    pub literal: bool,
    /// The share of the device that automatic parallelism may fill.
    pub budget_percent: u32,
}

impl Options {
    pub fn new(target: Target) -> Self {
        Self { target, flags: Vec::new(), top: None, literal: false, budget_percent: DEFAULT_BUDGET_PERCENT }
    }
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Design {
    /// As the front end gave it: what the emulator runs.
    pub source: Program,
    pub rtl: Vec<RtlFile>,
    pub manifest: Manifest,
    pub report: Report,
    pub warnings: Vec<Diagnostic>,
}

/// The front end alone, which is all that the emulator needs.
pub fn load(path: &Path, options: &Options) -> Result<Loaded, Vec<Diagnostic>> {
    let (flags, top, board) = (options.flags.clone(), options.top.clone(), options.target.board.name.clone());
    weir_frontend::load(path, &weir_frontend::Options { flags, top, board })
}

pub fn compile(path: &Path, options: &Options) -> Result<Design, Vec<Diagnostic>> {
    compile_loaded(load(path, options)?, options).map_err(|error| vec![error])
}

pub fn compile_loaded(loaded: Loaded, _options: &Options) -> Result<Design, Diagnostic> {
    weir_opt::normalise(&loaded.program)?;
    Err(Diagnostic::bug("this build has no back end"))
}
