//! Builds the logic around the banks, each piece once.

use std::collections::HashMap;

use weir_analysis::Range;
use weir_ir::{BigUint, Binary, Builder, OpKind, Sign, Unary, Value, ones};

use crate::algebra::{Algebra, Derived, Expr};

pub struct Wires<'b, 'k> {
    pub b: &'b mut Builder<'k>,
    algebra: &'b Algebra<'b>,
    ops: HashMap<(OpKind, Vec<Value>, u32), Value>,
    numbers: HashMap<(Expr, u32), Value>,
}

/// Some bits of a value, or zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slice {
    pub value: Option<Value>,
    pub low: u32,
    pub width: u32,
}

impl Slice {
    pub fn of(value: Value, low: u32, width: u32) -> Self {
        Self { value: Some(value), low, width }
    }

    pub fn zeros(width: u32) -> Self {
        Self { value: None, low: 0, width }
    }
}

impl<'b, 'k> Wires<'b, 'k> {
    pub fn new(b: &'b mut Builder<'k>, algebra: &'b Algebra<'b>) -> Self {
        Self { b, algebra, ops: HashMap::new(), numbers: HashMap::new() }
    }

    pub fn op(&mut self, kind: OpKind, args: &[Value], width: u32) -> Value {
        let entry = self.ops.entry((kind, args.to_vec(), width));
        *entry.or_insert_with_key(|(kind, args, width)| self.b.op(kind.clone(), args, *width))
    }

