//! The math and common functions, within the specification's limits.

use std::f64::consts::PI;

use super::number::{INT, REALS, Type};
use super::{Case, case, check};
use crate::support::load;

#[link(name = "m")]
unsafe extern "C" {
    safe fn acosh(x: f64) -> f64;
    safe fn asinh(x: f64) -> f64;
    safe fn atanh(x: f64) -> f64;
    safe fn erf(x: f64) -> f64;
    safe fn erfc(x: f64) -> f64;
    safe fn exp10(x: f64) -> f64;
    safe fn tgamma(x: f64) -> f64;
    safe fn lgamma_r(x: f64, sign: &mut i32) -> f64;
    safe fn logb(x: f64) -> f64;
    safe fn fdim(x: f64, y: f64) -> f64;
    safe fn remquo(x: f64, y: f64, quotient: &mut i32) -> f64;
    safe fn frexp(x: f64, exponent: &mut i32) -> f64;
    safe fn ldexp(x: f64, exponent: i32) -> f64;
    safe fn nextafter(x: f64, y: f64) -> f64;
    safe fn nextafterf(x: f32, y: f32) -> f32;
}

type Exact = fn(&[f64]) -> f64;

fn within(expression: &str, inputs: &[Type], ulps: f64, exact: Exact) -> Case {
    let (types, ty) = (inputs.to_vec(), inputs[0]);
    // The reference has an error of its own in double precision.
    let ulps = if ty == Type::Double && ulps > 0.0 { ulps + 1.0 } else { ulps };
    case(&expression.replace('T', &ty.name()), inputs, ty, move |sample| {
        let values: Vec<_> = sample.arguments.iter().zip(&types).map(|(&bits, ty)| ty.real(bits)).collect();
        ty.is_within(sample.result, exact(&values), ulps)
    })
}

fn for_both_types(functions: &[(&str, f64, Exact)]) -> Vec<Case> {
    let arity =
        |expression: &str| 1 + [", b", ", c"].iter().filter(|&name| expression.contains(name)).count();
    let each = |ty| {
        functions.iter().map(move |&(text, ulps, exact)| within(text, &vec![ty; arity(text)], ulps, exact))
    };
    REALS.into_iter().flat_map(each).collect()
}

fn sinpi(x: f64) -> f64 {
    let turn = x.abs() % 2.0;
    let half_turn = turn % 1.0;
    let magnitude = (PI * half_turn.min(1.0 - half_turn)).sin();
    x.signum() * if turn > 1.0 { -magnitude } else { magnitude }
}

fn cospi(x: f64) -> f64 {
    let turn = x.abs() % 2.0;
    let folded = turn.min(2.0 - turn);
    if folded < 0.25 { (PI * folded).cos() } else { (PI * (0.5 - folded)).sin() }
}

fn powr(v: &[f64]) -> f64 {
    let (x, y) = (v[0], v[1]);
    let is_indefinite = y == 0.0 && (x == 0.0 || x.is_infinite()) || x == 1.0 && y.is_infinite();
    if x < 0.0 || x.is_nan() || y.is_nan() || is_indefinite { f64::NAN } else { x.abs().powf(y) }
}

fn rootn(v: &[f64]) -> f64 {
    let (x, n, is_odd) = (v[0], v[1], v[1] % 2.0 != 0.0);
    let (root, missed) = (x.abs().powf(1.0 / n), (-1.0 / n).mul_add(n, 1.0) / n);
    let root = if root.is_normal() { root * (missed * x.abs().ln()).exp() } else { root };
    if n == 0.0 || x < 0.0 && !is_odd {
        f64::NAN
    } else if is_odd {
        root.copysign(x)
    } else {
        root
    }
}

/// These are weir's own in single precision, and are held to tighter limits there.
#[test]
fn elementary_functions() {
    let functions: [(&str, f64, f64, Exact); 13] = [
        ("exp(a)", 1.0, 3.0, |v| v[0].exp()),
        ("exp2(a)", 1.0, 3.0, |v| v[0].exp2()),
        ("exp10(a)", 1.0, 3.0, |v| exp10(v[0])),
        ("log(a)", 2.0, 3.0, |v| v[0].ln()),
        ("log2(a)", 2.0, 3.0, |v| v[0].log2()),
        ("log10(a)", 2.0, 3.0, |v| v[0].log10()),
        ("sin(a)", 2.0, 4.0, |v| v[0].sin()),
        ("cos(a)", 2.0, 4.0, |v| v[0].cos()),
        ("tan(a)", 4.0, 5.0, |v| v[0].tan()),
        ("rsqrt(a)", 2.0, 2.0, |v| 1.0 / v[0].sqrt()),
        ("pow(a, b)", 2.0, 16.0, |v| v[0].powf(v[1])),
        ("powr(a, b)", 2.0, 16.0, powr),
        ("sqrt(a)", 0.0, 0.0, |v| v[0].sqrt()),
    ];
    let mut cases = Vec::new();
    for (text, single, double, exact) in functions {
        let arity = 1 + usize::from(text.contains(", b"));
        cases.push(within(text, &vec![Type::Double; arity], double, exact));
        for prefix in ["", "native_", "half_"].into_iter().take(if text == "pow(a, b)" { 1 } else { 3 }) {
            cases.push(within(&format!("{prefix}{text}"), &vec![Type::Float; arity], single, exact));
        }
    }
    for prefix in ["native", "half"] {
        cases.push(within(&format!("{prefix}_divide(a, b)"), &[Type::Float; 2], 0.0, |v| v[0] / v[1]));
        cases.push(within(&format!("{prefix}_recip(a)"), &[Type::Float], 0.0, |v| 1.0 / v[0]));
    }
    check(&cases);
}

