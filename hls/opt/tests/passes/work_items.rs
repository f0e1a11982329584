use weir_interp::Range;
use weir_ir::Kernel;

use crate::{check_program, load, loops};

const GRID: Range = Range { dimensions: 3, global: [8, 6, 4], local: [4, 3, 2], offset: [5, 2, 1] };
const IDS: &str = "int g = (get_global_id(2) * 8 + get_global_id(1)) * 16 + get_global_id(0);
    int l = (get_local_id(2) * 3 + get_local_id(1)) * 4 + get_local_id(0);
    local uint shared[24];
    #define SYNC barrier(CLK_LOCAL_MEM_FENCE)
    #define SWAP(v) shared[l] = v; SYNC; v += shared[23 - l]; SYNC
";

/// Checks the kernel with and without a stated group size, and gives the latter.
fn lowered(body: &str) -> Kernel {
    let check = |attributes| check_program(&load(attributes, &format!("{IDS}{body}"), &[]), GRID).normalised;
    check("__attribute__((reqd_work_group_size(4, 3, 2)))");
    check("")
}

fn waiting_values(kernel: &Kernel) -> usize {
    kernel.memories.values().filter(|memory| memory.shape.first() == Some(&256)).count()
}

#[test]
fn a_kernel_without_groups_gets_one_loop_for_each_dimension() {
    let kernel = lowered("out[g] = in[g];");
    assert!(loops(&kernel).len() == 3 && loops(&kernel).iter().all(|it| it.parallel));
    assert_eq!(kernel.attributes.max_group_size, None);
    lowered("out[g] = l + get_group_id(1) * get_num_groups(0) + get_global_offset(2);");
}

#[test]
fn work_items_without_ids_all_count() {
    lowered("atomic_add(out, 3);");
}

#[test]
fn only_what_is_costly_waits_across_a_barrier() {
    assert_eq!(waiting_values(&lowered("shared[l] = in[g]; SYNC; out[g] = shared[23 - l] ^ g * n;")), 0);
    let kernel = lowered("uint v = in[g]; shared[l] = v; SYNC; out[g] = v + shared[23 - l];");
    assert_eq!((waiting_values(&kernel), kernel.attributes.max_group_size), (1, Some(256)));
}

#[test]
fn barriers_stand_in_loops_and_under_conditions() {
    for body in [
        "uint v = in[g], w = l; for (int i = 0; i < n % 5; i++) { uint old = v; SWAP(v); v ^= w; w = old; } out[g] = v + w;",
        "uint v = g; for (int i = 0; i < (in[get_group_id(0)] & 3); i++) for (int j = 0; j <= i; j++) if (n & 1 << j) { SWAP(v); } out[g] = v;",
        "uint v = in[g]; int i = 0; do { SWAP(v); } while (({ uint first = shared[0]; SYNC; first; }) & 1 && ++i < 6); out[g] = v + i;",
        "uint v = g; int i; for (i = 0; i < l; i++) { v = v * 3 + i; if (n == 999) SYNC; } out[g] = v + i;",
    ] {
        lowered(body);
    }
}

#[test]
fn a_private_array_is_copied_only_if_it_outlives_a_phase() {
    let fill = "uint own[5]; for (int i = 0; i < 5; i++) own[i] = in[g + i];";
    assert_eq!(
        waiting_values(&lowered(&format!("{fill} shared[l] = own[l % 5]; SYNC; out[g] = shared[23 - l];"))),
        0
    );
    assert_eq!(
        waiting_values(&lowered(&format!("{fill} shared[l] = l; SYNC; out[g] = own[shared[23 - l] % 5];"))),
        1
    );
}
