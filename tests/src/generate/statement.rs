//! Statements. Each may be dropped in shrinking, and each ends with a newline.

use super::types::{Element, UINT};
use super::{Generator, weight};
use crate::shrink::optional;

const MAX_DEPTH: u32 = 4;

impl Generator {
    /// Statements in a scope of their own, without braces.
    pub(super) fn block(&mut self) -> String {
        self.scoped(|this| {
            this.state.scope.depth += 1;
            this.statements()
        })
    }

    pub(super) fn statements(&mut self) -> String {
        let length = self.between(1, self.features.block_length.into());
        let declaration = if self.chance(0.25) { self.declaration() } else { String::new() };
        declaration + &(0..length).map(|_| self.statement()).collect::<String>()
    }

    pub(super) fn statement(&mut self) -> String {
        let (depth, features) = (self.state.scope.depth, &self.features);
        let nested = |on: bool, most: u32| weight(on, most * MAX_DEPTH.saturating_sub(depth).pow(2) / 16);
        optional(self.one_of(&[
            (12, &|this| this.store()),
            (6, &|this| this.assignment()),
            (nested(true, 24), &|this| this.any_loop(&Self::statements)),
            (nested(true, 12), &|this| this.reduction()),
            (nested(features.branches, 14), &|this| Some(this.branch())),
            (nested(features.jumps, 4), &|this| Some(this.switch())),
            (nested(features.jumps, 3), &|this| Some(this.labelled_block())),
            (nested(features.jumps && features.irregular_loops, 3), &|this| this.irreducible_loop()),
            (nested(features.on_chip && depth > 0, 6), &|this| this.scratch_array()),
            (nested(features.pointers, 8), &|this| this.pointer_choice()),
            (nested(features.pragmas, 2), &|this| this.loop_with_safelen()),
            (nested(features.pointers, 4), &|this| this.pointer_walk()),
            (weight(features.on_chip, 2), &|this| this.shift_register()),
            (weight(features.jumps && depth > 0, 5), &|this| this.jump()),
            (weight(features.aggregates, 3), &|this| this.aggregate_copy()),
            (weight(features.atomics, 4), &|this| this.atomic()),
        ]))
    }

    pub(super) fn declaration(&mut self) -> String {
        let (ty, name) = (self.any_type(), self.name("v"));
        let value = self.value(ty);
        self.state.scope.variables.push((name.clone(), ty));
        optional(format!("{ty} {name} = {value};\n"))
    }

    fn assignment(&mut self) -> Option<String> {
        let (name, ty) = self.variable()?;
        if ty.lanes > 1 && self.chance(0.3) {
            let lane = self.between(0, i64::from(ty.lanes) - 1);
            return Some(self.update(&format!("{name}.s{lane}"), ty.with_lanes(1), 0.5));
        }
        Some(self.update(&name, ty, 0.7))
    }

    fn store(&mut self) -> Option<String> {
        let array = self.array(|array| array.writable)?;
        let (place, ty) = self.member(&array);
        Some(self.update(&place, ty, 0.35))
    }

    /// Assigns to a place, with some chance of using its old value.
    pub(super) fn update(&mut self, place: &str, ty: super::Type, accumulates: f64) -> String {
        let value = self.value(ty);
        let value = match self.chance(accumulates) {
            true if ty.lanes == 1 && self.chance(0.12) => format!("{place} < {value} ? {value} : {place}"),
            true => self.combine(ty, place, &value),
            false => value,
        };
        format!("{place} = {value};\n")
    }

    fn reduction(&mut self) -> Option<String> {
        let (ty, sum) = (self.any_type(), self.name("sum"));
        let start = self.expression(ty, 0);
        let accumulate = |this: &mut Self| this.update(&sum, ty, 1.0);
        let nest = self.any_loop(&|this| match this.chance(0.2) {
            true => this.any_loop(&accumulate).unwrap_or_default(),
            false => accumulate(this),
        })?;
        let array = self.array(|array| array.writable)?;
        let (place, to) = self.member(&array);
        Some(format!(
            "{{\n{ty} {sum} = {start};\n{nest}{place} = {};\n}}\n",
            self.convert(sum.clone(), ty, to)
        ))
    }

    fn branch(&mut self) -> String {
        let head = format!("if ({}) {{\n{}}}", self.condition(), self.block());
        if self.chance(0.4) { format!("{head} else {{\n{}}}\n", self.block()) } else { head + "\n" }
    }

    fn switch(&mut self) -> String {
        let selector = self.expression(UINT, 0);
        let cases: String = self.scoped(|this| {
            this.state.scope.may_break = true;
            let labels = ["case 0", "case 1: case 5", "default", "case 3"];
            let cases = labels[..this.between(2, 4) as usize].iter().map(|label| {
                let end = if this.chance(0.7) { "break;\n" } else { "" };
                optional(format!("{label}: {{\n{}{end}}}\n", this.block()))
            });
            cases.collect()
        });
        format!("switch ({selector} & 7) {{\n{cases}}}\n")
    }

    fn labelled_block(&mut self) -> String {
        let label = self.name("after");
        let body = self.scoped(|this| {
            this.state.scope.labels.push(label.clone());
            this.block()
        });
        format!("{{\n{body}}}\n{label}:;\n")
    }

    fn jump(&mut self) -> Option<String> {
        let scope = &self.state.scope;
        let keywords =
            [(scope.may_break, "break"), (scope.may_continue, "continue"), (self.state.may_return, "return")];
        let keywords = keywords.into_iter().filter(|jump| jump.0).map(|jump| jump.1.to_owned());
        let jumps: Vec<_> =
            keywords.chain(scope.labels.iter().map(|label| format!("goto {label}"))).collect();
        let jump = (!jumps.is_empty()).then(|| self.pick(&jumps))?;
        let seldom = if jump == "return" { format!(" && {}", self.condition()) } else { String::new() };
        Some(format!("if ({}{seldom}) {jump};\n", self.condition()))
    }

    fn aggregate_copy(&mut self) -> Option<String> {
        let to = self.array(|array| array.writable && !matches!(array.element, Element::Plain(_)))?;
        let from = self.array(|array| array.element == to.element)?;
        Some(format!("{} = {};\n", self.element_of(&to), self.element_of(&from)))
    }

    /// What it returns depends on the order of work-items, so only a lone one may look.
    fn atomic(&mut self) -> Option<String> {
        let (function, cells) = self.state.atomic.clone()?;
        let call = format!("{function}(&{cells}[{} & 3], {})", self.expression(UINT, 0), self.value(UINT));
        Some(match self.variable().filter(|_| self.state.item.is_none()) {
            Some((name, ty)) => format!("{name} = {};\n", self.convert(call, UINT, ty)),
            None => call + ";\n",
        })
    }
}
