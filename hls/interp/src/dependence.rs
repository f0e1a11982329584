//! Finds the dependences through memory that one run of a loop really carries.

use std::collections::HashMap;

use weir_ir::{MemoryId, Value};

const BLOCK_BYTES: usize = 16;
/// Past this the history starts anew, so that a long loop misses a dependence before it exhausts memory.
const MAX_BLOCKS: usize = 1 << 18;

#[derive(Clone, Copy, Debug)]
pub struct Touch {
    pub op: Value,
    /// Counts from 1, and wraps.
    pub iteration: u32,
}

#[derive(Clone, Copy, Debug, Default)]
struct Byte {
    write: Option<Touch>,
    read: Option<Touch>,
    /// The last of an iteration before that of `read`.
    earlier_read: Option<Touch>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Read,
    Write,
    /// A write whose order among other iterations' accesses is of no account.
    HarmlessWrite,
}

#[derive(Clone, Debug, Default)]
pub struct History {
    pub iteration: u32,
    blocks: HashMap<(Option<MemoryId>, u64), [Byte; BLOCK_BYTES]>,
}

impl History {
    pub fn begin_iteration(&mut self) {
        self.iteration = self.iteration.wrapping_add(1);
        if self.blocks.len() > MAX_BLOCKS {
            self.blocks.clear();
        }
    }

    /// Records an access, and gives the latest of an earlier iteration that has to precede it.
    pub fn record(
        &mut self,
        op: Value,
        kind: Kind,
        memory: Option<MemoryId>,
        address: u64,
        bytes: usize,
    ) -> Option<Touch> {
        let now = Touch { op, iteration: self.iteration };
        let is_earlier = |touch: &Touch| touch.iteration != now.iteration;
        let first = address as usize % BLOCK_BYTES;
        let here = bytes.min(BLOCK_BYTES - first);
        let block = self.blocks.entry((memory, address / BLOCK_BYTES as u64)).or_default();
        let conflicts = block[first..][..here].iter_mut().flat_map(|byte| {
            let before = match kind {
                Kind::Read => [byte.write, None, None],
                Kind::Write => [byte.write, byte.read, byte.earlier_read],
                Kind::HarmlessWrite => [None; 3],
            };
            if kind == Kind::Read {
                byte.earlier_read = byte.read.replace(now).filter(is_earlier).or(byte.earlier_read);
            } else {
                byte.write = Some(now);
            }
            before
        });
        let latest = conflicts.flatten().filter(is_earlier).max_by_key(|touch| touch.iteration);
        let rest = (here < bytes).then(|| self.record(op, kind, memory, address + here as u64, bytes - here));
        latest.into_iter().chain(rest.flatten()).max_by_key(|touch| touch.iteration)
    }
}
