//! Builds source by running `aoc`, which keeps LLVM and the solver out of the host's process.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, io};

use crate::platform::Device;
use crate::program::{Image, Product};

/// One source, with what it is compiled with. Units are linked by compiling them as one file.
#[derive(Clone)]
pub struct Unit {
    pub source: Vec<u8>,
    pub flags: Vec<String>,
    pub headers: Vec<(PathBuf, Vec<u8>)>,
}

/// What came of it, and the log.
pub type Outcome = (Option<Product>, String);

/// The words of build options, if weir knows them all.
pub fn parse_options(options: &str) -> Result<Vec<String>, String> {
    let words = shlex::split(options).ok_or("a quote in the options is not closed")?;
    weir_frontend::check_flags(&words).map(|()| words)
}

pub fn check(device: &Device, unit: Unit) -> Outcome {
    let (output, log) = run(device, std::slice::from_ref(&unit), Some("-fsyntax-only"));
    (output.map(|_| Product::Object(unit)), log)
}

pub fn build(device: &Device, units: &[Unit]) -> Outcome {
    let (output, log) = run(device, units, device.emulates.then_some("-march=emulator"));
    match output.map(Image::load).transpose() {
        Ok(image) => (image.map(Product::Executable), log),
        Err(cause) => (None, cause),
    }
}

fn run(device: &Device, units: &[Unit], mode: Option<&str>) -> (Option<Vec<u8>>, String) {
    let aoc = weir_frontend::importer_path().map_or("aoc".into(), |importer| importer.with_file_name("aoc"));
    let attempt = || -> io::Result<_> {
        let folder = tempfile::tempdir()?;
        let output = folder.path().join("program.aocx");
        let mut command = Command::new(&aoc);
        // A program may have no kernel, as a library does.
        command
            .args(write(folder.path(), units)?)
            .args(mode)
            .args(["-create-library", "-I.", "-board", &device.board, "-o"])
            .arg(&output);
        let ended = command.stdin(Stdio::null()).output()?;
        let bytes = ended.status.success().then(|| fs::read(output).unwrap_or_default());
        Ok((bytes, String::from_utf8_lossy(&ended.stderr).into_owned()))
    };
    attempt().unwrap_or_else(|error| (None, format!("cannot run {}: {error}\n", aoc.display())))
}

/// Gives the arguments that name the files.
fn write(folder: &Path, units: &[Unit]) -> io::Result<Vec<OsString>> {
    let (main, include) = (folder.join("program.cl"), folder.join("include"));
    let mut arguments = vec![main.clone().into(), "-I".into(), include.clone().into()];
    let mut text = Vec::new();
    for unit in units {
        let source = unit.source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&unit.source);
        text.extend([b"#line 1 \"<source>\"\n", source, b"\n\n"].concat());
        arguments.extend(unit.flags.iter().map(OsString::from));
        for (name, header) in unit.headers.iter().rev() {
            if !name.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
                return Err(io::Error::other(format!(
                    "the header's name {} leaves its folder",
                    name.display()
                )));
            }
            fs::create_dir_all(include.join(name).with_file_name(""))?;
            fs::write(include.join(name), header)?;
        }
    }
    fs::write(main, text).map(|()| arguments)
}
