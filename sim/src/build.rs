//! From Verilog to a loaded model, through Verilator and the C++ compiler.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use verilator_sys::{Model, RUNTIME, RUNTIME_HEADER, SHIM};
use weir_rtl::RtlFile;

use crate::Cache;

pub const VERILATOR: &str = "verilator";
pub const CXX: &str = "clang++-19";

const VERILATOR_FLAGS: &str = "--cc --prefix Vtop --Mdir . -O3 --x-assign fast --x-initial unique --no-timing \
    --timescale 1ps/1ps --default-language 1364-2005 -Wno-fatal -Wno-lint -Wno-style --no-decoration \
    --output-split 20000 --output-split-cfuncs 1000";
const CXX_FLAGS: &str =
    "-std=c++17 -w -fPIC -fvisibility=hidden -fbracket-depth=4096 -DVM_COVERAGE=0 -DVM_SC=0";
/// For what runs in every cycle, and for what runs once.
const FAST: &str = "-O1";
const SLOW: &str = "-O0";
/// Below this many bytes of C++, one more compiler costs more than it saves.
const UNIT_BYTES: u64 = 400_000;

#[derive(Debug, thiserror::Error)]
pub enum BuildError {
    #[error("cannot run `{program}`: {error}")]
    Missing { program: String, error: std::io::Error },
    #[error("`{program}` failed on the design:\n{output}")]
    Failed { program: String, output: String },
    #[error("cannot write to the cache in {}: {error}", folder.display())]
    Cache { folder: PathBuf, error: std::io::Error },
    #[error("cannot load the simulation: {0}")]
    Load(String),
}

/// A model of the module `top`, of which `ports` can be reached. It is built unless the cache has it.
pub fn build_model(
    cache: &Cache,
    files: &[RtlFile],
    top: &str,
    ports: &[String],
    trace_file: Option<&Path>,
) -> Result<Model, BuildError> {
    let build = Build { cache, trace: trace_file.is_some() };
    let port_list: String = ports.iter().map(|port| format!("PORT({port})\n")).collect();
    let mut inputs =
        vec![VERILATOR_FLAGS, CXX_FLAGS, FAST, RUNTIME, SHIM, build.trace_flag(), top, &port_list];
    inputs.extend(files.iter().map(|file| &*file.text));
    let entry = cache.entry("model", &inputs, |scratch, result| {
        write(scratch, "ports.inc", &port_list)?;
        build.verilate(scratch, files, top)?;
        build.compile(scratch, &result.join("model.so"))
    })?;
    // SAFETY: the entry was built from the shim, just now or in an earlier run.
    unsafe { Model::load(&entry.join("model.so"), trace_file.unwrap_or(Path::new(""))) }
        .map_err(BuildError::Load)
}

struct Build<'a> {
    cache: &'a Cache,
    trace: bool,
}

