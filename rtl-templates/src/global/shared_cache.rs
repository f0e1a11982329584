//! Sizes `weir_shared_cache`, and the two units behind it.

use weir_boards::Target;

use super::bus::{Bus, logic};
use super::{LoadSpec, Pattern, Reuse, StoreSpec, Unit, load, store};
use crate::Cell;
use crate::cell::fixed_rtl;

const INDEX_BITS: u32 = 8;
const LINE_WORD_BITS: u32 = 4;

pub struct SharedCache {
    pub cell: Cell,
    pub fill: Unit,
    pub write: Unit,
    /// Of the widest request.
    pub bytes: u32,
}

impl SharedCache {
    /// Each request lies within one such word.
    pub const WORD_BYTES: u32 = 16;
    pub const CAPACITY_BYTES: u32 = Self::WORD_BYTES << (INDEX_BITS + LINE_WORD_BITS);
    /// The cycles from a request to its reply, where it hits.
    pub const LOAD_LATENCY: u32 = 2;

    /// `sizes` has the bytes of each port's requests, which also divide its addresses.
    pub fn new(sizes: &[u32], target: &Target) -> Self {
        let (bus, word, ports) = (Bus::new(target), Self::WORD_BYTES, sizes.len() as u32);
        let (align, bytes) =
            sizes.iter().fold((word, 1), |(least, most), &size| (size.min(least), size.max(most)));
        let request = bus.address_bits + 9 * bytes;
        let area = bus.ram_area(INDEX_BITS + LINE_WORD_BITS, 8 * word)
            + bus.ram_area(INDEX_BITS, bus.address_bits - INDEX_BITS - 7)
            + bus.mux_area(ports, request)
            + bus.mux_area(word / align, 8 * bytes)
            + logic(18 * word + 3 * ports + 80, request + 8 * bytes + 9 * word + ports + 30);
        let parameters = [
            ("PORTS", ports),
            ("ADDRESS_BITS", bus.address_bits),
            ("BYTES", bytes),
            ("ALIGN", align),
            ("INDEX_BITS", INDEX_BITS),
        ];
        let cell = Cell::fixed(vec![fixed_rtl!("global", "weir_shared_cache")], &parameters, area);
        let (pattern, streams, once) = (Pattern::Sequential, 1, false);
        let fill = LoadSpec {
            bytes: word,
            align: word,
            pattern,
            streams,
            reuse: Reuse::None,
            cacheable: false,
            awaited: true,
            once,
        };
        let write = StoreSpec { bytes: word, align: word, pattern, streams, once, lanes: word };
        Self { cell, fill: load(&fill, target), write: store(&write, target), bytes }
    }
}
