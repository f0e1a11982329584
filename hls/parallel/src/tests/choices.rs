//! What the optimiser chooses by itself, and what it says of it.

use weir_boards::Target;
use weir_interp::Range;
use weir_ir::{Float, OpKind, Place, Program, Stmt};

use super::{Call, PARAMETERS, difference, normalised, outcome};
use crate::{Means, Parallelised, parallelise};

struct Chosen {
    before: Program,
    after: Program,
    notes: String,
}

fn choose(restrict: &str, budget: u32, body: &str) -> Chosen {
    let before =
        normalised(&format!("__kernel void k({}) {{\n{body}\n}}", PARAMETERS.replace('R', restrict)));
    let target = Target::named("a10gx").unwrap();
    let Parallelised { program: after, notes, .. } =
        parallelise(&before, &target, budget, Means::all(&target, budget));
    Chosen { before, after, notes: format!("{notes:?}") }
}

impl Chosen {
    fn agrees(&self, buffers: [usize; 3], sizes: [u32; 2]) {
        self.agrees_in(Call { buffers, sizes, range: Range::TASK });
    }

    fn agrees_in(&self, call: Call) {
        let [got, expected] = [&self.after, &self.before].map(|program| outcome(program, call).unwrap());
        assert_eq!(difference(&got, &expected), None, "{call:?}");
    }

    fn says(&self, words: &str) {
        assert!(self.notes.contains(words), "{}", self.notes);
    }

    fn count(&self, kind: &OpKind) -> usize {
        let kernel = &self.after.kernels[0];
        kernel.ops_within(None).into_iter().filter(|&value| kernel.ops[value].kind == *kind).count()
    }
}

const APART: [usize; 3] = [0, 1, 2];
const PRODUCT: &str = "for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) {
    float sum = 0;
    for (int k = 0; k < m; k++) sum += (float)(a[i * m + k] & 255) * as_float(b[k * m + j] | 0x3f000000);
    c[i * m + j] = as_int(sum);
}";

#[test]
fn a_stream_stops_at_the_bandwidth_whatever_the_budget() {
    let chosen =
        choose("restrict", 90, "for (int i = 0; i < n; i++) c[i] = as_int(as_float(a[i]) + as_float(b[i]));");
    assert!((8..=16).contains(&chosen.count(&OpKind::Float(Float::Add))));
    chosen.says("the bandwidth of global memory");
    [0, 1, 15, 16, 17, 1000].into_iter().for_each(|n| chosen.agrees(APART, [n, 0]));
}

#[test]
fn float_sums_keep_their_order_and_lanes_follow_the_budget() {
    let [small, large] = [2, 10].map(|budget| choose("restrict", budget, PRODUCT));
    let sums = |chosen: &Chosen| chosen.count(&OpKind::Float(Float::Add));
    assert!(1 < sums(&small) && sums(&small) <= 30 && sums(&large) >= 2 * sums(&small));
    small.says("raise `--budget`");
    [[1, 1], [33, 37]].into_iter().for_each(|sizes| large.agrees(APART, sizes));
}

#[test]
fn no_budget_changes_nothing() {
    let chosen = choose("restrict", 0, PRODUCT);
    assert_eq!(chosen.after, chosen.before);
}

#[test]
fn one_buffer_passed_twice_takes_the_slower_way() {
    let chosen = choose("", 25, "for (int i = 0; i < n; i++) c[i + 1] = a[i] ^ b[i];");
    chosen.says("declare `a`, `b`, `c` `restrict`");
    [APART, [2, 1, 2], [0, 0, 0]].into_iter().for_each(|buffers| chosen.agrees(buffers, [100, 0]));
}

#[test]
fn a_size_beyond_its_tile_takes_the_slower_way() {
    let steps = "for (int t = 0; t < m; t++) {
        for (int i = 1; i < n; i++) b[i] = c[i - 1] ^ c[i + 1];
        for (int i = 1; i < n; i++) c[i] = b[i] / 2;
    }";
    let chosen = choose("restrict", 25, steps);
    chosen.says("if a test at launch finds that it fits");
    let room = chosen.after.kernels[0].memories.values().map(|memory| memory.shape[0] as u32).max().unwrap();
    [0, 2, 100, room - 2, room - 1, room, room + 1].into_iter().for_each(|n| chosen.agrees(APART, [n, 3]));
}

