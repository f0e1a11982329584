//! The plan of an on-chip array.

use serde::{Deserialize, Serialize};
use weir_ir::Span;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    pub name: String,
    #[serde(flatten)]
    pub at: Span,
    pub kind: MemoryKind,
    pub banks: u64,
    pub bank_width_bytes: u64,
    pub replicas: u64,
    /// Block RAMs.
    pub rams: u64,
    pub conflict_free: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MemoryKind {
    #[default]
    Ram,
    Rom,
    Registers,
    ShiftRegister,
}
