//! Everything that spells Verilog.

pub mod arithmetic;
mod cell;
pub mod control;
pub mod fifo;
pub mod global;
pub mod harness;
pub mod manifest;
pub mod netlist;
pub mod probe;
pub mod project;
pub mod ram;

pub use cell::{Cell, Operator, RtlFile};
