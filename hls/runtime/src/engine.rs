//! What the emulator and the simulator have in common.

use weir_ir::{ChannelId, Diagnostic};
use weir_launch::Launch;
use weir_sim::Memory;

use crate::Record;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Progress {
    /// The launch of that id, with the cycles of its start and end where there is a clock.
    Finished { id: usize, cycles: Option<[u64; 2]> },
    /// A moment's work is done, and there is more.
    Paused,
    /// Nothing moves, though another launch may change that.
    Still,
}

/// A board with a program on it.
pub trait Engine: Send {
    /// The launch has to fit its kernel. If that is busy, it waits its turn.
    fn start(&mut self, id: usize, launch: Launch) -> Result<(), Diagnostic>;

    /// Works for a moment. After an error it is of no more use.
    fn advance(&mut self, memory: &mut Memory) -> Result<Progress, Diagnostic>;

    /// Why launches are still. It may change the memory, and the engine is of no more use.
    fn explain_hang(&mut self, memory: &mut Memory) -> Diagnostic;

    /// The cycles since reset, where there is a clock.
    fn cycle(&self) -> Option<u64>;

    /// What `printf` has written since the last call.
    fn take_printed(&mut self) -> Vec<u8>;

    /// Those since the last call.
    fn take_warnings(&mut self) -> Vec<Diagnostic> {
        Vec::new()
    }

    /// Sends a value into an `io` channel, little-endian.
    fn feed(&mut self, channel: ChannelId, value: &[u8]);

    /// Takes a value out of an `io` channel.
    fn capture(&mut self, channel: ChannelId) -> Option<Vec<u8>>;

    /// Adds what its probes have counted.
    fn add_counts(&self, _record: &mut Record) {}
}
