//! Units for a small, aligned access that is in no loop.

use super::bus::{Bus, logic};
use super::{LoadSpec, StoreSpec, Unit};
use crate::Cell;
use crate::cell::fixed_rtl;

pub(super) fn load(spec: &LoadSpec, bus: &Bus) -> Option<Unit> {
    let align = bus.align(spec.align);
    if !spec.once || spec.bytes > align {
        return None;
    }
    let parameters = [
        ("ADDRESS_BITS", bus.address_bits),
        ("BYTES", spec.bytes),
        ("ALIGN", align),
        ("WORD_BYTES", bus.word_bytes),
        ("BEAT_BITS", bus.beat_bits),
    ];
    let width = 8 * spec.bytes;
    let area = bus.mux_area(bus.word_bytes / align, width) + logic(12, width + bus.beat_bits + 3);
    Some(Unit {
        cell: Cell::fixed(vec![fixed_rtl!("global", "weir_lone_load")], &parameters, area),
        latency: bus.round_trip() + 1,
        hit_latency: bus.round_trip() + 1,
        description: format!("one read of {} bytes", bus.line_bytes()),
        bus: bus.read_ports(),
    })
}

pub(super) fn store(spec: &StoreSpec, bus: &Bus) -> Option<Unit> {
    if !spec.once || spec.lanes > 1 || !spec.bytes.is_power_of_two() || spec.bytes > bus.align(spec.align) {
        return None;
    }
    let parameters = [
        ("ADDRESS_BITS", bus.address_bits),
        ("BYTES", spec.bytes),
        ("WORD_BYTES", bus.word_bytes),
        ("BURST_BITS", bus.burst_bits),
    ];
    let area = logic(6 + bus.word_bytes / spec.bytes, 2);
    Some(Unit {
        cell: Cell::fixed(vec![fixed_rtl!("global", "weir_lone_store")], &parameters, area),
        latency: 3,
        hit_latency: 3,
        description: format!("one write of {} bytes", spec.bytes),
        bus: bus.write_ports(),
    })
}
