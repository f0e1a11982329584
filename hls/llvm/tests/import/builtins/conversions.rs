//! Every conversion, with every rounding mode.

use std::cmp::Ordering;

use super::number::{INTEGERS, REALS, Type};
use super::{case, check};

const MODES: [&str; 5] = ["", "_rte", "_rtz", "_rtp", "_rtn"];

/// Whether the float `result` is what `mode` makes of `bits`.
fn is_rounded(from: Type, bits: u64, to: Type, result: u64, mode: &str) -> bool {
    let (value, got, sign) = (from.real(bits), to.real(result), 1 << (to.bits() - 1));
    if !value.is_finite() || got.is_nan() {
        return value == got || value.is_nan() && got.is_nan();
    }
    if to == Type::Float && value.abs() < f32::MIN_POSITIVE.into() && got == 0.0 {
        return true;
    }
    let is_negative = value.is_sign_negative();
    // Infinity stands one step past the greatest number.
    let magnitude = |bits: u64| match to.real(bits) {
        f64::INFINITY => 2.0 * to.real(bits - 1) - to.real(bits - 2),
        finite => finite,
    };
    // Against the mean of two numbers.
    let against_mean = |a: f64, b: f64| match from.is_real() {
        true => value.abs().total_cmp(&(a / 2.0 + b / 2.0)),
        false => (4 * from.integer(bits).abs()).cmp(&((2.0 * a) as i128).saturating_add((2.0 * b) as i128)),
    };
    let against =
        |other: f64| if from.is_real() { value.abs().total_cmp(&other) } else { against_mean(other, other) };
    let (own, is_infinite) = (result & !sign, got.is_infinite());
    let (here, below) = (magnitude(own), if own == 0 { -1.0 } else { magnitude(own - 1) });
    let above = if is_infinite { f64::INFINITY } else { magnitude(own + 1) };
    let is_greatest = to.real(own + 1).is_infinite();
    let is_right = match (mode, is_negative) {
        _ if against(here) == Ordering::Equal && !is_infinite => true,
        ("" | "_rte", _) => {
            let tie = |order: Ordering| order.is_eq() && own % 2 == 0;
            let (low, high) = (against_mean(below, here), against_mean(here, above));
            (low.is_gt() || tie(low)) && (high.is_lt() || tie(high))
        }
        ("_rtp", false) | ("_rtn", true) => against(below).is_gt() && (is_infinite || against(here).is_lt()),
        _ => !is_infinite && against(here).is_gt() && (is_greatest || against(above).is_lt()),
    };
    is_right && got.is_sign_negative() == is_negative
}

#[test]
fn conversions_to_integers() {
    let mut cases = Vec::new();
    for (from, to) in INTEGERS.into_iter().chain(REALS).flat_map(|from| INTEGERS.map(|to| (from, to))) {
        for (mode, saturates) in MODES.into_iter().flat_map(|mode| [(mode, false), (mode, true)]) {
            let expression =
                format!("convert_{}#{}{mode}(a)", to.name(), if saturates { "_sat" } else { "" });
            cases.push(case(&expression, &[from], to, move |sample| {
                let (bits, value) = (sample.arguments[0], from.real(sample.arguments[0]));
                let whole = match mode {
                    _ if !from.is_real() => from.integer(bits),
                    "_rte" => value.round_ties_even() as i128,
                    "_rtp" => value.ceil() as i128,
                    "_rtn" => value.floor() as i128,
                    _ => value as i128,
                };
                let is_undefined =
                    !saturates && from.is_real() && (value.is_nan() || to.saturate(whole) != whole);
                is_undefined || sample.result == to.wrap(if saturates { to.saturate(whole) } else { whole })
            }));
        }
    }
    check(&cases);
}

#[test]
fn conversions_to_floats() {
    let mut cases = Vec::new();
    for (from, to) in INTEGERS.into_iter().chain(REALS).flat_map(|from| REALS.map(|to| (from, to))) {
        for mode in MODES {
            cases.push(case(&format!("convert_{}#{mode}(a)", to.name()), &[from], to, move |sample| {
                is_rounded(from, sample.arguments[0], to, sample.result, mode)
            }));
        }
    }
    check(&cases);
}

#[test]
fn half_storage() {
    let mut cases =
        vec![case("vload_half#(0, (global half *)&all_a[i])", &[Type::Half], Type::Float, |sample| {
            is_rounded(Type::Half, sample.arguments[0], Type::Float, sample.result, "")
        })];
    for (from, mode) in REALS.into_iter().flat_map(|from| MODES.map(|mode| (from, mode))) {
        let expression = format!("(vstore_half#{mode}(a, 0, (global half *)out), *out)");
        cases.push(case(&expression, &[from], Type::Half, move |sample| {
            is_rounded(from, sample.arguments[0], Type::Half, sample.result, mode)
        }));
    }
    check(&cases);
}
