//! Sizes `weir_store` for what is known of an access.

use weir_boards::{Area, Target};

use super::bus::{Bus, SHALLOW_QUEUE_BITS, logic};
use super::{Pattern, Unit, lone};
use crate::cell::fixed_rtl;
use crate::{Cell, fifo};

/// Block RAM is this deep at its widest, so a shorter queue or table would save nothing.
const BLOCK_RAM_BITS: u32 = 9;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoreSpec {
    pub bytes: u32,
    /// Every enabled address is a multiple of this.
    pub align: u32,
    pub pattern: Pattern,
    /// How many interleaved outer iterations share the unit.
    pub streams: u32,
    /// It is in no loop.
    pub once: bool,
    /// The width of `request_enable`. Each bit guards an equal share of the bytes, lowest first.
    pub lanes: u32,
}

pub fn store(spec: &StoreSpec, target: &Target) -> Unit {
    let bus = Bus::new(target);
    if let Some(unit) = lone::store(spec, &bus) {
        return unit;
    }
    let span = bus.span(spec.bytes, spec.align);
    // The queue holds what arrives while the bank reads.
    let queue_bits = match () {
        () if spec.once || bus.bank.fixed_latency => bus.burst_bits.max(1) + 1,
        () if 8 * spec.bytes > bus.word_bytes => BLOCK_RAM_BITS,
        () => SHALLOW_QUEUE_BITS,
    };
    let idle_bits = if spec.once || bus.bank.fixed_latency { 1 } else { 5 };
    let mut files = vec![
        fixed_rtl!("global", "weir_store"),
        fixed_rtl!("global", "weir_store_words"),
        fixed_rtl!("global", "weir_store_bursts"),
        fixed_rtl!("global", "weir_store_table"),
        fixed_rtl!("global", "weir_hash"),
        fixed_rtl!("global", "weir_queue"),
    ];
    files.extend(fifo::files());
    let parameters = [
        ("ADDRESS_BITS", bus.address_bits),
        ("BYTES", spec.bytes),
        ("ALIGN", bus.align(spec.align)),
        ("LANES", spec.lanes),
        ("GRAIN", grain(spec, &bus)),
        ("WORD_BYTES", bus.word_bytes),
        ("SPAN", span),
        ("BURST_BITS", bus.burst_bits),
        ("QUEUE_BITS", queue_bits),
        ("TABLE_BITS", table_bits(spec, &bus)),
        ("IDLE_BITS", idle_bits),
    ];
    let latency = 6 + 2 * span;
    let mut description =
        format!("coalesced into writes of up to {} bytes", bus.word_bytes << bus.burst_bits);
    if let bits @ 1.. = table_bits(spec, &bus) {
        description += &format!(", combining up to {} words", 1 << (bits - 1));
    }
    Unit {
        cell: Cell::fixed(files, &parameters, area(spec, queue_bits, &bus)),
        latency,
        hit_latency: latency,
        description,
        bus: bus.write_ports(),
    }
}

/// A lone word holds DRAM for four cycles, so narrow stores that jump about are worth combining.
fn table_bits(spec: &StoreSpec, bus: &Bus) -> u32 {
    let jumps = spec.streams > 1 || spec.pattern != Pattern::Sequential;
    let narrow = 2 * spec.bytes <= bus.word_bytes;
    if jumps && narrow && !spec.once && !bus.bank.fixed_latency { BLOCK_RAM_BITS } else { 0 }
}

/// The bytes that are always written together.
fn grain(spec: &StoreSpec, bus: &Bus) -> u32 {
    bus.align(spec.align | (spec.bytes / spec.lanes))
}

fn area(spec: &StoreSpec, queue_bits: u32, bus: &Bus) -> Area {
    let (span, align) = (bus.span(spec.bytes, spec.align), bus.align(spec.align));
    let (block, grains) = (spec.bytes.next_power_of_two(), bus.word_bytes / grain(spec, bus));
    let rotator = bus.shift_area(block.min(bus.word_bytes).div_ceil(align), 0, 8 * block);
    let registers = 8 * block + span * (bus.width() + 2 * grains) + 3 * bus.word_bits() + 24;
    let table = match table_bits(spec, bus) {
        0 => Area::default(),
        bits => {
            let entry = bus.word_bits() + grains + bus.width();
            bus.ram_area(bits, entry)
                + bus.queue_area(bits - 1, bits)
                + bus.mux_area(1 << bits, 2)
                + logic((1 << bits) + entry + 60, (1 << bits) + entry)
        }
    };
    rotator
        + table
        + bus.mux_area(2, (span - 1) * bus.width())
        + bus.queue_area(queue_bits, bus.width() + grains)
        + bus.queue_area(queue_bits.min(SHALLOW_QUEUE_BITS), bus.word_bits() + bus.burst_bits + 2)
        + logic(span * (4 * grains + bus.word_bits()) + 60, registers)
}
