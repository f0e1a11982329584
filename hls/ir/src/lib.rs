//! The loop IR: a kernel is a tree of loops whose bodies are straight lists of operations on bit
//! vectors. There are no branches; an operation with an effect takes an enable.

mod build;
mod diagnostic;
mod kernel;
mod loops;
mod memory;
mod op;

pub use build::Builder;
pub use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
pub use diagnostic::{Diagnostic, Position, Severity, Span};
pub use kernel::{Channel, ChannelId, Kernel, KernelAttributes, Param, ParamKind, Program, Scalar};
pub use loops::{Carried, Exit, Ivdep, Loop, LoopId, LoopPragmas, Nesting, Stmt, Unroll};
pub use memory::{Access, Memory, MemoryAttributes, MemoryId, Order, Place, Space, Storage};
pub use num_bigint::BigUint;
pub use op::{Binary, Compare, Float, FloatCompare, Launch, NoWrap, Op, OpKind, Sign, Unary, Value};
