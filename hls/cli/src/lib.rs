//! The commands `weir`, `aoc` and `aocl`.

mod build;
pub mod commands;
mod console;
mod failure;
mod reproducer;
mod supervisor;

pub use supervisor::supervise;
