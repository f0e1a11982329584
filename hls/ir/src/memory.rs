//! Memory is bytes. An access names one on-chip memory, or the global buffers that it may touch.

use cranelift_entity::entity_impl;
use serde::{Deserialize, Serialize};

use crate::Span;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct MemoryId(u32);
entity_impl!(MemoryId, "m");

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Access {
    pub place: Place,
    /// A power of two that divides the address whenever the access is enabled.
    pub align: u32,
    pub order: Order,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Place {
    /// The address, of any width, is an unsigned offset into the memory.
    OnChip(MemoryId),
    /// The address, of any width, is a byte address in the board's memory, within the buffer of one
    /// of these arguments (ascending). A read outside every buffer gives any value.
    Global(Vec<u32>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Order {
    Plain,
    /// A load that the source might not have made. Its bytes that are out of bounds, at either end,
    /// have any value.
    Speculative,
    /// Keeps program order with every other such access, across work-items too, and is never
    /// cached, merged or dropped. An atomic is such a load and store. `weir_analysis` names the one
    /// exception to order and merging: `is_volatile_input`.
    Volatile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Space {
    Private,
    Local,
    /// Never written.
    Constant,
}

/// An array on the chip.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    pub name: String,
    /// Of the declaration.
    pub span: Span,
    pub space: Space,
    /// With all copies.
    pub bytes: u64,
    pub element_bytes: u64,
    /// Extents in elements as declared, outermost first.
    pub shape: Vec<u64>,
    /// A constant memory's bytes. The others start with any contents.
    pub contents: Option<Vec<u8>>,
    /// How many iterations of the loop that holds it `fresh` may use it at once: 1 until memories
    /// are mapped.
    pub copies: u32,
    pub attributes: MemoryAttributes,
}

impl Memory {
    /// The bytes from one row to the next, from one plane to the next, and so on.
    pub fn pitches(&self) -> impl Iterator<Item = u64> {
        self.shape.iter().skip(1).rev().scan(self.element_bytes, |bytes, &extent| {
            *bytes = bytes.saturating_mul(extent);
            Some(*bytes)
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Storage {
    Registers,
    /// `memory` with no argument.
    AnyRam,
    LutRam,
    BlockRam,
}

/// The constraints that the source puts on a memory's plan, as written.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MemoryAttributes {
    pub storage: Option<Storage>,
    pub banks: Option<u64>,
    pub bank_width_bytes: Option<u64>,
    pub bank_bits: Option<Vec<u64>>,
    pub double_pump: Option<bool>,
    pub read_ports: Option<u64>,
    pub write_ports: Option<u64>,
    pub max_replicates: Option<u64>,
    pub simple_dual_port: bool,
    pub private_copies: Option<u64>,
    /// The label, and whether to merge by width rather than by depth.
    pub merge: Option<(String, bool)>,
    pub force_pow2_depth: Option<bool>,
    /// Each `weir_*` attribute with its arguments.
    pub own: Vec<(String, Vec<u64>)>,
}
