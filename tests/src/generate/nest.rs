//! The nests of dense linear algebra and image processing, which the optimiser tiles, widens and
//! gives line buffers.

use super::index::MAX_INDEX;
use super::types::{Element, Type, UINT};
use super::{Array, Bounded, Counter, Generator, Shape};
use crate::shrink::{optional, or_else};

impl Generator {
    pub(super) fn regular_nests(&mut self) -> String {
        let nests =
            |this: &mut Self| (0..this.pick(&[1, 1, 2])).map(|_| optional(this.regular_nest())).collect();
        if !self.features.time_steps && self.chance(0.85) {
            return nests(self);
        }
        let (t, steps) = (self.name("t"), Bounded::constant(self.between(2, 3)));
        // Time steps repeat the same accesses, so their counter indexes nothing.
        let body: String = self.with_counter(&t, &steps, |this| {
            this.state.scope.counters.pop();
            nests(this)
        });
        format!("for (int {t} = 0; {t} < {}; {t}++) {{\n{body}}}\n", steps.text)
    }

    fn regular_nest(&mut self) -> String {
        if self.features.private_rows
            && let Some(text) = self.private_rows()
        {
            return text;
        }
        if self.features.wavefronts
            && let Some(text) = self.wavefront()
        {
            return text;
        }
        if self.features.pivots
            && let Some(text) = self.elimination()
        {
            return text;
        }
        if self.chance(0.35)
            && let Some(text) = if self.chance(0.3) { self.compaction() } else { self.idiom() }
        {
            return text;
        }
        let depth = self.pick(&[1, 2, 2, 2, 3]);
        self.regular_loops(depth, &|this| this.cell())
    }

    fn regular_loops(&mut self, depth: u32, body: &dyn Fn(&mut Self) -> String) -> String {
        let Some(end) = (0..4).find_map(|_| self.trip_count()).filter(|_| depth > 0) else {
            return body(self);
        };
        let (i, outer) = (self.name("i"), self.state.scope.counters.last().cloned());
        let (start, stop) = match (self.between(0, 19), outer) {
            (0..3, _) => ("1".into(), format!("{} - 1", end.text)),
            (3, Some(outer)) => (outer.value.text, end.text.clone()),
            (4, Some(outer)) => ("0".into(), format!("min({} + 1, {})", outer.value.text, end.text)),
            (5, _) if self.features.other_counting => ("0".into(), format!("{} / 2", end.text)),
            (6, _) if self.features.other_counting => (format!("{} / 2", end.text), end.text.clone()),
            _ => ("0".into(), end.text.clone()),
        };
        let head = self.regular_head(&i, &start, &stop);
        let inside = self.with_counter(&i, &end, |this| {
            let before = if depth > 1 && this.chance(0.15) { optional(this.cell()) } else { String::new() };
            before + &this.regular_loops(depth - 1, body)
        });
        format!("{head}{inside}}}\n")
    }

    /// Opens a loop whose counter lies from `start` to below `stop`.
    pub(super) fn regular_head(&mut self, i: &str, start: &str, stop: &str) -> String {
        if !self.features.other_counting {
            return format!("for (int {i} = {start}; {i} < {stop}; {i}++) {{\n");
        }
        let step = self.pick(&[1, 1, 1, 1, 2, 3]);
        match self.between(0, 11) {
            0..3 => format!("for (int {i} = {stop} - 1; {i} >= {start}; {i} -= {step}) {{\n"),
            3..9 if self.features.unsigned_indices => {
                let ty = self.pick(&["uint", "uint", "size_t"]);
                let head = format!("for ({ty} {i}_ = {start}; {i}_ < {stop}; {i}_ += {step})");
                format!("if ({stop} >= 0) {head} {{\nint {i} = {i}_;\n")
            }
            _ => format!("for (int {i} = {start}; {i} < {stop}; {i} += {step}) {{\n"),
        }
    }

    /// A loop that moves a cursor on under a condition, and stores or loads there.
    fn compaction(&mut self) -> Option<String> {
        let ((target, ty), end) = (self.matrix(true)?, self.trip_count()?);
        let (i, cursor, start, stride) =
            (self.name("i"), self.name("cursor"), self.between(0, 2), self.pick(&[1, 1, 2]));
        self.reserve_in(&target, (end.high + start + 1) * stride + 1);
        let place = format!("{}[{cursor} * {stride}]", target.name);
        let body = self.with_counter(&i, &end, |this| {
            let (keep, value) = (format!("{} & 2", this.term(UINT)), this.term(ty));
            let own = this.subscript(&target, &this.state.scope.counters.clone());
            match this.between(0, 3) {
                0 => format!("{place} = {value};\n{cursor} += ({keep}) != 0;\n"),
                1 => format!("if ({keep}) {{\n{own} = {place};\n{cursor}++;\n}}\n"),
                _ => format!("if ({keep}) {{\n{place} = {value};\n{cursor}++;\n}}\n"),
            }
        });
        Some(format!(
            "{{\nint {cursor} = {start};\nfor (int {i} = 0; {i} < {}; {i}++) {{\n{body}}}\n}}\n",
            end.text
        ))
    }

