//! Everything that spells Verilog.

pub mod arithmetic;
mod cell;
pub mod control;
pub mod fifo;
pub mod global;
pub mod manifest;

pub use cell::{Cell, Operator, RtlFile};
