//! OpenCL C itself.

use weir_ir::{OpKind, Place, Space};

use crate::support::{Board, items, load, load_as, load_files, run_body};

#[test]
fn a_loop_may_have_two_entries() {
    let body = "int i = 0, sum = 0;
        if (p[0]) goto middle;
        top: sum += 10;
        middle: sum += 1;
        if (++i < 3) goto top;
        p[0] = sum;";
    assert_eq!([run_body("", body, "", &[0]), run_body("", body, "", &[1])], [[33], [23]]);
}

#[test]
fn switches_and_exits_from_nests() {
    let body = "for (int i = 0; i < 9; i++) for (int j = 0; j < 9; j++) switch (i * 3 + j) {
        case 1: p[0] += 1;
        case 2: p[0] += 10; continue;
        case 9: p[1] = i * 10 + j; return;
        default: p[2]++;
      }";
    assert_eq!(run_body("", body, "", &[0; 3]), [21, 16, 13]);
}

#[test]
fn structs_unions_and_swizzles() {
    let types = "typedef struct { char c; long l; short s[3]; } mixed;
        typedef union { float f; uchar4 b; } word;
        mixed twice(mixed m) { m.l *= 2; m.s[m.c] += 1; return m; }";
    let body = "mixed m = twice((mixed){p[0], 21, {4, 5, 6}});
        word w = {.f = p[0]};
        int4 v = (int4)(1, 2, 3, 4) * p[0];
        v.wx = v.lo; v[p[0]] = 9;
        p[0] = m.l + m.s[1]; p[1] = w.b.w; vstore4(v, 0, p + 2);";
    assert_eq!(run_body(types, body, "", &[1; 6]), [48, 0x3f, 2, 9, 3, 1]);
}

#[test]
fn a_struct_is_passed_by_value() {
    let source = "typedef struct { short a[4]; } four;
        kernel void k(global int *p, four f) { f.a[0] += 7; p[0] = f.a[p[0]] * 100 + f.a[0]; }";
    let results = Board::new(load(source), &[2]).try_run(&["k"], items(1, 1), &[0x0004_0003_0002_0001]);
    assert_eq!(results.unwrap(), [308]);
}

#[test]
fn vectors_and_structs_move_in_one_access() {
    let program = load(
        "typedef struct { int a[6]; } six;
         kernel void k(global float8 *v, global six *s) { v[0] = v[1]; s[0] = s[1]; }",
    );
    let loads = program.kernels[0].ops.values().filter(|op| matches!(op.kind, OpKind::Load(_)));
    let found: Vec<_> = loads.map(|op| (op.width, op.kind.access().unwrap().place.clone())).collect();
    assert_eq!(found, [(256, Place::Global(vec![0])), (192, Place::Global(vec![1]))]);
}

#[test]
fn a_struct_copied_through_a_variable_stays_whole() {
    let source = "typedef struct { char a[8]; } eight;
        kernel void k(global eight *p, int i) { eight v = p[i]; v.a[3] += v.a[0]; p[0] = v; }";
    let mut board = Board::new(load(source), &[0, 0, 0x04030201, 5]);
    assert_eq!(board.program.kernels[0].ops.values().filter(|op| op.kind.access().is_some()).count(), 2);
    assert_eq!(board.try_run(&["k"], items(1, 1), &[1]).unwrap(), [0x05030201, 5, 0x04030201, 5]);
}

#[test]
fn arrays_are_fresh_or_constant_where_they_can_be() {
    let program = load(
        "kernel void k(global int *p) {
           const int table[3] = {5, 6, 7};
           int kept[8];
           for (int i = 0; i < 8; i++) { int scratch[8]; scratch[p[i]] = table[p[i]]; kept[i] = scratch[i]; }
           p[0] = kept[p[0]];
         }",
    );
    let kernel = &program.kernels[0];
    let fresh: Vec<_> =
        kernel.loops.values().flat_map(|it| &it.fresh).map(|&id| &kernel.memories[id].name).collect();
    assert_eq!(fresh, ["scratch"]);
    assert!(kernel.memories.values().any(|memory| memory.name == "table" && memory.space == Space::Constant));
}

#[test]
fn a_variable_of_one_iteration_is_not_carried() {
    let program = load(
        "typedef struct { int a; char b; } padded;
         channel padded c;
         kernel void k(global int *p) {
           for (int i = 0; i < 9; i++) { padded s; if (p[i]) s.a = i; s.b = i; write_channel_intel(c, s); }
         }",
    );
    assert_eq!(program.kernels[0].loops.values().map(|it| it.carried.len()).sum::<usize>(), 1);
}

