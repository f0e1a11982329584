use weir_ir::{OpKind, Order, Stmt};

use crate::{check, is_counted, is_load, is_store, loops, ops};

#[test]
fn unrolled_accesses_merge() {
    for count in ["n", "64"] {
        let kernel = check(&format!(
            "#pragma unroll 4\nfor (int i = 0; i < {count}; i++) out[i] = in[i + 1] ^ in[i];"
        ))
        .streamed;
        assert!(matches!(ops(&kernel, is_load)[..], [only] if only.width == 160), "{kernel}");
        assert_eq!(ops(&kernel, is_store).len(), 1);
    }
}

#[test]
fn accesses_under_different_conditions_merge() {
    let kernel = check(
        "for (int i = 0; i < n; i++) {
            int left = i > 0 ? in[i - 1] : 5, right = i + 1 < n ? in[i + 1] : 6;
            if (left & 1) out[2 * i + 1] = right;
            if (right & 1) ((global short *)out)[4 * i + 1] = left;
        }",
    )
    .streamed;
    assert_eq!((ops(&kernel, is_load).len(), ops(&kernel, is_store).len()), (1, 1), "{kernel}");
}

#[test]
fn no_access_passes_one_that_it_may_meet() {
    check("int at = n & 3; out[0] = 1; out[4] = out[at]; out[1] = 2; out[at] = 9; out[2] = out[1] + out[0];");
    check(
        "for (int i = 0; i < n; i++) { out[i + 1] = out[i] + 1; out[i + 2] += out[i + 1]; out[i] ^= in[i]; }",
    );
}

#[test]
fn stored_data_is_reused() {
    let kernel = check(
        "int own[8];
        for (int i = 0; i < 8; i++) own[i] = i;
        for (int i = 0; i < n; i++) {
            #pragma unroll
            for (int k = 0; k < 4; k++) if (in[i] >> k & 1) own[i & 7] ^= in[i] >> k; else if (k == n) own[i & 7] = 3;
        }
        out[0] = own[n & 7];",
    )
    .normalised;
    assert_eq!((ops(&kernel, is_load).len(), ops(&kernel, is_store).len()), (3, 3), "{kernel}");
    let kernel = check(
        "for (int i = 0; i < n; i++) {\n#pragma unroll\nfor (int k = 0; k < 4; k++) out[i] ^= in[k]; }",
    )
    .normalised;
    assert_eq!((ops(&kernel, is_load).len(), ops(&kernel, is_store).len()), (5, 1));
}

#[test]
fn an_array_with_constant_indices_leaves_memory() {
    let kernel = check(
        "union { uint words[4]; uchar bytes[16]; } u;
        #pragma unroll
        for (int k = 0; k < 4; k++) u.words[k] = in[k];
        for (int i = 0; i < n; i++) {
            #pragma unroll
            for (int k = 0; k < 16; k += 3) if (in[i] >> k & 1) u.bytes[k] += u.words[k % 4];
        }
        for (int k = 0; k < 1; k++) out[0] = u.words[0] ^ u.words[1] ^ u.words[2] ^ u.words[3];",
    )
    .normalised;
    assert!(
        ops(&kernel, |kind| kind.access().is_some_and(|it| matches!(it.place, weir_ir::Place::OnChip(_))))
            .is_empty()
    );
}

#[test]
fn loads_run_ahead_of_an_exit() {
    let is_speculative =
        |kind: &OpKind| is_load(kind) && kind.access().is_some_and(|it| it.order == Order::Speculative);
    for body in [
        "int i = 0; while (in[i] != INT_MAX || i < 9 * n) out[i++] = n; out[4000] = i;",
        "int i = 0; for (; i < n && in[in[i] & 1023] != 0; i++) out[i] = i; out[4000] = i;",
        "int j = 900 + n; while (in[j] != 1) j--; out[0] = j;",
    ] {
        let kernel = check(body).streamed;
        assert!(
            !ops(&kernel, is_speculative).is_empty() && is_counted(loops(&kernel).pop().unwrap()),
            "{kernel}"
        );
    }
    let chase = check(
        "int at = 0, steps = 0; while (in[at] != 0 && steps++ < n) at = in[at] & 1023; out[0] = at + 1;",
    );
    assert_eq!(loops(&chase.streamed).len(), 1);
}

