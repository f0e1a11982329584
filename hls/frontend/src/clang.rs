//! Runs clang on OpenCL C.

use std::path::Path;
use std::process::Command;

use weir_ir::Diagnostic;

use crate::importer::run_with_input;
use crate::{Options, refuse};

pub const CLANG: &str = "clang-19";

/// Gives bitcode and warnings.
pub(crate) fn compile(path: &Path, options: &Options) -> Result<(Vec<u8>, Vec<Diagnostic>), Vec<Diagnostic>> {
    let mut command = Command::new(CLANG);
    command.args(["-x", "cl", "-target", "nvptx64--", "-c", "-emit-llvm", "-g", "-O1", "-o", "-"]);
    command.args(["-Xclang", "-disable-llvm-passes"]).args(&options.flags).arg(path);
    let output = run_with_input(&mut command, &[])
        .map_err(|error| refuse(path, format!("cannot run {CLANG}: {error}")))?;
    if !output.status.success() {
        return Err(refuse(path, String::from_utf8_lossy(&output.stderr)));
    }
    Ok((output.stdout, Vec::new()))
}
