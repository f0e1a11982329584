//! Loops that are safe to speed up only for some sizes and data, so that the optimiser has to prove or test it.

use super::types::{Type, UINT};
use super::{Array, Bounded, Generator};
use crate::shrink::optional;

impl Generator {
    pub(super) fn idiom(&mut self) -> Option<String> {
        let (target, ty) = self.matrix(true)?;
        let text = match self.between(0, 5) {
            0 | 1 => self.streams(&target, ty),
            2 => self.refilled_row(&target, ty),
            3 => self.running_sum(&target, ty),
            4 => self.delay_line(&target, ty),
            _ => self.cursors(&target, ty),
        };
        Some(format!("{{\n{}}}\n", text?))
    }

    /// Walks two parts of a buffer, which may overlap, touch or lie apart, and may swap them between steps.
    fn streams(&mut self, target: &Array, ty: Type) -> Option<String> {
        let count = self.size().plus(&Bounded::constant(self.pick(&[0, 47, 48, 70])));
        let (stride, steps) = (self.pick(&[1, 1, 1, 2]), self.between(1, 3));
        let near = [0, 1, count.high * stride - 1, count.high * stride, count.high * stride + 1, 300];
        let size = self.size();
        let offset = size.plus(&Bounded::constant((self.pick(&near) - size.high).max(0)));
        self.reserve_in(target, offset.high + stride * count.high + 3);
        let (i, [p, q], name) = (self.name("i"), ["p", "q"].map(|it| self.name(it)), &target.name);
        let [to, from] = [&p, &q].map(|pointer| {
            let index = if self.chance(0.25) { format!("{} - 1 - {i}", count.text) } else { i.clone() };
            format!("{pointer}[({index}) * {stride} + {}]", self.pick(&[0, 0, 1]))
        });
        let value = self.combine(ty, &to, &from);
        let twin = self.matrix(true).filter(|(other, own)| *own == ty && other.name != *name);
        let second = match twin {
            Some((other, _)) => {
                self.reserve_in(&other, stride * count.high + 3);
                format!("(__global {ty} *){}", other.name)
            }
            None => format!("{p} + {}", offset.text),
        };
        let also =
            if self.chance(0.3) { format!("{from} = {};\n", self.constant(ty)) } else { String::new() };
        let swap = optional(format!("__global {ty} *other = {p};\n{p} = {q};\n{q} = other;\n"));
        let (head, end) = match self.chance(0.3) {
            true => (format!("int left = {}; left > 0; left /= 2", count.text), "left"),
            false => (format!("int step = 0; step < {steps}; step++"), count.text.as_str()),
        };
        Some(format!(
            "__global {ty} *{p} = (__global {ty} *){name}, *{q} = {second};\n\
             for ({head}) {{\nfor (int {i} = 0; {i} < {end}; {i}++) {{\n{to} = {value};\n{also}}}\n{swap}}}\n"
        ))
    }

    /// An array from outside a loop, which each iteration fills in whole or in part.
    fn refilled_row(&mut self, target: &Array, ty: Type) -> Option<String> {
        let (rows, [row, i, k]) = (self.trip_count()?, ["row", "i", "k"].map(|it| self.name(it)));
        let body = self.with_counter(&i, &rows, |this| {
            let length = this.trip_count()?;
            let filled = this.pick(&[length.clone(), Bounded::constant(length.high)]);
            let whole = filled.text.clone();
            let some = this.pick(&["", "", "", " - 1", " / 2"]);
            let end = if some.is_empty() { whole } else { format!("({i} ? ({whole}){some} : {whole})") };
            let value = this.with_counter(&k, &filled, |this| this.term(ty));
            let place = this
                .with_counter(&k, &length, |this| this.subscript(target, &this.state.scope.counters.clone()));
            let index = this.pick(&[k.clone(), format!("{} - 1 - {k}", length.text), format!("{k} / 2")]);
            let fill = format!("for (int {k} = 0; {k} < {end}; {k}++) {row}[{k}] = {value};\n");
            let update = this.combine(ty, &format!("{row}[{index}]"), &place);
            // An array needs an element.
            (length.high > 0).then(|| {
                (
                    length.high,
                    format!("{fill}for (int {k} = 0; {k} < {}; {k}++) {place} = {update};\n", length.text),
                )
            })
        });
        body.map(|(length, body)| {
            format!("{ty} {row}[{length}];\nfor (int {i} = 0; {i} < {}; {i}++) {{\n{body}}}\n", rows.text)
        })
    }

