//! The loop IR: a kernel is a tree of loops whose bodies are straight lists of operations on bit
//! vectors. There are no branches; an operation with an effect takes an enable.

mod build;
mod channels;
mod diagnostic;
mod eval;
mod kernel;
mod loops;
mod memory;
mod op;
mod queries;
mod text;
mod verify;

pub use build::{Builder, ones};
pub use channels::check_channel_ends;
pub use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
pub use diagnostic::{Diagnostic, Position, Severity, Span};
pub use eval::{eval, word};
pub use kernel::{
    Channel, ChannelId, Kernel, KernelAttributes, Param, ParamKind, Program, Scalar, Variables,
};
pub use loops::{Carried, Exit, Ivdep, Loop, LoopId, LoopPragmas, Nesting, Stmt, Unroll};
pub use memory::{Access, Memory, MemoryAttributes, MemoryId, Order, Place, Space, Storage};
pub use num_bigint::BigUint;
pub use op::{Binary, Compare, Float, FloatCompare, Launch, NoWrap, Op, OpKind, Sign, Unary, Value};
pub use queries::cone;
pub use text::parse;
pub use verify::{verify, verify_kernel};
