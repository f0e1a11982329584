//! Operations at any width, on unbounded integers.

use num_bigint::{BigInt, BigUint};
use num_traits::{FromPrimitive, One, Signed, ToPrimitive, Zero};

use super::{float, word};
use crate::{Binary, Compare, Float, OpKind, Sign, Unary, ones};

type Arg<'a> = (&'a BigUint, u32);

pub(super) fn eval(kind: &OpKind, args: &[Arg], width: u32) -> BigUint {
    let bits = |index: usize| args[index].0;
    match *kind {
        OpKind::Const(ref constant) => constant.clone(),
        OpKind::Unary(Unary::Not) => bits(0) ^ ones(width),
        OpKind::Unary(Unary::LeadingZeros) => (u64::from(width) - bits(0).bits()).into(),
        OpKind::Unary(Unary::CountOnes) => bits(0).count_ones().into(),
        OpKind::Binary(op) => binary(op, args[0], args[1]),
        OpKind::Multiply(sign) => wrap(integer(sign, args[0]) * integer(sign, args[1]), width),
        OpKind::Compare(op) => BigUint::from(match op {
            Compare::Equal => bits(0) == bits(1),
            Compare::NotEqual => bits(0) != bits(1),
            Compare::Less(sign) => integer(sign, args[0]) < integer(sign, args[1]),
            Compare::LessOrEqual(sign) => integer(sign, args[0]) <= integer(sign, args[1]),
        }),
        OpKind::Select => bits(if bits(0).is_zero() { 2 } else { 1 }).clone(),
        OpKind::Extend(sign) => wrap(integer(sign, args[0]), width),
        OpKind::Extract { low } => (bits(0) >> low) & ones(width),
        OpKind::Concat => args.iter().rfold(BigUint::ZERO, |high, &(part, width)| (high << width) | part),
        OpKind::Float(Float::FromInteger(sign)) => to_float(&integer(sign, args[0]), width).into(),
        OpKind::Float(Float::ToInteger(sign)) => {
            saturate(float::decode(word::low(bits(0)), args[0].1), sign, width)
        }
        OpKind::Table(ref entries) => {
            bits(0).to_usize().and_then(|index| entries.get(index)).cloned().unwrap_or_default()
        }
        OpKind::Register => bits(0).clone(),
        _ => panic!("{kind:?} is no function of arguments this wide"),
    }
}

fn integer(sign: Sign, (bits, width): Arg) -> BigInt {
    let negative = sign == Sign::Signed && bits.bits() == u64::from(width) && width > 0;
    BigInt::from(bits.clone()) - (BigInt::from(negative) << width)
}

fn wrap(integer: BigInt, width: u32) -> BigUint {
    (integer & BigInt::from(ones(width))).into_parts().1
}

fn binary(op: Binary, a: Arg, b: Arg) -> BigUint {
    let width = a.1;
    let distance = b.0.to_u32().map_or(width, |distance| distance.min(width));
    match op {
        Binary::Add => (a.0 + b.0) & ones(width),
        Binary::Sub => wrap(integer(Sign::Unsigned, a) - integer(Sign::Unsigned, b), width),
        Binary::And => a.0 & b.0,
        Binary::Or => a.0 | b.0,
        Binary::Xor => a.0 ^ b.0,
        Binary::ShiftLeft => (a.0 << distance) & ones(width),
        Binary::ShiftRight(sign) => wrap(integer(sign, a) >> distance, width),
        Binary::Divide(sign) if b.0.is_zero() && integer(sign, a).is_negative() => BigUint::one(),
        Binary::Divide(_) if b.0.is_zero() => ones(width),
        Binary::Divide(sign) => wrap(integer(sign, a) / integer(sign, b), width),
        Binary::Remainder(_) if b.0.is_zero() => a.0.clone(),
        Binary::Remainder(sign) => wrap(integer(sign, a) % integer(sign, b), width),
    }
}

fn to_float(integer: &BigInt, width: u32) -> u64 {
    let magnitude = integer.magnitude();
    let dropped = magnitude.bits().saturating_sub(u64::BITS.into());
    let sticky = magnitude.trailing_zeros().is_some_and(|zeros| zeros < dropped);
    let top = word::low(&(magnitude >> dropped)) | u64::from(sticky);
    float::from_integer(integer.is_negative(), top, dropped as i32, width)
}

fn saturate(value: f64, sign: Sign, width: u32) -> BigUint {
    let most = BigInt::from(ones(width - u32::from(sign == Sign::Signed)));
    let least = if sign == Sign::Signed { !&most } else { BigInt::ZERO };
    let integer = match BigInt::from_f64(value) {
        Some(integer) => integer.clamp(least, most),
        None if value.is_nan() => BigInt::ZERO,
        None if value > 0.0 => most,
        None => least,
    };
    wrap(integer, width)
}