#[test]
fn each_lane_of_a_histogram_has_its_own_bins() {
    let chosen = choose(
        "restrict",
        25,
        "int bins[128];
        for (int i = 0; i < 128; i++) bins[i] = i;
        for (int i = 0; i < n; i++) bins[a[i] & 127]++;
        for (int i = 0; i < 128; i++) c[i] = bins[i];",
    );
    assert!(chosen.after.kernels[0].memories.len() >= 8);
    [0, 5, 3001].into_iter().for_each(|n| chosen.agrees(APART, [n, 0]));
}

#[test]
fn a_tuned_loop_stays_as_written() {
    for pragma in ["unroll 1", "unroll 4", "ii 2"] {
        let chosen =
            choose("restrict", 25, &format!("#pragma {pragma}\nfor (int i = 0; i < n; i++) c[i] = a[i];"));
        assert_eq!(chosen.after, chosen.before);
        chosen.says("a pragma says how to build it");
    }
}

#[test]
fn a_recurrence_is_named() {
    let chosen = choose(
        "restrict",
        25,
        "float total = 0;\nfor (int i = 0; i < n; i++) total += as_float(a[i]);\nc[0] = total;",
    );
    assert_eq!(chosen.after, chosen.before);
    chosen.says("a recurrence through `total`");
    chosen.says("-ffp-reassociate");
}

#[test]
fn running_sums_and_extremes_get_lanes() {
    let bodies = [
        "for (int i = 1; i < n; i++) c[i] = (uint)c[i] + c[i - 1];",
        "uint s = 0; for (int i = 0; i < n; i++) { if (a[i] & 4) s += a[i]; c[i] = s; }",
        "int low = a[0], at = 0; for (int i = 1; i < n; i++) if (a[i] < low) { low = a[i]; at = i; } c[0] = at;",
        // Half of these are NaNs or infinities.
        "float top = 0; int at = 0;
         for (int i = 0; i < n; i++) { float x = as_float((a[i] << 9) & 0x80f00000 | 0x7f000000); if (x > top) { top = x; at = i; } c[i] = at; }",
        "float top = NAN; for (int i = 0; i < n; i++) { top = fmax(top, as_float((a[i] << 9) | 0x7f000000)); c[i] = as_int(top); }",
    ];
    for body in bodies {
        let chosen = choose("restrict", 25, body);
        chosen.says("iterations at once");
        chosen.says("the bandwidth of global memory");
        [0, 1, 2, 7, 16, 17, 500].into_iter().for_each(|n| chosen.agrees(APART, [n, 0]));
    }
}

#[test]
fn clamped_neighbours_share_one_load() {
    let chosen = choose(
        "restrict",
        25,
        "int x = get_global_id(0), y = get_global_id(1), sum = 0;
        for (int j = -1; j <= 1; j++) sum += a[y * n + clamp((int)((uint)x + j), 0, n - 1)];
        c[y * n + get_global_id(0) - get_global_offset(0)] = sum;",
    );
    let (kernel, mut widest) = (&chosen.after.kernels[0], 0);
    kernel.walk(|stmt, _| {
        if let Stmt::Op(value) = stmt
            && matches!(&kernel.ops[value].kind, OpKind::Load(access) if access.place == Place::Global(vec![0]))
        {
            widest = widest.max(kernel.width(value));
        }
    });
    assert!(widest >= 4 * 32, "{}", chosen.notes);
    for (width, offset) in [(1, 0), (37, 0), (37, 5), (37, (1 << 31) - 10), (37, u64::MAX - 50)] {
        let range = Range { dimensions: 2, global: [width, 3, 1], local: [1; 3], offset: [offset, 0, 0] };
        chosen.agrees_in(Call { buffers: APART, sizes: [width, 0], range });
    }
}

#[test]
fn short_loops_over_a_small_array_are_unrolled() {
    let chosen = choose(
        "restrict",
        25,
        "for (int x = 0; x < n; x++) {
        int v[5];
        for (int i = 0; i < 5; i++) v[i] = a[x + i];
        for (int i = 0; i < 3; i++)
          for (int j = i + 1; j < 5; j++) if (v[j] < v[i]) { int t = v[i]; v[i] = v[j]; v[j] = t; }
        c[x] = v[2];
    }",
    );
    chosen.says("unrolled in full");
    let kernel = &chosen.after.kernels[0];
    assert!(kernel.ops_within(None).into_iter().all(|value| kernel.memory_of(value).is_none()));
    [0, 1, 100].into_iter().for_each(|n| chosen.agrees(APART, [n, 0]));
}

