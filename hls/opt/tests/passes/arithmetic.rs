use weir_ir::{Binary, Kernel, OpKind, Value};

use crate::{check, is_product, loops, ops};

fn is_division(kind: &OpKind) -> bool {
    matches!(kind, OpKind::Binary(Binary::Divide(_) | Binary::Remainder(_)))
}

#[test]
fn division_by_a_constant_needs_no_divider() {
    for dividend in [
        "in[i]",
        "(uint)in[i]",
        "(char)in[i]",
        "(uchar)in[i]",
        "as_long(vload2(i, in))",
        "as_ulong(vload2(i, in))",
    ] {
        let terms = [3, 7, 8, 10, -5, -16, 255, 641, 1_000_000_007].map(|by| {
            format!("h = h * 33 + (ulong)({dividend} / {by}); h = h * 33 + (ulong)({dividend} % {by});")
        });
        let body = format!(
            "for (int i = 0; i < n; i++) {{ ulong h = 0; {} out[i] = h ^ h >> 32; }}",
            terms.concat()
        );
        assert!(ops(&check(&body).narrowed, is_division).is_empty(), "{dividend}");
    }
}

#[test]
fn narrow_operands_keep_their_results() {
    let operands = ["(char)x", "(uchar)x", "(short)y", "(y & 7)", "((x & 15) - 9)", "((uint)y >> 1)", "-5"];
    for operator in ["+", "-", "*", "&", "|", "^", "<", "==", ">=", "/", "%", "<<", ">>"] {
        let pairs = operands.iter().flat_map(|a| operands.iter().map(move |b| (a, b)));
        let stores: String = pairs
            .zip(0..)
            .map(|((a, b), at)| format!("if ({b}) out[i * 49 + {at}] = (long){a} {operator} {b};\n"))
            .collect();
        check(&format!(
            "for (int i = 0; i < 80; i++) {{ int x = in[i + (n & 15)], y = in[i + 1]; {stores} }}"
        ));
    }
}

#[test]
fn index_arithmetic_needs_no_multiplier() {
    let kernel = check(
        "for (int i = 0; i < 6; i++) for (int j = 0; j < 10; j++)
            out[(i * 10 + j) * 37] = in[j * (n & 255) + i] ^ i * n;",
    )
    .narrowed;
    assert!(ops(&kernel, is_product).is_empty(), "{kernel}");
    let widths: Vec<_> = loops(&kernel).iter().map(|it| kernel.width(it.counter)).collect();
    assert_eq!(widths, [3, 4]);
}

#[test]
fn products_and_carried_values_get_the_bits_they_need() {
    let kernel = check(
        "int best = 0;
        for (int i = 0; i < n; i++) { int product = (uchar)in[i] * (in[i] >> 28); if (in[i] & 256) best = product; }
        out[0] = best;",
    )
    .narrowed;
    let product = ops(&kernel, is_product)[0];
    assert_eq!((product.args.iter().map(|&arg| kernel.width(arg)).sum::<u32>(), product.width), (9 + 4, 12));
    assert_eq!(kernel.width(loops(&kernel)[0].carried[0].current), 12);
}

/// The operations on the longest way from one value to another.
fn distance(kernel: &Kernel, from: Value, to: Value) -> Option<u32> {
    let further = || kernel.ops[to].args.iter().filter_map(|&arg| distance(kernel, from, arg)).max();
    if from == to { Some(0) } else { further().map(|steps| steps + 1) }
}

#[test]
fn a_recurrence_holds_one_operation() {
    for (step, steps) in [("s += in[i]", 1), ("if (in[i] & 1) s -= in[i]", 1), ("s = max(s, (uint)in[i])", 2)]
    {
        let kernel = check(&format!(
            "uint s = 1;\n#pragma unroll 8\nfor (int i = 0; i < 64; i++) {step};\nout[0] = s;"
        ))
        .narrowed;
        let carried = loops(&kernel)[0].carried[0];
        assert_eq!(distance(&kernel, carried.current, carried.next), Some(steps), "{kernel}");
    }
}

#[test]
fn a_counter_is_divided_by_counting() {
    let kernel =
        check("if (n) for (int i = 0; i < 99; i++) out[i] = (i / n) << 16 | (i % n) << 8 | i / 7 + i % 3u;")
            .narrowed;
    assert!(ops(&kernel, is_division).is_empty() && ops(&kernel, is_product).is_empty(), "{kernel}");
    let kernel = check("if (n) for (int i = 0; i < 99; i++) out[i] = in[i] / n ^ in[i] % n;").narrowed;
    assert_eq!(ops(&kernel, is_division).len(), 1);
}

