//! A job with all of its data.

use std::fmt::Write;

use weir_interp::Range;
use weir_ir::{Scalar, word};

/// The bytes of each buffer of a case.
pub type Contents = Vec<Vec<u8>>;

#[derive(Clone, Debug, Default)]
pub struct Case {
    pub source: String,
    pub buffers: Vec<Buffer>,
    pub calls: Vec<Call>,
}

#[derive(Clone, Debug)]
pub struct Buffer {
    pub name: String,
    pub scalar: Scalar,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub kernel: String,
    pub range: Range,
    pub arguments: Vec<Argument>,
    pub queue: usize,
}

#[derive(Clone, Debug)]
pub enum Argument {
    /// An index into `Case::buffers`.
    Buffer(usize),
    Bytes(Vec<u8>),
}

impl Case {
    /// One case in which all of these run at once.
    pub fn join(cases: &[Case]) -> Self {
        let mut all = Self::default();
        for case in cases {
            let (buffers, queues) = (all.buffers.len(), all.calls.len());
            all.source += &case.source;
            all.buffers.extend_from_slice(&case.buffers);
            for mut call in case.calls.iter().cloned() {
                call.queue += queues;
                for argument in &mut call.arguments {
                    if let Argument::Buffer(index) = argument {
                        *index += buffers;
                    }
                }
                all.calls.push(call);
            }
        }
        all
    }

    pub fn contents(&self) -> Contents {
        self.buffers.iter().map(|buffer| buffer.bytes.clone()).collect()
    }

    /// As a job file, for a case whose other arguments are all `int`.
    pub fn job(&self, source_file: &str) -> String {
        let mut text = format!("source = {source_file:?}\n\n[buffers]\n");
        for buffer in &self.buffers {
            let values: Vec<_> = buffer.elements(&buffer.bytes).map(|bits| buffer.show(bits)).collect();
            let _ = writeln!(
                text,
                "{} = {{ type = \"{}\", values = [{}] }}",
                buffer.name,
                buffer.type_name(),
                values.join(", ")
            );
        }
        for Call { kernel, range, arguments, queue } in &self.calls {
            let _ = write!(text, "\n[[launch]]\nkernel = {kernel:?}\nqueue = {queue}\n");
            if *range != Range::TASK {
                let used = ..range.dimensions as usize;
                let (global, local, offset) = (&range.global[used], &range.local[used], &range.offset[used]);
                let _ = writeln!(text, "global = {global:?}\nlocal = {local:?}\noffset = {offset:?}");
            }
            let arguments = arguments.iter().map(|argument| match argument {
                Argument::Buffer(index) => format!("{:?}", self.buffers[*index].name),
                Argument::Bytes(bytes) => word::signed(to_word(bytes), 32).to_string(),
            });
            let _ = writeln!(text, "args = [{}]", arguments.collect::<Vec<_>>().join(", "));
        }
        text
    }
}

pub(crate) fn to_word(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte))
}

impl Buffer {
    fn element_bytes(&self) -> u32 {
        let (Scalar::Signed { bytes } | Scalar::Unsigned { bytes } | Scalar::Float { bytes }) = self.scalar;
        bytes
    }

    /// Integers count as signed, since TOML has no others.
    fn type_name(&self) -> &'static str {
        match (self.scalar, self.element_bytes()) {
            (Scalar::Float { .. }, 4) => "float",
            (Scalar::Float { .. }, _) => "double",
            (_, 1) => "char",
            (_, 2) => "short",
            (_, 4) => "int",
            _ => "long",
        }
    }

    fn elements<'a>(&self, bytes: &'a [u8]) -> impl Iterator<Item = u64> + 'a {
        bytes.chunks(self.element_bytes() as usize).map(to_word)
    }

    fn as_float(&self, bits: u64) -> Option<f64> {
        match self.scalar {
            Scalar::Float { bytes: 4 } => Some(f32::from_bits(bits as u32).into()),
            Scalar::Float { bytes: 8 } => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    fn show(&self, bits: u64) -> String {
        match self.as_float(bits) {
            Some(value) => format!("{value:?}"),
            None => word::signed(bits, 8 * self.element_bytes()).to_string(),
        }
    }

    /// Describes the first element that differs. Any NaN equals any other.
    pub fn difference(&self, got: &[u8], expected: &[u8], tolerance: f64) -> Option<String> {
        let is_close = |got: f64, expected: f64| {
            got.is_nan() && expected.is_nan() || (got - expected).abs() < tolerance * (1.0 + expected.abs())
        };
        let differs = |&(_, (got, expected)): &(usize, (u64, u64))| {
            got != expected
                && !self.as_float(got).zip(self.as_float(expected)).is_some_and(|it| is_close(it.0, it.1))
        };
        if got == expected {
            return None;
        }
        let mut wrong = self.elements(got).zip(self.elements(expected)).enumerate().filter(differs);
        let (index, (got, expected)) = wrong.next()?;
        let (got, expected, count) = (self.show(got), self.show(expected), wrong.count() + 1);
        Some(format!("{}[{index}] is {got}, not {expected} ({count} differ)", self.name))
    }
}
