//! Boards and devices.

mod board;
mod device;
mod device_logic;
mod global_memory;
mod target;
mod units;
mod xml;

pub use board::{Board, BoardError, DEFAULT_BOARD, IoChannel, Package};
pub use device::{Device, Dsp, DspShape, Family, HardFloat, Ram, RamShape};
pub use device_logic::{Cost, Logic};
pub use global_memory::{Bank, GlobalMemory};
pub use target::{CLOCK_RANGE_MHZ, Target};
pub use units::{Area, Picoseconds, Timing};
