//! Moves data between the accesses of the source and the words of the banks.

use weir_ir::{Binary, Compare, OpKind, Value};

use crate::array::Use;
use crate::traffic::Placement;
use crate::wires::{Slice, Wires};

/// The part of a word that one bit of a store's enable covers.
#[derive(Clone, Copy)]
pub struct Lane {
    enable: Slice,
    data: Slice,
}

/// A load's value, from the words that it asked for.
pub fn gather(w: &mut Wires, access: &Use, placement: &Placement, words: &[Value]) -> Value {
    let (start, step, bits) =
        (placement.start as u32 * 8, placement.step as u32 * 8, access.bytes as u32 * 8);
    let words: Vec<_> = words.iter().map(|&word| w.whole(word)).collect();
    let mut value = w.join(&words);
    if placement.reach == 1 {
        return w.extract(value, start, bits);
    }
    // A window of whole steps moves, so that the loads within one share its multiplexers.
    let (within, window) = (start % step, (start % step + bits).next_multiple_of(step));
    let amount = w.number(placement.amount, placement.amount_bits());
    let mut skipped = start - within;
    for bit in (0..placement.amount_bits()).rev() {
        let (distance, condition) = (step << bit, w.extract(amount, bit, 1));
        let [near, far] = [0, distance].map(|by| w.extract(value, skipped + by, window + distance - step));
        (value, skipped) = (w.select(condition, far, near), 0);
    }
    w.extract(value, within, bits)
}

/// What a store puts in each lane from the start of its first word on.
pub fn scatter(w: &mut Wires, access: &Use, placement: &Placement, lane_bytes: u64) -> Vec<Option<Lane>> {
    let [enable, data] = [0, 2].map(|arg| w.b.kernel.ops[access.access].args[arg]);
    let lane_bits = lane_bytes as u32 * 8;
    let lane = |index: u64| Lane {
        enable: Slice::of(enable, (index * lane_bytes / access.lane_bytes) as u32, 1),
        data: Slice::of(data, index as u32 * lane_bits, lane_bits),
    };
    let own: Vec<_> = (0..access.bytes / lane_bytes).map(lane).collect();
    let mut lanes = vec![None; (placement.start / lane_bytes) as usize];
    if placement.reach == 1 {
        lanes.extend(own.into_iter().map(Some));
        return lanes;
    }
    let (amount, step) =
        (w.number(placement.amount, placement.amount_bits()), (placement.step / lane_bytes) as u32);
    if placement.is_repeated(access.bytes) {
        for place in 0..placement.reach {
            let place = w.constant(place.into(), placement.amount_bits());
            let here = w.op(OpKind::Compare(Compare::Equal), &[amount, place], 1);
            let enable = Some(w.when(here, enable));
            let moved = |lane: &Lane| Lane { enable: Slice { value: enable, ..lane.enable }, ..*lane };
            lanes.extend((0..step as usize).map(|index| own.get(index).map(moved)));
        }
        return lanes;
    }
    let enables: Vec<_> = own.iter().map(|lane| lane.enable).collect();
    let [enables, data] = [(w.join(&enables), 1), (data, lane_bits)].map(|(value, unit)| {
        (0..placement.amount_bits()).fold(value, |value, bit| {
            let (value, gap, condition) =
                (w.whole(value), Slice::zeros((step * unit) << bit), w.extract(amount, bit, 1));
            let (moved, unmoved) = (w.join(&[gap, value]), w.join(&[value, gap]));
            w.select(condition, moved, unmoved)
        })
    });
    let shifted = |index| Lane {
        enable: Slice::of(enables, index, 1),
        data: Slice::of(data, index * lane_bits, lane_bits),
    };
    lanes.extend((0..w.b.width(enables)).map(|index| Some(shifted(index))));
    lanes
}

/// Two stores' lanes of one word. They are never both enabled, or one would depend on the other.
pub fn overlay(w: &mut Wires, below: Option<Lane>, above: Option<Lane>) -> Option<Lane> {
    let (Some(below), Some(above)) = (below, above) else { return above.or(below) };
    let [first, old, second, new] =
        [below.enable, below.data, above.enable, above.data].map(|slice| w.join(&[slice]));
    let (enable, data) = (w.binary(Binary::Or, first, second), w.select(second, new, old));
    Some(Lane { enable: w.whole(enable), data: w.whole(data) })
}

/// The enable and the data of a whole word.
pub fn pack(w: &mut Wires, lanes: &[Option<Lane>], lane_bytes: u64) -> (Value, Value) {
    let idle = Lane { enable: Slice::zeros(1), data: Slice::zeros(lane_bytes as u32 * 8) };
    let (enables, data): (Vec<_>, Vec<_>) =
        lanes.iter().map(|lane| lane.unwrap_or(idle)).map(|l| (l.enable, l.data)).unzip();
    (w.join(&enables), w.join(&data))
}