    /// Sweeps over a private matrix in loops of run-time length. In a flat array they may run past a row.
    pub(super) fn private_rows(&mut self) -> Option<String> {
        let ((target, ty), [rows, columns]) = (self.matrix(true)?, [self.size(), self.size()]);
        let [m, t, i, j, y] = ["m", "t", "i", "j", "y"].map(|it| self.name(it));
        let (is_flat, steps, widest) = (self.chance(0.5), self.between(1, 3), columns.high + 2);
        let pitches = [widest, widest + 1, widest + 14, 32.max(widest), widest - 1, widest - 2, 16];
        let pitch = self.pick(&pitches[..if is_flat { 7 } else { 4 }]).max(1);
        let size = (rows.high + 2) * pitch + if is_flat { widest } else { 0 };
        (size <= 2048 && self.affords(size.max(steps * rows.high * columns.high))).then_some(())?;
        self.reserve_in(&target, size);
        let (shape, each) = match is_flat {
            true => (format!("[{size}]"), format!("{m}[{i}]")),
            false => (format!("[{}][{pitch}]", rows.high + 2), format!("{m}[{i} / {pitch}][{i} % {pitch}]")),
        };
        let [to, from, beside] = [(); 3].map(|()| {
            let [row, column] = [&i, &j].map(|it| format!("({it} + {})", self.pick(&[0, 1, 1, 1, 2])));
            if is_flat { format!("{m}[{row} * {pitch} + {column}]") } else { format!("{m}[{row}][{column}]") }
        });
        let other = self.pick(&[beside, y.clone()]);
        let (start, value, name) = (self.constant(ty), self.combine(ty, &from, &other), &target.name);
        let all = format!("for (int {i} = 0; {i} < {size}; {i}++)");
        Some(format!(
            "{{\n{ty} {m}{shape};\n{all} {each} = {name}[{i}];\n\
             for (int {t} = 0; {t} < {steps}; {t}++) for (int {i} = 0; {i} < {}; {i}++) {{\n{ty} {y} = {start};\n\
             for (int {j} = 0; {j} < {}; {j}++) {to} = {y} = {value};\n}}\n{all} {name}[{i}] = {each};\n}}\n",
            rows.text, columns.text
        ))
    }

    /// Updates each row of a matrix from a pivot row, which may or may not be among them.
    pub(super) fn elimination(&mut self) -> Option<String> {
        let ((target, ty), end) = (self.matrix(true)?, self.trip_count()?);
        let other = self.trip_count()?;
        let [rows, columns] = [0.15, 0.3].map(|odds| if self.chance(odds) { &other } else { &end });
        self.affords(end.high * rows.high * columns.high).then_some(())?;
        let last = (end.high.max(rows.high) + 1) * columns.high + end.high;
        self.reserve_in(&target, last + 1);
        let [k, i, j, sum] = ["k", "i", "j", "sum"].map(|it| self.name(it));
        let at = |row: &str, column: &str| format!("{}[({row}) * {} + {column}]", target.name, columns.text);
        let pivot = self.pick(&[k.clone(), k.clone(), k.clone(), format!("{k} + 1"), "0".into()]);
        let step = format!("({ty})({})", self.combine(ty, &at(&i, &k), &at(&pivot, &j)));
        let update = format!("{} = {};\n", at(&i, &j), self.combine(ty, &at(&i, &j), &step));
        let head = self.regular_head(&i, "0", &rows.text);
        let skip = if self.chance(0.3) { format!("if ({i} != {k}) ") } else { String::new() };
        let count = if self.chance(0.3) { format!("{sum} += {i} ^ {k};\n") } else { String::new() };
        Some(format!(
            "{{\nuint {sum} = 0;\nfor (int {k} = 0; {k} < {}; {k}++) {head}{skip}for (int {j} = 0; {j} < {}; {j}++) {update}{count}}}\n\
             {}[{last}] = {};\n}}\n",
            end.text,
            columns.text,
            target.name,
            self.convert(sum.clone(), UINT, ty)
        ))
    }

