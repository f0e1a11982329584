//! The host's end of `io` channels.

use weir_ir::{ChannelId, Diagnostic, OpKind, Program};

use crate::Engine;

/// Once no launch runs, channels get this many of the engine's moments to give their next value.
const DRAIN_MOMENTS: u32 = 16;

#[derive(Clone, Debug)]
pub struct IoChannel {
    pub id: String,
    pub value_bytes: usize,
    /// Kernels read it; otherwise they write it.
    pub input: bool,
    channel: ChannelId,
}

impl IoChannel {
    pub fn all(program: &Program) -> Vec<Self> {
        let describe = |(channel, declared): (_, &weir_ir::Channel)| {
            let (id, value_bytes) = (declared.io.clone()?, declared.width.div_ceil(8) as usize);
            Some(Self { id, value_bytes, input: is_read(program, channel), channel })
        };
        program.channels.iter().filter_map(describe).collect()
    }

    /// Sends the whole values in these bytes.
    pub fn feed(&self, engine: &mut dyn Engine, bytes: &[u8]) {
        bytes.chunks_exact(self.value_bytes).for_each(|value| engine.feed(self.channel, value));
    }

    /// What has come since the last call.
    pub fn capture(&self, engine: &mut dyn Engine) -> Vec<u8> {
        std::iter::from_fn(|| engine.capture(self.channel)).flatten().collect()
    }
}

/// Gives the values that are on their way time to arrive. `moment` advances the engine, captures
/// from each channel, and says whether anything came.
pub fn drain(mut moment: impl FnMut() -> Result<bool, Diagnostic>) -> Result<(), Diagnostic> {
    let mut quiet = 0;
    while quiet < DRAIN_MOMENTS {
        quiet = if moment()? { 0 } else { quiet + 1 };
    }
    Ok(())
}

fn is_read(program: &Program, wanted: ChannelId) -> bool {
    let mut kinds =
        program.kernels.iter().flat_map(|it| it.ops_within(None).into_iter().map(|op| &it.ops[op].kind));
    kinds.any(|kind| matches!(*kind, OpKind::ChannelRead { channel, .. } if channel == wanted))
}
