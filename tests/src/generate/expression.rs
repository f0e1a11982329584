//! Expressions without side effects. Each has exactly the type asked for, and needs no brackets.

use super::types::{INT, Kind, Type, UINT};
use super::{Array, Generator, Shape, weight};
use crate::shrink::or_else;

impl Generator {
    pub(super) fn value(&mut self, ty: Type) -> String {
        self.expression(ty, self.features.expression_depth)
    }

    pub(super) fn expression(&mut self, ty: Type, depth: u32) -> String {
        let text = match depth.checked_sub(1).filter(|_| self.chance(0.85)) {
            None => self.leaf(ty),
            Some(depth) if self.features.branches && self.chance(0.12) => {
                let (condition, [a, b]) = (self.condition(), self.operands(ty, depth));
                cast(ty, format!("({condition} ? {a} : {b})"))
            }
            Some(depth) if ty.lanes > 1 => self.vector_operation(ty, depth),
            Some(depth) if ty.is_float() => self.float_operation(ty, depth),
            Some(depth) => self.integer_operation(ty, depth),
        };
        or_else(&format!("({ty})1"), text)
    }

    fn operands<const N: usize>(&mut self, ty: Type, depth: u32) -> [String; N] {
        std::array::from_fn(|_| self.expression(ty, depth))
    }

    pub(super) fn constant(&mut self, ty: Type) -> String {
        if ty.is_float() {
            let value = self.pick(&[0.0, 1.0, -1.0, 2.0, 0.5, 0.25, 0.3, -1.7, 3.0]);
            return if ty == super::FLOAT {
                format!("({value:?}f)")
            } else {
                format!("(({ty})({value:?}f))")
            };
        }
        let top = 1u64 << (ty.bits - 1);
        let any = self.between(i64::MIN, i64::MAX) as u64;
        let bits = self.pick(&[0, 1, 1, 2, 3, 4, 5, 7, 8, 10, 16, 31, 255, top, top - 1, u64::MAX, any, any]);
        let suffix = if ty.bits == 64 { "ul" } else { "u" };
        let literal = format!("{}{suffix}", bits & (u64::MAX >> (64 - ty.bits)));
        self.convert(literal, ty.wrapping(), ty)
    }

    fn leaf(&mut self, ty: Type) -> String {
        let (text, from) = self.one_of(&[
            (2, &|this| Some((this.constant(ty), ty))),
            (4, &|this| this.variable()),
            (7, &|this| this.array(|_| true).map(|array| this.member(&array))),
            (1, &|this| Some((this.counter_or_size(), INT))),
            (weight(ty.lanes > 1, 3), &|this| this.vector_load(ty)),
        ]);
        self.convert(text, from, ty)
    }

    /// Prefers those declared last.
    pub(super) fn variable(&mut self) -> Option<(String, Type)> {
        let count = self.state.scope.variables.len() as i64;
        let index = (count > 0).then(|| self.between(0, count - 1).max(self.between(0, count - 1)))?;
        Some(self.state.scope.variables[index as usize].clone())
    }

    pub(super) fn array(&mut self, fits: impl Fn(&Array) -> bool) -> Option<Array> {
        let arrays: Vec<_> = self.state.scope.arrays.iter().filter(|array| fits(array)).cloned().collect();
        (!arrays.is_empty()).then(|| self.pick(&arrays))
    }

    fn counter_or_size(&mut self) -> String {
        let counters = self.state.scope.counters.clone();
        if counters.is_empty() || self.chance(0.2) {
            self.size().text
        } else {
            self.pick(&counters).value.text
        }
    }

    fn vector_load(&mut self, ty: Type) -> Option<(String, Type)> {
        let scalar = super::Element::Plain(ty.with_lanes(1));
        let array = self.array(|array| array.element == scalar && !array.writable)?;
        let Shape::Buffer(param) = array.shape else { return None };
        let (index, skew) = (self.any_index(true), self.between(0, 1));
        self.reserve(param, (index.high + 1) * i64::from(ty.lanes) + skew);
        Some((format!("vload{}({}, {} + {skew})", ty.lanes, index.text, array.name), ty))
    }

    pub(super) fn convert(&mut self, text: String, from: Type, to: Type) -> String {
        if from == to {
            text
        } else if from.lanes > 1 {
            let lane = self.between(0, i64::from(from.lanes) - 1);
            self.convert(format!("({text}).s{lane}"), from.with_lanes(1), to)
        } else if to.lanes > 1 {
            format!("({to})({})", self.convert(text, from, to.with_lanes(1)))
        } else if from.is_float() && !to.is_float() {
            format!("({to})convert_int_sat({text} * 16)")
        } else if to.is_float() && !from.is_float() && self.chance(0.8) {
            format!("({to})(char){text}")
        } else {
            format!("({to}){text}")
        }
    }

