//! Derives the affine form of each value from those of its operands.

use weir_ir::{Binary, Op, OpKind, SecondaryMap, Sign, Unary, Value};

use crate::range::WIDEST;
use crate::{Affine, Analysis, Range};

/// Larger forms are sums of data, not addresses.
const MOST_TERMS: usize = 16;
const MOST_FACTORS: usize = 4;
/// The bits that tell apart the bytes of a buffer, with one to spare for a difference's sign.
pub const OFFSET_BITS: u32 = 32;

#[derive(Clone, Debug, Default)]
pub(crate) struct Form {
    pub affine: Affine,
    /// How many low bits of the value the form gives.
    pub bits: u32,
    /// Of the form as an integer, which the value may wrap.
    pub range: Range,
}

impl Analysis<'_> {
    pub(crate) fn derive_forms(&mut self, value: Value) {
        let width = self.kernel.width(value);
        let form = Deriver { analysis: self, forms: &self.forms, least_bits: width }.form(value);
        let known = form.range.canonical(width);
        if known.spread() < self.ranges[value].spread() && width <= WIDEST {
            self.ranges[value] = known;
        }
        self.forms[value] = form;
        let least_bits = width.min(OFFSET_BITS);
        self.low_forms[value] = Deriver { analysis: self, forms: &self.low_forms, least_bits }.form(value);
    }
}

struct Deriver<'a> {
    analysis: &'a Analysis<'a>,
    forms: &'a SecondaryMap<Value, Form>,
    /// A form that gives fewer bits is of no use.
    least_bits: u32,
}

