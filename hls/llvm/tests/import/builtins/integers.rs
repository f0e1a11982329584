//! The integer and relational functions.

use super::number::{INTEGERS, REALS, Type};
use super::{Case, case, check};

type Exact = fn(Type, &[i128]) -> i128;

fn exactly(expression: &str, inputs: &[Type], output: Type, exact: Exact) -> Case {
    let types = inputs.to_vec();
    case(expression, inputs, output, move |sample| {
        let values: Vec<_> =
            sample.arguments.iter().zip(&types).map(|(&bits, ty)| ty.integer(bits)).collect();
        sample.result == output.wrap(exact(types[0], &values))
    })
}

fn high_product(ty: Type, v: &[i128]) -> i128 {
    v[0].wrapping_mul(v[1]) >> ty.bits()
}

#[test]
fn integer_functions() {
    let functions: [(&str, usize, Exact); 20] = [
        ("clz(a)", 1, |ty, v| (ty.wrap(v[0]).leading_zeros() + ty.bits() - 64).into()),
        ("popcount(a)", 1, |ty, v| ty.wrap(v[0]).count_ones().into()),
        ("add_sat(a, b)", 2, |ty, v| ty.saturate(v[0] + v[1])),
        ("sub_sat(a, b)", 2, |ty, v| ty.saturate(v[0] - v[1])),
        ("hadd(a, b)", 2, |_, v| (v[0] + v[1]) >> 1),
        ("rhadd(a, b)", 2, |_, v| (v[0] + v[1] + 1) >> 1),
        ("min(a, b)", 2, |_, v| v[0].min(v[1])),
        ("max(a, b)", 2, |_, v| v[0].max(v[1])),
        ("min(a, (T)5)", 1, |_, v| v[0].min(5)),
        ("max(a, (T)5)", 1, |_, v| v[0].max(5)),
        ("clamp(a, (T)3, (T)100)", 1, |_, v| v[0].clamp(3, 100)),
        ("clamp(a, min(b, c), max(b, c))", 3, |_, v| v[0].clamp(v[1].min(v[2]), v[1].max(v[2]))),
        ("mul_hi(a, b)", 2, high_product),
        ("mad_hi(a, b, c)", 3, |ty, v| high_product(ty, v) + v[2]),
        ("mad_sat(a, b, c)", 3, |ty, v| ty.saturate(v[0].saturating_mul(v[1]).saturating_add(v[2]))),
        ("rotate(a, b)", 2, |ty, v| {
            let shifted = i128::from(ty.wrap(v[0])) << v[1].rem_euclid(ty.bits().into());
            shifted | shifted >> ty.bits()
        }),
        ("bitselect(a, b, c)", 3, |_, v| v[0] & !v[2] | v[1] & v[2]),
        ("as_T#(abs(a))", 1, |_, v| v[0].abs()),
        ("as_T#(abs_diff(a, b))", 2, |_, v| (v[0] - v[1]).abs()),
        ("a >> (b & (T)7) ^ ~a", 2, |_, v| v[0] >> (v[1] & 7) ^ !v[0]),
    ];
    let mut cases = Vec::new();
    for ty in INTEGERS {
        for (expression, arity, exact) in functions {
            cases.push(exactly(&expression.replace('T', &ty.name()), &vec![ty; arity], ty, exact));
        }
        let wide = INTEGERS.into_iter().skip_while(|&narrow| narrow != ty).nth(2);
        let halves = [ty, Type::Unsigned(ty.bits())];
        cases.extend(
            wide.map(|wide| exactly("upsample(a, b)", &halves, wide, |ty, v| v[0] << ty.bits() | v[1])),
        );
        if ty.bits() == 32 {
            cases.push(exactly("mul24(a >> 8, b >> 8)", &[ty; 2], ty, |_, v| (v[0] >> 8) * (v[1] >> 8)));
            cases.push(exactly("mad24(a >> 8, b >> 8, c)", &[ty; 3], ty, |_, v| {
                (v[0] >> 8) * (v[1] >> 8) + v[2]
            }));
        }
    }
    check(&cases);
}

#[test]
fn relational_functions() {
    type Holds = fn(Type, f64, f64) -> bool;
    let relations: [(&str, Holds); 14] = [
        ("isequal(a, b)", |_, a, b| a == b),
        ("isnotequal(a, b)", |_, a, b| a != b),
        ("isgreater(a, b)", |_, a, b| a > b),
        ("isgreaterequal(a, b)", |_, a, b| a >= b),
        ("isless(a, b)", |_, a, b| a < b),
        ("islessequal(a, b)", |_, a, b| a <= b),
        ("islessgreater(a, b)", |_, a, b| a.partial_cmp(&b).is_some_and(|order| order.is_ne())),
        ("isordered(a, b)", |_, a, b| !a.is_nan() && !b.is_nan()),
        ("isunordered(a, b)", |_, a, b| a.is_nan() || b.is_nan()),
        ("isfinite(a)", |_, a, _| a.is_finite()),
        ("isinf(a)", |_, a, _| a.is_infinite()),
        ("isnan(a)", |_, a, _| a.is_nan()),
        ("isnormal(a)", |ty, a, _| if ty == Type::Float { (a as f32).is_normal() } else { a.is_normal() }),
        ("signbit(a)", |_, a, _| a.is_sign_negative()),
    ];
    let mut cases = Vec::new();
    for ty in REALS {
        let truth = Type::Signed(ty.bits());
        for (expression, holds) in relations {
            cases.push(case(expression, &[ty; 2], truth, move |sample| {
                let expected = holds(ty, ty.real(sample.arguments[0]), ty.real(sample.arguments[1]));
                truth.integer(sample.result) == i128::from(expected) * if sample.lanes > 1 { -1 } else { 1 }
            }));
        }
        cases.push(case("bitselect(a, b, c)", &[ty; 3], ty, |sample| {
            let v = sample.arguments;
            sample.result == v[0] & !v[2] | v[1] & v[2]
        }));
    }
    for ty in INTEGERS.into_iter().chain(REALS) {
        for mask in [Type::Signed(ty.bits()), Type::Unsigned(ty.bits())] {
            cases.push(case("select(a, b, c)", &[ty, ty, mask], ty, move |sample| {
                let chosen = sample.arguments[2] >> if sample.lanes > 1 { ty.bits() - 1 } else { 0 } != 0;
                sample.result == sample.arguments[usize::from(chosen)]
            }));
        }
    }
    check(&cases);
}
