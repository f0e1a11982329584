//! Boards and devices.

mod device;
mod device_logic;
mod units;

pub use device::{Device, Dsp, DspShape, Family, HardFloat, Ram, RamShape};
pub use device_logic::{Cost, Logic};
pub use units::{Area, Picoseconds, Timing};
