//! Random back-pressure and latency.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// The share of cycles that stall, in 256ths. Calm spells fill pipelines and solid ones fill
/// FIFOs, neither of which an even rate would do.
const SPELLS: [u8; 6] = [0, 0, 20, 100, 200, 255];
const LONGEST_SPELL: u32 = 200;
const LONGEST_DELAY: u64 = 64;

pub struct Jitter {
    random: ChaCha8Rng,
    share: u8,
    spell_left: u32,
}

impl Jitter {
    /// Each `stream` of one seed is independent of the others.
    pub fn new(seed: u64, stream: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        random.set_stream(stream);
        Self { random, share: 0, spell_left: 0 }
    }

    /// Whether the next cycle stalls.
    pub fn stalls(&mut self) -> bool {
        if self.spell_left == 0 {
            self.share = SPELLS[self.random.random_range(0..SPELLS.len())];
            self.spell_left = self.random.random_range(1..=LONGEST_SPELL);
        }
        self.spell_left -= 1;
        self.random.random::<u8>() < self.share
    }

    /// Cycles to add to a latency.
    pub fn delay(&mut self) -> u64 {
        if self.random.random_ratio(1, 8) { self.random.random_range(1..=LONGEST_DELAY) } else { 0 }
    }
}
