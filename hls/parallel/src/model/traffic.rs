//! How long an access holds its unit and the board's memory.

use super::body::Site;
use super::prices::Prices;
use crate::bundle::Shape;
use crate::nest::Lanes;

/// What a load unit's cache and a store unit's table of words hold.
const CACHED_LINES: f64 = 160.0;
const COMBINED_WORDS: f64 = 256.0;
/// The share of a gather's requests that is taken to miss the cache.
const GATHER_MISSES: f64 = 0.05;
/// More rows than this meet in the sets of a cache, and miss like a gather.
const SAFE_ROWS: f64 = 16.0;

/// For one request.
pub struct Demand {
    pub unit_cycles: f64,
    pub words: f64,
    pub align: u32,
    /// It reads or writes each byte once, in order, so it needs no cache.
    pub is_one_pass: bool,
}

/// Bytes as rows of one length.
#[derive(Clone, Copy)]
struct Footprint {
    rows: f64,
    row_bytes: f64,
}

impl Prices<'_> {
    /// The bank's time for a row that starts at a multiple of `align`.
    pub fn row_words(&self, bytes: f64, align: f64, store: bool) -> f64 {
        let grain = if store { self.word_bytes } else { self.word_bytes * self.line_words };
        ((bytes + (grain - align).max(0.0)) / self.word_bytes).max(self.line_words)
    }

    /// `iterations` is by depth, down to the site's own loop.
    pub fn demand(&self, site: &Site, shape: Shape, lanes: &Lanes, iterations: &[f64]) -> Demand {
        let (bundle, bytes) = (&site.bundle, shape.bytes as f64);
        let step =
            |depth: usize| bundle.strides[depth].map(|stride| stride.abs() * i64::from(lanes.0[depth]));
        let moving = || (0..iterations.len()).rev().filter(|&depth| iterations[depth] > 1.0);
        let fixed = bundle.form.as_ref().map_or(0, |form| form.constant as i64) + shape.low;
        let steps = (0..iterations.len()).map(|depth| match shape.dense >> depth & 1 {
            1 if bundle.creep.is_none() => step(depth),
            _ => bundle.strides[depth],
        });
        let bits = steps.fold(fixed | self.word_bytes as i64, |bits, step| {
            bits | step.unwrap_or(site.element_bytes as i64)
        });
        let align = 1u32 << bits.trailing_zeros();

        let innermost = moving().find(|&depth| step(depth) != Some(0));
        let is_stream = innermost.is_none_or(|depth| step(depth).is_some_and(|step| step as f64 <= bytes));
        let returns = |depth: usize| step(depth) == Some(0) && site.stale >> depth & 1 == 0;
        let is_one_pass = is_stream && site.scattered == 0 && !moving().any(returns);
        let spanned = if is_stream { bytes } else { bytes + self.word_bytes - f64::from(align) };
        let unit_cycles = (spanned / self.word_bytes).max(1.0);

        let kept_words = match (self.is_dram, bundle.store) {
            (true, false) if site.stale == 0 => CACHED_LINES * self.line_words,
            (true, true) if 2.0 * bytes <= self.word_bytes => COMBINED_WORDS * self.line_words,
            _ => 0.0,
        };
        let words_of =
            |print: Footprint| print.rows * self.row_words(print.row_bytes, align.into(), bundle.store);
        // The most rows that it walks through before it comes back to the first.
        let mut returns_to = 1f64;
        let (mut print, mut requests) = (Footprint { rows: 1.0, row_bytes: bytes }, 1.0);
        for depth in moving() {
            let is_kept = words_of(print) <= kept_words;
            let near = self.word_bytes * self.line_words;
            match step(depth).map(|step| step as f64) {
                None if requests == 1.0 && site.scattered >> depth & 1 == 1 => {
                    let misses = if is_kept && !bundle.store { GATHER_MISSES } else { 1.0 };
                    return Demand { unit_cycles, words: misses * words_of(print), align, is_one_pass };
                }
                Some(step)
                    if print.rows == 1.0 && step >= print.row_bytes && step <= print.row_bytes + near =>
                {
                    print.row_bytes += step * (iterations[depth] - 1.0);
                }
                Some(step) if (is_kept || requests == 1.0) && step <= print.row_bytes => {
                    returns_to = returns_to.max(print.rows);
                    print.row_bytes += step * (iterations[depth] - 1.0);
                }
                _ if is_kept => print.rows *= iterations[depth],
                _ => break,
            }
            requests *= iterations[depth];
        }
        // A table of stores fills single words, and each of those is a burst of its own.
        let bursts = if bundle.store && returns_to > 1.0 { self.line_words } else { 1.0 };
        let misses = if returns_to > SAFE_ROWS { GATHER_MISSES * self.line_words } else { 0.0 };
        Demand { unit_cycles, words: bursts * words_of(print) / requests + misses, align, is_one_pass }
    }
}
