//! Runs a program in the loop IR, as it stands after any stage. Each kernel is compiled to
//! instructions on 64-bit words, and kernels that run at once take turns.

mod channel;
mod code;
mod compile;
mod deadlock;
mod dependence;
mod execute;
mod inspect;
mod machine;
mod memory;
mod printf;
mod task;

pub use machine::{Checks, Machine, Progress, run};
pub use memory::{Buffers, GlobalMemory};
pub use printf::printf;
pub use weir_launch::{Launch, Range};
