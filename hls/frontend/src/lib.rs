//! From a source file to the loop IR, through clang and the importer.
//!
//! Both run as child processes: LLVM may crash on bad IR, and a host program may hold another LLVM.

mod child;
mod clang;
mod dialect;
mod flags;
mod importer;
mod library;
pub mod markers;
mod survey;

use std::path::Path;
use std::{fs, io};

use serde::{Deserialize, Serialize};
use weir_ir::{Diagnostic, Position, Program};

pub use clang::{CLANG, EXTENSIONS};
pub use dialect::rewrite as rewrite_dialect;
pub use dialect::tokens::{is_in_word, quoted_length};
pub use importer::{Request, importer_path};

pub use library::pack_library;
pub use survey::{Macro, Survey, survey};

use crate::clang::Clang;
use crate::flags::Flags;

/// OpenCL's built-in functions, from Debian's `libclc-19`.
pub const LIBCLC: &str = "/usr/lib/clc/nvptx64--.bc";

const MAX_SOURCE_BYTES: u64 = 64 << 20;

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
    let flags = Flags::parse(&options.flags).map_err(|cause| refuse(path, cause))?;
    let contents = read(path)?;
    let mut clang = Clang { path, flags: &flags, warnings: Vec::new() };
    let (module, is_opencl) = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("cl") => (clang.compile(&options.board, &library::models(path, &flags)?)?, true),
        Some("ll" | "bc") => (contents, false),
        _ => return Err(refuse(path, "weir reads OpenCL C (.cl) and LLVM IR (.ll, .bc)")),
    };
    let (source, top) = (path.display().to_string(), options.top.clone());
    let request = Request { source, is_opencl, top, reassociate: flags.reassociate };
    let Loaded { program, warnings } = importer::run(&request, &module)?;
    if program.kernels.is_empty() && !flags.is_library {
        return Err(refuse(path, "the file defines no __kernel function"));
    }
    Ok(Loaded { program, warnings: flags.judge([clang.warnings, warnings].concat())? })
}

/// Whether these are all options that [`load`] knows.
pub fn check_flags(words: &[String]) -> Result<(), String> {
    Flags::parse(words).map(drop)
}

/// Checks OpenCL C that may call functions which it does not define. Gives the warnings.
pub fn check(path: &Path, options: &Options) -> Result<Vec<Diagnostic>, Vec<Diagnostic>> {
    let flags = Flags::parse(&options.flags).map_err(|cause| refuse(path, cause))?;
    let mut clang = Clang { path, flags: &flags, warnings: Vec::new() };
    clang.compile(&options.board, &library::models(path, &flags)?)?;
    flags.judge(clang.warnings)
}

fn read(path: &Path) -> Result<Vec<u8>, Vec<Diagnostic>> {
    read_within_limit(path).map_err(|error| refuse(path, format!("cannot read the file: {error}")))
}

fn read_within_limit(path: &Path) -> io::Result<Vec<u8>> {
    let about = fs::metadata(path)?;
    if !about.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if about.len() > MAX_SOURCE_BYTES {
        return Err(io::Error::other(format!(
            "it is larger than the limit of {} MiB",
            MAX_SOURCE_BYTES >> 20
        )));
    }
    fs::read(path)
}

fn refuse(path: &Path, message: impl Into<String>) -> Vec<Diagnostic> {
    vec![Diagnostic::error(Position { file: path.display().to_string(), line: 0, column: 0 }, message)]
}
