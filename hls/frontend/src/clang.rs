//! Runs clang on OpenCL C: once to preprocess it, and once more after aoc's dialect is rewritten.

use std::collections::HashSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::Command;

use weir_ir::{Diagnostic, Position, Severity};

use crate::flags::Flags;
use crate::{child, dialect, refuse};

pub const CLANG: &str = "clang-19";

/// What `CL_DEVICE_EXTENSIONS` may list of the language.
pub const EXTENSIONS: [&str; 9] = [
    "cl_khr_byte_addressable_store",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
];
/// Images parse, so that they can be refused by name.
const FEATURES: &str = "+__cl_clang_variadic_functions,+cl_clang_storage_class_specifiers,+__opencl_c_fp64,\
    +__opencl_c_generic_address_space,+__opencl_c_program_scope_global_variables,+__opencl_c_pipes,\
    +__opencl_c_atomic_order_acq_rel,+__opencl_c_atomic_order_seq_cst,+__opencl_c_atomic_scope_device";
const MACROS: [&str; 9] = [
    "-DINTELFPGA_CL=191",
    "-DALTERA_CL=191",
    "-D__WEIR__",
    "-Dcl_intel_channels",
    "-Dcl_altera_channels",
    "-Dcl_intel_arbitrary_precision_integers",
    "-DCLK_CHANNEL_MEM_FENCE=8",
    "-U__NVPTX__",
    "-U__PTX__",
];
/// Old compilers let these pass, and kernels rely on that.
const LENIENCE: [&str; 6] = [
    "-Wno-error=incompatible-pointer-types",
    "-Wno-error=int-conversion",
    "-Wno-error=implicit-int",
    "-Wno-unused-value",
    "-Wno-parentheses-equality",
    "-Wno-gnu-line-marker",
];
/// clang's own `NAN` is no constant.
const BASE_MACROS: &str = "#include <opencl-c-base.h>\n#undef NAN\n#define NAN __builtin_nanf(\"\")\n";
const DIALECT: &str = include_str!("../include/dialect.h");

const MAX_PREPROCESSED_BYTES: u64 = 16 << 20;
const MAX_MODULE_BYTES: u64 = 256 << 20;

type Outcome = Result<Vec<u8>, Vec<Diagnostic>>;

pub(crate) struct Clang<'a> {
    pub path: &'a Path,
    pub flags: &'a Flags,
    pub warnings: Vec<Diagnostic>,
}

