//! Comparisons. Only `Equal` and `Less` are built, with any constant on the right, so that a test
//! and its opposite share one operation.

use num_bigint::BigUint;
use weir_ir::{Binary, Compare, OpKind, Sign, Value};

use super::Folder;
use crate::build::exact_log2;

impl Folder {
    pub fn compare(&mut self, op: Compare, a: Value, b: Value) -> Value {
        self.op(OpKind::Compare(op), &[a, b], 1)
    }

    fn opposite(&mut self, op: Compare, a: Value, b: Value) -> Value {
        let test = self.compare(op, a, b);
        self.not(test)
    }

    /// A constant's place among the numbers of its width, the least being 0.
    pub(super) fn rank(&self, constant: Value, sign: Sign) -> Option<BigUint> {
        let bias = BigUint::from(sign == Sign::Signed) << (self.width(constant) - 1);
        Some(self.bits(constant)? ^ bias)
    }

    pub(super) fn comparison(&mut self, op: Compare, a: Value, b: Value) -> Option<Value> {
        match op {
            Compare::NotEqual => Some(self.opposite(Compare::Equal, a, b)),
            Compare::LessOrEqual(sign) => Some(self.opposite(Compare::Less(sign), b, a)),
            _ if a == b => Some(self.constant(op == Compare::Equal, 1)),
            Compare::Equal => self.equality(a, b),
            Compare::Less(sign) => self.order(sign, a, b),
        }
        .or_else(|| self.unextended(op, a, b))
        .or_else(|| self.of_choice(op, a, b))
    }

    fn equality(&mut self, a: Value, b: Value) -> Option<Value> {
        if self.width(a) == 1 {
            let differs = self.binary(Binary::Xor, a, b);
            return Some(self.not(differs));
        }
        self.bits(b)?;
        if let Some(test) = self.without_constant_parts(a, b) {
            return Some(test);
        }
        let [x, added] = self.args_of(a, OpKind::Binary(Binary::Add))?;
        self.bits(added)?;
        let rest = self.binary(Binary::Sub, b, added);
        Some(self.compare(Compare::Equal, x, rest))
    }

    /// As a test of `x & mask` becomes, once the mask is wires.
    fn without_constant_parts(&mut self, a: Value, constant: Value) -> Option<Value> {
        let op = &self.kernel.ops[a];
        (op.kind == OpKind::Concat && op.args.iter().any(|&part| self.bits(part).is_some())).then_some(())?;
        let (mut start, mut sides) = (0, [Vec::new(), Vec::new()]);
        for part in op.args.clone() {
            let wanted = self.extract(constant, start, self.width(part));
            start += self.width(part);
            if self.bits(part).is_none() {
                sides.iter_mut().zip([part, wanted]).for_each(|(side, value)| side.push(value));
            } else if part != wanted {
                return Some(self.constant(false, 1));
            }
        }
        let [a, b] = sides.map(|side| self.concat(&side));
        Some(self.compare(Compare::Equal, a, b))
    }

    fn order(&mut self, sign: Sign, a: Value, b: Value) -> Option<Value> {
        let width = self.width(a);
        if let Some(rank) = self.rank(a, sign) {
            if rank.count_ones() == u64::from(width) {
                return Some(self.constant(false, 1));
            }
            let next = self.constant(self.bits(a)? + 1u8, width);
            return Some(self.opposite(Compare::Less(sign), b, next));
        }
        let rank = self.rank(b, sign)?;
        if rank.bits() == 0 {
            return Some(self.constant(false, 1));
        }
        if exact_log2(&rank) == Some(0) {
            let least = self.constant(self.bits(b)? ^ rank, width);
            return Some(self.compare(Compare::Equal, a, least));
        }
        if self.wiring && self.is_zero(b) {
            return Some(self.above(a, width - 1));
        }
        let zeros = self.wired_zeros(b)?;
        let [a, b] = [a, b].map(|value| self.above(value, zeros));
        Some(self.compare(Compare::Less(sign), a, b))
    }

    fn unextended(&mut self, op: Compare, a: Value, b: Value) -> Option<Value> {
        let (sign, narrow) = self.extended(a)?;
        self.bits(b).map(drop).or(self.extended(b).map(drop))?;
        let other = self.extract(b, 0, self.width(narrow));
        if self.resize(other, sign, self.width(b)) != b {
            return (op == Compare::Equal && self.bits(b).is_some()).then(|| self.constant(false, 1));
        }
        let op = if sign == Sign::Unsigned && op != Compare::Equal { Compare::Less(sign) } else { op };
        Some(self.compare(op, narrow, other))
    }

    /// A test of a choice between constants, as jumps leave behind, is a test of its condition.
    fn of_choice(&mut self, op: Compare, a: Value, b: Value) -> Option<Value> {
        const DEEPEST: usize = 16;
        self.bits(b)?;
        let [condition, x, y] = self.args_of(a, OpKind::Select)?;
        let mut last = a;
        for _ in 0..DEEPEST {
            let Some([_, p, q]) = self.args_of(last, OpKind::Select) else { break };
            last = self.bits(p).map(|_| q).or(self.bits(q).map(|_| p))?;
        }
        self.bits(last)?;
        let [x, y] = [x, y].map(|side| self.compare(op, side, b));
        Some(self.select(condition, x, y))
    }
}
