//! The host's side of the control port: it starts launches and answers the interrupt.

use std::collections::VecDeque;

use weir_rtl::control::{FINISHED, SETTINGS, STATUS};
use weir_rtl::manifest::Manifest;

use crate::{Launch, Range};

/// When a launch ran, on the simulated clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Finished {
    /// What it was started with.
    pub id: usize,
    /// The cycle in which its start bit was written.
    pub start: u64,
    /// The cycle of its interrupt.
    pub end: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Write { address: u32, data: u64 },
    Read { address: u32 },
}

/// What the design drives in one cycle.
pub struct Reply {
    pub waitrequest: bool,
    pub readdata: Option<u64>,
    pub irq: bool,
}

#[derive(Clone, Copy)]
enum Step {
    Write { address: u32, data: u64 },
    Start { kernel: usize },
    Poll { kernel: usize, interrupt: u64 },
}

struct Run {
    id: usize,
    launch: Launch,
    /// A kernel with no loop over work-items is started once for each.
    starts_left: u128,
    first_start: Option<u64>,
}

struct Kernel {
    address: u32,
    single_work_item: bool,
    /// The first is the one that runs.
    runs: VecDeque<Run>,
}

pub struct Host {
    kernels: Vec<Kernel>,
    steps: VecDeque<Step>,
    on_port: Option<Step>,
    /// Polls that wait for their reply: the kernel, and the cycle of the interrupt.
    polls: VecDeque<(usize, u64)>,
    polls_left: usize,
}

impl Host {
    pub fn new(manifest: &Manifest) -> Self {
        let kernels = manifest.kernels.iter().map(|kernel| Kernel {
            address: kernel.control_address.unwrap_or(0),
            single_work_item: kernel.single_work_item,
            runs: VecDeque::new(),
        });
        Self {
            kernels: kernels.collect(),
            steps: VecDeque::new(),
            on_port: None,
            polls: VecDeque::new(),
            polls_left: 0,
        }
    }

    /// A launch of a kernel that is busy waits its turn.
    pub fn submit(&mut self, id: usize, launch: Launch) {
        let index = launch.kernel;
        let kernel = &mut self.kernels[index];
        let starts_left = if kernel.single_work_item { launch.range.work_items() } else { 1 };
        kernel.runs.push_back(Run { id, launch, starts_left, first_start: None });
        if kernel.runs.len() == 1 {
            self.set_up(index);
        }
    }

    /// The launch that a kernel is on.
    pub fn running(&self, kernel: usize) -> Option<&Launch> {
        self.kernels[kernel].runs.front().map(|run| &run.launch)
    }

    fn set_up(&mut self, index: usize) {
        let kernel = &self.kernels[index];
        let Some(run) = kernel.runs.front() else { return };
        for (address, bytes) in (kernel.address + SETTINGS..).step_by(8).zip(settings(&run.launch).chunks(8))
        {
            let data = bytes.iter().rev().fold(0, |data, &byte| data << 8 | u64::from(byte));
            self.steps.push_back(Step::Write { address, data });
        }
        self.steps.push_back(Step::Start { kernel: index });
    }

    /// Whether it has nothing to do until an interrupt comes.
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.on_port.is_none() && self.steps.is_empty() && self.polls_left == 0
    }

    /// What to drive in the present cycle.
    pub fn access(&self) -> Option<Access> {
        self.on_port.map(|step| match step {
            Step::Write { address, data } => Access::Write { address, data },
            Step::Start { kernel } => {
                Access::Write { address: self.kernels[kernel].address + STATUS, data: 1 }
            }
            Step::Poll { kernel, .. } => Access::Read { address: self.kernels[kernel].address + FINISHED },
        })
    }

    /// Ends the present cycle.
    #[inline]
    pub fn clock(&mut self, cycle: u64, reply: Reply) -> Option<Finished> {
        if reply.irq && self.polls_left == 0 {
            for kernel in (0..self.kernels.len()).filter(|&kernel| !self.kernels[kernel].runs.is_empty()) {
                self.steps.push_front(Step::Poll { kernel, interrupt: cycle });
                self.polls_left += 1;
            }
        }
        if !reply.waitrequest {
            match std::mem::replace(&mut self.on_port, self.steps.pop_front()) {
                Some(Step::Start { kernel }) => {
                    self.kernels[kernel].runs[0].first_start.get_or_insert(cycle);
                }
                Some(Step::Poll { kernel, interrupt }) => self.polls.push_back((kernel, interrupt)),
                _ => {}
            }
        }
        let finished_runs = reply.readdata?;
        let (kernel, interrupt) = self.polls.pop_front()?;
        self.polls_left -= 1;
        if finished_runs > 0 { self.finish(kernel, interrupt) } else { None }
    }

    fn finish(&mut self, kernel: usize, end: u64) -> Option<Finished> {
        let run = &mut self.kernels[kernel].runs[0];
        run.starts_left -= 1;
        if run.starts_left > 0 {
            self.steps.push_back(Step::Start { kernel });
            return None;
        }
        let run = self.kernels[kernel].runs.pop_front()?;
        self.set_up(kernel);
        Some(Finished { id: run.id, start: run.first_start?, end })
    }
}

/// The control registers from `SETTINGS` on.
pub fn settings(launch: &Launch) -> Vec<u8> {
    let Range { dimensions, global, local, offset } = launch.range;
    let group_size = local.into_iter().fold(1, u32::wrapping_mul);
    let words = [&[dimensions, group_size][..], &global, &launch.range.groups(), &local, &[0]].concat();
    let sizes = words.into_iter().flat_map(u32::to_le_bytes);
    sizes.chain(offset.into_iter().flat_map(u64::to_le_bytes)).chain(launch.arguments.concat()).collect()
}
