//! Runs a design in Verilator against the board's memory. It sees Verilog and a manifest, never the IR.

mod bank;
mod build;
mod cache;
mod host;
mod jitter;
mod memory;
mod pins;
mod simulation;
mod stream;

pub use bank::{BankFault, BankModel, Request, Traffic};
pub use build::{BuildError, CXX, VERILATOR};
pub use cache::Cache;
pub use host::{Finished, settings};
pub use memory::{AllocationError, BUFFER_ALIGNMENT, Buffer, Memory, Outside};
pub use simulation::{Event, Fault, Options, Printed, Simulation, StallCount};
pub use verilator_sys::{Model, Port};
pub use weir_launch::{Launch, Range};
