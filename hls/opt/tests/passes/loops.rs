use weir_interp::Range;

use crate::{check, check_program, is_counted, is_load, load, loops, ops};

#[test]
fn loops_in_even_steps_get_counts() {
    for header in [
        "int i = 0; i < n; i++",
        "int i = 3; i <= n; i += 5",
        "int i = n; i >= 0; i--",
        "int i = n - 1; i > -7; i -= 3",
        "int i = -4; 2 * i + 1 < n; i++",
        "uint i = 1; i < (n & 511u); i += 4",
        "uint i = 0; i <= (n & 511u); i++",
        "uint i = n & 63; i != 0; i--",
        "uchar i = 0; i < (n & 127); i++",
        "uchar i = 250; i != 4; i += 2",
        "short i = 9; i < 100; i += 7",
        "int i = 0; i < (size_t)(n & 63); i++",
        "int i = 1; i < 200; i += (n & 15) + 1",
        "int i = 200; i >= 0; i -= n * n + 1",
        "int i = 0, j = n; i < j; i++, j -= 2",
        "int i = 0; i < n && i <= 20; i += 3",
        "long i = n; i < 40; i += 6",
    ] {
        let kernel = check(&format!("for ({header}) out[i + 16] = in[i + 16] ^ i;")).normalised;
        assert!(
            matches!(loops(&kernel)[..], [only] if is_counted(only) && only.carried.is_empty()),
            "{header}\n{kernel}"
        );
    }
}

#[test]
fn other_shapes_of_loop_get_counts() {
    for body in [
        "int i = 0; do out[i] = in[i]; while (++i < n);",
        "uchar i = 0; do out[i] = i; while (++i != 0);",
        "global int *p = out; for (global const int *q = in; q < in + n; q++) *p++ = *q; *p = 7;",
        "int i = n & 31; while (i--) out[i] = i;",
        "int at = 0; for (int i = 0; i < n % 9; i++) for (int j = i; j < 6; j++) out[at++] = j; out[99] = at;",
        "for (int size = 64; size > 0; size /= 2) out[size] = n;",
    ] {
        let kernel = check(body).normalised;
        assert!(loops(&kernel).into_iter().all(is_counted), "{kernel}");
    }
}

#[test]
fn a_counter_that_wraps_past_its_bound_is_left_alone() {
    let kernel = check("for (uchar i = 200; i < 254; i += 7) out[i]++;").normalised;
    assert_eq!(loops(&kernel).len(), 1);
    check("for (uchar i = n; i < 254; i += 7) out[i]++;");
    check("for (char i = 120; (uint)i < (n | 128u); i++) { out[i + 128]++; if (i < 0) break; }");
}

#[test]
fn full_unrolling_leaves_no_loop() {
    for body in [
        "#pragma unroll\nfor (int i = 0; i < 5; i++)\n#pragma unroll\nfor (int j = i; j < 5; j++) out[i] ^= in[j];",
        "int i;\n#pragma unroll\nfor (i = 0; i < 8; i++) if (in[i + (n & 7)] < 0) break;\nout[0] = i;",
        "#pragma unroll\nfor (int i = 0; i < (n & 7); i++) out[i] = in[i];",
        "#pragma unroll\nfor (int i = 1; i < 100; i *= 3) out[i] = n;",
    ] {
        assert!(loops(&check(body).normalised).is_empty(), "{body}");
    }
}

#[test]
fn partial_unrolling_keeps_the_last_iterations() {
    for condition in ["i < n", "i < 24", "i < 25", "i < n && in[i] != 0"] {
        let body = format!(
            "uint s = 0; int i;\n#pragma unroll 3\nfor (i = 0; {condition}; i++) out[i] = s += in[i];\nout[i] = s;"
        );
        assert!(ops(&check(&body).normalised, is_load).len() >= 3);
    }
}

#[test]
fn unrolling_in_vain_warns_and_endless_unrolling_is_refused() {
    let source =
        |count| load("", &format!("#pragma unroll\nfor (int i = 0; i < {count}; i++) out[i] = i;"), &[]);
    let warnings = weir_opt::warnings(&weir_opt::normalise(&source("n")).unwrap());
    assert!(matches!(&warnings[..], [only] if only.message.contains("not unrolled")));
    let refusal = weir_opt::normalise(&source("50000000")).unwrap_err().to_string();
    assert!(refusal.contains("test.cl:3") && refusal.contains("50000000 times"), "{refusal}");
}

