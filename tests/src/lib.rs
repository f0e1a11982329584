//! Compares weir with other compilers, on kernels from files and from a generator.

pub mod campaign;
pub mod csmith;
mod failure;
pub mod files;
pub mod generate;
pub mod native;
pub mod pocl;
pub mod shrink;
mod trial;
pub mod verilog;

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

pub use failure::Failure;
pub use trial::{Contents, Expected, Settings, Simulated, Trial};

/// Runs a program in a folder. Gives its standard output or, if it fails, all that it said.
pub fn tool(
    folder: &Path,
    program: &str,
    arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
) -> Result<Vec<u8>, String> {
    let output = Command::new(program).args(arguments).current_dir(folder).output();
    let output = output.map_err(|error| format!("cannot run {program}: {error}"))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    Err(format!("{program}: {}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat())))
}

pub fn scratch() -> tempfile::TempDir {
    tempfile::tempdir().expect("there is a folder for temporary files")
}

/// Writes a file into a scratch folder.
pub fn put(folder: &Path, name: &str, contents: impl AsRef<[u8]>) -> std::path::PathBuf {
    let path = folder.join(name);
    std::fs::write(&path, contents).expect("the folder takes a file");
    path
}