    pub(super) fn condition(&mut self) -> String {
        let relation = self.pick(&["<", "<", ">", "<=", ">=", "==", "!="]);
        let text = self.one_of(&[
            (4, &|this| {
                let ty = this.scalar_type();
                let [a, b] = this.operands(ty, 0);
                Some(format!("{a} {relation} {b}"))
            }),
            (3, &|this| Some(format!("{} & {}", this.expression(UINT, 0), this.pick(&[1, 2, 3, 4])))),
            (4, &|this| {
                let index = this.any_index(true);
                let bound =
                    if this.chance(0.5) { this.size().text } else { this.between(0, index.high).to_string() };
                Some(format!("{} {relation} {bound}", index.text))
            }),
            (2, &|this| {
                Some(format!("{} {} {}", this.condition(), this.pick(&["&&", "||"]), this.condition()))
            }),
        ]);
        or_else("1", format!("({text})"))
    }

    fn integer_operation(&mut self, ty: Type, depth: u32) -> String {
        let ([a, b], wide) = (self.operands(ty, depth), ty.wrapping());
        let text = self.one_of(&[
            (10, &|this| Some(this.combine(ty, &a, &b))),
            (2, &|this| {
                let distance = match this.chance(0.7) {
                    true => this.between(1, i64::from(ty.bits) - 1).to_string(),
                    false => format!("({b} & {})", ty.bits - 1),
                };
                Some(if this.chance(0.5) {
                    format!("({wide}){a} << {distance}")
                } else {
                    format!("{a} >> {distance}")
                })
            }),
            (1, &|this| Some(format!("{}({a}, {b})", this.pick(&["min", "max"])))),
            (1, &|this| Some(format!("{}({wide}){a}", this.pick(&["-", "~", "!"])))),
            // Signed arithmetic that cannot overflow, which carries a promise not to.
            (1, &|this| Some(format!("(short){a} {} (char){b}", this.pick(&["+", "-", "*"])))),
            (1, &|this| Some(format!("{a} {} {b}", this.pick(&["<", "==", ">="])))),
            (weight(self.features.division, 3), &|this| {
                let divisor = match this.chance(0.6) {
                    true => this.pick(&[2, 3, 7, 8, 10, 100, -3, -4]).to_string(),
                    false => format!("max({b}, ({ty})1)"),
                };
                Some(format!("{a} {} {divisor}", this.pick(&["/", "%"])))
            }),
            (weight(self.features.built_ins, 3), &|this| {
                let binary = ["add_sat", "sub_sat", "hadd", "rhadd", "abs_diff", "mul_hi", "rotate"];
                Some(match this.chance(0.3) {
                    true => format!("{}({a})", this.pick(&["abs", "clz", "popcount"])),
                    false => format!("{}({a}, {b})", this.pick(&binary)),
                })
            }),
        ]);
        format!("({ty})({text})")
    }

    /// An operation that may serve to accumulate.
    pub(super) fn combine(&mut self, ty: Type, a: &str, b: &str) -> String {
        if ty.is_float() {
            return format!("{a} {} {b}", self.pick(&["+", "+", "+", "-", "*"]));
        }
        let operator = self.pick(&["+", "+", "+", "+", "-", "*", "*", "^", "^", "&", "|"]);
        match ty.lanes == 1 && ty != ty.wrapping() {
            true => format!("({}){a} {operator} {b}", ty.wrapping()),
            false => format!("{a} {operator} {b}"),
        }
    }

    fn float_operation(&mut self, ty: Type, depth: u32) -> String {
        let [a, b] = self.operands(ty, depth);
        let text = self.one_of(&[
            (8, &|this| Some(this.combine(ty, &a, &b))),
            (3, &|this| Some(format!("{a} * {b} + {}", this.expression(ty, 0)))),
            (1, &|this| Some(format!("{}({a})", this.pick(&["-", "fabs"])))),
            (weight(self.features.division, 2), &|_| Some(format!("{a} / (fabs({b}) + 0.5f)"))),
            (weight(self.features.built_ins, 1), &|_| Some(format!("sqrt(fabs({a}))"))),
            (weight(self.features.built_ins, 1), &|this| {
                Some(format!("fma({a}, {b}, {})", this.expression(ty, 0)))
            }),
            (weight(self.features.built_ins, 1), &|this| {
                Some(format!("{}({a})", this.pick(&["floor", "ceil", "trunc", "rint"])))
            }),
        ]);
        format!("({text})")
    }

    fn vector_operation(&mut self, ty: Type, depth: u32) -> String {
        let [a, b] = self.operands(ty, depth);
        let lanes = |this: &mut Self, lane: &dyn Fn(&mut Self) -> String| -> Vec<_> {
            (0..ty.lanes).map(|_| lane(this)).collect()
        };
        let text = self.one_of(&[
            (5, &|this| Some(this.combine(ty, &a, &b))),
            (2, &|this| {
                let order = lanes(this, &|this| this.between(0, i64::from(ty.lanes) - 1).to_string());
                Some(format!("({a}).s{}", order.concat()))
            }),
            (2, &|this| {
                let parts = lanes(this, &|this| this.expression(ty.with_lanes(1), 0));
                Some(format!("({ty})({})", parts.join(", ")))
            }),
            (1, &|this| Some(format!("{a} < {b} ? {a} : {}", this.expression(ty, 0)))),
            (weight(ty.kind == Kind::Unsigned, 1), &|_| Some(format!("{a} >> {b}"))),
        ]);
        format!("({text})")
    }
}

/// Undoes C's promotion of narrow integers.
fn cast(ty: Type, text: String) -> String {
    if ty.lanes == 1 && ty.bits < 32 { format!("({ty}){text}") } else { text }
}
