//! The functions that see a vector as a whole, and those that move data.

use crate::support::{Board, items, load, run_body};

const TYPES: [&str; 10] =
    ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float", "double"];

/// Each condition is evaluated on the device, where `one` is 1 but not a constant.
#[track_caller]
fn assert_all(conditions: &[String]) {
    let lines: String =
        conditions.iter().zip(1..).map(|(holds, at)| format!("p[{at}] = {holds};\n")).collect();
    let results = run_body("", &format!("char one = p[0];\n{lines}"), "", &vec![1; conditions.len() + 1]);
    let failed: Vec<_> = conditions.iter().zip(&results[1..]).filter(|&(_, &holds)| holds != 1).collect();
    assert!(failed.is_empty(), "{failed:#?}");
}

#[test]
fn geometric_functions() {
    let conditions = [
        "dot((T)3 * one, (T)4) == 12 && dot((T2)(1, 2) * one, (T2)(3, 4)) == 11",
        "dot((T3)(1, 2, 3) * one, (T3)(4, 5, 6)) == 32 && dot((T4)(1, 2, 3, 4) * one, (T4)(5, 6, 7, 8)) == 70",
        "all(cross((T3)(1, 2, 3) * one, (T3)(4, 5, 6)) == (T3)(-3, 6, -3))",
        "all(cross((T4)(1, 2, 3, 9) * one, (T4)(4, 5, 6, 9)) == (T4)(-3, 6, -3, 0))",
        "length((T)-2 * one) == 2 && length((T2)(3, 4) * one) == 5 && length((T3)(2, 3, 6) * one) == 7",
        "length((T4)(2, 4, 5, 6) * one) == 9 && length((T4)0 * one) == 0 && isinf(length((T2)(1.0f / 0, one)))",
        "length((T2)(3, 4) * one * 0x1p100f) == 0x5p100f && length((T2)(3, 4) * one * 0x1p-100f) == 0x5p-100f",
        "distance((T)1, (T)3 * one) == 2 && distance((T2)(4, 6) * one, (T2)(1, 2)) == 5",
        "distance((T3)(3, 4, 7) * one, (T3)1) == 7 && distance((T4)(3, 5, 6, 7) * one, (T4)1) == 9",
        "normalize((T)-3 * one) == -1 && all(normalize((T4)0 * one) == 0) && all(normalize((T4)8 * one) == 0.5f)",
        "distance(normalize((T2)(3, 4) * one * 0x1p100f), (T2)(0.6, 0.8)) < 1e-6f",
        "distance(normalize((T3)(2, 3, 6) * one * 0x1p-100f), (T3)(2, 3, 6) / 7) < 1e-6f",
    ];
    let mut all: Vec<_> =
        ["float", "double"].iter().flat_map(|ty| conditions.map(|it| it.replace('T', ty))).collect();
    all.push(
        "fast_length((float2)(3, 4) * one) == 5 && fast_distance((float3)(3, 4, 7) * one, 1) == 7".into(),
    );
    all.push("distance(fast_normalize((float4)3 * one), 0.5f) < 1e-6f".into());
    assert_all(&all);
}

#[test]
fn shuffles_loads_and_stores() {
    let mut conditions = Vec::new();
    for (ty, mask) in TYPES.into_iter().zip([1, 1, 3, 3, 5, 5, 7, 7, 5, 7].map(|at| TYPES[at])) {
        let table = format!("{ty} t[48]; for (int i = 0; i < 48; i++) t[i] = i * one;");
        for n in [2, 3, 4, 8, 16] {
            conditions.push(format!(
                "({{ {table} vstore{n}(vload{n}(one, t + 1), 0, t + 1); t[0] == 0 && t[1] == {n} + 1 && t[{n}] == 2 * {n} && t[{n} + 1] == {n} + 1; }})"
            ));
            if n != 3 {
                let (a, b) = (format!("vload{n}(0, t)"), format!("vload{n}(1, t)"));
                conditions.push(format!(
                    "({{ {table} all(shuffle({a}, ({mask}2)(17 * one, 15)) == ({ty}2)(1, {n} - 1)) && \
                     all(shuffle2({a}, {b}, ({mask}4)(one, 31, 32, {n})) == ({ty}4)(1, 2 * {n} - 1, 0, {n})); }})"
                ));
            }
        }
    }
    for ty in ["char", "short", "int", "long"] {
        conditions.push(format!("any(({ty}4)(0, -one, 1, 0)) && !any(({ty}3)one) && any(({ty})-one)"));
        conditions.push(format!("all(({ty}16)-one) && !all(({ty}2)(-one, 1))"));
    }
    conditions.push(
        "({ ushort8 h = 0; vstorea_half3((float3)(1, 2, 3) * one, 1, (half *)&h); \
         h.s4 == 0x3c00 && vloada_half3(one, (half *)&h).z == 3; })"
            .into(),
    );
    assert_all(&conditions);
}

#[test]
fn atomics_of_every_kind() {
    let steps = [
        ("add", ", 5", 15),
        ("sub", ", 3", 12),
        ("inc", "", 13),
        ("dec", "", 12),
        ("and", ", 6", 4),
        ("or", ", 3", 7),
        ("xor", ", 9", 14),
        ("min", ", 9", 9),
        ("max", ", 11", 11),
        ("cmpxchg", ", 1, 2", 11),
        ("cmpxchg", ", 11, 2", 2),
        ("xchg", ", 10", 10),
    ];
    let mut conditions = Vec::new();
    for (prefix, ty) in
        [("atomic", "int"), ("atomic", "uint"), ("atom", "int"), ("atom", "long"), ("atom", "ulong")]
    {
        for cell in [format!("(global {ty} *)(p + 200)"), format!("(local {ty} *)&shared")] {
            let mut before = 10;
            let each = steps.map(|(name, operands, after)| {
                let (old, operands) =
                    (std::mem::replace(&mut before, after), operands.replace(", ", &format!(", ({ty})")));
                format!("{prefix}_{name}(c{operands}) == {old} && *c == {after}")
            });
            let sign = format!("({prefix}_min(c, ({ty})-1), *c == min(({ty})10, ({ty})-1))");
            conditions
                .push(format!("({{ __auto_type c = {cell}; *c = 10; {} && {sign}; }})", each.join(" && ")));
        }
    }
    let lines: String =
        conditions.iter().enumerate().map(|(at, holds)| format!("p[{at}] = {holds};\n")).collect();
    let results = run_body("", &format!("local long shared;\n{lines}"), "", &[0; 202]);
    assert_eq!(results[..conditions.len()], vec![1; conditions.len()]);
}

#[test]
fn asynchronous_copies() {
    let program = load(
        "kernel void k(global int *p) {
           local int tile[6];
           prefetch(p, 12);
           event_t done = async_work_group_strided_copy(tile, p, 6, 2, 0);
           wait_group_events(1, &done);
           tile[get_local_id(0)] += 100;
           barrier(CLK_LOCAL_MEM_FENCE);
           done = async_work_group_copy((global int2 *)p, (local int2 *)tile, 3, 0);
           wait_group_events(1, &done);
         }",
    );
    let results = Board::new(program, &Vec::from_iter(0..12)).try_run(&["k"], items(4, 4), &[]).unwrap();
    assert_eq!(results, [100, 102, 104, 106, 8, 10, 6, 7, 8, 9, 10, 11]);
}
