//! Array elements, at indices that stay in bounds.

use rand::seq::SliceRandom;

use super::types::{Type, UINT};
use super::{Array, Bounded, Generator, Shape};
use crate::shrink::or_else;

/// In elements.
pub const MAX_INDEX: i64 = 14_000;
/// The least length of a buffer, in elements, or of each work-item's share of one.
pub const MIN_EXTENT: i64 = 16;

impl Generator {
    /// An element or one of its members, and its type.
    pub(super) fn member(&mut self, array: &Array) -> (String, Type) {
        let (member, ty) = self.pick(&array.element.members());
        (self.element_of(array) + member, ty)
    }

    pub(super) fn element_of(&mut self, array: &Array) -> String {
        let subscripts: String = match array.shape {
            Shape::Fixed(ref extents) => {
                let single = extents.len() > 1;
                extents.iter().map(|&extent| format!("[{}]", self.index_below(extent, single))).collect()
            }
            Shape::Buffer(param) => format!("[{}]", self.buffer_index(param, array.writable)),
        };
        format!("{}{subscripts}", array.name)
    }

    fn index_below(&mut self, extent: i64, single: bool) -> String {
        let index = self.any_index(single);
        let text = match index.text {
            text if index.high < extent => text,
            text if extent.count_ones() == 1 && self.chance(0.7) => format!("(({text}) & {})", extent - 1),
            text if self.chance(0.3) => format!("min({text}, {})", extent - 1),
            text => format!("({text}) % {extent}"),
        };
        or_else("0", text)
    }

    /// A work-item keeps to its own share of a buffer that is written.
    fn buffer_index(&mut self, param: usize, writable: bool) -> String {
        let index = match self.state.item.clone().filter(|_| writable) {
            Some(item) => {
                let text = if self.chance(0.4) { "0".into() } else { self.index_below(MIN_EXTENT, true) };
                let own = Bounded { text, low: 0, high: MIN_EXTENT - 1 };
                match (self.seed + param as u64) % 4 {
                    0 => item.times(&Bounded::constant(MIN_EXTENT)).plus(&own),
                    1 => own.times(&Bounded::constant(item.high + 1)).plus(&item),
                    _ => item,
                }
            }
            None => {
                let index = self.any_index(false);
                Bounded { text: or_else("0", index.text), ..index }
            }
        };
        self.reserve(param, index.high + 1);
        index.text
    }

    pub(super) fn reserve(&mut self, param: usize, elements: i64) {
        self.state.extents[param] = self.state.extents[param].max(elements);
    }

    pub(super) fn reserve_in(&mut self, array: &Array, elements: i64) {
        if let Shape::Buffer(param) = array.shape {
            self.reserve(param, elements);
        }
    }

    /// Never negative. With `single`, it seldom has more than one counter.
    pub(super) fn any_index(&mut self, single: bool) -> Bounded {
        if self.features.gathers && self.chance(0.2) {
            let extent = self.pick(&[2, 4, 7, 16, 64]);
            let text = format!("(int)({} % {extent}u)", self.expression(UINT, 0));
            return Bounded { text, low: 0, high: extent - 1 };
        }
        let mut counters = self.state.scope.counters.clone();
        if single || self.chance(0.25) {
            counters.shuffle(&mut self.rng);
        }
        let mut index = Bounded::constant(0);
        let mut stride = Bounded::constant(self.pick(&[1, 1, 1, 1, 1, 1, 1, 1, 2, 3, -1]));
        for counter in counters.iter().rev() {
            let sum = counter.value.times(&stride).plus(&index);
            if !self.chance(if single && index.text != "0" { 0.15 } else { 0.8 })
                || sum.high - sum.low > MAX_INDEX
            {
                continue;
            }
            index = sum;
            // Otherwise the next counter slides a window, as in a filter.
            if self.chance(0.75) {
                stride = stride.times(&counter.extent);
            }
        }
        let offset = self.pick(&[0, 0, 0, 0, 0, 1, 1, 2, 3, 5]) - index.low.min(0);
        index = index.plus(&Bounded::constant(offset));
        if self.chance(0.08) { index.plus(&self.size()) } else { index }
    }

    pub(super) fn size(&mut self) -> Bounded {
        self.pick(&self.state.sizes.clone())
    }
}
