//! A loop's speed, and its causes.

use serde::{Deserialize, Serialize};
use weir_ir::Span;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Loop {
    /// The number of the loop in the IR.
    pub id: u32,
    #[serde(flatten)]
    pub at: Span,
    /// The loop around it, as an index into the kernel's loops.
    pub parent: Option<usize>,
    /// Where it is the same for every run.
    pub trips: Option<u64>,
    /// Cycles from one iteration to the next, of whichever run, when nothing stalls.
    pub ii: u32,
    /// No schedule of these operators has a lower II.
    pub ii_bound: u32,
    pub proven_optimal: bool,
    /// What holds the II above 1, in plain words.
    pub limited_by: Option<String>,
    /// The operations on the cycle of dependences that limits one run, in order.
    pub recurrence: Vec<Step>,
    /// How many runs, from different iterations of the loops around it, share the pipeline.
    pub interleaved_runs: u32,
    /// Cycles through one iteration, with memory at its nominal latency.
    pub latency: u32,
    pub schedule: Vec<Slot>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Step {
    #[serde(flatten)]
    pub at: Span,
    pub operation: String,
}

/// When an operation runs, counted from the start of its iteration.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Slot {
    #[serde(flatten)]
    pub step: Step,
    /// Operations of one cluster never stall against each other.
    pub cluster: usize,
    pub start: u32,
    pub latency: u32,
}

/// What automatic parallelism did to a loop.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Note {
    #[serde(flatten)]
    pub at: Span,
    pub done: String,
    pub cost: Option<String>,
    /// What stops it going further.
    pub limit: Option<String>,
    /// The change that would lift the limit.
    pub advice: Option<String>,
}
