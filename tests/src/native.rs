//! Runs generated kernels on this CPU, compiled by clang without optimisation.

use std::cell::RefCell;
use std::ffi::c_int;
use std::sync::{Arc, Barrier};

use libloading::Library;
use weir_job::Argument;
use weir_launch::Range;

use crate::generate::{QUEUES, WITH_BARRIERS};
use crate::{Expected, Trial, put, scratch, tool};

const BUILT_INS: &str = include_str!("native.cl");
/// Every argument is a pointer or an `int`, and a callee ignores those that it does not take.
type Kernel = unsafe extern "C" fn(u64, u64, u64, u64, u64, u64, u64, u64);

const FE_INVALID: c_int = 1;
const FE_UNDERFLOW: c_int = if cfg!(target_arch = "x86_64") { 16 } else { 8 };

#[link(name = "m")]
unsafe extern "C" {
    safe fn feclearexcept(exceptions: c_int) -> c_int;
    safe fn fetestexcept(exceptions: c_int) -> c_int;
}

#[derive(Clone)]
struct Item {
    range: Range,
    group: [u32; 3],
    local: [u32; 3],
    barrier: Arc<Barrier>,
}

thread_local!(static ITEM: RefCell<Option<Item>> = const { RefCell::new(None) });

/// The numbers are those of `native.cl`.
extern "C" fn answer(question: u32, dimension: u32) -> u64 {
    ITEM.with_borrow(|item| {
        let (item, dimension) = (item.as_ref().expect("a work-item asks"), dimension as usize);
        match question {
            0..4 => [item.group, item.local, item.range.local, item.range.global][question as usize]
                [dimension]
                .into(),
            4 => item.range.offset[dimension],
            _ => item.barrier.wait().is_leader().into(),
        }
    })
}

/// Aligned for any vector.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([u8; 64]);

pub struct Native(Library);

impl Native {
    /// The error is what clang says.
    pub fn build(source: &str) -> Result<Self, String> {
        let folder = scratch();
        put(folder.path(), "kernels.cl", format!("{BUILT_INS}#line 1\n{source}"));
        let command = format!(
            "-cl-std=CL2.0 -cl-no-stdinc -cl-fp32-correctly-rounded-divide-sqrt -O0 -w -DHOST={:p} \
             -shared -fPIC -nostartfiles kernels.cl -lm -o kernels.so",
            answer as *const ()
        );
        tool(folder.path(), weir_frontend::CLANG, command.split(' '))?;
        // SAFETY: the library runs no code as it loads.
        unsafe { Library::new(folder.path().join("kernels.so")) }.map(Self).map_err(|error| error.to_string())
    }

    /// Runs the launches of a generated job in order. A seed has no result if a float became NaN or
    /// subnormal on the way, where this CPU and weir may rightly differ.
    pub fn run(&self, trial: &Trial) -> Expected {
        let mut buffers: Vec<_> = trial.contents().iter().map(|bytes| to_lines(bytes)).collect();
        let (mut known, mut spoilt_seed) = (vec![true; buffers.len()], None);
        for (step, entry) in trial.plan.steps.iter().zip(&trial.job.file.launches) {
            let mut words = [0; 8];
            for (word, argument) in words.iter_mut().zip(&step.arguments) {
                *word = match argument {
                    Argument::Buffer { index, .. } => buffers[*index].as_mut_ptr() as u64,
                    Argument::Bytes(bytes) => {
                        bytes.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte))
                    }
                };
            }
            let name = entry.kernel.get_ref().as_bytes();
            // SAFETY: the generator's kernels have that type.
            let kernel = *unsafe { self.0.get::<Kernel>(name) }.expect("the kernel exists");
            if !launch(kernel, words, step.range, name.starts_with(WITH_BARRIERS.as_bytes())) {
                spoilt_seed = Some(entry.queue / QUEUES);
            }
            for argument in &step.arguments {
                if let Argument::Buffer { index, .. } = argument {
                    known[*index] &= spoilt_seed != Some(entry.queue / QUEUES);
                }
            }
        }
        let contents =
            buffers.iter().zip(&trial.plan.buffers).zip(known).map(|((lines, (_, buffer)), known)| {
                known.then(|| lines.iter().flat_map(|line| line.0).take(buffer.array.bytes.len()).collect())
            });
        Expected { contents: contents.collect(), tolerance: 0.0 }
    }
}

fn to_lines(bytes: &[u8]) -> Vec<Line> {
    bytes
        .chunks(64)
        .map(|chunk| Line(std::array::from_fn(|at| chunk.get(at).copied().unwrap_or(0))))
        .collect()
}

fn indices([x, y, z]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..x * y * z).map(move |index| [index % x, index / x % y, index / x / y])
}

/// Says whether all floats stayed normal.
fn launch(kernel: Kernel, [a, b, c, d, e, f, g, h]: [u64; 8], range: Range, threads: bool) -> bool {
    let run = |item| {
        ITEM.set(Some(item));
        feclearexcept(FE_INVALID | FE_UNDERFLOW);
        // SAFETY: generated kernels stay within their buffers and have no races.
        unsafe { kernel(a, b, c, d, e, f, g, h) };
        fetestexcept(FE_INVALID | FE_UNDERFLOW) == 0
    };
    let barrier = Arc::new(Barrier::new(indices(range.local).count()));
    let groups = indices([0, 1, 2].map(|dimension| range.global[dimension] / range.local[dimension]));
    let mut normal = true;
    for group in groups {
        std::thread::scope(|scope| {
            let mut running = Vec::new();
            for item in
                indices(range.local).map(|local| Item { range, group, local, barrier: barrier.clone() })
            {
                if threads { running.push(scope.spawn(|| run(item))) } else { normal &= run(item) }
            }
            running.into_iter().for_each(|thread| normal &= thread.join().expect("a kernel cannot panic"));
        });
    }
    normal
}