#[test]
fn a_shift_register_in_a_nest_becomes_one_chain() {
    let stages = check(
        "uint line[2000];
        for (int k = 0; k < 2000; k++) line[k] = 0;
        for (int y = 0; y < 9; y++)
            for (int x = 0; x < n; x++) {
                #pragma unroll
                for (int k = 1999; k > 0; k--) line[k] = line[k - 1];
                line[0] = in[y * n + x];
                out[y * n + x] = line[0] + line[700] + line[1999];
            }",
    );
    let [only] = loops(&stages.narrowed)[..] else { panic!("the nest is not joined") };
    let links = only.carried.windows(2).filter(|pair| pair[1].next == pair[0].current);
    assert_eq!(links.count(), 1998);
    assert_eq!(ops(&stages.narrowed, is_load).len(), 1);
}

#[test]
fn loop_coalesce_joins_a_nest_that_carries_a_value() {
    let stages = check(
        "uint hash = 1, rows = 0;
        #pragma loop_coalesce
        for (int z = 0; z < 3; z++)
            for (int y = 0; y < n % 5; y++) {
                uint key = in[y], last = y;
                for (int x = 0; x < n % 4; x++) last += hash = hash * 31 + (in[z + x] ^ key);
                rows ^= last;
            }
        out[0] = hash; out[1] = rows;",
    );
    assert_eq!(loops(&stages.streamed).len(), 1);
}

#[test]
fn a_float_sum_is_spread_only_where_allowed() {
    let body = "float sum = 3; for (int i = 0; i < n; i++) sum += in[i] & 255; out[0] = sum;";
    assert_eq!(loops(&check(body).streamed)[0].carried.len(), 1);
    let spread = check_program(&load("", body, &["-cl-fast-relaxed-math"]), Range::TASK).streamed;
    assert_eq!(loops(&spread)[0].carried.len(), 8);
}

#[test]
fn a_loop_ends_where_its_effects_do() {
    let kernel = check("for (int i = 0; i < 1000; i++) if (i <= 9) out[i] = n;").normalised;
    let weir_ir::Exit::Count(count) = loops(&kernel)[0].exit else { panic!("{kernel}") };
    assert_eq!(kernel.constant(count), Some(&10u8.into()));
    check("for (int i = 0; i < 20; i++) if (i < n) out[i] = in[i];");
}

#[test]
fn an_array_that_each_iteration_fills_is_fresh_in_it() {
    let fill = "for (int k = 0; k < 96; k++) t[k] = in[k] ^ i;";
    let some = "for (int k = 0; k < m; k++) t[k] = in[k] ^ i;";
    let rows = "for (int x = 0; x < 12; x++) for (int y = 0; y < 8; y++) t[y * 12 + x] = in[x + y] ^ i;";
    let pairs = "for (int k = 0; k < 96; k += 2) { t[k] = in[k]; t[k + 1] = i; }";
    let any = "out[i] = t[(uint)in[i] % 96];";
    for (body, is_fresh) in [
        (format!("{fill} {any}"), true),
        (format!("{rows} {any}"), true),
        (format!("{pairs} {any}"), true),
        (format!("{some} for (int k = 0; k < m; k++) out[k] ^= t[m - 1 - k];"), true),
        (format!("if (in[i] & 1) {{ {fill} {any} }}"), true),
        (format!("if (in[i] & 1 || i == 0) {{ {fill} }} {any}"), false),
        (format!("{some} for (int k = 0; k < m; k++) out[k] ^= t[k + 1] & (k + 1 < m ? -1 : 0);"), false),
        (format!("for (int k = 0; k < 96; k++) if (i == 0 || in[k + i] & 1) t[k] = i; {any}"), false),
        (format!("for (int k = 0; k < (i ? 95 : 96); k++) t[k] = in[k] ^ i; {any}"), false),
        ("for (int k = 0; k < 96; k++) { t[k] = in[k] ^ i; if (i) out[k] ^= t[95 - k]; }".into(), false),
        (
            "for (int k = 0; k < 48; k++) t[2 * k + i % 2] = in[k] ^ i; if (i) out[i] = t[(uint)in[i] % 96];"
                .into(),
            false,
        ),
    ] {
        let kernel =
            check(&format!("int t[96], m = n & 63; for (int i = 0; i < n; i++) {{ {body} }}")).normalised;
        assert_eq!(loops(&kernel).iter().any(|it| !it.fresh.is_empty()), is_fresh, "{body}\n{kernel}");
    }
}