#[test]
fn a_recurrence_through_memory_moves_to_registers() {
    for step in [
        "out[i] = in[i] ^ out[i - 1]",
        "out[i] = in[i] ^ out[i - 3] ^ out[i - 1] >> 1",
        "out[500 - i] = in[i] ^ ((global short *)out)[2 * (502 - i) + 1]",
        "if (in[i] & 1) out[2] ^= in[i]",
    ] {
        let kernel =
            check(&format!("out[1] = 5; out[2] = n; out[499] = -9; for (int i = 3; i < n; i++) {step};"))
                .streamed;
        let loads = loops(&kernel)[0]
            .body
            .iter()
            .filter(|&&stmt| matches!(stmt, Stmt::Op(value) if is_load(&kernel.ops[value].kind)));
        assert_eq!(loads.count(), 1, "{kernel}");
    }
    check("for (int i = 1; i < n; i++) { if (in[i] & 1) out[i] = in[i] ^ out[i - 1]; }");
    check("for (int i = 1; i < n; i++) { out[i] = in[i] ^ out[i - 1]; out[in[i] & 31] = i; }");
    check("for (int i = 2; i < n; i++) { out[i] = in[i] ^ out[i - 2]; if (in[i] & 1) out[i - 1] = i; }");
}

#[test]
fn volatile_loads_merge_only_from_a_buffer_that_is_never_written() {
    for (buffer, loads) in [("in", 1), ("out", 4)] {
        let body = format!(
            "#pragma unroll 4\nfor (int i = 0; i < n; i++) out[i] = ~((volatile global const int *){buffer})[i + 400];"
        );
        let kernel = check(&body).streamed;
        let is_volatile =
            |kind: &OpKind| is_load(kind) && kind.access().is_some_and(|it| it.order == Order::Volatile);
        assert_eq!(ops(&kernel, is_volatile).len(), loads, "{kernel}");
    }
}

#[test]
fn volatile_stores_merge_only_in_their_order() {
    for (stores, left) in
        [("p[0] = n; p[1] = 1; p[2] = 2; p[9] = 3;", 2), ("p[0] = n; p[9] = 3; p[1] = 1;", 3)]
    {
        let kernel = check(&format!("volatile global int *p = out; {stores}")).streamed;
        assert_eq!(ops(&kernel, is_store).len(), left, "{kernel}");
    }
}

#[test]
fn stores_that_may_collide_share_a_unit() {
    for (step, stores, inner_loops) in [
        ("if (in[i] < 0) out[low++] = i; else if (in[i] & 1) out[high--] = in[i] >> 1;", 1, 0),
        ("if (in[i] & 1) out[in[i] >> 1 & 7] = i; if (in[i] & 4) out[in[i] >> 3 & 7] = ~i;", 1, 1),
        ("out[in[i] & 7] = i; ((global char *)out)[in[i] >> 3 & 31] = ~i; out[low++ & 7] = n;", 1, 1),
        (
            "if (in[i] & 1) ((global short *)out)[low++] = i; else vstore3((int3)(i, n, 7), in[i] >> 1 & 3, out);",
            1,
            0,
        ),
        ("out[i] = in[i]; out[i + 400] = i;", 2, 0),
        ("out[in[i] & 7] = i; low ^= out[3]; out[in[i] >> 3 & 7] = low;", 2, 0),
    ] {
        let kernel = check(&format!(
            "int low = 0, high = 20 + n / 2; for (int i = 0; i < min(n, 300); i++) {{ {step} }}"
        ))
        .streamed;
        assert_eq!(
            (ops(&kernel, is_store).len(), loops(&kernel).len() - 1),
            (stores, inner_loops),
            "{kernel}"
        );
    }
}
