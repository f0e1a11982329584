//! From a source file to the loop IR, through clang and the importer.
//!
//! Both run as child processes: LLVM may crash on bad IR, and a host program may hold another LLVM.

mod clang;
mod importer;

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};
use weir_ir::{Diagnostic, Position, Program};

pub use clang::CLANG;
pub use importer::{Request, importer_path};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// As for `clBuildProgram`, one word each: `-D`, `-I`, `-cl-*`, `-w`, `-Werror`, `-ffp-reassociate`.
    pub flags: Vec<String>,
    /// The entry of an IR file that marks no kernel.
    pub top: Option<String>,
    /// The board's name, for the macro `AOCL_BOARD_<name>`.
    pub board: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Loaded {
    pub program: Program,
    pub warnings: Vec<Diagnostic>,
}

/// Reads a `.cl`, `.ll` or `.bc` file.
pub fn load(path: &Path, options: &Options) -> Result<Loaded, Vec<Diagnostic>> {
    let contents = fs::read(path).map_err(|error| refuse(path, format!("cannot read the file: {error}")))?;
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let (module, mut warnings) = match extension.to_str() {
        Some("cl") => clang::compile(path, options)?,
        Some("ll" | "bc") => (contents, Vec::new()),
        _ => return Err(refuse(path, "weir reads OpenCL C (.cl) and LLVM IR (.ll, .bc)")),
    };
    let has = |flag: &str| options.flags.iter().any(|given| given == flag);
    let request = Request {
        source: path.display().to_string(),
        top: options.top.clone(),
        reassociate: has("-ffp-reassociate") || has("-cl-fast-relaxed-math"),
    };
    let mut loaded = importer::run(&request, &module)?;
    warnings.append(&mut loaded.warnings);
    Ok(Loaded { warnings, ..loaded })
}

fn refuse(path: &Path, message: impl Into<String>) -> Vec<Diagnostic> {
    vec![Diagnostic::error(Position { file: path.display().to_string(), line: 0, column: 0 }, message)]
}
