//! Runs a case after each stage of the compiler, and finds the first that goes wrong.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use weir_compiler::Options;
use weir_interp::{Buffers, Launch};
use weir_ir::{Diagnostic, Program, Severity};

use crate::{Argument, Case, Contents};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub stage: &'static str,
    /// weir declined the kernel, and said why.
    pub refusal: bool,
    pub detail: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}: {}", if self.refusal { "refused by" } else { "fault in" }, self.stage, self.detail)
    }
}

impl Failure {
    pub fn fault(stage: &'static str, detail: impl ToString) -> Self {
        Self { stage, refusal: false, detail: detail.to_string() }
    }

    fn of_compiler(stage: &'static str, diagnostic: &Diagnostic) -> Self {
        Self { stage, refusal: diagnostic.severity != Severity::Bug, detail: diagnostic.to_string() }
    }
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub options: Options,
    pub rtl: bool,
    pub stall_seed: Option<u64>,
}

/// What another compiler left in each buffer. Where that is not known, the front end's word stands.
pub struct Expected {
    pub contents: Vec<Option<Vec<u8>>>,
    pub tolerance: f64,
}

fn guarded<T>(stage: &'static str, work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        Err(Failure::fault(stage, format!("panic: {}", message.unwrap_or_default())))
    })
}

pub fn check(source: &Path, case: &Case, expected: &Expected, settings: &Settings) -> Result<(), Failure> {
    let options = &settings.options;
    let loaded = guarded("load", || {
        weir_compiler::load(source, options).map_err(|errors| Failure::of_compiler("load", &errors[0]))
    })?;
    let first = emulate("load", &loaded.program, case)?;
    let known =
        expected.contents.iter().zip(&first).map(|(known, got)| known.as_ref().unwrap_or(got).clone());
    same("load", case, &first, &known.collect(), expected.tolerance)?;
    let program = guarded("normalise", || {
        weir_opt::normalise(&loaded.program).map_err(|e| Failure::of_compiler("normalise", &e))
    })?;
    same("normalise", case, &emulate("normalise", &program, case)?, &first, 0.0)
}

fn same(
    stage: &'static str,
    case: &Case,
    got: &Contents,
    expected: &Contents,
    tolerance: f64,
) -> Result<(), Failure> {
    let mut buffers = case.buffers.iter().zip(got.iter().zip(expected));
    let difference =
        buffers.find_map(|(buffer, (got, expected))| buffer.difference(got, expected, tolerance));
    difference.map_or(Ok(()), |difference| Err(Failure::fault(stage, difference)))
}

fn emulate(stage: &'static str, program: &Program, case: &Case) -> Result<Contents, Failure> {
    let mut memory = Buffers::default();
    let addresses: Vec<_> = case.contents().into_iter().map(|bytes| memory.add(bytes)).collect();
    let launches: Vec<_> = case
        .calls
        .iter()
        .map(|call| Launch {
            kernel: program.kernels.iter().position(|kernel| kernel.name == call.kernel).unwrap(),
            range: call.range,
            arguments: call
                .arguments
                .iter()
                .map(|argument| match argument {
                    Argument::Buffer(index) => addresses[*index].to_le_bytes().into(),
                    Argument::Bytes(bytes) => bytes.clone(),
                })
                .collect(),
        })
        .collect();
    guarded(stage, || {
        weir_interp::run(program, &launches, &mut memory).map_err(|fault| Failure::fault(stage, fault))
    })?;
    Ok(memory.0)
}
