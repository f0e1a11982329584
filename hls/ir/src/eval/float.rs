//! Floating point on the host's doubles. A double has over twice the precision of the narrower
//! formats, so to round a sum, product, quotient or root twice is to round it once.

use std::cmp::Ordering;

use super::word::{mask, signed};
use crate::{Float, Sign};

const HALF_INFINITY: u64 = 0x7c00;
const HALF_FRACTION_BITS: i32 = 10;
const HALF_MIN_EXPONENT: i32 = -14;

/// `from` is the width of the arguments. Those that the operation does not take are ignored.
#[inline(always)]
pub fn eval(op: Float, [a, b, c]: [u64; 3], from: u32, width: u32) -> u64 {
    let value = |bits| decode(bits, from);
    match op {
        Float::Add => encode(value(a) + value(b), width),
        Float::Multiply => encode(value(a) * value(b), width),
        Float::Divide => encode(value(a) / value(b), width),
        Float::Sqrt => encode(value(a).sqrt(), width),
        Float::Fma if width == 32 => {
            encode((value(a) as f32).mul_add(value(b) as f32, value(c) as f32).into(), width)
        }
        // Of halves, a sum that is near a tie spans too few bits for a double to lose any.
        Float::Fma => encode(value(a).mul_add(value(b), value(c)), width),
        Float::Compare(outcomes) => u64::from(match value(a).partial_cmp(&value(b)) {
            Some(Ordering::Less) => outcomes.less,
            Some(Ordering::Equal) => outcomes.equal,
            Some(Ordering::Greater) => outcomes.greater,
            None => outcomes.unordered,
        }),
        Float::Resize => encode(value(a), width),
        Float::FromInteger(Sign::Unsigned) => from_integer(false, a, 0, width),
        Float::FromInteger(Sign::Signed) => {
            let integer = signed(a, from);
            from_integer(integer < 0, integer.unsigned_abs(), 0, width)
        }
        Float::ToInteger(Sign::Unsigned) => (value(a) as u64).min(mask(width)),
        Float::ToInteger(Sign::Signed) => {
            let most = (mask(width) >> 1) as i64;
            (value(a) as i64).clamp(!most, most) as u64 & mask(width)
        }
    }
}

/// Rounds `magnitude` times two to the `exponent`.
pub(super) fn from_integer(negative: bool, magnitude: u64, exponent: i32, width: u32) -> u64 {
    let rounded = if width == 32 { f64::from(magnitude as f32) } else { magnitude as f64 };
    let scaled = rounded * power_of_two(exponent.min(f64::MAX_EXP));
    encode(if negative { -scaled } else { scaled }, width)
}

#[inline(always)]
pub(super) fn decode(bits: u64, width: u32) -> f64 {
    match width {
        32 => flush(f32::from_bits(bits as u32)).into(),
        64 => f64::from_bits(bits),
        _ => decode_half(bits),
    }
}

#[inline(always)]
fn encode(value: f64, width: u32) -> u64 {
    match (width, value.is_nan()) {
        (32, false) => flush(value as f32).to_bits().into(),
        (32, true) => 0x7fc0_0000,
        (64, false) => value.to_bits(),
        (64, true) => 0x7ff8 << 48,
        (_, false) => encode_half(value),
        (_, true) => 0x7e00,
    }
}

#[inline(always)]
fn flush(value: f32) -> f32 {
    if value.abs() < f32::MIN_POSITIVE { 0f32.copysign(value) } else { value }
}

/// Exact, unlike `powi`. The exponent is that of a normal double, or one more for infinity.
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

fn decode_half(bits: u64) -> f64 {
    let (field, fraction) = ((bits >> HALF_FRACTION_BITS & 31) as i32, bits & 1023);
    let unit = |field: i32| power_of_two(field - 1 + HALF_MIN_EXPONENT - HALF_FRACTION_BITS);
    let magnitude = match (field, fraction) {
        (31, 0) => f64::INFINITY,
        (31, _) => f64::NAN,
        (0, _) => fraction as f64 * unit(1),
        _ => (1024 + fraction) as f64 * unit(field),
    };
    if bits >> 15 == 0 { magnitude } else { -magnitude }
}

fn encode_half(value: f64) -> u64 {
    let magnitude = value.abs().min(65536.0);
    let exponent = ((magnitude.to_bits() >> 52) as i32 - 1023).max(HALF_MIN_EXPONENT);
    let units = (magnitude * power_of_two(HALF_FRACTION_BITS - exponent)).round_ties_even() as u64;
    // The leading one of `units` carries into the exponent field.
    let bits = (((exponent - HALF_MIN_EXPONENT) as u64) << HALF_FRACTION_BITS) + units;
    u64::from(value.is_sign_negative()) << 15 | bits.min(HALF_INFINITY)
}
