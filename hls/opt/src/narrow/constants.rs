//! Division by a constant as a product, and a product with a simple constant as shifts and sums.

use num_bigint::{BigInt, BigUint};
use weir_analysis::{Analysis, Range};
use weir_ir::{Binary, Builder, Compare, Kernel, LoopId, OpKind, SecondaryMap, Sign, Stmt, Value};

use super::counter_division::is_division;
use super::fit::Fit;
use crate::build::{changed, exact_log2};
use crate::dead::carriers;
use crate::rewrite_bodies;

/// With more terms than this, a multiplier is cheaper than the adders.
const MOST_TERMS: usize = 3;

pub(super) fn reduce_divisions(old: &Kernel) -> Option<Kernel> {
    old.ops_within(None).into_iter().find(|&value| is_division(&old.ops[value].kind))?;
    let (analysis, carriers) = (Analysis::new(old), carriers(old));
    let mut kernel = old.clone();
    rewrite_bodies(&mut kernel, |b, stmt| {
        let Stmt::Op(value) = stmt else { return b.body.push(stmt) };
        let op = &old.ops[value];
        let OpKind::Binary(kind @ (Binary::Divide(sign) | Binary::Remainder(sign))) = op.kind else {
            return b.body.push(stmt);
        };
        let [dividend, divisor] = [op.args[0], op.args[1]];
        let Some(by) = analysis.range(divisor, sign).constant().filter(|&by| by != 0) else {
            return b.body.push(stmt);
        };
        let range = range_with_carried(&analysis, &carriers, dividend, sign);
        if kind == Binary::Remainder(sign) && by > 0 && range.min >= 0 && range.max < 2 * by {
            let (is_below, less) =
                (b.compare_to(Compare::Less(sign), dividend, by), b.with_number(Binary::Sub, dividend, by));
            let rest = b.select(is_below, dividend, less);
            let rest = Fit::of(Range { min: 0, max: by - 1 }).impose(b, rest);
            return b.redefine(value, rest);
        }
        let most = BigUint::from(range.min.unsigned_abs().max(range.max.unsigned_abs()));
        let mut result = quotient(b, dividend, Fit::of(range), &most, &by.unsigned_abs().into());
        if kind == Binary::Remainder(sign) {
            let size = b.number(by.abs(), op.width);
            let whole = b.times(result, size);
            let rest = b.binary(Binary::Sub, dividend, whole);
            result = Fit::of(analysis.range(value, sign)).impose(b, rest);
        } else if by < 0 {
            let zero = b.number(0, op.width);
            result = b.binary(Binary::Sub, zero, result);
        }
        b.redefine(value, result);
    });
    changed(old, kernel)
}

/// A carried value lies where its first and its next value do, which bounds the sum in
/// `a = (a + x) % m`.
fn range_with_carried(
    analysis: &Analysis,
    carriers: &SecondaryMap<Value, Option<(LoopId, usize)>>,
    value: Value,
    sign: Sign,
) -> Range {
    let (op, known) = (&analysis.kernel.ops[value], analysis.range(value, sign));
    let term = |arg: Value| {
        let Some((id, index)) = carriers[arg] else { return analysis.range(arg, sign) };
        let c = analysis.kernel.loops[id].carried[index];
        let [init, next] = [c.init, c.next].map(|source| analysis.range(source, sign));
        Range { min: init.min.min(next.min), max: init.max.max(next.max) }
    };
    let sum = (op.kind == OpKind::Binary(Binary::Add)).then(|| term(op.args[0]) + term(op.args[1]));
    sum.filter(|&sum| known.contains(sum)).unwrap_or(known)
}

/// `most` bounds the dividend's magnitude.
fn quotient(b: &mut Builder, dividend: Value, fit: Fit, most: &BigUint, by: &BigUint) -> Value {
    let width = b.width(dividend);
    let negative = match fit.sign {
        Sign::Signed => b.compare_to(Compare::Less(Sign::Signed), dividend, 0),
        Sign::Unsigned => b.number(0, 1),
    };
    if let Some(shift) = exact_log2(by) {
        let (bias, zero) = (b.constant(by - 1u8, width), b.number(0, width));
        let bias = b.select(negative, bias, zero);
        let biased = b.binary(Binary::Add, dividend, bias);
        return b.with_number(Binary::ShiftRight(fit.sign), biased, shift.into());
    }
    // The reciprocal is rounded up, by so little that no dividend reaches the next quotient.
    let (mut shift, mut scale) = (0u32, BigUint::from(1u8));
    while (by - &scale % by) * most >= scale {
        (shift, scale) = (shift + 1, scale << 1);
    }
    let reciprocal = scale / by + 1u8;
    let sign_bits = u32::from(fit.sign == Sign::Signed);
    let bits = ((most / by).bits() as u32).max(1) + 2 * sign_bits;
    let factors = [
        b.extract(dividend, 0, fit.bits),
        b.constant(reciprocal.clone(), reciprocal.bits() as u32 + sign_bits),
    ];
    let product = b.op(OpKind::Multiply(fit.sign), &factors, shift + bits);
    let (floor, negative) = (b.extract(product, shift, bits), b.resize(negative, Sign::Unsigned, bits));
    let rounded = b.binary(Binary::Add, floor, negative);
    b.resize(rounded, fit.sign, width)
}

pub(super) fn reduce_products(old: &Kernel) -> Option<Kernel> {
    let mut kernel = old.clone();
    rewrite_bodies(&mut kernel, |b, stmt| {
        let Stmt::Op(value) = stmt else { return b.body.push(stmt) };
        let op = &old.ops[value];
        let OpKind::Multiply(sign) = op.kind else { return b.body.push(stmt) };
        let terms =
            old.constant(op.args[1]).map(|bits| signed_digits(bits, old.width(op.args[1]), sign, op.width));
        let Some(mut terms) = terms.filter(|terms| terms.len() <= MOST_TERMS) else {
            return b.body.push(stmt);
        };
        terms.sort_by_key(|&(_, op)| op == Binary::Sub);
        let (factor, mut sum) = (b.resize(op.args[0], sign, op.width), b.number(0, op.width));
        for (shift, op) in terms {
            let term = b.with_number(Binary::ShiftLeft, factor, shift.into());
            sum = b.binary(op, sum, term);
        }
        b.redefine(value, sum);
    });
    changed(old, kernel)
}

/// The fewest powers of two, below 2 to the `width`, that add and subtract up to a constant.
fn signed_digits(bits: &BigUint, own_width: u32, sign: Sign, width: u32) -> Vec<(u32, Binary)> {
    let is_negative = sign == Sign::Signed && bits.bit(u64::from(own_width) - 1);
    let mut rest = BigInt::from(bits.clone()) - (BigInt::from(is_negative) << own_width);
    let mut digits = Vec::new();
    while let Some(at) = rest.trailing_zeros().filter(|&at| at < width.into()) {
        let subtracts = rest.bit(at + 1);
        rest += BigInt::from(if subtracts { 1 } else { -1 }) << at;
        digits.push((at as u32, if subtracts { Binary::Sub } else { Binary::Add }));
    }
    digits
}
