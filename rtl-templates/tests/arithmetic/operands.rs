//! Operands that reach the corners: special values, then random ones with a bias for trouble.

use num_bigint::BigUint;
use rand::Rng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

fn mask(bits: u32) -> u64 {
    u64::MAX >> (64 - bits)
}

fn exponent_bits(width: u32) -> u32 {
    match width {
        16 => 5,
        32 => 8,
        _ => 11,
    }
}

/// Of both signs: zero, the least and largest subnormal and normal, one and its neighbours,
/// infinity, and a signalling and a quiet NaN.
pub fn special_floats(width: u32) -> Vec<BigUint> {
    let least_normal = 1 << (width - 1 - exponent_bits(width));
    let infinity = mask(exponent_bits(width)) * least_normal;
    let one = mask(exponent_bits(width) - 1) * least_normal;
    let tiny = [0, 1, least_normal - 1, least_normal];
    let rest = [one - 1, one, one + 1, infinity - 1, infinity, infinity + 1, infinity + least_normal / 2];
    tiny.into_iter().chain(rest).flat_map(|bits| [bits, bits | 1 << (width - 1)]).map(BigUint::from).collect()
}

pub fn special_integers(width: u32) -> Vec<BigUint> {
    let half = BigUint::from(1u8) << (width - 1);
    vec![0u8.into(), 1u8.into(), &half - 1u8, &half * 2u8 - 1u8, half]
}

/// Plain random bits, or long runs of ones and zeros, which make ties and long carries.
fn pattern(random: &mut ChaCha8Rng) -> u64 {
    let (bits, shifts): (u64, u64) = (random.random(), random.random());
    let run = |index: u32| u64::MAX >> (shifts >> (8 * index) & 63);
    match shifts >> 61 {
        0 => run(0) ^ run(1),
        1 => run(0) ^ run(1) ^ run(2) ^ !run(3),
        2 => bits & !run(0),
        3 => bits & run(0),
        _ => bits,
    }
}

pub fn random_integer(random: &mut ChaCha8Rng, width: u32) -> BigUint {
    let words = width.div_ceil(64);
    let bits = (0..words).fold(BigUint::ZERO, |bits, _| bits << 64u8 | BigUint::from(pattern(random)));
    let bits = bits >> (64 * words - width);
    match random.random_range(0..4) {
        0 => bits >> random.random_range(0..width),
        1 => (BigUint::from(1u8) << width) - 1u8 - (bits >> random.random_range(0..width)),
        _ => bits,
    }
}

/// A float that often cancels against `other`, or takes a product or quotient with it to the edge
/// of a format's range.
pub fn random_float(random: &mut ChaCha8Rng, width: u32, other: u64) -> u64 {
    let fraction_bits = width - 1 - exponent_bits(width);
    let largest = mask(exponent_bits(width)) as i64;
    let (bias, known) = (largest / 2, (other >> fraction_bits) as i64 & largest);
    let sign = u64::from(random.random::<bool>()) << (width - 1);
    if random.random_ratio(1, 16) {
        return other ^ sign ^ random.random_range(0..8);
    }
    let anywhere = random.random_range(0..=largest);
    let edges =
        [0, largest, bias - known, 3 * bias - known, known + bias, known - bias, bias - 127, bias + 127];
    let usual = [anywhere, bias, bias + 31, known];
    let centre = if random.random() { edges.choose(random) } else { usual.choose(random) };
    let spread = if random.random() { 2 } else { i64::from(fraction_bits) + 4 };
    let exponent = (centre.unwrap() + random.random_range(-spread..=spread)).rem_euclid(largest + 1);
    sign | (exponent as u64) << fraction_bits | pattern(random) >> (64 - fraction_bits)
}
