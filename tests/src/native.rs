//! Runs generated kernels on this CPU, compiled by clang without optimisation.

use std::cell::RefCell;
use std::ffi::c_int;
use std::fs;
use std::process::Command;
use std::sync::{Arc, Barrier};

use libloading::Library;
use weir_interp::Range;

use crate::case::to_word;
use crate::{Argument, Case, Contents};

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
        let folder = tempfile::tempdir().expect("there is a folder for temporary files");
        let (input, output) = (folder.path().join("kernels.cl"), folder.path().join("kernels.so"));
        fs::write(&input, format!("{BUILT_INS}#line 1\n{source}")).expect("the folder takes a file");
        let compiled = Command::new(weir_frontend::CLANG)
            .args(["-cl-std=CL2.0", "-cl-no-stdinc", "-cl-fp32-correctly-rounded-divide-sqrt", "-O0", "-w"])
            .args(["-shared", "-fPIC", "-nostartfiles", "-lm", "-o"])
            .args([&output, &input])
            .arg(format!("-DHOST={:p}", answer as *const ()))
            .output()
            .map_err(|error| format!("cannot run clang: {error}"))?;
        if !compiled.status.success() {
            return Err(String::from_utf8_lossy(&compiled.stderr).into());
        }
        // SAFETY: the library runs no code as it loads.
        unsafe { Library::new(&output) }.map(Self).map_err(|error| error.to_string())
    }

    /// Runs a generated case's calls in order. There is no result if a float became NaN or
    /// subnormal on the way, where this CPU and weir may rightly differ.
    pub fn run(&self, case: &Case) -> Option<Contents> {
        let mut buffers: Vec<Vec<Line>> = case.buffers.iter().map(|buffer| to_lines(&buffer.bytes)).collect();
        let mut comparable = true;
        for call in &case.calls {
            let mut words = [0; 8];
            for (word, argument) in words.iter_mut().zip(&call.arguments) {
                *word = match argument {
                    Argument::Buffer(index) => buffers[*index].as_mut_ptr() as u64,
                    Argument::Bytes(bytes) => to_word(bytes),
                };
            }
            // SAFETY: the generator's kernels have that type.
            let kernel = *unsafe { self.0.get::<Kernel>(call.kernel.as_bytes()) }.expect("the kernel exists");
            comparable &= launch(kernel, words, call.range, case.source.contains("barrier("));
        }
        let contents = buffers
            .iter()
            .zip(&case.buffers)
            .map(|(lines, buffer)| lines.iter().flat_map(|line| line.0).take(buffer.bytes.len()).collect());
        comparable.then(|| contents.collect())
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
