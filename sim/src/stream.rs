//! The off-chip end of an `io` channel, cycle by cycle.

use std::collections::VecDeque;

use verilator_sys::{Model, Port};
use weir_rtl::manifest::Stream;

use crate::jitter::Jitter;
use crate::pins::pin;

/// The banks take the random streams below this.
const FIRST_JITTER: u64 = 1 << 32;

pub struct StreamModel {
    /// What is yet to be sent, or what has come.
    pub values: VecDeque<Vec<u8>>,
    sends: bool,
    bytes: usize,
    data: Port,
    /// `valid` and `ready`, whichever is whose.
    ours: Port,
    theirs: Port,
    jitter: Option<Jitter>,
}

impl StreamModel {
    pub fn new(model: &mut Model, index: usize, stream: &Stream, stall_seed: Option<u64>) -> Self {
        let [data, valid, ready] =
            ["data", "valid", "ready"].map(|name| pin(model, &format!("stream{index}_{name}")));
        let (ours, theirs) = if stream.input { (valid, ready) } else { (ready, valid) };
        model.set(ours, 0);
        let jitter = stall_seed.map(|seed| Jitter::new(seed, FIRST_JITTER + index as u64));
        let bytes = stream.width.div_ceil(8) as usize;
        Self { values: VecDeque::new(), sends: stream.input, bytes, data, ours, theirs, jitter }
    }

    /// Ends the present cycle, and says whether a value moved in it.
    pub fn clock(&mut self, model: &mut Model) -> bool {
        let offered = model.get(self.ours) == 1;
        let moved = offered && model.get(self.theirs) == 1;
        let willing = !self.jitter.as_mut().is_some_and(Jitter::stalls);
        if !self.sends {
            self.values.extend(moved.then(|| model.bytes(self.data)[..self.bytes].to_vec()));
            model.set(self.ours, willing.into());
        } else if moved || !offered {
            let next = self.values.pop_front_if(|_| willing);
            model.set(self.ours, next.is_some().into());
            let padded = next.into_iter().flatten().chain(std::iter::repeat(0));
            model.bytes_mut(self.data).iter_mut().zip(padded).for_each(|(byte, new)| *byte = new);
        }
        moved
    }
}
