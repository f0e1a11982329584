//! Runs `weir-import`, which takes a request as its argument and a module on standard input.

use std::env;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde::{Deserialize, Serialize};
use weir_ir::Diagnostic;

use crate::{Loaded, refuse};

const IMPORTER: &str = "weir-import";
/// The status with which a Rust program ends after a panic.
const PANICKED: i32 = 101;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    /// The file that the user named.
    pub source: String,
    pub top: Option<String>,
    pub reassociate: bool,
}

/// `WEIR_IMPORT`, or else the importer beside this executable or one folder up, where tests find it.
pub fn importer_path() -> Option<PathBuf> {
    env::var_os("WEIR_IMPORT").map(PathBuf::from).or_else(|| {
        let executable = env::current_exe().ok()?;
        executable.ancestors().skip(1).take(2).map(|folder| folder.join(IMPORTER)).find(|path| path.is_file())
    })
}

pub(crate) fn run(request: &Request, module: &[u8]) -> Result<Loaded, Vec<Diagnostic>> {
    let source = Path::new(&request.source);
    let importer = importer_path().ok_or_else(|| {
        refuse(source, format!("{IMPORTER} is not beside this program, and WEIR_IMPORT does not name it"))
    })?;
    let argument = serde_json::to_string(request).expect("a request is plain data");
    let output = run_with_input(Command::new(&importer).arg(argument), module)
        .map_err(|error| refuse(source, format!("cannot run {}: {error}", importer.display())))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    match output.status.code() {
        Some(0) => serde_json::from_slice(&output.stdout).unwrap_or_else(|error| {
            Err(vec![Diagnostic::bug(format!(
                "{} is from another build of weir: {error}",
                importer.display()
            ))])
        }),
        Some(PANICKED) => Err(vec![Diagnostic::bug(format!("{IMPORTER} failed: {}", complaint.trim()))]),
        _ => {
            let cause = complaint.lines().next().map_or_else(|| output.status.to_string(), str::to_owned);
            Err(refuse(source, format!("LLVM could not process this file ({cause})")))
        }
    }
}

/// For a child that reads all of its input before it writes.
pub(crate) fn run_with_input(command: &mut Command, input: &[u8]) -> std::io::Result<Output> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    // A child that ends early breaks the pipe, and its status tells more than that error would.
    let _ = child.stdin.take().expect("the input is piped").write_all(input);
    child.wait_with_output()
}
