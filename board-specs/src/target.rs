//! What a design is compiled for.

use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::{Area, Board, BoardError, Device, Picoseconds};

pub const CLOCK_RANGE_MHZ: RangeInclusive<u32> = 1..=2000;

/// Cheap to clone.
#[derive(Clone, Debug)]
pub struct Target {
    pub board: Arc<Board>,
    pub device: Arc<Device>,
    pub clock_mhz: u32,
}

impl Target {
    /// A board at its own clock; see [`Board::find`].
    pub fn named(name_or_path: &str) -> Result<Self, BoardError> {
        Board::find(name_or_path).map(Self::new)
    }

    pub fn new(mut board: Board) -> Self {
        let device = Arc::new(Device::for_part(&board.part).unwrap_or_else(|| {
            // The shell is a share of another device, and may be larger than all of this one.
            board.shell = Area::default();
            Device::arria10()
        }));
        Self { device, clock_mhz: board.clock_mhz, board: Arc::new(board) }
    }

    /// The device, less the board's shell.
    pub fn available(&self) -> Area {
        self.device.resources.saturating_sub(self.board.shell)
    }

    pub fn period(&self) -> Picoseconds {
        Picoseconds(1_000_000 / self.clock_mhz)
    }

    /// The most that the board's memory moves, over all banks.
    pub fn bytes_per_cycle(&self) -> f64 {
        let memory = &self.board.memory;
        let ports = memory.interleaved_banks() * u64::from(memory.banks[0].beat_bytes());
        (memory.max_bandwidth as f64 / f64::from(self.clock_mhz)).min(ports as f64)
    }

    /// What the user should hear where the board's device has no table of its own.
    pub fn warning(&self) -> Option<String> {
        let Board { name, part, .. } = &*self.board;
        Device::for_part(part).is_none().then(|| {
            format!("weir has no table for the device `{part}` of board `{name}`, and uses Arria 10's, with no shell")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_borrowed_device_has_no_shell() {
        let own = Board::find("a10gx").unwrap();
        let other = Target::new(Board { part: "1sx280hn2f43e2vg".into(), ..own.clone() });
        assert_ne!(Target::new(own).board.shell, Area::default());
        assert_eq!(other.board.shell, Area::default());
        assert!(other.warning().is_some());
    }
}