#[test]
fn runs_of_a_reduction_do_not_wait_for_each_other() {
    for step in ["s -= in[i + j + k]", "s = min(s, (uint)in[i + j + k])"] {
        let nest = "for (int i = 0; i < n; i++) for (int j = 0; j < i % 3; j++) for (int k = 0; k < 3; k++)";
        let kernel = check(&format!("uint s = 77; {nest} {step}; out[0] = s;")).narrowed;
        assert!(
            loops(&kernel).iter().flat_map(|it| &it.carried).all(|c| kernel.constant(c.init).is_some()),
            "{kernel}"
        );
    }
}

#[test]
fn a_counter_wraps_without_a_division() {
    for step in [
        "k = (k + 1) % 10",
        "k = (k + 3) % 7",
        "if (in[i] & 1) k = (k + 1) % (n | 1)",
        "k = (k + 1u) % (n | 4)",
    ] {
        let kernel =
            check(&format!("int k = 0; for (int i = 0; i < 99; i++) {{ {step}; out[i] = k; }}")).narrowed;
        assert!(ops(&kernel, is_division).is_empty() && ops(&kernel, is_product).is_empty(), "{kernel}");
    }
    check("int k = n; for (int i = 0; i < 99; i++) out[i] = k = (k + 1) % 10;");
    check("int k = 0; for (int i = 0; i < 99; i++) out[i] = k = (k + 1) % (100 - i);");
}

#[test]
fn a_wrapping_test_does_not_wait_for_the_sum() {
    for step in ["if (++k == n) k = 0", "k += 3; if (k >= n) k = -5", "if (in[i] & 1) k++; if (n < k) k = 0"]
    {
        let kernel =
            check(&format!("int k = 0; for (int i = 0; i < 99; i++) {{ {step}; out[i] = k; }}")).narrowed;
        let current = loops(&kernel)[0].carried[0].current;
        let sums =
            ops(&kernel, |kind| matches!(kind, OpKind::Compare(_))).into_iter().flat_map(|test| &test.args);
        assert!(
            sums.filter_map(|&side| distance(&kernel, current, side).map(|_| side)).all(|side| {
                matches!(kernel.ops[side].kind, OpKind::FromLoop | OpKind::Extend(_) | OpKind::Extract { .. })
            }),
            "{kernel}"
        );
    }
}

#[test]
fn a_running_remainder_needs_no_multiplier() {
    let kernel = check(
        "uint a = 1, b = 0;
        for (int i = 0; i < 9 * n; i++) { a = (a + (uchar)in[i]) % 521; b = (b + a) % 521; }
        out[0] = b << 16 | a;",
    )
    .narrowed;
    assert!(ops(&kernel, is_product).is_empty(), "{kernel}");
}

#[test]
fn a_crc_becomes_a_shallow_network() {
    for step in [
        "c = c >> 1 ^ (c & 1 ? 0xedb88320 : 0)",
        "c = c >> 1 ^ -(c & 1) & 0xa001",
        "c = c & 1 << 31 ? c << 1 ^ 7 : c << 1",
    ] {
        let body = format!(
            "uint c = ~n; for (int i = 0; i < n; i++) {{ c ^= (uchar)in[i];\n#pragma unroll\nfor (int k = 0; k < 8; k++) {step}; }} out[0] = c;"
        );
        let kernel = check(&body).narrowed;
        let carried = loops(&kernel)[0].carried[0];
        // A slice, four gates, and the joining and extending of the bits.
        assert!(distance(&kernel, carried.current, carried.next).is_some_and(|steps| steps <= 7), "{kernel}");
    }
}

#[test]
fn a_narrow_constant_factor_keeps_its_sign() {
    let source = weir_ir::parse(
        "test.ir",
        r#"file "test.cl"
        kernel "test" {
          param "out" "int*" buffer restrict
          param "in" "int*" buffer restrict
          param "n" "int" signed 4
          v0:64 = param 0
          v1:32 = param 2
          v2:1 = const 1
          v3:4 = const 13
          v4:32 = smul v1, v3
          v5:0 = store global [0] align 4 v2, v0, v4
        }"#,
    );
    let stages = crate::check_program(&source.unwrap(), weir_interp::Range::TASK);
    assert!(ops(&stages.narrowed, is_product).is_empty());
}