    fn running_sum(&mut self, target: &Array, ty: Type) -> Option<String> {
        let (end, [sum, i]) = (self.trip_count()?, ["sum", "i"].map(|it| self.name(it)));
        let body = self.with_counter(&i, &end, |this| {
            let mut body = String::new();
            for _ in 0..this.between(2, 3) {
                let guard =
                    if this.chance(0.6) { format!("if ({} & 2) ", this.term(UINT)) } else { String::new() };
                body += &optional(format!("{guard}{sum} {}= {};\n", this.pick(&["+", "-"]), this.term(UINT)));
                let place = this.subscript(target, &this.state.scope.counters.clone());
                if this.chance(0.6) {
                    body += &format!("{place} = {};\n", this.convert(sum.clone(), UINT, ty));
                }
            }
            body
        });
        Some(format!("uint {sum} = 1;\nfor (int {i} = 0; {i} < {}; {i}++) {{\n{body}}}\n", end.text))
    }

    /// A shift register that each run of a loop starts from one value, and that may feed itself.
    fn delay_line(&mut self, target: &Array, ty: Type) -> Option<String> {
        let (runs, [line, run, i, k]) =
            (self.trip_count()?, ["line", "run", "i", "k"].map(|it| self.name(it)));
        let last = self.pick(&[1, 2, 4, 8, 13, 20]);
        let body = self.with_counter(&run, &runs, |this| {
            let (start, end) = (this.term(ty), this.trip_count()?);
            let step = this.with_counter(&i, &end, |this| {
                let (term, place) = (this.term(ty), this.subscript(target, &this.state.scope.counters.clone()));
                let tap = format!("{line}[{}]", this.between(0, last));
                let next = if this.chance(0.6) { this.combine(ty, &tap, &term) } else { term };
                format!(
                    "{ty} next = {next};\n{place} = {line}[0];\n#pragma unroll\n\
                     for (int {k} = 0; {k} < {last}; {k}++) {line}[{k}] = {line}[{k} + 1];\n{line}[{last}] = next;\n"
                )
            });
            Some(format!(
                "{ty} start = {start}, {line}[{last} + 1];\nfor (int {k} = 0; {k} <= {last}; {k}++) {line}[{k}] = start;\n\
                 for (int {i} = 0; {i} < {}; {i}++) {{\n{step}}}\n",
                end.text
            ))
        });
        Some(format!("for (int {run} = 0; {run} < {}; {run}++) {{\n{}}}\n", runs.text, body?))
    }

    /// Several stores to one buffer, at cursors that the data moves and that may meet.
    fn cursors(&mut self, target: &Array, ty: Type) -> Option<String> {
        let (end, [low, high, i]) = (self.trip_count()?, ["low", "high", "i"].map(|it| self.name(it)));
        self.reserve_in(target, 4 * end.high + 1);
        let body = self.with_counter(&i, &end, |this| {
            let stores = (0..this.between(2, 4)).map(|at| {
                let (test, value) = (this.term(UINT), this.term(ty));
                let cursor = this.pick(&[format!("{low}++"), format!("{high}--"), format!("{low} / 2")]);
                let joint = if at > 0 && this.chance(0.5) { "else " } else { "" };
                format!("{joint}if ({test} & 4) {}[{cursor}] = {value};\n", target.name)
            });
            stores.collect::<String>()
        });
        Some(format!(
            "int {low} = 0, {high} = {};\nfor (int {i} = 0; {i} < {}; {i}++) {{\n{body}}}\n",
            4 * end.high,
            end.text
        ))
    }
}