#[test]
fn elementary_functions_are_small_pipelines() {
    for function in
        ["exp(x)", "log(x)", "sin(x)", "cos(x)", "rsqrt(x)", "sqrt(x)", "pow(x, p[1])", "x / p[1]"]
    {
        let program = load(&format!("kernel void k(global float *p) {{ float x = *p; *p = {function}; }}"));
        let kernel = &program.kernels[0];
        assert!(kernel.loops.is_empty() && kernel.memories.is_empty(), "{function}");
        let multipliers = kernel.ops.values().filter(|op| matches!(op.kind, weir_ir::OpKind::Multiply(_)));
        assert!(multipliers.count() <= 8 && kernel.ops.len() < 320, "{function}: {}", kernel.ops.len());
    }
}

#[test]
fn transcendental_functions() {
    let mut cases = for_both_types(&[
        ("acos(a)", 4.0, |v| v[0].acos()),
        ("acosh(a)", 4.0, |v| acosh(v[0])),
        ("acospi(a)", 5.0, |v| v[0].acos() / PI),
        ("asin(a)", 4.0, |v| v[0].asin()),
        ("asinh(a)", 4.0, |v| asinh(v[0])),
        ("asinpi(a)", 5.0, |v| v[0].asin() / PI),
        ("atan(a)", 5.0, |v| v[0].atan()),
        ("atan2(a, b)", 6.0, |v| v[0].atan2(v[1])),
        ("atan2pi(a, b)", 6.0, |v| v[0].atan2(v[1]) / PI),
        ("atanh(a)", 5.0, |v| atanh(v[0])),
        ("atanpi(a)", 5.0, |v| v[0].atan() / PI),
        ("cbrt(a)", 2.0, |v| v[0].cbrt()),
        ("cosh(a)", 4.0, |v| v[0].cosh()),
        ("cospi(a)", 4.0, |v| cospi(v[0])),
        ("erf(a)", 16.0, |v| erf(v[0])),
        ("erfc(a)", 16.0, |v| erfc(v[0])),
        ("expm1(a)", 3.0, |v| v[0].exp_m1()),
        ("hypot(a, b)", 4.0, |v| v[0].hypot(v[1])),
        ("log1p(a)", 2.0, |v| v[0].ln_1p()),
        ("({ T# other; sincos(a, &other) + 0; })", 4.0, |v| v[0].sin() + 0.0),
        ("(sincos(a, out), *out)", 4.0, |v| v[0].cos()),
        ("sinh(a)", 4.0, |v| v[0].sinh()),
        ("sinpi(a)", 4.0, |v| sinpi(v[0])),
        ("tanh(a)", 5.0, |v| v[0].tanh()),
        ("tanpi(a)", 6.0, |v| sinpi(v[0]) / cospi(v[0])),
        ("tgamma(a)", 16.0, |v| tgamma(v[0])),
        // The specification sets no limit, and none can be met near the zeros left of 0.
        ("lgamma(fabs(a))", 16.0, |v| lgamma_r(v[0].abs(), &mut 0)),
        ("({ int# sign; lgamma_r(fabs(a), &sign); })", 16.0, |v| lgamma_r(v[0].abs(), &mut 0)),
    ]);
    for ty in REALS {
        cases.push(within("pown(a, b)", &[ty, INT], 16.0, |v| v[0].powf(v[1])));
        cases.push(within("rootn(a, b)", &[ty, INT], 16.0, rootn));
    }
    check(&cases);
}

/// Of two zeros, either may be the greater.
fn pick(v: &[f64], key: fn(f64) -> f64, otherwise: fn(f64, f64) -> f64) -> f64 {
    let (a, b) = (v[0], v[1]);
    0.0 + if key(a) > key(b) {
        a
    } else if key(b) > key(a) {
        b
    } else {
        otherwise(a, b)
    }
}

fn frexp_exponent(v: &[f64]) -> f64 {
    let mut exponent = 0;
    frexp(v[0], &mut exponent);
    exponent.into()
}

fn remquo_quotient(v: &[f64]) -> f64 {
    let mut quotient = 0;
    if remquo(v[0], v[1], &mut quotient).is_nan() { 0.0 } else { (quotient % 8).into() }
}