    /// Computes one element: from a window, by a scatter, or by a reduction in a variable or in place.
    fn cell(&mut self) -> String {
        let Some((target, ty)) = self.matrix(true) else { return self.statement() };
        let place = self.subscript(&target, &self.state.scope.counters.clone());
        let (sum, depth) = (self.name("sum"), self.pick(&[1, 1, 1, 2]));
        let reduce = |this: &mut Self, into: &str| {
            this.regular_loops(depth, &|this| {
                let term = this.term(ty);
                format!("{into} = {};\n", this.combine(ty, into, &term))
            })
        };
        match self.between(0, 12) {
            0..4 => {
                let window = self.window(ty);
                let value = if self.chance(0.3) { self.combine(ty, &place, &window) } else { window };
                format!("{place} = {value};\n")
            }
            10.. => self.scatter(&target, ty),
            4..7 => format!("{{\n{ty} {sum} = 0;\n{}{place} = {sum};\n}}\n", reduce(self, &sum)),
            _ => {
                let start = self.constant(ty);
                let start = if self.chance(0.5) { start } else { self.combine(ty, &place, &start) };
                optional(format!("{place} = {start};\n")) + &reduce(self, &place)
            }
        }
    }

    /// Updates an element that the data chooses, as a histogram does, and may read another.
    fn scatter(&mut self, target: &Array, ty: Type) -> String {
        let (key, bins) = (self.name("key"), self.pick(&[2, 7, 64, 1000, 5000]));
        self.reserve_in(target, bins + 1);
        let choice = format!("int {key} = {} % {bins}u;\n", self.term(UINT));
        let (from, step) = (self.pick(&["", "", " + 1", " / 2"]), self.term(ty));
        let update = self.combine(ty, &format!("{}[{key}{from}]", target.name), &step);
        let guard = if self.chance(0.3) { format!("if ({}) ", self.condition()) } else { String::new() };
        format!("{{\n{choice}{guard}{}[{key}] = {update};\n}}\n", target.name)
    }

    pub(super) fn matrix(&mut self, writable: bool) -> Option<(Array, Type)> {
        let is_plain =
            |array: &Array| matches!((&array.shape, array.element), (Shape::Buffer(_), Element::Plain(_)));
        let array = self.array(|array| is_plain(array) && array.writable == writable)?;
        let ty = array.element.members()[0].1;
        Some((array, ty))
    }

    /// Some of the counters, in row-major order or transposed.
    pub(super) fn subscript(&mut self, array: &Array, counters: &[Counter]) -> String {
        let mut used = counters.to_vec();
        while used.len() > 2 && self.chance(0.8) || used.len() > 1 && self.chance(0.2) {
            used.remove(self.between(0, used.len() as i64 - 1) as usize);
        }
        if self.chance(0.2) {
            used.reverse();
        }
        self.near(array, &used, &[])
    }

    /// The element at these counters, each moved by its offset.
    fn near(&mut self, array: &Array, counters: &[Counter], offsets: &[i64]) -> String {
        let mut index = Bounded::constant(0);
        for (at, Counter { value, extent }) in counters.iter().enumerate() {
            let offset = Bounded::constant(offsets.get(at).copied().unwrap_or(0));
            let mut value = value.clone();
            // From the far end. A convolution's counter has gone past that.
            if self.features.other_counting && value.high < extent.high && self.chance(0.12) {
                value.text = format!("({} - 1 - ({}))", extent.text, value.text);
            }
            if self.features.unsigned_indices {
                value.text = format!("(uint)({})", value.text);
            }
            let wider = index.times(extent).plus(&value.plus(&offset));
            index = if wider.high <= MAX_INDEX { wider } else { index };
        }
        self.reserve_in(array, index.high + 1);
        format!("{}[{}]", array.name, index.text)
    }

    pub(super) fn term(&mut self, ty: Type) -> String {
        let [a, b] = [(); 2].map(|()| {
            let in_place = self.chance(0.12);
            let Some((array, from)) = self.matrix(in_place) else { return self.constant(ty) };
            let mut counters = self.state.scope.counters.clone();
            // As in a convolution.
            if counters.len() > 1 && self.chance(0.15) {
                let tap = counters.pop().expect("there are two").value;
                let moved = self.between(0, counters.len() as i64 - 1) as usize;
                counters[moved].value = counters[moved].value.plus(&tap);
            }
            let element = self.subscript(&array, &counters);
            or_else(&format!("({ty})1"), self.convert(element, from, ty))
        });
        let widened =
            if ty.is_float() || ty.lanes > 1 { String::new() } else { format!("({})", ty.wrapping()) };
        if self.chance(0.75) { format!("({ty})({widened}{a} * {b})") } else { a }
    }

    fn window(&mut self, ty: Type) -> String {
        let in_place = self.chance(0.25);
        let Some((array, from)) = self.matrix(in_place) else { return self.term(ty) };
        let counters = self.state.scope.counters.clone();
        (0..self.between(1, 6)).fold(self.term(ty), |sum, _| {
            let offsets: Vec<_> = counters.iter().map(|_| self.between(0, 2)).collect();
            let tap = self.near(&array, &counters, &offsets);
            let tap = or_else(&format!("({ty})1"), self.convert(tap, from, ty));
            format!("({ty})({})", self.combine(ty, &sum, &tap))
        })
    }
}
