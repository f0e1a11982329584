//! Programs and their kernels.

use cranelift_entity::{PrimaryMap, entity_impl};
use serde::{Deserialize, Serialize};

use crate::{Loop, LoopId, Memory, MemoryId, Op, Span, Stmt, Value};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Program {
    /// The source files that spans point into, the main one first.
    pub files: Vec<String>,
    pub kernels: Vec<Kernel>,
    pub channels: PrimaryMap<ChannelId, Channel>,
    pub variables: Variables,
}

/// The program-scope variables that kernels write: one buffer, which lives as long as the program.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Variables {
    pub bytes: Vec<u8>,
    /// The offsets of the 64-bit words to which the buffer's address is to be added.
    pub pointers: Vec<u64>,
}

impl Variables {
    /// Of the buffer, and of the parameter that takes it.
    pub const NAME: &str = "program variables";

    /// What the buffer starts with, at that address.
    pub fn contents(&self, address: u64) -> Vec<u8> {
        let mut bytes = self.bytes.clone();
        for &offset in &self.pointers {
            if let Some(word) = bytes.get_mut(offset as usize..).and_then(|rest| rest.first_chunk_mut()) {
                *word = u64::from_le_bytes(*word).wrapping_add(address).to_le_bytes();
            }
        }
        bytes
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ChannelId(u32);
entity_impl!(ChannelId, "c");

/// A FIFO from one kernel to another. Each element of an array of channels is its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Channel {
    pub name: String,
    pub span: Span,
    pub width: u32,
    /// Exactly how many values it holds; at least 1.
    pub depth: u32,
    /// The board's `chan_id`, where one end is off the chip.
    pub io: Option<String>,
}

/// The tables may hold operations and loops that stand in no body; those mean nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Kernel {
    pub name: String,
    pub span: Span,
    pub params: Vec<Param>,
    pub attributes: KernelAttributes,
    /// The body is that of one work-item. Otherwise it runs once, and does the whole launch.
    pub per_work_item: bool,
    pub memories: PrimaryMap<MemoryId, Memory>,
    pub ops: PrimaryMap<Value, Op>,
    pub loops: PrimaryMap<LoopId, Loop>,
    pub body: Vec<Stmt>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KernelAttributes {
    pub required_group_size: Option<[u32; 3]>,
    /// The most work-items that a group may have.
    pub max_group_size: Option<u32>,
    pub no_global_offset: bool,
    pub simd_work_items: Option<u32>,
    pub compute_units: Option<[u32; 3]>,
    pub autorun: bool,
    pub target_mhz: Option<u32>,
    /// Float sums and products may be reordered.
    pub reassociate: bool,
    /// The last parameter is the buffer of `Program::variables`, and not in the source.
    #[serde(default)]
    pub takes_variables: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Param {
    pub name: String,
    /// As the source spells it.
    pub type_name: String,
    pub kind: ParamKind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ParamKind {
    /// A 64-bit address in the board's memory.
    Buffer {
        /// No other argument reaches what this one does, if either writes it.
        restrict: bool,
        /// Nothing writes it during the launch.
        constant: bool,
        /// The board's `global_mem` that holds it.
        location: Option<String>,
    },
    /// A `__local` pointer. The host gives a size in 64 bits, at most `bytes`.
    Local { bytes: u64 },
    /// A vector of three takes the bytes of four.
    Number { scalar: Scalar, lanes: u32 },
    /// A struct or union.
    Bytes(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Scalar {
    Signed { bytes: u32 },
    Unsigned { bytes: u32 },
    Float { bytes: u32 },
}

impl Param {
    /// The size of what the host passes, and so of `OpKind::Param`.
    pub fn bytes(&self) -> u32 {
        match self.kind {
            ParamKind::Buffer { .. } | ParamKind::Local { .. } => 8,
            ParamKind::Number {
                scalar: Scalar::Signed { bytes } | Scalar::Unsigned { bytes } | Scalar::Float { bytes },
                lanes,
            } => bytes * lanes.next_power_of_two(),
            ParamKind::Bytes(bytes) => bytes,
        }
    }
}

impl Kernel {
    /// Those that the user gives.
    pub fn source_params(&self) -> &[Param] {
        &self.params[..self.params.len().saturating_sub(self.attributes.takes_variables.into())]
    }
}
