//! A run with no job: every kernel once, on buffers of zeros.

use weir_interp::{Checks, GlobalMemory, Launch, Machine, Progress, Range};
use weir_ir::{Kernel, Param, ParamKind, Program, Scalar};
use weir_job::Sizes;

/// What every integer argument is taken to be. A smaller one is tried where the run fails or is long.
const SIZES: [u64; 4] = [1024, 64, 8, 1];
const MOST_STEPS: u64 = 8 << 20;

type Ending = Result<(), String>;

/// Gives the size that it took, and what was printed.
pub fn run(program: &Program) -> (u64, Vec<u8>, Ending) {
    let mut runs = SIZES.into_iter().map(|size| {
        let mut log = Vec::new();
        let ending = run_with(program, size, &mut log);
        (size, log, ending)
    });
    let first = runs.next().expect("there are sizes");
    if first.2.is_ok() { first } else { runs.find(|(_, _, ending)| ending.is_ok()).unwrap_or(first) }
}

fn run_with(program: &Program, size: u64, log: &mut Vec<u8>) -> Ending {
    let mut machine = Machine::new(program, Checks::Source).map_err(|error| error.message)?;
    let launched: Vec<_> =
        program.kernels.iter().enumerate().filter(|(_, it)| !it.attributes.autorun).collect();
    for &(index, kernel) in &launched {
        let arguments = kernel.params.iter().map(|param| argument(param, size)).collect();
        let launch = Launch { kernel: index, range: range(kernel, size), arguments };
        machine.start(index, launch).map_err(|error| error.message)?;
    }
    let mut zeros = Zeros::default();
    launched.iter().try_for_each(|_| {
        let progress = machine.advance(&mut zeros, MOST_STEPS);
        log.extend(machine.take_printed());
        match progress.map_err(|error| error.message)? {
            Progress::Finished(_) | Progress::Idle => Ok(()),
            Progress::Paused => Err("the kernel runs too long".to_owned()),
            Progress::Stuck => Err("the kernel waits on a channel".to_owned()),
        }
    })
}

fn argument(param: &Param, size: u64) -> Vec<u8> {
    let number = match param.kind {
        ParamKind::Number { scalar: Scalar::Signed { .. } | Scalar::Unsigned { .. }, .. } => size,
        ParamKind::Local { bytes } => bytes,
        ParamKind::Buffer { .. } | ParamKind::Number { .. } | ParamKind::Bytes(_) => 0,
    };
    number.to_le_bytes().into_iter().chain(std::iter::repeat(0)).take(param.bytes() as usize).collect()
}

/// One work-group where its size is fixed, and otherwise a row of work-items.
fn range(kernel: &Kernel, size: u64) -> Range {
    let global =
        kernel.attributes.required_group_size.map_or(vec![size], |sizes| sizes.map(u64::from).into());
    Sizes { global: &global, local: None, offset: None }.fit(kernel).unwrap_or(Range::TASK)
}

/// Reads as zero at every address, and forgets what is written.
#[derive(Default)]
struct Zeros {
    /// The emulator moves a word at a time.
    bytes: [u8; 8],
}

impl GlobalMemory for Zeros {
    fn tail(&mut self, _: u64) -> &mut [u8] {
        self.bytes.fill(0);
        &mut self.bytes
    }

    fn describe(&self, _: u64) -> String {
        String::new()
    }
}
