//! Each built-in function at each type, on edge values and random ones, against exact arithmetic or
//! the C library in double precision.
//!
//! `WEIR_LANES` lists the lengths of vectors to try, and `WEIR_SAMPLES` counts the random values.

mod conversions;
mod integers;
mod math;
mod number;
mod vectors;

use std::env;
use std::fmt::Write;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use weir_interp::{Buffers, Launch};

use self::number::Type;
use crate::support;

/// One element of each argument, and of the result.
struct Sample<'a> {
    arguments: &'a [u64],
    result: u64,
    lanes: usize,
}

struct Case {
    /// Of `a`, `b` and `c`. `#` stands for the length of the vectors, and `out` is the result's address.
    expression: String,
    inputs: Vec<Type>,
    output: Type,
    accepts: Box<dyn Fn(Sample) -> bool>,
}

fn case(expression: &str, inputs: &[Type], output: Type, accepts: impl Fn(Sample) -> bool + 'static) -> Case {
    Case { expression: expression.to_owned(), inputs: inputs.to_vec(), output, accepts: Box::new(accepts) }
}

fn setting(name: &str, default: &str) -> Vec<usize> {
    env::var(name).unwrap_or(default.to_owned()).split(',').map(|number| number.parse().unwrap()).collect()
}

impl Case {
    fn kernel(&self, index: usize, lanes: usize) -> String {
        let mut text = format!("kernel void k{index}(global {}# *restrict out", self.output.name());
        let names = || self.inputs.iter().map(|ty| ty.name()).zip('a'..);
        names().for_each(|(ty, name)| write!(text, ", global {ty}# *restrict all_{name}").unwrap());
        text += ", int count) { for (int i = 0; i < count; i++, out++) {";
        names().for_each(|(ty, name)| write!(text, " {ty}# {name} = all_{name}[i];").unwrap());
        writeln!(text, " *out = {}; }} }}", self.expression).unwrap();
        text.replace('#', &if lanes > 1 { lanes.to_string() } else { String::new() })
    }

    fn arguments(&self) -> Vec<Vec<u64>> {
        let mut rows = vec![Vec::new()];
        for ty in &self.inputs {
            let edges = ty.edges().into_iter().take([99, 32, 10][self.inputs.len() - 1]);
            rows = edges.flat_map(|edge| rows.iter().map(move |row| [&row[..], &[edge]].concat())).collect();
        }
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let count = setting("WEIR_SAMPLES", "300")[0];
        rows.extend((0..count).map(|_| self.inputs.iter().map(|ty| ty.random(&mut random)).collect()));
        rows
    }

    /// A subnormal `float` may count as itself or as zero.
    fn is_right(&self, arguments: &[u64], result: u64, lanes: usize) -> bool {
        (0..1 << arguments.len()).any(|flushes| {
            let each = arguments.iter().zip(&self.inputs).enumerate();
            let seen =
                each.map(|(at, (&bits, ty))| if flushes >> at & 1 == 1 { ty.flushed(bits) } else { bits });
            (self.accepts)(Sample { arguments: &seen.collect::<Vec<_>>(), result, lanes })
        })
    }

    /// Describes the first wrong result.
    fn run(&self, program: &weir_ir::Program, kernel: usize, lanes: usize) -> Option<String> {
        let rows = self.arguments();
        let (count, stride) = (rows.len().div_ceil(lanes), lanes.next_power_of_two());
        let place = |row: usize, ty: Type| {
            let size = ty.bits() as usize / 8;
            let start = (row / lanes * stride + row % lanes) * size;
            start..start + size
        };
        let blank = |ty: Type| vec![0; count * stride * ty.bits() as usize / 8];
        let mut buffers = Buffers::default();
        let mut arguments = vec![buffers.add(blank(self.output))];
        for (column, &ty) in self.inputs.iter().enumerate() {
            let mut bytes = blank(ty);
            for (index, row) in rows.iter().enumerate() {
                bytes[place(index, ty)].copy_from_slice(&row[column].to_le_bytes()[..ty.bits() as usize / 8]);
            }
            arguments.push(buffers.add(bytes));
        }
        arguments.push(count as u64);
        let title = format!("{} on {:?} x{lanes}", self.expression, self.inputs);
        if let Err(fault) = weir_interp::run(program, &[Launch::task(kernel, &arguments)], &mut buffers) {
            return Some(format!("{title}: {fault}"));
        }
        let result = |index| {
            buffers.0[0][place(index, self.output)].iter().rfold(0, |all, &byte| all << 8 | u64::from(byte))
        };
        let wrong: Vec<_> =
            (0..rows.len()).filter(|&index| !self.is_right(&rows[index], result(index), lanes)).collect();
        let shown = wrong.iter().take(3).map(|&index| {
            let given: Vec<_> =
                rows[index].iter().zip(&self.inputs).map(|(&bits, ty)| ty.real(bits)).collect();
            format!("{given:?} gives {:?}", self.output.real(result(index)))
        });
        (!wrong.is_empty())
            .then(|| format!("{title}: {} wrong; {}", wrong.len(), shown.collect::<Vec<_>>().join(", ")))
    }
}

#[track_caller]
fn check(cases: &[Case]) {
    let mut faults = Vec::new();
    for lanes in setting("WEIR_LANES", "1,3") {
        for batch in cases.chunks(400 / lanes) {
            let source: String =
                batch.iter().enumerate().map(|(index, case)| case.kernel(index, lanes)).collect();
            let mut program = support::load(&source);
            for (case, kernel) in batch.iter().zip(std::mem::take(&mut program.kernels)) {
                program.kernels = vec![kernel];
                faults.extend(case.run(&program, 0, lanes));
            }
        }
    }
    assert!(faults.is_empty(), "{} cases fail:\n{}", faults.len(), faults.join("\n"));
}
