//! Compares weir with other compilers, on kernels from files and from a generator.

pub mod campaign;
mod case;
pub mod compare;
pub mod generate;
pub mod native;
pub mod shrink;

pub use case::{Argument, Buffer, Call, Case, Contents};
