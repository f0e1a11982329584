//! Sizes `weir_load` for what is known of an access.

use weir_boards::{Area, Target};

use super::bus::{Bus, bits_for, logic};
use super::{Pattern, Unit, lone, sram_load};
use crate::cell::fixed_rtl;
use crate::{Cell, fifo};

/// The cache of a load whose reuse nobody knows, and the largest of all, in lines.
const DEFAULT_KEPT: u32 = 160;
const MOST_KEPT: u32 = 432;
const MOST_PREFETCHED: u32 = 8;

/// Whether a load comes back to data that it read before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reuse {
    None,
    /// It does, after reading at most so many other bytes.
    Footprint(u64),
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoadSpec {
    pub bytes: u32,
    /// Every enabled address is a multiple of this.
    pub align: u32,
    pub pattern: Pattern,
    /// How many interleaved outer iterations share the unit.
    pub streams: u32,
    pub reuse: Reuse,
    /// No store can interfere, so few requests are fresh.
    pub cacheable: bool,
    /// Later requests may wait for a reply, and so cannot run ahead to hide the latency.
    pub awaited: bool,
    /// It is in no loop.
    pub once: bool,
}

/// The parameters of `weir_load` that are a choice.
struct Plan {
    kept: u32,
    prefetch: u32,
    slot_bits: u32,
    queue_bits: u32,
}

pub fn load(spec: &LoadSpec, target: &Target) -> Unit {
    let bus = Bus::new(target);
    if let Some(unit) = lone::load(spec, &bus).or_else(|| sram_load::load(spec, &bus)) {
        return unit;
    }
    let span = bus.span(spec.bytes, spec.align);
    let plan = plan(spec, &bus);
    let wide_stream =
        spec.pattern == Pattern::Sequential && spec.streams == 1 && 4 * spec.bytes > bus.word_bytes;
    let group_bits = if wide_stream && !spec.once { bus.group_bits() } else { 0 };
    let mut files = vec![
        fixed_rtl!("global", "weir_load"),
        fixed_rtl!("global", "weir_load_steps"),
        fixed_rtl!("global", "weir_load_table"),
        fixed_rtl!("global", "weir_load_prefetch"),
        fixed_rtl!("global", "weir_load_fetches"),
        fixed_rtl!("global", "weir_load_ring"),
        fixed_rtl!("global", "weir_hash"),
        fixed_rtl!("global", "weir_queue"),
    ];
    files.extend(fifo::files());
    let parameters = [
        ("ADDRESS_BITS", bus.address_bits),
        ("BYTES", spec.bytes),
        ("ALIGN", bus.align(spec.align)),
        ("WORD_BYTES", bus.word_bytes),
        ("SPAN", span),
        ("BEAT_BITS", bus.beat_bits),
        ("SLOT_BITS", plan.slot_bits),
        ("KEPT", plan.kept),
        ("PREFETCH", plan.prefetch),
        ("GROUP_BITS", group_bits),
        ("QUEUE_BITS", plan.queue_bits),
    ];
    let hit_latency = 5 + if span > 1 { span } else { 0 };
    Unit {
        cell: Cell::fixed(files, &parameters, area(spec, &plan, &bus)),
        latency: hit_latency + bus.round_trip(),
        hit_latency,
        description: describe(&plan, &bus),
        bus: bus.read_ports(),
    }
}

fn plan(spec: &LoadSpec, bus: &Bus) -> Plan {
    let span = bus.span(spec.bytes, spec.align);
    if spec.once {
        return Plan { kept: 1, prefetch: 0, slot_bits: 1, queue_bits: bits_for(span + 1) };
    }
    let trip = bus.round_trip() + 4;
    let prefetch = prefetch_distance(spec, bus);
    let kept = kept_lines(spec, bus) + 3 * prefetch;
    // Lines come no faster than a word a cycle. A quarter more rides out the turns to writing.
    let in_flight = (trip + trip / 4).div_ceil(1 << bus.beat_bits);
    let slot_bits = bits_for(kept + in_flight).max(3);
    let kept = if kept > 1 { (1 << slot_bits) - in_flight } else { 1 };
    Plan { kept, prefetch, slot_bits, queue_bits: bits_for(trip + trip / 4) }
}

