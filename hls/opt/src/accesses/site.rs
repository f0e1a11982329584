//! Where an access lies, in a form that makes neighbours quick to find.

use std::collections::HashMap;

use weir_analysis::{Affine, Analysis, OFFSET_BITS, may_alias};
use weir_ir::{Builder, Kernel, Order, Place, Value};

pub(crate) fn overlap(kernel: &Kernel, a: &Place, b: &Place) -> bool {
    match (a, b) {
        (Place::Global(a), Place::Global(b)) => {
            a.iter().any(|&x| b.iter().any(|&y| x == y || may_alias(kernel, x, y)))
        }
        _ => a == b,
    }
}

/// The widest power of two of bits that divides the lanes of all the stores.
pub(super) fn common_lane(kernel: &Kernel, stores: impl Iterator<Item = Value>) -> u32 {
    let lane = |store| kernel.data_width(store) / kernel.width(kernel.ops[store].args[0]);
    1 << stores.map(|store| lane(store).trailing_zeros()).min().unwrap_or(0)
}

/// The enable of each `bits` of a store's data, which must divide its own lanes.
pub(super) fn lanes(b: &mut Builder, store: Value, bits: u32) -> Vec<Value> {
    let enable = b.kernel.ops[store].args[0];
    let repeats = b.kernel.data_width(store) / b.width(enable) / bits;
    (0..b.width(enable)).flat_map(|index| vec![b.extract(enable, index, 1); repeats as usize]).collect()
}

/// Accesses with one place and one `base` are a constant apart.
#[derive(Clone, Copy)]
pub(super) struct Site<'k> {
    pub value: Value,
    pub place: &'k Place,
    pub base: usize,
    pub start: i128,
    pub end: i128,
    pub is_store: bool,
}

impl Site<'_> {
    pub fn may_meet(&self, other: &Self, kernel: &Kernel) -> bool {
        // Addresses are known modulo 2 to the 32.
        let gap = i128::from((other.start - self.start) as i32);
        let is_apart =
            self.base == other.base && (gap >= self.end - self.start || -gap >= other.end - other.start);
        !is_apart && overlap(kernel, self.place, other.place)
    }
}

pub(super) struct Sites<'a> {
    pub analysis: &'a Analysis<'a>,
    /// With whether the buffer's own address could be taken out.
    bases: HashMap<(Result<Affine, Value>, bool), usize>,
}

impl<'a> Sites<'a> {
    pub fn new(analysis: &'a Analysis<'a>) -> Self {
        Self { analysis, bases: HashMap::new() }
    }

    /// `None` for all but a load or store that may be moved.
    pub fn of(&mut self, value: Value) -> Option<Site<'a>> {
        self.analysis.kernel.ops[value].kind.access().filter(|access| access.order != Order::Volatile)?;
        self.of_any(value)
    }

    /// `None` for all but a load or store.
    pub fn of_any(&mut self, value: Value) -> Option<Site<'a>> {
        let (analysis, kernel) = (self.analysis, self.analysis.kernel);
        let access = kernel.ops[value].kind.access()?;
        let offset = analysis.offset(value);
        let form = offset.as_ref().unwrap_or(analysis.address(value));
        let (base, start) = match analysis.address_bits(value) {
            ..OFFSET_BITS => (Err(kernel.ops[value].args[1]), 0),
            _ => (Ok(form.without_constant()), i128::from(form.constant as i32)),
        };
        let next = self.bases.len();
        let base = *self.bases.entry((base, offset.is_some())).or_insert(next);
        let end = start + i128::from(analysis.bytes(value));
        Some(Site { value, place: &access.place, base, start, end, is_store: kernel.is_store(value) })
    }
}