#[test]
fn lanes_that_move_a_cursor_share_one_access() {
    let bodies = [
        "int k = 0; for (int i = 0; i < n; i++) if (a[i] & 4) c[k++] = a[i];",
        "int k = m; for (int i = 0; i < n; i++) { c[k] = a[i]; k += a[i] >> 3 & 1; }",
        "int k = 0; for (int i = 0; i < n; i++) if (a[i] & 4) { c[2 * k] = a[i]; c[2 * k + 1] = i; k++; }",
        "int k = 0; for (int i = 0; i < n; i++) c[i] = a[i] & 4 ? b[k++] : 0;",
    ];
    for body in bodies {
        let chosen = choose("restrict", 25, body);
        chosen.says("iterations at once");
        let kernel = &chosen.after.kernels[0];
        let accesses =
            kernel.ops_within(None).into_iter().filter(|&value| kernel.ops[value].kind.access().is_some());
        assert!(accesses.count() <= 3, "{body}");
        [0, 1, 7, 16, 17, 500].into_iter().for_each(|n| chosen.agrees(APART, [n, 5]));
    }
}

#[test]
fn atomics_get_lanes_and_keep_their_order() {
    let bodies = [
        "int v = a[get_global_id(0)]; atomic_xor(c, v); atomic_max(c + 1, v);",
        "int v = a[get_global_id(0)]; if (v & 4) c[atomic_inc(b) & 1023] = v;",
        "atomic_inc(c + (a[get_global_id(0)] & 63));",
        "__local uint bins[64];
         bins[get_local_id(0)] = 0;
         barrier(CLK_LOCAL_MEM_FENCE);
         for (int i = get_global_id(0); i < n; i += get_global_size(0)) atomic_inc(&bins[a[i] & 63]);
         barrier(CLK_LOCAL_MEM_FENCE);
         atomic_add((__global uint *)c + get_local_id(0), bins[get_local_id(0)]);",
    ];
    for body in bodies {
        let chosen = choose("", 25, body);
        chosen.says("an atomic or volatile access is a plain one");
        let range = Range { dimensions: 2, global: [192, 2, 1], local: [64, 1, 1], offset: [0; 3] };
        chosen.agrees_in(Call { buffers: APART, sizes: [1000, 0], range });
    }
}

#[test]
fn a_kernel_that_polls_keeps_its_atomics() {
    let chosen = choose("restrict", 25, "while (atomic_cmpxchg(b, 0, 1)) {} c[0] = atomic_inc(a);");
    assert_eq!(chosen.after, chosen.before);
}

#[test]
fn a_filter_of_any_radius_shares_one_load() {
    let chosen = choose(
        "restrict",
        25,
        "int x = get_global_id(0), sum = 0;
        for (int j = -m; j <= m; j++) sum += a[clamp(x + j, 0, n - 1)] >> 4;
        c[x] = sum;",
    );
    chosen.says("indices do not wrap");
    for sizes in [[37, 0], [37, 3], [20, 40]] {
        let range = Range { dimensions: 1, global: [37, 1, 1], local: [1; 3], offset: [0; 3] };
        chosen.agrees_in(Call { buffers: APART, sizes, range });
    }
}

#[test]
fn a_loop_tests_whether_its_streams_overlap() {
    for step in [
        "a[i + m] ^= a[i]",
        "a[m + i] = ~a[n - 1 - i]",
        "{ int t = a[2 * i]; a[2 * i] = a[m + n - i]; a[m + n - i] = t; }",
    ] {
        let chosen = choose("restrict", 25, &format!("for (int i = 0; i < n; i++) {step};"));
        chosen.says("each run tests");
        for sizes in [[5, 9], [60, 0], [60, 1], [60, 59], [60, 60], [60, 117], [60, 118], [60, 500]] {
            chosen.agrees(APART, sizes);
        }
    }
}

#[test]
fn sizes_are_tested_to_be_small() {
    let moved = choose("restrict", 25, "for (int i = 0; i < n; i++) a[i + 9] ^= a[i + 9 + m];");
    moved.says("`m` is from 0 to 268435455");
    [0, 1, 70, -1, -9].into_iter().for_each(|m: i32| moved.agrees(APART, [60, m as u32]));

    let blocks =
        "for (int t = 0; t < n; t += 1024) for (int i = 0; i < 1024; i++) a[i] = a[i] * 3 + b[t + i];";
    assert!(!choose("restrict", 25, blocks).notes.contains("is from"));

    let running = "uint at = 0; for (uint i = 0; i < m; i++) for (uint j = 0; j < n; j++) a[at++] += i;";
    let running = choose("restrict", 25, running);
    running.says("`n` is from 1 to 32767");
    [[0, 3], [3, 0], [1, 1], [21, 7]].into_iter().for_each(|sizes| running.agrees(APART, sizes));
}

