//! From Verilog to a loaded model, through Verilator and the C++ compiler.
//!
//! Most runs are over sooner than the C++ optimiser would be. So a large design is first built
//! without it, and a run that turns out long changes to an optimised build as it goes.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use verilator_sys::{Model, RUNTIME, RUNTIME_HEADER, SHIM};
use weir_rtl::RtlFile;

use crate::Cache;

pub const VERILATOR: &str = "verilator";
pub const CXX: &str = "clang++-19";

/// Verilator is a third faster with it. Where it is not installed, the loader goes on without.
const ALLOCATOR: &str = "libmimalloc.so.2";
/// Its pass over trees of bit operations gives wrong results, in 5.006 and much later releases.
const VERILATOR_FLAGS: &str = "--cc --prefix Vtop --Mdir . -O3 -fno-const-bit-op-tree \
    --x-assign fast --x-initial unique --no-timing \
    --timescale 1ps/1ps --default-language 1364-2005 -Wno-fatal -Wno-lint -Wno-style --no-decoration \
    --output-split 20000 --output-split-cfuncs 1000";
const CXX_FLAGS: &str = "-std=c++17 -w -fPIC -fvisibility=hidden -fbracket-depth=4096 -fno-c++-static-destructors \
    -DVM_COVERAGE=0 -DVM_SC=0";
/// For what runs in every cycle, and for what runs once.
const FAST: &str = "-O1";
const SLOW: &str = "-O0";
/// Below this many bytes of C++, one more compiler costs more than it saves.
const UNIT_BYTES: u64 = 400_000;
/// A model runs for this long per byte of its C++, about half of what optimising takes, before it is optimised.
const NANOSECONDS_PER_BYTE: u64 = 250;
const SIGKILL: i32 = 9;
const LIBRARY: &str = "model.so";
const SLOW_OBJECT: &str = "slow.o";
/// Beside the C++, the name of the runtime that it was made for.
const TOOLCHAIN: &str = "toolchain";

#[derive(Debug, thiserror::Error)]
pub enum BuildError {
    #[error("cannot run `{program}`: {error}")]
    Missing { program: String, error: std::io::Error },
    #[error("`{program}` failed on the design:\n{output}")]
    Failed { program: String, output: String },
    #[error("`{program}` was cut short: {cause}")]
    Starved { program: String, cause: &'static str },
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
) -> Result<(Model, Option<Upgrade>), BuildError> {
    let build = Build { cache: cache.clone(), trace: trace_file.is_some() };
    let port_list: String = ports.iter().map(|port| format!("PORT({port})\n")).collect();
    let mut inputs =
        vec![VERILATOR_FLAGS, CXX_FLAGS, FAST, RUNTIME, SHIM, build.trace_flag(), top, &port_list];
    inputs.extend(files.iter().map(|file| &*file.text));
    let entry = cache.entry("model", &inputs, |scratch, result| {
        write(scratch, "ports.inc", &port_list)?;
        write(scratch, "runtime.h", "")?;
        write(scratch, "Vtop__shim.cpp", SHIM)?;
        build.verilate(scratch, files, top)?;
        build.compile_first(scratch, result)
    })?;
    let library = entry.join(LIBRARY);
    // SAFETY: the entry was built from the shim, just now or in an earlier run.
    let model =
        unsafe { Model::load(&library, trace_file.unwrap_or(Path::new(""))) }.map_err(BuildError::Load)?;
    let bytes: u64 = Sources::list(&entry)?.fast.iter().map(|(bytes, _)| bytes).sum();
    let mut upgrade = Upgrade { build, entry, after: Duration::from_nanos(bytes * NANOSECONDS_PER_BYTE) };
    if cache.has("optimised", &[upgrade.key()]) {
        upgrade.after = Duration::ZERO;
    }
    Ok((model, (bytes > 0).then_some(upgrade)))
}

/// The way to a faster build of a model.
pub struct Upgrade {
    build: Build,
    /// It holds the C++.
    entry: PathBuf,
    /// How long a run has to be for it to pay.
    pub after: Duration,
}

impl Upgrade {
    fn key(&self) -> &str {
        self.entry.file_name().and_then(|name| name.to_str()).expect("an entry is named by a hash")
    }

    /// The model is the one that this came with, and keeps its state.
    pub(crate) fn apply(self, model: &mut Model) -> Result<(), BuildError> {
        let entry = self.build.cache.entry("optimised", &[self.key()], |scratch, result| {
            let units = Sources::list(&self.entry)?.fast_units(FAST);
            self.build.compile(&self.entry, scratch, units, Some(self.entry.join(SLOW_OBJECT)), result)
        })?;
        // SAFETY: both libraries were built from the same C++.
        unsafe { model.adopt(&entry.join(LIBRARY)) }.map_err(BuildError::Load)
    }
}

struct Build {
    cache: Cache,
    trace: bool,
}

impl Build {
    fn trace_flag(&self) -> &'static str {
        if self.trace { "-DVM_TRACE=1" } else { "-DVM_TRACE=0" }
    }

