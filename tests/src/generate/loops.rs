//! Loops, which all end however they are shrunk.

use super::types::{Element, UINT};
use super::{Bounded, Counter, Generator, Shape, weight};
use crate::shrink::optional;

pub type Body<'a> = &'a dyn Fn(&mut Generator) -> String;

impl Generator {
    /// Whether a loop of so many trips keeps the launch short.
    pub(super) fn affords(&self, trips: i64) -> bool {
        self.state.scope.runs * trips <= self.features.max_runs
    }

    pub(super) fn any_loop(&mut self, body: Body) -> Option<String> {
        let end = self.trip_count()?;
        let name = self.name("i");
        let irregular = self.features.irregular_loops;
        let (i, n) = (&name, &end.text);
        let mut is_constant = n.parse::<i64>().is_ok();
        let plain = format!("for (int {i} = 0; {i} < {n}; {i}++) {{\n");
        let (head, tail) = self.one_of(&[
            (16, &|_| Some((plain.clone(), None))),
            (2, &|this| {
                Some((format!("for (int {i} = {}; {i} < {n}; {i}++) {{\n", this.between(1, 3)), None))
            }),
            (2, &|_| Some((format!("for (int {i} = {n} - 1; {i} >= 0; {i}--) {{\n"), None))),
            (2, &|this| {
                Some((format!("for (int {i} = 0; {i} <= {n} - 1; {i} += {}) {{\n", this.between(1, 4)), None))
            }),
            (3, &|this| {
                let ty = if end.high < 256 {
                    this.pick(&["uint", "size_t", "long", "short", "uchar"])
                } else {
                    "size_t"
                };
                let relation = this.pick(&["<", "!="]);
                let head = format!("for ({ty} {i}_ = 0; {i}_ {relation} {n}; {i}_++) {{\nint {i} = {i}_;\n");
                Some((head, None))
            }),
            (weight(irregular, 2), &|_| Some((format!("for (int {i} = 1; {i} < {n}; {i} *= 2) {{\n"), None))),
            (weight(irregular, 2), &|_| {
                Some((format!("for (int {i} = {n} / 2; {i} > 0; {i} >>= 1) {{\n"), None))
            }),
            (weight(irregular, 4), &|this| {
                let outer = this.state.scope.counters.last()?.value.text.clone();
                let head = match this.chance(0.5) {
                    true => format!("for (int {i} = {outer}; {i} < {n}; {i}++) {{\n"),
                    false => format!("for (int {i} = 0; {i} < min({outer}, {n}); {i}++) {{\n"),
                };
                Some((head, Some("}\n".into())))
            }),
            (weight(irregular && end.high > 0, 3), &|this| {
                let trips = format!("{i}_end = {} % {}u", this.expression(UINT, 0), end.high + 1);
                Some((format!("for (int {i} = 0, {trips}; {i} < {i}_end; {i}++) {{\n"), Some("}\n".into())))
            }),
            (weight(irregular, 3), &|this| {
                let more = this.with_counter(i, &end, Self::condition);
                Some((format!("for (int {i} = 0; {i} < {n} && {more}; {i}++) {{\n"), Some("}\n".into())))
            }),
            (weight(irregular && end.high > 0, 3), &|this| {
                let more = this.with_counter(i, &end, Self::condition);
                Some((
                    format!("{{\nint {i} = 0;\ndo {{\n"),
                    Some(format!("}} while (++{i} < {n} && {more});\n}}\n")),
                ))
            }),
            (weight(self.features.loose_guards && end.high > 0, 16), &|this| {
                let [first, start] = [(); 2].map(|()| this.between(0, end.high - 1));
                let limit = format!("{n}{}", this.pick(&["", " / 2", " - 2"]));
                Some((
                    format!("{{\nint {i} = {first}, {i}_ = {start};\nif ({i} < {limit}) do {{\n"),
                    Some(format!("}} while ({i} = ++{i}_, {i}_ < {limit});\n}}\n")),
                ))
            }),
        ]);
        is_constant &= head == plain;
        let pragma = if head.starts_with("for") {
            self.pragma(is_constant.then_some(end.high))
        } else {
            String::new()
        };
        let body = self.with_counter(i, &end, |this| {
            (this.state.scope.may_break, this.state.scope.may_continue) = (true, true);
            body(this)
        });
        Some(format!("{pragma}{head}{body}{}", tail.as_deref().unwrap_or("}\n")))
    }

    pub(super) fn trip_count(&mut self) -> Option<Bounded> {
        let end = match self.chance(0.5) {
            true => self.size(),
            false => {
                Bounded::constant(self.pick(&[1, 2, 3, 3, 4, 4, 5, 8, 8, 12, 16, 16, 17, 32, 64, 100, 256]))
            }
        };
        self.affords(end.high.max(1)).then_some(end)
    }

    /// Makes what stands inside a loop whose counter stays below `end`.
    pub(super) fn with_counter<T>(
        &mut self,
        name: &str,
        end: &Bounded,
        inside: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.scoped(|this| {
            let value = Bounded { text: name.into(), low: 0, high: (end.high - 1).max(0) };
            let scope = &mut this.state.scope;
            scope.counters.push(Counter { value, extent: end.clone() });
            scope.runs *= end.high.max(1);
            scope.depth += 1;
            (scope.may_break, scope.may_continue) = (false, false);
            inside(this)
        })
    }

    fn pragma(&mut self, trips: Option<i64>) -> String {
        if !(self.features.pragmas && self.chance(0.4)) {
            return String::new();
        }
        let unroll = if trips.is_some_and(|trips| trips <= 5) { "unroll" } else { "unroll 2" };
        let others = [
            "unroll 1",
            "unroll 3",
            "loop_coalesce",
            "max_concurrency 1",
            "max_concurrency 2",
            "max_interleaving 1",
            "speculated_iterations 0",
            "disable_loop_pipelining",
            "nofusion",
        ];
        optional(format!("#pragma {}\n", if self.chance(0.4) { unroll } else { self.pick(&others) }))
    }

    /// A loop with a second entry.
    pub(super) fn irreducible_loop(&mut self) -> Option<String> {
        let end = self.trip_count().filter(|end| end.high > 0)?;
        let (i, label, skip) = (self.name("i"), self.name("middle"), self.condition());
        let [first, second] = [(); 2].map(|()| self.with_counter(&i, &end, Self::statements));
        let body = format!("{{\n{first}}}\n{label}: {{\n{second}}}\n");
        Some(format!(
            "{{\nint {i} = 0;\nif ({skip}) goto {label};\ndo {{\n{body}}} while (++{i} < {});\n}}\n",
            end.text
        ))
    }

    /// A recurrence through a buffer, with a true `ivdep`.
    pub(super) fn loop_with_safelen(&mut self) -> Option<String> {
        let array = self.array(|array| array.writable).filter(|_| self.state.item.is_none())?;
        let (&Shape::Buffer(param), Element::Plain(ty)) = (&array.shape, array.element) else { return None };
        let (end, distance) = (self.trip_count()?, self.pick(&[1, 2, 3, 8, 20]));
        let (i, a, step) = (self.name("i"), array.name, self.constant(ty));
        self.reserve(param, end.high + distance);
        let next = self.combine(ty, &format!("{a}[{i}]"), &step);
        let head = format!("#pragma ivdep safelen({distance})\nfor (int {i} = 0; {i} < {}; {i}++)", end.text);
        Some(format!("{head} {a}[{i} + {distance}] = {next};\n"))
    }
}
