//! A job file as it is written.

use std::path::PathBuf;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
pub use toml::Spanned;

use weir_ir::{Param, ParamKind};

use crate::Number;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct JobFile {
    pub format: Option<Spanned<u32>>,
    pub source: Spanned<PathBuf>,
    pub options: Option<Spanned<String>>,
    #[serde(default)]
    pub buffers: IndexMap<String, Spanned<BufferEntry>>,
    /// For the id of each `io` channel, the buffer that feeds it or that it fills.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub io: IndexMap<String, Spanned<String>>,
    #[serde(default, rename = "launch")]
    pub launches: Vec<LaunchEntry>,
    #[serde(default)]
    pub expect: IndexMap<String, Spanned<BufferEntry>>,
    pub limits: Option<Limits>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table such as { type = \"int\", count = 8 } or { file = \"a.npy\" }"
)]
pub struct BufferEntry {
    pub file: Option<PathBuf>,
    #[serde(rename = "type")]
    pub element: Option<Element>,
    pub count: Option<u64>,
    pub random: Option<[Number; 2]>,
    pub step: Option<Number>,
    pub values: Option<Vec<Number>>,
    pub bank: Option<usize>,
    pub tolerance: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Element {
    Char,
    Uchar,
    Short,
    Ushort,
    Int,
    Uint,
    Long,
    Ulong,
    Float,
    Double,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LaunchEntry {
    pub kernel: Spanned<String>,
    pub global: Option<Spanned<Vec<u64>>>,
    pub local: Option<Spanned<Vec<u64>>>,
    pub offset: Option<Spanned<Vec<u64>>>,
    pub args: Option<Spanned<Vec<Spanned<ArgumentEntry>>>>,
    #[serde(default)]
    pub queue: u32,
    /// Earlier launches that have to end first, counted from 0.
    pub after: Option<Spanned<Vec<usize>>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "expected a buffer's name, a number, a list of numbers, { local = BYTES }, { bytes = [...] } \
                 or { buffer = NAME, offset = BYTES }"
)]
pub enum ArgumentEntry {
    Buffer(String),
    Number(Number),
    Vector(Vec<Number>),
    Local { local: u64 },
    Bytes { bytes: Vec<u8> },
    Within { buffer: String, offset: u64 },
}

/// A run that passes one of these fails.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Limits {
    pub cycles: Option<Spanned<u64>>,
    pub ii: Option<Spanned<u64>>,
    pub luts: Option<Spanned<u64>>,
    pub ffs: Option<Spanned<u64>>,
    pub rams: Option<Spanned<u64>>,
    pub dsps: Option<Spanned<u64>>,
}

impl ArgumentEntry {
    /// The entry that gives a parameter these bytes: a number, where one says them exactly.
    pub fn of_bytes(bytes: &[u8], param: &Param) -> Self {
        if let ParamKind::Number { scalar, lanes: 1 } = param.kind
            && bytes.len() <= 8
        {
            let (number, mut again) = (Number::decode(bytes, scalar), Vec::new());
            if number.float().is_finite() && number.encode(scalar, &mut again).is_ok() && again == bytes {
                return Self::Number(number);
            }
        }
        Self::Bytes { bytes: bytes.to_vec() }
    }
}

impl JobFile {
    pub fn new(source: PathBuf, launches: Vec<LaunchEntry>) -> Self {
        let (format, source) = (Some(Spanned::new(0..0, crate::FORMAT)), Spanned::new(0..0, source));
        let (options, buffers, io, expect, limits) = Default::default();
        Self { format, source, options, buffers, io, launches, expect, limits }
    }

    pub fn to_toml(&self) -> Result<String, String> {
        toml::to_string(self).map_err(|error| error.to_string())
    }
}
