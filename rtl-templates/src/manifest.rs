//! What a host needs to know of a design's Verilog.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub kernels: Vec<KernelManifest>,
    /// Something runs on `clock_reset2x_clk`.
    pub double_clock: bool,
    pub streams: Vec<Stream>,
}

/// The off-chip end of an `io` channel: the ports `PORT_data`, `PORT_valid` and `PORT_ready`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stream {
    /// The channel's `io` attribute.
    pub id: String,
    pub port: String,
    /// Of `PORT_data`, in bits.
    pub width: u32,
    /// Kernels read it; otherwise they write it.
    pub input: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KernelManifest {
    pub name: String,
    /// The byte address of its registers on the control port. An autorun kernel has none.
    pub control_address: Option<u32>,
    /// The size of each argument, in order.
    pub argument_bytes: Vec<u32>,
    /// It has no loop over work-items, so the host starts it once for each.
    pub single_work_item: bool,
    /// Any of these shows that the kernel got on in this cycle.
    pub progress: Vec<Condition>,
    /// Read once the run hangs: each that holds says what waits, and for what.
    pub waits: Vec<Probe>,
    /// Any of these ends the run with an error.
    pub traps: Vec<Probe>,
    /// The cycles in which each holds are counted.
    pub stalls: Vec<Stall>,
    /// Those that hold in one cycle print in this order.
    pub prints: Vec<Print>,
}

/// A call of `printf`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Print {
    pub when: Condition,
    pub format: Vec<u8>,
    pub values: Vec<Signal>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Signal {
    /// It starts below `kernel_system`.
    pub path: String,
    pub width: u32,
}

/// Holds when all one-bit signals have the given levels. Paths start below `kernel_system`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Condition {
    pub high: Vec<String>,
    pub low: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Probe {
    pub when: Condition,
    /// `file:line:column`
    pub position: String,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stall {
    /// A cycle counts when any of these holds.
    pub when: Vec<Condition>,
    pub kind: StallKind,
    /// The memory, or the buffer argument.
    pub name: String,
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StallKind {
    Memory,
    Load,
    Store,
}
