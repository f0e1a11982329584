//! Sizes `weir_sram_load`, which serves aligned loads from memory that has no bursts.

use weir_boards::{Area, Logic};

use super::bus::{Bus, SHALLOW_QUEUE_BITS, bits_for, logic};
use super::{LoadSpec, Pattern, Reuse, Unit};
use crate::cell::fixed_rtl;
use crate::{Cell, fifo};

/// Caches, as address bits: one in LUT RAM, the least in block RAM, and the largest.
const SMALL_CACHE_BITS: u32 = 4;
const BLOCK_CACHE_BITS: u32 = 9;
const LARGEST_CACHE_BITS: u32 = 10;

pub(super) fn load(spec: &LoadSpec, bus: &Bus) -> Option<Unit> {
    let (align, cache_bits) = (bus.align(spec.align), cache_bits(spec, bus));
    let hit_latency = if cache_bits > 0 { 5 } else { 4 };
    let latency = hit_latency + bus.round_trip() + 1;
    let queue_bits = bits_for(latency + latency / 4);
    if !bus.bank.fixed_latency || spec.bytes > align || queue_bits > SHALLOW_QUEUE_BITS {
        return None;
    }
    let parameters = [
        ("ADDRESS_BITS", bus.address_bits),
        ("BYTES", spec.bytes),
        ("ALIGN", align),
        ("WORD_BYTES", bus.word_bytes),
        ("CACHE_BITS", cache_bits),
        ("QUEUE_BITS", queue_bits),
    ];
    let mut files = vec![
        fixed_rtl!("global", "weir_sram_load"),
        fixed_rtl!("global", "weir_sram_tags"),
        fixed_rtl!("global", "weir_hash"),
    ];
    files.extend(fifo::files());
    let mut description = format!("coalesced into reads of {} bytes", bus.word_bytes);
    if cache_bits > 0 {
        description += &format!(", with a cache of {} bytes", bus.word_bytes << cache_bits);
    }
    let cell = Cell::fixed(files, &parameters, area(spec, cache_bits, queue_bits, bus));
    Some(Unit { cell, latency, hit_latency, description, bus: bus.read_ports() })
}

/// Zero for no cache.
fn cache_bits(spec: &LoadSpec, bus: &Bus) -> u32 {
    let shares_words = spec.streams > 1 && spec.bytes < bus.word_bytes;
    let reused = match (spec.reuse, spec.pattern) {
        _ if !spec.cacheable => return 0,
        (Reuse::None, Pattern::Sequential | Pattern::Strided) => 0,
        (Reuse::Footprint(bytes), _) => bytes.div_ceil(bus.word_bytes.into()),
        (Reuse::Unknown, Pattern::Irregular) => 1 << LARGEST_CACHE_BITS,
        (Reuse::None | Reuse::Unknown, _) => 1 << BLOCK_CACHE_BITS,
    };
    // Only a range of words that fills half the cache is sure not to collide with itself.
    match reused {
        0 if !shares_words => 0,
        1.. if 2 * reused <= 1 << SMALL_CACHE_BITS
            && spec.pattern == Pattern::Sequential
            && !shares_words =>
        {
            SMALL_CACHE_BITS
        }
        _ if reused <= 1 << BLOCK_CACHE_BITS => BLOCK_CACHE_BITS,
        _ if reused <= 1 << LARGEST_CACHE_BITS => LARGEST_CACHE_BITS,
        _ if shares_words || spec.pattern != Pattern::Sequential => BLOCK_CACHE_BITS,
        _ => 0,
    }
}

fn area(spec: &LoadSpec, cache_bits: u32, queue_bits: u32, bus: &Bus) -> Area {
    let (word_bits, width, reply) = (bus.word_bits(), bus.width(), 8 * spec.bytes);
    let offsets = bus.word_bytes / bus.align(spec.align);
    let step = 3 + cache_bits + offsets.ilog2();
    let mut area =
        [step, word_bits, width].map(|width| bus.queue_area(queue_bits, width)).into_iter().sum::<Area>()
            + bus.device.logic(Logic::Equal, word_bits).area
            + bus.mux_area(if cache_bits > 0 { 2 * offsets } else { offsets }, reply)
            + logic(12, word_bits + width + reply + 2 * offsets.ilog2() + 7);
    if cache_bits > 0 {
        let tag = word_bits - cache_bits + 1;
        let outputs = if cache_bits > SHALLOW_QUEUE_BITS { 0 } else { tag + width };
        area += bus.ram_area(cache_bits, tag)
            + bus.ram_area(cache_bits, width)
            + bus.device.logic(Logic::Equal, tag + cache_bits).area
            + logic(3 * cache_bits + 12, word_bits + 3 * cache_bits + outputs + 10);
    }
    area
}
