//! Operations on at most 64 bits. The bits of a word above its value's width are zero.

use num_bigint::BigUint;

pub use super::float::eval as float;
use crate::{Binary, Compare, OpKind, Sign, Unary};

/// As [`crate::eval`], where the result and each argument fit a word.
pub fn eval(kind: &OpKind, args: &[(u64, u32)], width: u32) -> u64 {
    let bits = |index: usize| args.get(index).map_or(0, |arg| arg.0);
    match *kind {
        OpKind::Const(ref constant) => low(constant),
        OpKind::Unary(op) => unary(op, bits(0), width),
        OpKind::Binary(op) => binary(op, bits(0), bits(1), width),
        OpKind::Multiply(sign) => multiply(sign, args[0], args[1], width),
        OpKind::Compare(op) => compare(op, bits(0), bits(1), args[0].1).into(),
        OpKind::Select => bits(if bits(0) != 0 { 1 } else { 2 }),
        OpKind::Extend(sign) => extend(sign, args[0]) & mask(width),
        OpKind::Extract { low } => bits(0).unbounded_shr(low) & mask(width),
        OpKind::Concat => args.iter().rfold(0, |high, &(part, width)| high.unbounded_shl(width) | part),
        OpKind::Float(op) => float(op, [bits(0), bits(1), bits(2)], args[0].1, width),
        OpKind::Table(ref entries) => entries.get(bits(0) as usize).map_or(0, low),
        OpKind::Register => bits(0),
        _ => panic!("{kind:?} is no function of its arguments"),
    }
}

/// The least significant word.
pub fn low(bits: &BigUint) -> u64 {
    bits.iter_u64_digits().next().unwrap_or(0)
}

#[inline(always)]
pub fn mask(width: u32) -> u64 {
    u64::MAX.unbounded_shr(u64::BITS - width)
}

#[inline(always)]
pub fn signed(a: u64, width: u32) -> i64 {
    let spare = u64::BITS - width;
    (a as i64).wrapping_shl(spare).wrapping_shr(spare)
}

/// To a whole word.
#[inline(always)]
pub fn extend(sign: Sign, (a, width): (u64, u32)) -> u64 {
    match sign {
        Sign::Unsigned => a,
        Sign::Signed => signed(a, width) as u64,
    }
}

#[inline(always)]
pub fn unary(op: Unary, a: u64, width: u32) -> u64 {
    match op {
        Unary::Not => !a & mask(width),
        Unary::LeadingZeros => (a.leading_zeros() - (u64::BITS - width)).into(),
        Unary::CountOnes => a.count_ones().into(),
    }
}

#[inline(always)]
pub fn binary(op: Binary, a: u64, b: u64, width: u32) -> u64 {
    let distance = || b.min(u64::BITS.into()) as u32;
    let result = match op {
        Binary::And => return a & b,
        Binary::Or => return a | b,
        Binary::Xor => return a ^ b,
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::ShiftLeft => a.unbounded_shl(distance()),
        Binary::ShiftRight(Sign::Unsigned) => a.unbounded_shr(distance()),
        Binary::ShiftRight(Sign::Signed) => signed(a, width).unbounded_shr(distance()) as u64,
        Binary::Divide(Sign::Unsigned) => a.checked_div(b).unwrap_or(u64::MAX),
        Binary::Divide(Sign::Signed) => match (signed(a, width), signed(b, width)) {
            (..0, 0) => 1,
            (_, 0) => u64::MAX,
            (a, b) => a.wrapping_div(b) as u64,
        },
        Binary::Remainder(_) if b == 0 => a,
        Binary::Remainder(Sign::Unsigned) => a % b,
        Binary::Remainder(Sign::Signed) => signed(a, width).wrapping_rem(signed(b, width)) as u64,
    };
    result & mask(width)
}

#[inline(always)]
pub fn multiply(sign: Sign, a: (u64, u32), b: (u64, u32), width: u32) -> u64 {
    extend(sign, a).wrapping_mul(extend(sign, b)) & mask(width)
}

/// `width` is that of the arguments.
#[inline(always)]
pub fn compare(op: Compare, a: u64, b: u64, width: u32) -> bool {
    match op {
        Compare::Equal => a == b,
        Compare::NotEqual => a != b,
        Compare::Less(Sign::Unsigned) => a < b,
        Compare::LessOrEqual(Sign::Unsigned) => a <= b,
        Compare::Less(Sign::Signed) => signed(a, width) < signed(b, width),
        Compare::LessOrEqual(Sign::Signed) => signed(a, width) <= signed(b, width),
    }
}