impl Build<'_> {
    fn trace_flag(&self) -> &'static str {
        if self.trace { "-DVM_TRACE=1" } else { "-DVM_TRACE=0" }
    }

    fn verilate(&self, scratch: &Path, files: &[RtlFile], top: &str) -> Result<(), BuildError> {
        let mut verilator = Command::new(VERILATOR);
        verilator.current_dir(scratch).args(VERILATOR_FLAGS.split_whitespace()).args(["--top-module", top]);
        verilator.args(self.trace.then_some("--trace-fst"));
        for file in files {
            let name = format!("{}.v", file.module);
            write(scratch, &name, &file.text)?;
            verilator.arg(name);
        }
        run(&mut verilator).map(drop)
    }

    fn compiler(&self, folder: &Path, include: &Path, level: &str) -> Command {
        let mut command = Command::new(CXX);
        command.current_dir(folder).args(CXX_FLAGS.split_whitespace()).args([self.trace_flag(), level]);
        command.arg("-I").arg(include).arg("-I").arg(include.join("vltstd"));
        command
    }

    /// Verilator's runtime and its precompiled headers, which take longer than most designs.
    fn runtime(&self, include: &Path) -> Result<PathBuf, BuildError> {
        let versions =
            run(Command::new(VERILATOR).arg("--version"))? + &run(Command::new(CXX).arg("--version"))?;
        let inputs = [CXX_FLAGS, FAST, RUNTIME_HEADER, RUNTIME, self.trace_flag(), &versions];
        self.cache.entry("runtime", &inputs, |scratch, result| {
            write(result, "runtime.h", RUNTIME_HEADER)?;
            write(scratch, "runtime.cpp", RUNTIME)?;
            let mut runtime = self.compiler(result, include, FAST);
            runtime.args(["-I.", "-c", "../runtime.cpp", "-o", "runtime.o"]);
            let mut header = self.compiler(result, include, FAST);
            header.args([
                "-x",
                "c++-header",
                "-fpch-instantiate-templates",
                "runtime.h",
                "-o",
                "runtime.pch",
            ]);
            header.args(["-Xclang", "-fmodules-embed-all-files"]);
            run_all(vec![runtime, header])
        })
    }

    fn compile(&self, scratch: &Path, library: &Path) -> Result<(), BuildError> {
        let root = run(Command::new(VERILATOR).args(["--getenv", "VERILATOR_ROOT"]))?;
        let include = Path::new(root.trim()).join("include");
        let runtime = self.runtime(&include)?;
        write(scratch, "runtime.h", "")?;
        write(scratch, "Vtop__shim.cpp", SHIM)?;

        let mut link = Command::new(CXX);
        link.current_dir(scratch).args(["-shared", "-s", "-o"]).arg(library).arg(runtime.join("runtime.o"));
        let mut compilers = Vec::new();
        for (index, (level, text)) in units(scratch)?.into_iter().enumerate() {
            write(scratch, &format!("unit{index}.cpp"), &text)?;
            let mut compiler = self.compiler(scratch, &include, level);
            // The entry's name vouches for the header, wherever the cache has been moved to.
            compiler.args(["-Xclang", "-fno-validate-pch", "-include-pch"]).arg(runtime.join("runtime.pch"));
            compiler.args(["-c", &format!("unit{index}.cpp")]);
            compilers.push(compiler);
            link.arg(format!("unit{index}.o"));
        }
        run_all(compilers)?;
        run(link.arg("-pthread").args(self.trace.then_some("-lz"))).map(drop)
    }
}

/// Deals Verilator's files out into few units, so that headers are read few times.
fn units(scratch: &Path) -> Result<Vec<(&'static str, String)>, BuildError> {
    let mut sources = Vec::new();
    for file in fs::read_dir(scratch).map_err(|error| cache_error(scratch, error))?.flatten() {
        let name = file.file_name().to_string_lossy().into_owned();
        if name.ends_with(".cpp") {
            sources.push((file.metadata().map_or(0, |metadata| metadata.len()), name));
        }
    }
    sources.sort_by(|a, b| b.cmp(a));
    let (slow, fast): (Vec<_>, Vec<_>) = sources.iter().partition(|(_, name)| name.contains("__Slow"));
    let include = |name: &str| format!("#include \"{name}\"\n");

    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let wanted = fast.iter().map(|(bytes, _)| bytes).sum::<u64>().div_ceil(UNIT_BYTES) as usize;
    let mut units = vec![(0, String::new()); wanted.clamp(1, cores)];
    for (bytes, name) in fast {
        let lightest = units.iter_mut().min().expect("there is a unit");
        lightest.0 += bytes;
        lightest.1 += &include(name);
    }
    let slow = (SLOW, slow.iter().map(|(_, name)| include(name)).collect());
    Ok(units.into_iter().map(|(_, text)| (FAST, text)).chain([slow]).collect())
}

fn cache_error(folder: &Path, error: std::io::Error) -> BuildError {
    BuildError::Cache { folder: folder.to_owned(), error }
}

fn write(folder: &Path, name: &str, text: &str) -> Result<(), BuildError> {
    fs::write(folder.join(name), text).map_err(|error| cache_error(folder, error))
}

fn run(command: &mut Command) -> Result<String, BuildError> {
    let program = command.get_program().to_string_lossy().into_owned();
    match command.stdin(Stdio::null()).output() {
        Err(error) => Err(BuildError::Missing { program, error }),
        Ok(output) if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        Ok(output) => {
            let text = String::from_utf8_lossy(&output.stderr);
            let lines: Vec<_> = text.lines().take(40).collect();
            Err(BuildError::Failed { program, output: format!("{}\n({})", lines.join("\n"), output.status) })
        }
    }
}

fn run_all(commands: Vec<Command>) -> Result<(), BuildError> {
    std::thread::scope(|scope| {
        let runs: Vec<_> =
            commands.into_iter().map(|mut command| scope.spawn(move || run(&mut command))).collect();
        runs.into_iter().try_for_each(|run| run.join().expect("running a command does not panic").map(drop))
    })
}