#[test]
fn swapped_buffers_get_a_body_each_way_round() {
    let chosen = choose(
        "",
        25,
        "__global int *from = a, *to = b;
        for (int t = 0; t < m; t++) {
            for (int i = 1; i < n; i++) to[i] = from[i - 1] ^ from[i + 1] >> 1;
            __global int *other = from; from = to; to = other;
            m -= from[1] & 1;
        }
        c[0] = from[2];",
    );
    chosen.says("once for each buffer");
    for (buffers, sizes) in [(APART, [100, 3]), (APART, [9, 2]), (APART, [70, 0]), ([0, 0, 1], [100, 3])] {
        chosen.agrees(buffers, sizes);
    }
}

#[test]
fn planes_of_one_buffer_are_tested_at_launch() {
    let chosen = choose("restrict", 25, "int i = get_global_id(0); c[i] = a[i]; c[n + i] = ~a[i];");
    chosen.says("tests at launch that rows");
    for size in [0, 37, 100] {
        let range = Range { dimensions: 1, global: [37, 1, 1], local: [1; 3], offset: [0; 3] };
        chosen.agrees_in(Call { buffers: APART, sizes: [size, 0], range });
    }
}

#[test]
fn a_sum_with_several_steps_is_a_scan() {
    let chosen = choose(
        "restrict",
        25,
        "uint sum = 0;
        for (int i = 0; i < n; i++) { sum += a[i]; b[i] = sum; if (i >= m) sum -= a[i - m]; c[i] = sum; }",
    );
    chosen.says("iterations at once");
    assert!(!chosen.notes.contains("a recurrence"), "{}", chosen.notes);
    [[0, 0], [37, 5], [100, 33]].into_iter().for_each(|sizes| chosen.agrees(APART, sizes));
}

#[test]
fn loops_that_each_store_once_are_not_fused_against_their_order() {
    let before = normalised(&format!(
        "__attribute__((num_simd_work_items(2), reqd_work_group_size(64, 1, 1))) __kernel void k({}) {{
            int i = get_local_id(0);
            c += 64 * get_group_id(0);
            c[i] = a[i];
            barrier(CLK_GLOBAL_MEM_FENCE);
            c[63 - i] = b[i];
        }}",
        PARAMETERS.replace('R', "restrict")
    ));
    let widened = crate::obey_attributes(&before);
    let mut enclosed = widened.kernels[0].clone();
    let outermost = enclosed.children(None).next().unwrap();
    let root = crate::version::enclose(&mut enclosed, outermost);
    for mut variant in crate::improve::variants(enclosed, root) {
        crate::version::release(&mut variant.kernel, root);
        let after = Program { kernels: vec![variant.kernel], ..before.clone() };
        let range = Range { dimensions: 1, global: [64, 1, 1], local: [64, 1, 1], offset: [0; 3] };
        Chosen { before: before.clone(), after, notes: String::new() }.agrees_in(Call {
            buffers: APART,
            sizes: [0; 2],
            range,
        });
    }
}

#[test]
fn joining_the_bins_of_lanes_ties_the_iterations_around() {
    let chosen = choose(
        "restrict",
        25,
        "int bins[256];
        #pragma unroll 1
        for (int row = 0; row < 4; row++) {
            for (int i = 0; i < 64; i++) bins[row * 64 + i] = i + row;
            for (int i = 0; i < n; i++) bins[row * 64 + (a[row * n + i] & 63)]++;
        }
        for (int i = 0; i < 256; i++) c[i] = bins[i];",
    );
    assert!(chosen.after.kernels[0].memories.len() > 2, "{}", chosen.notes);
    chosen.agrees(APART, [500, 0]);
}

#[test]
fn a_loop_is_split_at_its_pivot() {
    let chosen = choose(
        "restrict",
        25,
        "int sum = 0;
        for (int k = 0; k < n; k++) for (int i = 0; i < n; i++) {
            for (int j = 0; j < n; j++) c[i * n + j] ^= (c[i * n + k] >> 3) + (c[k * n + j] >> 5);
            sum += i ^ k;
        }
        c[n * n] = sum;",
    );
    chosen.says("split at the iteration");
    [0, 1, 2, 3, 21].into_iter().for_each(|n| chosen.agrees(APART, [n, 0]));
}
