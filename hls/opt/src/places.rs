//! What can be told of two accesses from their places alone.

use weir_analysis::may_alias;
use weir_ir::{Kernel, Place};

pub(crate) fn overlap(kernel: &Kernel, a: &Place, b: &Place) -> bool {
    match (a, b) {
        (Place::Global(a), Place::Global(b)) => {
            a.iter().any(|&x| b.iter().any(|&y| x == y || may_alias(kernel, x, y)))
        }
        _ => a == b,
    }
}
