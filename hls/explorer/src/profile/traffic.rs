//! Estimates the time that a launch needs of global memory, from each access's first addresses.

use std::collections::{BTreeMap, BTreeSet};

use weir_boards::Target;
use weir_ir::{Kernel, LoopId, Nesting, OpKind, Place};

use super::{Counts, Touch};

/// A burst that does not continue the one before holds a DDR port at least so long.
const JUMP_CYCLES: u64 = 4;

/// For each loop, the cycles for which one iteration holds the board's memory.
pub struct Traffic(BTreeMap<LoopId, f64>);

impl Traffic {
    /// An access is taken to move each beat that it touches once, and neighbours in one burst.
    pub fn new(kernel: &Kernel, touches: &[Touch], target: &Target) -> Self {
        let bank = &target.board.memory.banks[0];
        let (beat_bytes, nesting) = (u64::from(bank.beat_bytes()), Nesting::new(kernel));
        // Accesses of one loop to one buffer share their beats, as those of an unrolled loop do.
        let mut streams: BTreeMap<_, (BTreeSet<u64>, u64)> = BTreeMap::new();
        for &Touch { access, iteration, address } in touches {
            let kind = &kernel.ops[access].kind;
            let (Some(id), Some(Place::Global(params))) =
                (nesting.of_value[access], kind.access().map(|it| &it.place))
            else {
                continue;
            };
            let (beats, iterations) =
                streams.entry((id, matches!(kind, OpKind::Store(_)), params)).or_default();
            beats.extend(
                address / beat_bytes
                    ..=address.saturating_add(u64::from(kernel.data_width(access) / 8).max(1) - 1)
                        / beat_bytes,
            );
            *iterations = (iteration + 1).max(*iterations);
        }
        let (least, mut cycles) = (if bank.fixed_latency { 1 } else { JUMP_CYCLES }, BTreeMap::new());
        for ((id, ..), (beats, iterations)) in streams {
            let beats = Vec::from_iter(beats);
            let held: u64 = beats.chunk_by(|a, b| a + 1 == *b).map(|run| least.max(run.len() as u64)).sum();
            *cycles.entry(id).or_default() +=
                (held * beat_bytes) as f64 / target.bytes_per_cycle() / iterations as f64;
        }
        Self(cycles)
    }

    pub fn cycles(&self, counts: &Counts) -> u64 {
        let of_loop =
            |(id, each): (&LoopId, &f64)| each * counts.iterations.get(id).copied().unwrap_or(0) as f64;
        self.0.iter().map(of_loop).sum::<f64>() as u64
    }
}