/// The lines that the unit has to remember.
fn kept_lines(spec: &LoadSpec, bus: &Bus) -> u32 {
    if bus.bank.fixed_latency {
        return 1;
    }
    let lines = |bytes: u64| bytes.div_ceil(bus.line_bytes().into()).min(u64::from(u16::MAX)) as u32 + 1;
    let streams = if spec.streams > 1 { spec.streams * lines(spec.bytes.into()) } else { 1 };
    let reused = match (spec.reuse, spec.pattern) {
        _ if !spec.cacheable => 1,
        (Reuse::None, Pattern::Sequential) => 1,
        (Reuse::Footprint(bytes), Pattern::Sequential) if lines(bytes) > MOST_KEPT => 1,
        (Reuse::Footprint(bytes), Pattern::Sequential) => lines(bytes),
        (Reuse::Footprint(bytes), _) => lines(bytes).max(DEFAULT_KEPT),
        // A load that skips data is likely to come back for the rest of each line.
        (Reuse::None | Reuse::Unknown, _) => DEFAULT_KEPT,
    };
    reused.max(streams).min(MOST_KEPT)
}

/// A prefetch takes a request's cycle, which only a narrow stream can spare.
fn prefetch_distance(spec: &LoadSpec, bus: &Bus) -> u32 {
    let streaming = spec.cacheable && spec.pattern == Pattern::Sequential && !bus.bank.fixed_latency;
    let distance = (bus.round_trip() * spec.bytes).div_ceil(bus.line_bytes()) + 1;
    if streaming && spec.awaited && 32 * spec.bytes <= bus.line_bytes() {
        distance.min(MOST_PREFETCHED)
    } else {
        0
    }
}

fn describe(plan: &Plan, bus: &Bus) -> String {
    let mut text = format!("coalesced into reads of {} bytes", bus.line_bytes());
    if plan.kept > 1 {
        text += &format!(", with a cache of {} bytes", plan.kept * bus.line_bytes());
    }
    if plan.prefetch > 0 {
        text += &format!(", prefetching {} bytes ahead", plan.prefetch * bus.line_bytes());
    }
    text
}

fn area(spec: &LoadSpec, plan: &Plan, bus: &Bus) -> Area {
    let (span, offsets) = (bus.span(spec.bytes, spec.align), bus.word_bytes / bus.align(spec.align));
    let (line_bits, ring_bits) = (bus.line_bits(), plan.slot_bits + bus.beat_bits);
    let ring = bus.ram_area(ring_bits, bus.width());
    let window = (span - u32::from(ring.rams > 0)) * bus.width();
    let mut area = ring
        + bus.shift_area(offsets, 8 * bus.align(spec.align), 8 * spec.bytes)
        + bus.queue_area(4, line_bits)
        + bus.queue_area(plan.queue_bits, ring_bits + offsets.ilog2() + 5)
        + logic(line_bits + 8 * ring_bits + 20, window + 8 * spec.bytes + line_bits + 4 * ring_bits + 12);
    if span > 1 {
        area += logic(5 * bus.word_bits() + 60, 2 * bus.word_bits() + 20);
    }
    if plan.kept > 1 {
        let (sets, entry) = (1 << plan.slot_bits, 2 * (line_bits + 6) + 1);
        area += bus.ram_area(plan.slot_bits, entry)
            + bus.mux_area(sets, 1)
            + logic(sets + 3 * entry, sets + entry);
    }
    if plan.prefetch > 0 {
        area += logic(4 * line_bits, 2 * line_bits);
    }
    area
}
