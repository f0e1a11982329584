//! The plan of an on-chip array.

use serde::{Deserialize, Serialize};
use weir_boards::Area;
use weir_ir::Span;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    pub name: String,
    #[serde(flatten)]
    pub at: Span,
    pub kind: MemoryKind,
    pub banks: u64,
    pub bank_width_bytes: u64,
    /// Of the bank that has the most.
    pub replicas: u64,
    /// Block RAMs.
    pub rams: u64,
    /// No access ever waits for a port.
    pub conflict_free: bool,
    /// Of one copy.
    pub bytes: u64,
    pub element_bytes: u64,
    pub shape: Vec<u64>,
    /// The device's name for the block, `registers` or `logic`.
    pub built_from: String,
    pub banking: Banking,
    /// The digits of the bank of word `w`, most significant first.
    pub bank_function: String,
    /// Of each bank, with all copies.
    pub depth: u64,
    pub copies: u32,
    pub double_pumped: bool,
    /// What to write in `__attribute__((...))` to get this plan.
    pub attributes: String,
    /// With the multiplexers around the banks.
    pub area: Area,
    pub accesses: Vec<MemoryAccess>,
    pub collisions: Vec<Collision>,
    /// Why the plan has replicas, copies or forwarding.
    pub notes: Vec<String>,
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

/// The axes cut a word's address into coordinates, and each coordinate modulo its axis's `banks` is
/// a digit of the bank's number.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Banking {
    /// The first has stride 1, and each stride divides the next.
    pub axes: Vec<Axis>,
    pub skew: Option<Skew>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Axis {
    /// In words.
    pub stride: u64,
    pub banks: u64,
}

/// Mixes `word / stride` into the lowest digit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Skew {
    pub stride: u64,
    /// It is added this many times; with `None` it is XORed.
    pub factor: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MemoryAccess {
    /// The number of the load or store in the IR, before memories are mapped.
    pub id: u32,
    #[serde(flatten)]
    pub at: Span,
    pub store: bool,
    pub bytes: u64,
    /// The line of the loop that it stands in.
    pub loop_line: Option<u32>,
    /// Each bank that it may reach, with the port that it takes there.
    pub ports: Vec<(u64, usize)>,
}

/// Accesses that want the same port of a bank.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Collision {
    /// Into [`Memory::accesses`].
    pub accesses: Vec<usize>,
    /// The cycles that one iteration needs for them; 1 where they belong to different loops.
    pub cycles: u32,
    pub cause: String,
    pub advice: String,
}
