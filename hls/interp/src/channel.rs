//! What a channel holds.

use std::collections::VecDeque;

use weir_ir::Channel;

use crate::code::ChannelOp;

#[derive(Clone, Debug)]
pub struct Queue {
    words: VecDeque<u64>,
    words_per_value: usize,
    /// In values.
    pub depth: usize,
}

impl Queue {
    /// What lies off the chip takes any number of values.
    pub fn new(channel: &Channel) -> Self {
        let depth = if channel.io.is_some() { usize::MAX } else { channel.depth as usize };
        Self { words: VecDeque::new(), words_per_value: channel.width.div_ceil(64) as usize, depth }
    }

    /// Missing words are zero.
    pub fn push(&mut self, words: impl Iterator<Item = u64>) {
        self.words.extend(words.chain(std::iter::repeat(0)).take(self.words_per_value));
    }

    pub fn pop(&mut self) -> Option<impl Iterator<Item = u64>> {
        (!self.words.is_empty()).then(|| self.words.drain(..self.words_per_value))
    }

    /// Whether there was a value to read, or room to write.
    pub fn attempt(&mut self, op: &ChannelOp, registers: &mut [u64]) -> bool {
        if !op.writes {
            return self.pop().map(|words| op.data.write(registers, words)).is_some();
        }
        let has_room = self.words.len() / self.words_per_value < self.depth;
        if has_room {
            self.push(op.data.slots.iter().map(|&slot| registers[slot as usize]));
        }
        has_room
    }
}