impl Deriver<'_> {
    fn form(&self, value: Value) -> Form {
        let op = &self.analysis.kernel.ops[value];
        let range = self.analysis.ranges[value];
        if let Some(number) = range.read_as(op.width, Sign::Signed).constant() {
            return Form { affine: number.into(), bits: op.width, range: Range::only(number) };
        }
        let numeric = op.width <= WIDEST && op.args.iter().all(|&arg| self.width(arg) <= WIDEST);
        numeric
            .then(|| self.derive(op))
            .flatten()
            .filter(|form| form.bits >= self.least_bits.max(1))
            .filter(|form| form.affine.terms().count() <= MOST_TERMS)
            .filter(|form| form.affine.terms().all(|(term, _)| term.len() <= MOST_FACTORS))
            .map(|form| self.tidy(form, op.width))
            .unwrap_or_else(|| Form { affine: Affine::atom(value), bits: op.width, range })
    }

    fn width(&self, value: Value) -> u32 {
        self.analysis.kernel.width(value)
    }

    fn tidy(&self, form: Form, width: u32) -> Form {
        let bits = form.bits.min(width);
        let affine = form.affine.wrapped(bits);
        let by_atoms = self.analysis.range_of(&affine);
        let range = if affine == form.affine { by_atoms.intersect(form.range) } else { by_atoms };
        Form { affine, bits, range }
    }

    /// The number that a value spells. It has `u32::MAX` bits where the form is that number.
    fn number(&self, value: Value, sign: Sign) -> Form {
        let (form, width) = (&self.forms[value], self.width(value));
        match form.range.shift_into(width, sign).filter(|_| form.bits == width) {
            Some(shift) => Form {
                affine: form.affine.clone() + shift,
                bits: u32::MAX,
                range: form.range + Range::only(shift),
            },
            None => form.clone(),
        }
    }

    fn constant(&self, value: Value) -> Option<i128> {
        self.analysis.range(value, Sign::Unsigned).constant()
    }

    fn derive(&self, op: &Op) -> Option<Form> {
        let arg = |index: usize| &self.forms[op.args[index]];
        let shift = || self.constant(op.args[1]).filter(|&by| by < op.width.into()).map(|by| by as u32);
        match op.kind {
            OpKind::Binary(Binary::Add) => Some(self.promised(op, |a, b| sum(a, b, 1))),
            OpKind::Binary(Binary::Sub) => Some(self.promised(op, |a, b| sum(a, b, -1))),
            OpKind::Binary(Binary::ShiftLeft) => {
                let factor = 1 << shift()?;
                Some(self.promised(op, |a, _| product(a, &exactly(factor))))
            }
            OpKind::Multiply(_) if op.args.iter().all(|&arg| self.width(arg) == op.width) => {
                Some(self.promised(op, product))
            }
            OpKind::Multiply(sign) => {
                Some(product(&self.number(op.args[0], sign), &self.number(op.args[1], sign)))
            }
            OpKind::Unary(Unary::Not) => Some(sum(&exactly(-1), arg(0), -1)),
            OpKind::Binary(Binary::Or | Binary::Xor) => {
                let fits_below = |low: Value, high: Value| {
                    self.analysis.range(low, Sign::Unsigned).max >> self.analysis.low_zeros(high) == 0
                };
                let (a, b) = (op.args[0], op.args[1]);
                (fits_below(a, b) || fits_below(b, a)).then(|| sum(arg(0), arg(1), 1))
            }
            OpKind::Binary(Binary::And) => [(0, 1), (1, 0)].into_iter().find_map(|(masked, mask)| {
                let zeros = self.analysis.low_zeros(op.args[masked]);
                let mask = self.constant(op.args[mask])? | ((1 << zeros) - 1);
                (mask & (mask + 1) == 0).then(|| self.low_bits(arg(masked), mask.count_ones()))
            }),
            OpKind::Binary(Binary::ShiftRight(sign)) => {
                self.shifted(&self.number(op.args[0], sign), shift()?)
            }
            OpKind::Binary(kind @ (Binary::Divide(sign) | Binary::Remainder(sign))) => {
                let dividend = self.number(op.args[0], sign);
                let divisor = self.analysis.range(op.args[1], sign).constant().filter(|&by| by > 0)?;
                let whole = dividend.bits == u32::MAX && dividend.range.min >= 0;
                let (quotient, remainder) = self.split(&dividend, divisor).filter(|_| whole)?;
                Some(if kind == Binary::Divide(sign) { quotient } else { remainder })
            }
            OpKind::Extend(sign) => Some(self.number(op.args[0], sign)),
            OpKind::Extract { low } => self.shifted(arg(0), low),
            OpKind::Concat => Some(op.args.iter().rev().fold(exactly(0), |high, &part| {
                sum(&product(&high, &exactly(1 << self.width(part))), &self.number(part, Sign::Unsigned), 1)
            })),
            _ => None,
        }
    }

    /// Applies a two-operand rule, and bounds the result where the source promises no wrapping.
    fn promised(&self, op: &Op, rule: impl Fn(&Form, &Form) -> Form) -> Form {
        [(op.no_wrap.signed, Sign::Signed), (op.no_wrap.unsigned, Sign::Unsigned)]
            .into_iter()
            .filter(|&(promised, _)| promised)
            .find_map(|(_, sign)| {
                let form = rule(&self.number(op.args[0], sign), &self.number(op.args[1], sign));
                let range = form.range.intersect(Range::of_width(op.width, sign));
                (form.bits == u32::MAX).then_some(Form { range, ..form })
            })
            .unwrap_or_else(|| rule(&self.forms[op.args[0]], &self.forms[op.args[1]]))
    }

    /// Quotient and remainder, where the terms that `divisor` does not divide stay below it.
    fn split(&self, form: &Form, divisor: i128) -> Option<(Form, Form)> {
        let (quotient, remainder) = form.affine.divide(divisor);
        let range = self.analysis.range_of(&remainder);
        let scaled = match form.range {
            Range::ANY => Range::ANY,
            Range { min, max } => Range { min: min.div_euclid(divisor), max: max.div_euclid(divisor) },
        };
        Range::up_to(divisor - 1).contains(range).then_some((
            Form { affine: quotient, bits: form.bits, range: scaled },
            Form { affine: remainder, bits: u32::MAX, range },
        ))
    }

    fn shifted(&self, form: &Form, by: u32) -> Option<Form> {
        let (quotient, _) = self.split(form, 1 << by)?;
        Some(Form { bits: form.bits.checked_sub(by)?, ..quotient })
    }

    fn low_bits(&self, form: &Form, bits: u32) -> Form {
        if form.bits < bits {
            form.clone()
        } else if Range::of_width(bits, Sign::Unsigned).contains(form.range) {
            Form { bits: u32::MAX, ..form.clone() }
        } else {
            self.split(form, 1 << bits).map_or_else(|| Form { bits, ..form.clone() }, |(_, low)| low)
        }
    }
}

fn exactly(number: i128) -> Form {
    Form { affine: number.into(), bits: u32::MAX, range: Range::only(number) }
}

fn sum(a: &Form, b: &Form, times: i128) -> Form {
    Form {
        affine: &a.affine + &(&b.affine * times),
        bits: a.bits.min(b.bits),
        range: a.range + b.range * Range::only(times),
    }
}

fn product(a: &Form, b: &Form) -> Form {
    // An error in one factor's high bits moves up by the other's low zeros.
    let bits = |form: &Form, other: &Form| {
        form.bits.saturating_add(other.affine.as_constant().map_or(0, i128::trailing_zeros))
    };
    Form { affine: &a.affine * &b.affine, bits: bits(a, b).min(bits(b, a)), range: a.range * b.range }
}
