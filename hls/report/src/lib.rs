//! What weir decided for a design, and why: `report.json`, and the summary that `compile` prints.

mod loops;
mod memory;
mod summary;

pub use loops::{Loop, Note, Slot, Step};
pub use memory::{Axis, Banking, Collision, Memory, MemoryAccess, MemoryKind, Skew};
use serde::{Deserialize, Serialize};
use weir_boards::Area;
use weir_ir::Span;

pub const FORMAT: u32 = 1;

/// Every area is an estimate.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub format: u32,
    pub board: String,
    pub device: String,
    pub clock_mhz: u32,
    pub area: Area,
    /// The device, less the board's shell.
    pub available: Area,
    /// What the `file` of each position counts into.
    pub files: Vec<String>,
    pub kernels: Vec<Kernel>,
    pub channels: Vec<Channel>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Kernel {
    pub name: String,
    #[serde(flatten)]
    pub at: Span,
    pub area: Area,
    /// Each loop comes before those inside it.
    pub loops: Vec<Loop>,
    pub memories: Vec<Memory>,
    pub global_accesses: Vec<GlobalAccess>,
    pub parallelism: Vec<Note>,
    pub area_by_line: Vec<LineArea>,
}

/// A load or store unit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GlobalAccess {
    #[serde(flatten)]
    pub at: Span,
    pub store: bool,
    /// The arguments that it may reach.
    pub buffer: String,
    pub bytes: u64,
    pub description: String,
    pub area: Area,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LineArea {
    pub file: u32,
    pub line: u32,
    pub area: Area,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Channel {
    pub name: String,
    #[serde(flatten)]
    pub at: Span,
    pub width_bits: u32,
    pub depth: u32,
    /// Kernels' names. An end that is off the chip or unused has none.
    pub writer: Option<String>,
    pub reader: Option<String>,
    pub area: Area,
}

impl Report {
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a report has only strings as keys") + "\n"
    }
}