impl Clang<'_> {
    /// Gives LLVM IR as text, since what clang makes of `annotate` may not be valid bitcode.
    /// `models` are further source files, each with macros of its own.
    pub fn compile(&mut self, board: &str, models: &[PathBuf]) -> Outcome {
        let headers = self.own_headers()?;
        let (mut text, mut seen) = (Vec::new(), HashSet::new());
        for file in [self.path].into_iter().chain(models.iter().map(PathBuf::as_path)) {
            dialect::append_new_files(&self.preprocess(file, board, headers.path())?, &mut seen, &mut text);
        }
        let (text, warnings) = dialect::rewrite(&text);
        self.warnings.extend(warnings);

        let mut command = self.command();
        command.args(["-S", "-emit-llvm", "-O1", "-Xclang", "-disable-llvm-passes", "-ffp-contract=off"]);
        command.args(["-g", "-fdebug-compilation-dir=.", "-cl-kernel-arg-info", "-fno-strict-aliasing"]);
        command.args([
            "-fno-finite-loops",
            "-funroll-loops",
            "-Xclang",
            "-fexperimental-max-bitint-width=4096",
        ]);
        command.args(LENIENCE).args(&self.flags.compiler).args(["-o", "-", "-"]);
        let input = [b"# 1 \"<weir>\" 1 3\n", DIALECT.as_bytes(), b"# 1 \"<stdin>\" 2\n", &text].concat();
        self.run(&mut command, &input, MAX_MODULE_BYTES)
    }

    /// A folder with the headers that weir supplies.
    pub fn own_headers(&self) -> Result<tempfile::TempDir, Vec<Diagnostic>> {
        tempfile::tempdir()
            .and_then(|folder| write_headers(folder.path()).map(|()| folder))
            .map_err(|error| refuse(self.path, format!("cannot write a temporary file: {error}")))
    }

    pub fn preprocess(&mut self, file: &Path, board: &str, headers: &Path) -> Outcome {
        let mut command = self.command();
        // With Microsoft's extensions, macros expand in pragmas that clang does not know.
        command.args(["-E", "-fms-extensions", "-cl-no-stdinc", "-imacros", "weir_macros.h"]).args(MACROS);
        let board: String = board.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
        command
            .arg(format!("-DAOCL_BOARD_{board}"))
            .args(&self.flags.preprocessor)
            .arg("-idirafter")
            .arg(headers);
        command.arg(format!(
            "-D__OPENCL_VERSION__={}0",
            self.flags.standard.as_str().max("CL1.2")[2..].replace('.', "")
        ));
        let looks_like_option = matches!(file.as_os_str().as_encoded_bytes(), [b'-' | b'@', ..]);
        command.arg(if looks_like_option { Path::new(".").join(file) } else { file.to_owned() });
        self.run(&mut command, &[], MAX_PREPROCESSED_BYTES)
    }

    fn command(&self) -> Command {
        let mut command = Command::new(CLANG);
        command.args([
            "-x",
            "cl",
            "-target",
            "nvptx64--",
            "-nostdlibinc",
            "-nogpulib",
            "-fno-crash-diagnostics",
        ]);
        command.args(["-fno-caret-diagnostics", "-fno-color-diagnostics", "-fno-diagnostics-fixit-info"]);
        command.args(["-fno-diagnostics-show-option", "-Qunused-arguments"]);
        command.arg(format!("-cl-std={}", self.flags.standard));
        command.args(["-Xclang", &format!("-cl-ext=-all,+{},{FEATURES}", EXTENSIONS.join(",+"))]);
        command
    }

    fn run(&mut self, command: &mut Command, input: &[u8], max_output: u64) -> Outcome {
        let output = child::run(command, input, max_output).map_err(|error| match error.kind() {
            ErrorKind::FileTooLarge => refuse(
                self.path,
                format!("the source expands to more than the limit of {} MiB", max_output >> 20),
            ),
            _ => {
                refuse(self.path, format!("cannot run {CLANG} (from Debian's package of that name): {error}"))
            }
        })?;
        let said = diagnostics(self.path, &String::from_utf8_lossy(&output.stderr));
        let (errors, warnings): (Vec<_>, Vec<_>) =
            said.into_iter().partition(|one| one.severity == Severity::Error);
        self.warnings.extend(warnings);
        if output.status.success() {
            Ok(output.stdout)
        } else if errors.is_empty() {
            Err(refuse(
                self.path,
                format!("clang cannot compile this file: {}", child::cause_of_death(&output)),
            ))
        } else {
            Err(errors)
        }
    }
}

fn write_headers(folder: &Path) -> io::Result<()> {
    fs::write(folder.join("weir_macros.h"), BASE_MACROS)?;
    fs::write(folder.join("ihc_apint.h"), apint_header())
}

fn apint_header() -> String {
    let signed = (2..=64).map(|bits| format!("typedef _BitInt({bits}) int{bits}_t;\n"));
    let unsigned = (1..=64).map(|bits| format!("typedef unsigned _BitInt({bits}) uint{bits}_t;\n"));
    ["#pragma once\n".to_owned()].into_iter().chain(signed).chain(unsigned).collect()
}

/// From lines of the form `file:line:column: severity: message`.
fn diagnostics(path: &Path, complaint: &str) -> Vec<Diagnostic> {
    let mut all: Vec<Diagnostic> = Vec::new();
    for line in complaint.lines() {
        if let Some(message) =
            line.strip_prefix("fatal error: ").filter(|message| !message.starts_with("too many errors"))
        {
            all.extend(refuse(path, message));
        }
        let found = [": fatal error: ", ": error: ", ": warning: ", ": note: "].map(|label| {
            line.split_once(label).map(|(place, message)| (place.len(), label, position(place), message))
        });
        let Some((_, label, Some(at), message)) = found.into_iter().flatten().min_by_key(|found| found.0)
        else {
            continue;
        };
        match (label, all.last_mut()) {
            (": note: ", Some(last)) if !at.file.starts_with('<') => {
                last.help.push(format!("{at}: {message}"))
            }
            (": note: ", _) => {}
            (": warning: ", _) => all.push(Diagnostic::warning(at, message)),
            _ => all.push(Diagnostic::error(at, message)),
        }
    }
    all
}

fn position(place: &str) -> Option<Position> {
    let mut parts = place.rsplitn(3, ':');
    let (column, line) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
    Some(Position { file: parts.next()?.to_owned(), line, column })
}
