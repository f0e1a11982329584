//! Runs `weir-import`, which takes a request as its argument and a module on standard input.

use std::env;
use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};
use weir_ir::Diagnostic;

use crate::{Loaded, child, refuse};

const IMPORTER: &str = "weir-import";
/// The status with which a Rust program ends after a panic.
const PANICKED: i32 = 101;
const MAX_ANSWER_BYTES: u64 = 1 << 30;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    /// The file that the user named.
    pub source: String,
    /// The module is what clang made of OpenCL C.
    pub is_opencl: bool,
    pub top: Option<String>,
    pub reassociate: bool,
}

/// `WEIR_IMPORT`, or else the importer beside the file that holds this code, or one folder up from
/// it, where tests find it.
pub fn importer_path() -> Option<PathBuf> {
    env::var_os("WEIR_IMPORT").map(PathBuf::from).or_else(|| {
        let homes = own_library().into_iter().chain(env::current_exe());
        let folders =
            homes.flat_map(|home| home.ancestors().skip(1).take(2).map(Path::to_owned).collect::<Vec<_>>());
        folders.map(|folder| folder.join(IMPORTER)).find(|path| path.is_file())
    })
}

/// In the OpenCL driver, the executable is the user's host program.
fn own_library() -> Option<PathBuf> {
    // SAFETY: `dladdr` fills the record with pointers that live as long as this code is loaded.
    let name = unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        (libc::dladdr(own_library as *const libc::c_void, &mut found) != 0)
            .then(|| CStr::from_ptr(found.dli_fname))
    };
    let path = Path::new(OsStr::from_bytes(name?.to_bytes()));
    path.extension().filter(|&extension| extension == "so").and_then(|_| path.canonicalize().ok())
}

pub(crate) fn run(request: &Request, module: &[u8]) -> Result<Loaded, Vec<Diagnostic>> {
    let source = Path::new(&request.source);
    let importer = importer_path().ok_or_else(|| {
        let message = format!("{IMPORTER} is not beside this program, and WEIR_IMPORT does not name it");
        refuse(source, format!("{message}; build or install the package weir-llvm too"))
    })?;
    let argument = serde_json::to_string(request).expect("a request is plain data");
    let output = child::run(Command::new(&importer).arg(argument), module, MAX_ANSWER_BYTES)
        .map_err(|error| refuse(source, format!("cannot run {}: {error}", importer.display())))?;
    match output.status.code() {
        Some(0) => serde_json::from_slice(&output.stdout).unwrap_or_else(|error| {
            Err(vec![Diagnostic::bug(format!(
                "{} is from another build of weir: {error}",
                importer.display()
            ))])
        }),
        Some(PANICKED) => {
            let complaint = String::from_utf8_lossy(&output.stderr);
            Err(vec![Diagnostic::bug(format!("{IMPORTER} failed: {}", complaint.trim()))])
        }
        _ => {
            Err(refuse(source, format!("LLVM cannot process this file: {}", child::cause_of_death(&output))))
        }
    }
}
