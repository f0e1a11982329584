use weir_interp::Range;
use weir_ir::Program;

use super::{Call, outcome};
use crate::promote::promote;

/// The two stores of the loop hit the same word, one by a 32-bit address and one by a 64-bit address.
const TWO_WIDTHS: &str = r#"
file "k.cl"
kernel "k" @1:1 {
  param "a" "int*" buffer restrict
  param "b" "int*" buffer restrict
  param "c" "int*" buffer restrict
  param "n" "int" signed 4
  param "m" "int" signed 4
  memory m0 "cells" private 64 element 4 shape [16] @2:1
  v0:1 = const 1
  v1:64 = param 0
  v2:32 = param 3
  v3:32 = param 4
  v4:32 = const 16
  v5:32 = const 2
  loop l0 if v0 for v6:32 below v4 @3:1 {
    v7:32 = shl v6, v5
    v8:64 = zext v7
    v9:1 = slt v6, v3
    v10:0 = store m0 align 4 v0, v7, v6 @4:1
    v11:0 = store m0 align 4 v9, v8, v3 @5:1
  }
  v12:32 = load m0 align 4 v0, v2 @6:1
  v13:0 = store global [0] align 4 v0, v1, v12 @6:1
}"#;

#[test]
fn stores_join_whatever_the_widths_of_their_addresses() {
    let before = weir_ir::parse("k.ir", TWO_WIDTHS).unwrap();
    let root = before.kernels[0].children(None).next().unwrap();
    let kernel = promote(before.kernels[0].clone(), root);
    assert_eq!(kernel.own_ops(root).filter(|&value| kernel.is_store(value)).count(), 1);
    let after = Program { kernels: vec![kernel], ..before };
    weir_ir::verify(&after).unwrap();
    for (cell, expected) in [(3, 7u32), (9, 9)] {
        let call = Call { buffers: [0, 1, 2], sizes: [4 * cell, 7], range: Range::TASK };
        assert_eq!(outcome(&after, call).unwrap().0[0][..4], expected.to_le_bytes());
    }
}
