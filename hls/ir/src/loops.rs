//! Loops, the only control structure.

use cranelift_entity::{SecondaryMap, entity_impl};
use serde::{Deserialize, Serialize};

use crate::{Kernel, MemoryId, Place, Span, Value};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LoopId(u32);
entity_impl!(LoopId, "l");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Stmt {
    Op(Value),
    Loop(LoopId),
}

/// A body sees the values defined before it in the bodies around it. Its own values leave it only
/// as the results of carried values, and its enables need not repeat the guard.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Loop {
    pub span: Span,
    /// One bit, from outside. When it is 0 the loop runs no iteration.
    pub guard: Value,
    /// Counts iterations from 0. It wraps at its width, which only `Exit::While` can reach.
    pub counter: Value,
    pub exit: Exit,
    pub carried: Vec<Carried>,
    pub body: Vec<Stmt>,
    /// Memories that only this loop uses, and whose contents no iteration takes from another.
    pub fresh: Vec<MemoryId>,
    /// No iteration depends on another through memory, but for volatile accesses.
    pub parallel: bool,
    pub pragmas: LoopPragmas,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Exit {
    /// The number of iterations: unsigned, from outside, as wide as the counter, and perhaps 0.
    Count(Value),
    /// One bit, as seen at the end of the body: whether another iteration follows.
    While(Value),
}

impl Exit {
    pub fn value(self) -> Value {
        let (Self::Count(value) | Self::While(value)) = self;
        value
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Carried {
    /// Inside the loop: `init` in the first iteration, then the previous iteration's `next`.
    pub current: Value,
    pub init: Value,
    pub next: Value,
    /// After the loop: the last iteration's `next`, or `init` if there was none.
    pub result: Value,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LoopPragmas {
    pub unroll: Option<Unroll>,
    pub ivdep: Vec<Ivdep>,
    pub ii: Option<u32>,
    /// How many levels to join; `u32::MAX` for all.
    pub coalesce: Option<u32>,
    pub max_concurrency: Option<u32>,
    pub max_interleaving: Option<u32>,
    pub speculated_iterations: Option<u32>,
    pub no_pipelining: bool,
    pub fuse: Option<bool>,
    /// Set by the compiler, under a guard that tests it: within this loop, no argument's buffer is
    /// written while another argument reaches it.
    pub distinct_buffers: bool,
    /// Set by the compiler: in one run of this loop, stores to these places write no byte twice.
    #[serde(default)]
    pub written_once: Vec<Place>,
    /// Set by the compiler: the loop only runs where the tests of a faster copy fail.
    #[serde(default)]
    pub is_fallback: bool,
}

impl LoopPragmas {
    /// Whether the source says how the loop is to be built.
    pub fn is_tuned(&self) -> bool {
        let limits = [self.ii, self.coalesce, self.max_concurrency, self.max_interleaving];
        self.unroll.is_some() || self.no_pipelining || limits.iter().any(Option::is_some)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unroll {
    Full,
    By(u32),
}

/// A promise that this loop carries no dependence through memory.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ivdep {
    /// With it, only that no dependence spans fewer iterations.
    pub safelen: Option<u64>,
    /// With it, only for that array.
    pub array: Option<Place>,
    /// With it, only that no iteration loads what an earlier one stored. Passes alone promise that.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub of_loads: bool,
}

/// Where each value and loop of a kernel stands. `None` is the kernel's own body.
#[derive(Clone, Debug)]
pub struct Nesting {
    /// A counter and a current value belong to their loop, a result to the body around it.
    pub of_value: SecondaryMap<Value, Option<LoopId>>,
    pub of_loop: SecondaryMap<LoopId, Option<LoopId>>,
}

impl Nesting {
    pub fn new(kernel: &Kernel) -> Self {
        let mut nesting = Self { of_value: SecondaryMap::new(), of_loop: SecondaryMap::new() };
        kernel.walk(|stmt, around| match stmt {
            Stmt::Op(value) => nesting.of_value[value] = around,
            Stmt::Loop(id) => {
                nesting.of_loop[id] = around;
                nesting.of_value[kernel.loops[id].counter] = Some(id);
                for carried in &kernel.loops[id].carried {
                    nesting.of_value[carried.current] = Some(id);
                    nesting.of_value[carried.result] = around;
                }
            }
        });
        nesting
    }

    /// `innermost` and the loops around it, outermost first.
    pub fn path(&self, innermost: Option<LoopId>) -> Vec<LoopId> {
        let mut path: Vec<_> = std::iter::successors(innermost, |&id| self.of_loop[id]).collect();
        path.reverse();
        path
    }
}