    pub fn constant(&mut self, number: i128, width: u32) -> Value {
        let bits = BigUint::from(number as u128) & ones(width);
        self.op(OpKind::Const(bits), &[], width)
    }

    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let all_ones = |value| {
            self.b.kernel.constant(value).is_some_and(|c| c.count_ones() == u64::from(self.b.width(a)))
        };
        match op {
            Binary::And | Binary::Or if a == b => a,
            Binary::And if all_ones(a) => b,
            Binary::Or if all_ones(a) => a,
            _ => self.op(OpKind::Binary(op), &[a, b], self.b.width(a)),
        }
    }

    pub fn not(&mut self, a: Value) -> Value {
        self.op(OpKind::Unary(Unary::Not), &[a], self.b.width(a))
    }

    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        if a == b { a } else { self.op(OpKind::Select, &[condition, a, b], self.b.width(a)) }
    }

    /// `bits` where the condition is set, and zeros otherwise.
    pub fn when(&mut self, condition: Value, bits: Value) -> Value {
        let mask = self.resize(condition, Sign::Signed, self.b.width(bits));
        self.binary(Binary::And, bits, mask)
    }

    /// Bits past the value's end are zeros.
    pub fn extract(&mut self, value: Value, low: u32, width: u32) -> Value {
        self.join(&[Slice::of(value, low, width)])
    }

    pub fn resize(&mut self, value: Value, sign: Sign, width: u32) -> Value {
        match width > self.b.width(value) {
            true => self.op(OpKind::Extend(sign), &[value], width),
            false => self.extract(value, 0, width),
        }
    }

    pub fn whole(&self, value: Value) -> Slice {
        Slice::of(value, 0, self.b.width(value))
    }

    /// Least significant first. Neighbouring bits of one value stay in one piece.
    pub fn join(&mut self, slices: &[Slice]) -> Value {
        let mut runs: Vec<Slice> = Vec::new();
        for slice in slices {
            let inside =
                slice.value.map_or(0, |value| self.b.width(value).saturating_sub(slice.low).min(slice.width));
            for part in [Slice { width: inside, ..*slice }, Slice::zeros(slice.width - inside)] {
                match runs.last_mut() {
                    _ if part.width == 0 => {}
                    Some(run)
                        if run.value == part.value
                            && (run.value.is_none() || run.low + run.width == part.low) =>
                    {
                        run.width += part.width;
                    }
                    _ => runs.push(part),
                }
            }
        }
        let piece = |Slice { value, low, width }| match value {
            None => self.constant(0, width),
            Some(value) if width == self.b.width(value) => value,
            Some(value) => self.op(OpKind::Extract { low }, &[value], width),
        };
        let pieces: Vec<_> = runs.into_iter().map(piece).collect();
        match pieces[..] {
            [only] => only,
            _ => self.op(OpKind::Concat, &pieces, slices.iter().map(|slice| slice.width).sum()),
        }
    }

    /// The expression modulo 2 to the `width`.
    pub fn number(&mut self, e: Expr, width: u32) -> Value {
        if let Some(&known) = self.numbers.get(&(e, width)) {
            return known;
        }
        let value = if e.is_constant() {
            self.constant(e.constant, width)
        } else if e.constant.trailing_zeros() < width {
            let (variable, constant) =
                (self.number(e.variable_part(), width), self.constant(e.constant, width));
            self.binary(Binary::Add, variable, constant)
        } else {
            self.sum(e, width)
        };
        self.numbers.insert((e, width), value);
        value
    }

    /// The terms that change least often come first, so that their sum can leave the loop.
    fn sum(&mut self, e: Expr, width: u32) -> Value {
        let algebra = self.algebra;
        let mut terms: Vec<_> =
            algebra.terms(e).terms().filter(|(_, c)| c.trailing_zeros() < width).collect();
        terms.sort_by_key(|(term, _)| term.iter().map(|&atom| algebra.depth(atom)).max());
        let mut sum = None;
        for (term, coefficient) in terms {
            let shift = coefficient.trailing_zeros();
            let (odd, bits) = (coefficient.abs() >> shift, width - shift);
            let mut factors: Vec<_> = term.iter().map(|&atom| self.atom(atom, bits)).collect();
            factors.extend((odd > 1).then(|| self.constant(odd, bits)));
            let multiply =
                |product, &factor| self.op(OpKind::Multiply(Sign::Unsigned), &[product, factor], bits);
            let product = factors[1..].iter().fold(factors[0], multiply);
            let scaled = self.join(&[Slice::zeros(shift), Slice::of(product, 0, bits)]);
            sum = Some(match sum {
                None if coefficient > 0 => scaled,
                _ => {
                    let so_far = sum.unwrap_or_else(|| self.constant(0, width));
                    self.binary(if coefficient > 0 { Binary::Add } else { Binary::Sub }, so_far, scaled)
                }
            });
        }
        sum.unwrap_or_else(|| self.constant(0, width))
    }

    fn atom(&mut self, atom: Value, width: u32) -> Value {
        let Some((derived, _)) = self.algebra.derived(atom) else {
            return self.resize(atom, self.algebra.analysis.atom_sign(atom), width);
        };
        match derived {
            Derived::Xor(a, b) => {
                let (a, b) = (self.number(a, width), self.number(b, width));
                self.binary(Binary::Xor, a, b)
            }
            Derived::Quotient(e, by) if by.count_ones() == 1 => {
                let dividend = self.number(e, width + by.ilog2());
                self.extract(dividend, by.ilog2(), width)
            }
            Derived::Remainder(e, by) if by.count_ones() == 1 => {
                let low_bits = self.number(e, width.min(by.ilog2().max(1)));
                self.join(&[
                    Slice::of(low_bits, 0, width.min(by.ilog2())),
                    Slice::zeros(width.saturating_sub(by.ilog2())),
                ])
            }
            Derived::Quotient(e, by) | Derived::Remainder(e, by) => {
                // The divider is unsigned, so the dividend moves up by whole divisors until it cannot be negative.
                let Range { min, max } = self.algebra.range(e);
                let lift = -min.div_euclid(by).min(0);
                let bits = (max + lift * by).max(by).ilog2() + 1;
                let (dividend, divisor) = (self.number(e + lift * by, bits), self.constant(by, bits));
                let is_quotient = matches!(derived, Derived::Quotient(..));
                let op = if is_quotient {
                    Binary::Divide(Sign::Unsigned)
                } else {
                    Binary::Remainder(Sign::Unsigned)
                };
                let result = self.binary(op, dividend, divisor);
                let result = self.resize(result, Sign::Unsigned, width);
                if !is_quotient || lift == 0 {
                    return result;
                }
                let lift = self.constant(lift, width);
                self.binary(Binary::Sub, result, lift)
            }
        }
    }
}
