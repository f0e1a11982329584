//! All of a program's kernels and channels, as on one board.

use weir_ir::{ChannelId, Diagnostic, PrimaryMap, Program};

use crate::channel::Queue;
use crate::code::Code;
use crate::compile::compile;
use crate::execute::{Warnings, World};
use crate::memory::to_word;
use crate::task::Task;
use crate::{GlobalMemory, Launch};

/// In steps, as are the next.
const TURN: i64 = 1 << 14;
/// How long autorun kernels may work while every launch waits, before that counts as a hang.
const PATIENCE: u64 = 1 << 28;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checks {
    /// The faults that a kernel's author can make.
    Source,
    /// Also what passes promise: alignment, the buffers that an access lists and `parallel`. Where
    /// the IR allows any value, junk stands: in fresh memories, disabled loads and wrapped results.
    Passes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// The launch of that id.
    Finished(usize),
    /// The steps are spent.
    Paused,
    /// Every launch waits on a channel. Another launch or more input may free them.
    Stuck,
    /// There is no launch, and autorun kernels have done what they can.
    Idle,
}

pub struct Machine {
    pub(crate) program: Program,
    pub(crate) codes: Vec<Code>,
    pub(crate) channels: PrimaryMap<ChannelId, Queue>,
    /// In the order of their starts. Of those of one kernel, only the first runs.
    pub(crate) tasks: Vec<Task>,
    printed: Vec<u8>,
    warnings: Warnings,
    next_task: usize,
    pub(crate) steps: u64,
    /// The count of steps when a launch last moved.
    last_progress: u64,
}

impl Machine {
    /// Autorun kernels start at once. The program is to be one that `weir_ir::verify` accepts.
    pub fn new(program: &Program, checks: Checks) -> Result<Self, Diagnostic> {
        let codes = program.kernels.iter().map(|kernel| compile(kernel, &program.files, checks));
        let mut machine = Self {
            codes: codes.collect::<Result<_, _>>()?,
            channels: program.channels.values().map(Queue::new).collect(),
            program: program.clone(),
            tasks: Vec::new(),
            printed: Vec::new(),
            warnings: Warnings::new(),
            next_task: 0,
            steps: 0,
            last_progress: 0,
        };
        for (index, _) in program.kernels.iter().enumerate().filter(|(_, kernel)| kernel.attributes.autorun) {
            machine.add_task(None, Launch::task(index, &[]))?;
        }
        Ok(machine)
    }

    /// A launch of a kernel that is busy waits its turn.
    pub fn start(&mut self, id: usize, launch: Launch) -> Result<(), Diagnostic> {
        self.add_task(Some(id), launch)
    }

    fn add_task(&mut self, id: Option<usize>, launch: Launch) -> Result<(), Diagnostic> {
        let (kernel, code) = (&self.program.kernels[launch.kernel], &self.codes[launch.kernel]);
        let refuse = |message| Diagnostic::error(kernel.span.position(&self.program.files), message);
        self.tasks.push(Task::new(id, launch, kernel, code).map_err(refuse)?);
        self.last_progress = self.steps;
        Ok(())
    }

    /// Runs for about `steps` operations. A launch that fails is dropped.
    pub fn advance(&mut self, memory: &mut dyn GlobalMemory, steps: u64) -> Result<Progress, Diagnostic> {
        let limit = self.steps.saturating_add(steps);
        let mut idle_turns = 0;
        while idle_turns < self.tasks.len() && self.steps - self.last_progress < PATIENCE {
            if self.steps >= limit {
                return Ok(Progress::Paused);
            }
            let (index, before) = (self.next_task % self.tasks.len(), self.steps);
            self.next_task = index + 1;
            let complete = self.take_turn(index, memory).inspect_err(|_| drop(self.tasks.remove(index)))?;
            idle_turns = if self.steps > before { 0 } else { idle_turns + 1 };
            if let Some(id) = self.tasks[index].id.filter(|_| complete || self.steps > before) {
                self.last_progress = self.steps;
                if complete {
                    self.tasks.remove(index);
                    return Ok(Progress::Finished(id));
                }
            }
        }
        Ok(if self.tasks.iter().any(|task| task.id.is_some()) { Progress::Stuck } else { Progress::Idle })
    }

    fn take_turn(&mut self, index: usize, memory: &mut dyn GlobalMemory) -> Result<bool, Diagnostic> {
        let kernel = self.tasks[index].launch.kernel;
        if self.tasks[..index].iter().any(|earlier| earlier.launch.kernel == kernel) {
            return Ok(false);
        }
        let (files, channels, printed) = (&self.program.files, &mut self.channels, &mut self.printed);
        let mut world = World { files, memory, channels, printed, warnings: &mut self.warnings, fuel: TURN };
        let complete =
            self.tasks[index].take_turn(&self.program.kernels[kernel], &self.codes[kernel], &mut world);
        self.steps += (TURN - world.fuel) as u64;
        complete
    }

    /// What `printf` has written since the last call.
    pub fn take_printed(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.printed)
    }

    /// Those since the last call.
    pub fn take_warnings(&mut self) -> Vec<Diagnostic> {
        self.warnings.values_mut().filter_map(Option::take).collect()
    }

    /// Sends one value into an `io` channel, little-endian.
    pub fn feed(&mut self, channel: ChannelId, value: &[u8]) {
        self.channels[channel].push(value.chunks(8).map(to_word));
        self.last_progress = self.steps;
    }

    /// Takes one value out of an `io` channel.
    pub fn capture(&mut self, channel: ChannelId) -> Option<Vec<u8>> {
        let bytes = self.program.channels[channel].width.div_ceil(8) as usize;
        Some(self.channels[channel].pop()?.flat_map(u64::to_le_bytes).take(bytes).collect())
    }
}

/// For tests of passes: runs launches at once to their ends under `Checks::Passes`, and gives what
/// they print. More than 2^32 steps are an error.
pub fn run(
    program: &Program,
    launches: &[Launch],
    memory: &mut dyn GlobalMemory,
) -> Result<Vec<u8>, Diagnostic> {
    weir_ir::verify(program)?;
    let mut machine = Machine::new(program, Checks::Passes)?;
    launches.iter().enumerate().try_for_each(|(id, launch)| machine.start(id, launch.clone()))?;
    for _ in launches {
        match machine.advance(memory, 1 << 32)? {
            Progress::Stuck => return Err(machine.deadlock(memory)),
            Progress::Paused => return Err(Diagnostic::bug("a launch does not end")),
            Progress::Finished(_) | Progress::Idle => {}
        }
    }
    Ok(machine.take_printed())
}
