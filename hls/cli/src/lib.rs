//! The commands `weir`, `aoc` and `aocl`.

pub mod aoc;
pub mod aocl;
mod build;
pub mod commands;
mod console;
mod failure;
mod reproducer;
mod sdk;
mod supervisor;

pub use supervisor::supervise;

/// Compiling is mostly small allocations.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
