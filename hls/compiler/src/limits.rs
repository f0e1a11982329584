//! Refuses, once loops are unrolled, what no device holds and the later stages would take minutes over.

use std::collections::HashMap;

use weir_ir::{Diagnostic, Kernel, OpKind, Span, Stmt};

const MAX_OPERATIONS: u64 = 250_000;
/// Each pair of a store and an access to the same array is tested for a dependence.
const MAX_PAIRS: u64 = 1 << 22;
const MAX_II: u32 = 1 << 16;

pub fn check(kernel: &Kernel, files: &[String]) -> Result<(), Diagnostic> {
    let refuse = |span: Span, message: String| Err(Diagnostic::error(span.position(files), message));
    let (mut operations, mut counts, mut verdict) = (0, HashMap::new(), Ok(()));
    kernel.walk(|stmt, _| match stmt {
        _ if verdict.is_err() => {}
        Stmt::Loop(id) => {
            if let Some(ii) = kernel.loops[id].pragmas.ii.filter(|&ii| ii > MAX_II) {
                verdict =
                    refuse(kernel.loops[id].span, format!("`ii {ii}` is more than the limit of {MAX_II}"));
            }
        }
        Stmt::Op(value) => {
            let op = &kernel.ops[value];
            operations += u64::from(!matches!(op.kind, OpKind::Const(_)));
            let Some(access) = op.kind.access() else { return };
            let (stores, all) = counts.entry(&access.place).or_insert((0u64, 0));
            (*stores, *all) = (*stores + u64::from(matches!(op.kind, OpKind::Store(_))), *all + 1);
            if *stores * *all > MAX_PAIRS {
                let message = format!(
                    "unrolled, the stores to this array times its accesses pass the limit of {MAX_PAIRS}"
                );
                verdict = refuse(op.span, message);
            }
        }
    });
    if operations > MAX_OPERATIONS {
        let message = format!(
            "unrolled, `{}` has {operations} operations, and the limit is {MAX_OPERATIONS}",
            kernel.name
        );
        return verdict.and(refuse(kernel.span, message));
    }
    verdict
}