    fn verilate(&self, scratch: &Path, files: &[RtlFile], top: &str) -> Result<(), BuildError> {
        let mut verilator = Command::new(VERILATOR);
        verilator.current_dir(scratch).args(VERILATOR_FLAGS.split_whitespace()).args(["--top-module", top]);
        verilator.args(self.trace.then_some("--trace-fst")).env("LD_PRELOAD", ALLOCATOR);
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

    /// Leaves the C++ in `result` too, if it is worth another build.
    fn compile_first(&self, scratch: &Path, result: &Path) -> Result<(), BuildError> {
        let sources = Sources::list(scratch)?;
        let is_large = sources.fast.iter().map(|(bytes, _)| bytes).sum::<u64>() > UNIT_BYTES;
        let mut units = sources.fast_units(if is_large { SLOW } else { FAST });
        units.push(Unit {
            object: SLOW_OBJECT.into(),
            level: SLOW,
            text: sources.slow.iter().map(include).collect(),
        });
        self.compile(scratch, scratch, units, None, result)?;
        let fast = sources.fast.iter().map(|(_, name)| name).chain(&sources.headers).map(String::as_str);
        for name in fast.chain([SLOW_OBJECT, TOOLCHAIN]).filter(|_| is_large) {
            fs::rename(scratch.join(name), result.join(name)).map_err(|error| cache_error(result, error))?;
        }
        Ok(())
    }

    fn compile(
        &self,
        sources: &Path,
        scratch: &Path,
        units: Vec<Unit>,
        object: Option<PathBuf>,
        result: &Path,
    ) -> Result<(), BuildError> {
        let root = run(Command::new(VERILATOR).args(["--getenv", "VERILATOR_ROOT"]))?;
        let include = Path::new(root.trim()).join("include");
        let runtime = self.runtime(&include)?;
        let toolchain = runtime.file_name().unwrap_or_default().to_string_lossy();
        write(scratch, TOOLCHAIN, &toolchain)?;
        if !fs::read_to_string(sources.join(TOOLCHAIN)).is_ok_and(|first| first == toolchain) {
            return Err(BuildError::Load("it was made by another Verilator or compiler".into()));
        }
        let mut link = Command::new(CXX);
        link.current_dir(scratch).args(["-shared", "-s", "-o"]).arg(result.join(LIBRARY));
        link.arg(runtime.join("runtime.o")).args(object);
        let mut compilers = Vec::new();
        for Unit { object, level, text } in units {
            let unit = format!("{object}.cc");
            write(scratch, &unit, &text)?;
            let mut compiler = self.compiler(scratch, &include, level);
            // The entry's name vouches for the header, wherever the cache has been moved to.
            compiler.args(["-Xclang", "-fno-validate-pch", "-include-pch"]).arg(runtime.join("runtime.pch"));
            compiler.arg("-I").arg(sources).args(["-c", &unit, "-o", &object]);
            compilers.push(compiler);
            link.arg(object);
        }
        run_all(compilers)?;
        run(link.arg("-pthread").args(self.trace.then_some("-lz"))).map(drop)
    }
}

/// The C++ in a folder.
#[derive(Default)]
struct Sources {
    /// What runs in every cycle, each with its bytes.
    fast: Vec<(u64, String)>,
    slow: Vec<String>,
    headers: Vec<String>,
}

/// One run of the compiler.
struct Unit {
    object: String,
    level: &'static str,
    text: String,
}

impl Sources {
    fn list(folder: &Path) -> Result<Self, BuildError> {
        let mut sources = Self::default();
        for file in fs::read_dir(folder).map_err(|error| cache_error(folder, error))?.flatten() {
            let name = file.file_name().to_string_lossy().into_owned();
            match name.rsplit_once('.') {
                Some((stem, "cpp")) if stem.contains("__Slow") => sources.slow.push(name),
                Some((_, "cpp")) => sources.fast.push((file.metadata().map_or(0, |about| about.len()), name)),
                Some((_, "h" | "inc")) => sources.headers.push(name),
                _ => {}
            }
        }
        sources.fast.sort_by(|a, b| b.cmp(a));
        Ok(sources)
    }

    /// Deals the files out into few units, so that headers are read few times.
    fn fast_units(&self, level: &'static str) -> Vec<Unit> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let wanted = self.fast.iter().map(|(bytes, _)| bytes).sum::<u64>().div_ceil(UNIT_BYTES) as usize;
        let mut units = vec![(0, String::new()); wanted.clamp(1, cores)];
        for (bytes, name) in &self.fast {
            let lightest = units.iter_mut().min().expect("there is a unit");
            lightest.0 += bytes;
            lightest.1 += &include(name);
        }
        let unit = |(index, (_, text))| Unit { object: format!("fast{index}.o"), level, text };
        units.into_iter().enumerate().map(unit).collect()
    }
}

fn include(name: impl std::fmt::Display) -> String {
    format!("#include \"{name}\"\n")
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
            let was_killed = output.status.signal() == Some(SIGKILL)
                || text.contains("Killed")
                || text.contains("signal 9");
            if was_killed || ["out of memory", "bad_alloc"].iter().any(|words| text.contains(words)) {
                return Err(BuildError::Starved { program, cause: "it was killed, or ran out of memory" });
            }
            if ["No space left", "quota exceeded"].iter().any(|words| text.contains(words)) {
                return Err(BuildError::Starved { program, cause: "the cache's disk is full" });
            }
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
