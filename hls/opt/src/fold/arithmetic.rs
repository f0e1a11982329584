//! Sums, products and quotients.

use weir_ir::{Binary, NoWrap, OpKind, Sign, Value, ones};

use super::{Folder, both};
use crate::build::exact_log2;

const ADD: OpKind = OpKind::Binary(Binary::Add);
const SUB: OpKind = OpKind::Binary(Binary::Sub);

impl Folder {
    pub(super) fn sum(&mut self, a: Value, b: Value, no_wrap: NoWrap) -> Option<Value> {
        let width = self.width(a);
        if self.is_zero(b) {
            return Some(a);
        }
        if width == 1 {
            return Some(self.binary(Binary::Xor, a, b));
        }
        if let Some([x, first]) = self.args_of(a, ADD)
            && self.bits(first).and(self.bits(b)).is_some()
        {
            let total = self.binary(Binary::Add, first, b);
            let [p, q, r] = [first, b, total].map(|constant| self.is_negative(constant));
            let mut kept = both(no_wrap, self.kernel.ops[a].no_wrap);
            kept.signed &= p != q || p == r;
            return Some(self.promised(ADD, &[x, total], width, kept));
        }
        for (x, y) in [(a, b), (b, a)] {
            match self.args_of(y, SUB) {
                Some([p, q]) if q == x => return Some(p),
                Some([p, q]) if self.is_zero(p) => return Some(self.binary(Binary::Sub, x, q)),
                Some([p, q]) if self.bits(p).and(self.bits(x)).is_some() => {
                    let total = self.binary(Binary::Add, p, x);
                    return Some(self.binary(Binary::Sub, total, q));
                }
                _ => {}
            }
        }
        if self.wiring && a == b {
            return Some(self.shifted_left(a, 1));
        }
        self.above_zeros(Binary::Add, a, b).or_else(|| self.above_zeros(Binary::Add, b, a))
    }

    pub(super) fn difference(&mut self, a: Value, b: Value, no_wrap: NoWrap) -> Option<Value> {
        let width = self.width(a);
        if a == b {
            return Some(self.constant(0u8, width));
        }
        if let Some(bits) = self.bits(b) {
            let negated = self.constant(ones(width) - bits + 1u8, width);
            let kept = NoWrap { signed: no_wrap.signed && negated != b, unsigned: false };
            return Some(self.promised(ADD, &[a, negated], width, kept));
        }
        if let Some([p, q]) = self.args_of(a, ADD).filter(|terms| terms.contains(&b)) {
            return Some(if p == b { q } else { p });
        }
        match self.args_of(b, SUB) {
            Some([p, q]) if p == a => Some(q),
            Some([p, q]) if self.is_zero(p) => Some(self.binary(Binary::Add, a, q)),
            _ => self.above_zeros(Binary::Sub, a, b),
        }
    }

    /// Where `b` ends in zeros, the bits of `a` below them need no adder.
    fn above_zeros(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        let zeros = self.wired_zeros(b)?;
        let [high_a, high_b] = [a, b].map(|value| self.above(value, zeros));
        let parts = [self.extract(a, 0, zeros), self.binary(op, high_a, high_b)];
        Some(self.concat(&parts))
    }

    pub(super) fn product(
        &mut self,
        sign: Sign,
        a: Value,
        b: Value,
        width: u32,
        no_wrap: NoWrap,
    ) -> Option<Value> {
        if self.is_zero(b) {
            return Some(self.constant(0u8, width));
        }
        if self.bits(b).is_some() {
            let factor = self.resize(b, sign, width);
            if let Some(by) = self.bits(factor).and_then(exact_log2) {
                let same_widths = self.width(a) == width && self.width(b) == width && by + 1 < width;
                let args = [self.resize(a, sign, width), self.constant(by, u32::BITS)];
                let kept = if same_widths { no_wrap } else { NoWrap::default() };
                return Some(self.promised(OpKind::Binary(Binary::ShiftLeft), &args, width, kept));
            }
            if self.is_ones(factor) {
                let (zero, a) = (self.constant(0u8, width), self.resize(a, sign, width));
                return Some(self.binary(Binary::Sub, zero, a));
            }
        }
        [(a, b), (b, a)].into_iter().find_map(|(x, y)| {
            if self.width(x) == 1 && sign == Sign::Unsigned {
                let (y, zero) = (self.resize(y, sign, width), self.constant(0u8, width));
                return Some(self.select(x, y, zero));
            }
            let zeros = self.wired_zeros(x).filter(|&zeros| zeros < width)?;
            let high = self.above(x, zeros);
            let parts =
                [self.constant(0u8, zeros), self.op(OpKind::Multiply(sign), &[high, y], width - zeros)];
            Some(self.concat(&parts))
        })
    }

    pub(super) fn division(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        let (by, width) = (exact_log2(self.bits(b)?)?, self.width(a));
        match op {
            Binary::Divide(Sign::Unsigned) => {
                let by = self.constant(by, u32::BITS);
                Some(self.binary(Binary::ShiftRight(Sign::Unsigned), a, by))
            }
            Binary::Remainder(Sign::Unsigned) => {
                let mask = self.constant(ones(by), width);
                Some(self.binary(Binary::And, a, mask))
            }
            Binary::Divide(_) if by == 0 => Some(a),
            Binary::Remainder(_) if by == 0 => Some(self.constant(0u8, width)),
            _ => None,
        }
    }

    pub(super) fn is_negative(&self, constant: Value) -> bool {
        self.bits(constant).is_some_and(|bits| bits.bits() == u64::from(self.width(constant)))
    }
}
