//! The interpreter as an engine.

use weir_interp::{Checks, GlobalMemory, Machine};
use weir_ir::{ChannelId, Diagnostic, Program};
use weir_launch::Launch;
use weir_sim::{Memory, Outside};

use crate::{Engine, Progress, error};

const STEPS_AT_ONCE: u64 = 1 << 20;
/// The emulator has no clock, so a limit on cycles counts this many operations as one.
const STEPS_PER_CYCLE: u64 = 100;

pub struct Emulator {
    machine: Machine,
    steps: u64,
    max_cycles: Option<u64>,
}

impl Emulator {
    pub fn new(program: &Program, checks: Checks, max_cycles: Option<u64>) -> Result<Self, Diagnostic> {
        Ok(Self { machine: Machine::new(program, checks)?, steps: 0, max_cycles })
    }
}

impl Engine for Emulator {
    fn start(&mut self, id: usize, launch: Launch) -> Result<(), Diagnostic> {
        self.machine.start(id, launch)
    }

    fn advance(&mut self, memory: &mut Memory) -> Result<Progress, Diagnostic> {
        if let Some(limit) = self.max_cycles.filter(|&limit| self.steps / STEPS_PER_CYCLE > limit) {
            let rate = format!("the emulator counts {STEPS_PER_CYCLE} operations as a cycle");
            return Err(error(format!("the run has not ended after {limit} cycles")).with_help(rate));
        }
        Ok(match self.machine.advance(&mut Board(memory), STEPS_AT_ONCE)? {
            weir_interp::Progress::Finished(id) => Progress::Finished { id, cycles: None },
            weir_interp::Progress::Stuck | weir_interp::Progress::Idle => Progress::Still,
            weir_interp::Progress::Paused => {
                self.steps += STEPS_AT_ONCE;
                Progress::Paused
            }
        })
    }

    fn explain_hang(&mut self, memory: &mut Memory) -> Diagnostic {
        self.machine.deadlock(&mut Board(memory))
    }

    fn cycle(&self) -> Option<u64> {
        None
    }

    fn take_printed(&mut self) -> Vec<u8> {
        self.machine.take_printed()
    }

    fn take_warnings(&mut self) -> Vec<Diagnostic> {
        self.machine.take_warnings()
    }

    fn feed(&mut self, channel: ChannelId, value: &[u8]) {
        self.machine.feed(channel, value);
    }

    fn capture(&mut self, channel: ChannelId) -> Option<Vec<u8>> {
        self.machine.capture(channel)
    }
}

struct Board<'a>(&'a mut Memory);

impl GlobalMemory for Board<'_> {
    fn tail(&mut self, address: u64) -> &mut [u8] {
        self.0.tail_mut(address)
    }

    fn describe(&self, address: u64) -> String {
        self.0.describe(Outside(address))
    }
}