#[test]
fn printf_takes_strings_and_vectors() {
    let source = r#"kernel void k(global int *p) {
        printf("%-4s|%3d|%.2f|%v2hld|%c%%\n", "ab", p[0], p[0] / 4.0f, (int2)(1, p[0]), 'x'); }"#;
    let mut board = Board::new(load(source), &[7]);
    board.run(&["k"]);
    assert_eq!(board.printed, "ab  |  7|1.75|1,7|x%\n");
}

#[test]
fn halves_compute() {
    let body = "half x = p[0]; p[0] = sqrt(x) * 2.5h + exp2(x - 13.0h); p[1] = fmax((half2)x, (half2)20).y;";
    assert_eq!(run_body("#pragma OPENCL EXTENSION cl_khr_fp16 : enable", body, "", &[16, 0]), [18, 20]);
}

#[test]
fn generic_pointers_reach_every_space() {
    let helper =
        "int bump(int *x) { *x += 1; return !!to_global(x) + 2 * !!to_local(x) + 4 * !!to_private(x); }";
    let body = "local int shared[2]; int own[2];
        shared[1] = 10; own[1] = 20;
        for (int i = 0; i < 3; i++) p[i] = bump(i == 0 ? (int *)&p[3] : i == 1 ? (int *)&shared[1] : &own[1]);
        float whole, *generic_whole = &whole;
        p[4] = shared[1] + own[1] + 4 * fract(p[3] / 4.0f, generic_whole) + vload2(0, (int *)own).y;";
    for standard in ["-cl-std=CL2.0", "-cl-std=CL3.0"] {
        assert_eq!(run_body(helper, body, standard, &[0; 5]), [1, 2, 4, 1, 54]);
    }
}

#[test]
fn c11_atomics() {
    let body = "global atomic_int *a = (global atomic_int *)p;
        atomic_store(a, 5);
        int expected = 4;
        p[1] = atomic_compare_exchange_strong(a, &expected, 9) + expected;
        p[2] = atomic_compare_exchange_weak(a, &expected, 9);
        p[3] = atomic_fetch_min_explicit(a, -2, memory_order_relaxed) + atomic_load(a);
        global atomic_flag *flag = (global atomic_flag *)(p + 4);
        p[5] = atomic_flag_test_and_set(flag);
        p[6] = atomic_flag_test_and_set(flag);
        atomic_flag_clear(flag);";
    assert_eq!(run_body("", body, "-cl-std=CL2.0", &[0; 7]), [-2, 5, 1, 7, 0, 0, 1]);
}

#[test]
fn program_scope_variables_outlive_a_launch() {
    let source = "global int counts[2] = {10, 20};
        global int *global cursor = &counts[1];
        kernel void count(void) { *cursor += 1; cursor = counts; }
        kernel void show(global int *p) { p[0] = counts[0]; p[1] = counts[1]; }";
    let mut board = Board::new(load_as("test.cl", source, "-cl-std=CL2.0"), &[0; 2]);
    (0..3).for_each(|_| drop(board.run(&["count"])));
    assert_eq!(board.run(&["show"]), [12, 21]);
    assert_eq!(board.program.kernels[1].source_params().len(), 1);
}

#[test]
fn files_load_as_editors_save_them() {
    let clean = "#define N \\\n 3\nkernel void k(global int *p) {\n#pragma unroll N\n  for (int i = 0; i < 9; i++) p[i] = i;\n}\n";
    let kernels = |name: &str, bytes: &[u8]| load_files(&[(name, bytes)], "").unwrap().program.kernels;
    let expected = kernels("a.cl", clean.as_bytes());
    assert_eq!(kernels("my \"kernel\" é.CL", clean.replace('\n', "\r\n").as_bytes()), expected);
    assert_eq!(kernels("a.cl", format!("\u{feff}{}", clean.trim_end()).as_bytes()), expected);
    assert_eq!(kernels("a.cl", &[clean.as_bytes(), b"// caf\xe9"].concat()), expected);
}

#[test]
fn spans_name_included_files() {
    let main = b"#include <step.h>\nkernel void k(global int *p) {\n  p[0] = step_of(p[1]);\n}";
    let files: [(_, &[u8]); 2] = [("a.cl", main), ("step.h", b"\nint step_of(int x) { return x * STEP; }")];
    let program = load_files(&files, "-I $ -D STEP=3").unwrap().program;
    let product = program.kernels[0].ops.values().find(|op| matches!(op.kind, OpKind::Multiply(_))).unwrap();
    assert!(product.span.position(&program.files).to_string().ends_with("step.h:2:31"));
}
