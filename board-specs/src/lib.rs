//! Boards and devices.

mod units;

pub use units::{Area, Picoseconds, Timing};
