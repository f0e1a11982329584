//! Explains why launches are stuck.

use std::collections::BTreeSet;

use weir_ir::{ChannelId, Diagnostic};

use crate::code::ChannelOp;
use crate::task::Task;
use crate::{GlobalMemory, Machine, Progress};

/// The bounds of the search for depths that clear a deadlock.
const MAX_TRIAL_STEPS: u64 = 1 << 29;
const MAX_TRIAL_VALUES: usize = 1 << 20;

impl Machine {
    /// Says what each kernel waits for, once `advance` has given `Stuck`. To find the depths that
    /// would clear it, it runs on with deeper channels, which changes `memory`. It ends the launches.
    pub fn deadlock(&mut self, memory: &mut dyn GlobalMemory) -> Diagnostic {
        let chain = self.chain_of_waits();
        let Some(&(_, first)) = chain.first() else { return Diagnostic::bug("no launch waits on a channel") };
        let mut report = Diagnostic::error(first.span.position(&self.program.files), self.headline(&chain));
        report.help.extend(self.tasks.iter().filter_map(|task| self.describe_wait(task)));
        for channel in self.deepen_until_clear(memory).unwrap_or_default() {
            let (name, depth) = (&self.program.channels[channel].name, self.channels[channel].depth);
            report.help.push(format!("with a depth of {depth} for `{name}`, these launches end"));
        }
        self.channels = self.program.channels.values().map(crate::channel::Queue::new).collect();
        self.tasks.retain(|task| task.id.is_none());
        report
    }

    fn wait_of(&self, task: &Task) -> Option<&ChannelOp> {
        Some(&self.codes[task.launch.kernel].channel_ops[task.blocked? as usize])
    }

    /// The kernel at a channel's other end.
    fn peer(&self, op: &ChannelOp) -> Option<usize> {
        let answers = |other: &ChannelOp| other.channel == op.channel && other.writes != op.writes;
        self.codes.iter().position(|code| code.channel_ops.iter().any(answers))
    }

    /// From the first launch, each kernel with where it waits for the next.
    fn chain_of_waits(&self) -> Vec<(usize, &ChannelOp)> {
        let mut chain: Vec<(usize, &ChannelOp)> = Vec::new();
        let mut next = self.tasks.iter().find(|task| task.id.is_some()).map(|task| task.launch.kernel);
        while let Some(kernel) = next.filter(|&kernel| chain.iter().all(|link| link.0 != kernel))
            && let Some(task) = self.tasks.iter().find(|task| task.launch.kernel == kernel)
            && let Some(op) = self.wait_of(task)
        {
            chain.push((kernel, op));
            next = self.peer(op);
        }
        chain
    }

    fn headline(&self, chain: &[(usize, &ChannelOp)]) -> String {
        let name = |kernel: usize| format!("`{}`", self.program.kernels[kernel].name);
        let links =
            chain.iter().map(|&(_, op)| match (self.peer(op), &self.program.channels[op.channel].io) {
                (Some(peer), _) if self.tasks.iter().any(|task| task.launch.kernel == peer) => name(peer),
                (Some(peer), _) => format!("{}, which is not running", name(peer)),
                (None, Some(io)) => format!("more input from `{io}`"),
                (None, None) => "a channel with no other end".into(),
            });
        let links = links.collect::<Vec<_>>().join(", which waits for ");
        format!("deadlock: kernel {} waits for {links}", name(chain[0].0))
    }

    fn describe_wait(&self, task: &Task) -> Option<String> {
        let op = self.wait_of(task)?;
        let (kernel, channel) =
            (&self.program.kernels[task.launch.kernel], &self.program.channels[op.channel]);
        let wait = match op.writes {
            true => format!("write channel `{}`, which is full at depth {}", channel.name, channel.depth),
            false => format!("read channel `{}`, which is empty", channel.name),
        };
        Some(format!("{}: `{}` waits to {wait}", op.span.position(&self.program.files), kernel.name))
    }

    /// Parks's method: at each deadlock, the shallowest of the full channels in it gains one place.
    fn deepen_until_clear(&mut self, memory: &mut dyn GlobalMemory) -> Option<BTreeSet<ChannelId>> {
        let (mut deepened, limit) = (BTreeSet::new(), self.steps + MAX_TRIAL_STEPS);
        for _ in 0..MAX_TRIAL_VALUES {
            let chain = self.chain_of_waits();
            let last_peer = self.peer(chain.last()?.1);
            let cycle = &chain[chain.iter().position(|link| Some(link.0) == last_peer).unwrap_or(0)..];
            let full = cycle.iter().filter(|(_, op)| op.writes).map(|(_, op)| op.channel);
            let channel = full.min_by_key(|&channel| self.channels[channel].depth)?;
            self.channels[channel].depth += 1;
            deepened.insert(channel);
            loop {
                if self.tasks.iter().all(|task| task.id.is_none()) {
                    return Some(deepened);
                }
                match self.advance(memory, limit.checked_sub(self.steps)?).ok()? {
                    Progress::Paused => return None,
                    Progress::Stuck => break,
                    Progress::Finished(_) | Progress::Idle => {}
                }
            }
        }
        None
    }
}