#[test]
fn exact_functions() {
    let mut cases = for_both_types(&[
        ("ceil(a)", 0.0, |v| v[0].ceil()),
        ("floor(a)", 0.0, |v| v[0].floor()),
        ("rint(a)", 0.0, |v| v[0].round_ties_even()),
        ("round(a)", 0.0, |v| v[0].round()),
        ("trunc(a)", 0.0, |v| v[0].trunc()),
        ("fabs(a)", 0.0, |v| v[0].abs()),
        ("copysign(a, b)", 0.0, |v| v[0].copysign(v[1])),
        ("fdim(a, b)", 0.0, |v| fdim(v[0], v[1])),
        ("fma(a, b, c)", 0.0, |v| v[0].mul_add(v[1], v[2])),
        ("mad(a, (T#)-1, b)", 0.0, |v| v[1] - v[0]),
        ("fmax(a, b) + 0", 0.0, |v| v[0].max(v[1]) + 0.0),
        ("fmin(a, b) + 0", 0.0, |v| v[0].min(v[1]) + 0.0),
        ("fmax(a, (T)2)", 0.0, |v| v[0].max(2.0)),
        ("fmin(a, (T)2)", 0.0, |v| v[0].min(2.0)),
        ("max(a, b) + 0", 0.0, |v| v[0].max(v[1]) + 0.0),
        ("min(a, b) + 0", 0.0, |v| v[0].min(v[1]) + 0.0),
        ("maxmag(a, b) + 0", 0.0, |v| pick(v, f64::abs, f64::max)),
        ("minmag(a, b) + 0", 0.0, |v| pick(v, |x| -x.abs(), f64::min)),
        ("fmod(a, b)", 0.0, |v| v[0] % v[1]),
        ("remainder(a, b)", 0.0, |v| remquo(v[0], v[1], &mut 0)),
        ("({ int# q; remquo(a, b, &q); })", 0.0, |v| remquo(v[0], v[1], &mut 0)),
        ("({ int# q; remquo(a, b, &q); convert_T#(q % 8); })", 0.0, remquo_quotient),
        ("({ int# e; frexp(a, &e); })", 0.0, |v| frexp(v[0], &mut 0)),
        ("({ int# e; frexp(a, &e); convert_T#(e); })", 0.0, frexp_exponent),
        ("({ T# whole; modf(a, &whole); })", 0.0, |v| {
            if v[0].is_infinite() { 0f64 } else { v[0].fract() }.copysign(v[0])
        }),
        ("(modf(a, out), *out)", 0.0, |v| v[0].trunc()),
        ("({ T# whole; fract(a, &whole) + 0; })", 1.0, |v| {
            if v[0].is_infinite() { 0.0 } else { v[0] - v[0].floor() }
        }),
        ("(fract(a, out), *out)", 0.0, |v| v[0].floor()),
        ("logb(a)", 0.0, |v| logb(v[0])),
        ("pow(a, 2)", 0.0, |v| v[0] * v[0]),
        ("clamp(a, (T)-1, (T)2.5)", 0.0, |v| if v[0].is_nan() { -1.0 } else { v[0].clamp(-1.0, 2.5) }),
        ("degrees(a)", 2.0, |v| v[0].to_degrees()),
        ("radians(a)", 2.0, |v| v[0].to_radians()),
        ("sign(a)", 0.0, |v| {
            if v[0].is_nan() {
                0.0
            } else if v[0] == 0.0 {
                v[0]
            } else {
                v[0].signum()
            }
        }),
        ("step(a, b)", 0.0, |v| if v[1] < v[0] { 0.0 } else { 1.0 }),
        ("step((T)1, a)", 0.0, |v| if v[0] < 1.0 { 0.0 } else { 1.0 }),
        ("mix((T#)1, (T#)3, (T)0.5) * a", 0.0, |v| 2.0 * v[0]),
        ("mix((T#)1, (T#)3, clamp(a, (T)0, (T)1))", 1.0, |v| 1.0 + 2.0 * 1f64.min(v[0].max(0.0))),
        ("smoothstep((T)0, (T)1, fmax(a, (T)-1)) + 1", 3.0, |v| {
            let t = 1f64.min(v[0].max(0.0));
            t * t * (3.0 - 2.0 * t) + 1.0
        }),
    ]);
    cases.push(within("nextafter(a, b)", &[Type::Float; 2], 0.0, |v| {
        nextafterf(v[0] as f32, v[1] as f32).into()
    }));
    cases.push(within("nextafter(a, b)", &[Type::Double; 2], 0.0, |v| nextafter(v[0], v[1])));
    for ty in REALS {
        cases.push(within("ldexp(a, b)", &[ty, INT], 0.0, |v| ldexp(v[0], v[1] as i32)));
        cases.push(case("nan(a)", &[Type::Unsigned(ty.bits())], ty, move |sample| {
            ty.real(sample.result).is_nan()
        }));
        cases.push(case("ilogb(a)", &[ty], INT, move |sample| {
            let exponent = logb(ty.real(sample.arguments[0]));
            sample.result == INT.wrap(if exponent.is_nan() { i32::MAX } else { exponent as i32 }.into())
        }));
    }
    check(&cases);
}
