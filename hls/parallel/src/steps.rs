//! Joins the steps that one iteration adds to a running sum, as in `sum += x[i]; if (i >= k) sum -= x[i - k];`.
//! With a single step it is a [`Scan`].

use std::collections::{HashMap, HashSet};

use weir_ir::{Binary, Builder, Carried, Kernel, LoopId, OpKind, Stmt, Value};

use crate::emit;
use crate::reduction::Reduction;
use crate::scan::{Scan, followers};

pub fn join_steps(old: Kernel, root: LoopId) -> Kernel {
    let mut kernel = None;
    for id in old.loops_within(root) {
        for (index, carried) in old.loops[id].carried.iter().enumerate() {
            let Some(partials) = partial_sums(&old, id, carried) else { continue };
            let kernel = kernel.get_or_insert_with(|| old.clone());
            kernel.loops[id].carried[index].next =
                emit::replace(kernel, Some(id), Stmt::Op(carried.next), |b| {
                    b.body.push(Stmt::Op(carried.next));
                    let step = steps(b, carried.current, &partials)[&carried.next];
                    b.binary(Binary::Add, carried.current, step)
                });
        }
    }
    kernel.map_or(old, |kernel| weir_opt::simplify(&kernel))
}

/// The values up to `next` that are the current one plus what does not depend on it, if `next` is one of them.
fn partial_sums(kernel: &Kernel, id: LoopId, carried: &Carried) -> Option<Vec<Value>> {
    matches!(kernel.ops[carried.next].kind, OpKind::Select | OpKind::Binary(Binary::Add | Binary::Sub))
        .then_some(())?;
    let follows = followers(kernel, id, carried.current)?;
    let (mut partials, mut known) = (Vec::new(), HashSet::from([carried.current]));
    for value in kernel.own_ops(id).filter(|value| follows.contains(value)) {
        let op = &kernel.ops[value];
        let roles: Vec<_> =
            op.args.iter().map(|arg| follows.contains(arg).then(|| known.contains(arg))).collect();
        if matches!(
            (&op.kind, roles.as_slice()),
            (OpKind::Binary(Binary::Add | Binary::Sub), [Some(true), None])
                | (OpKind::Binary(Binary::Add), [None, Some(true)])
                | (OpKind::Select, [None, Some(true), Some(true)])
        ) {
            partials.push(value);
            known.insert(value);
            if value == carried.next {
                let is_understood =
                    Scan::of(kernel, id, carried).is_some() || Reduction::of(kernel, id, carried).is_some();
                return (!is_understood).then_some(partials);
            }
        }
    }
    None
}

/// How far each partial sum is from `current`.
fn steps(b: &mut Builder, current: Value, partials: &[Value]) -> HashMap<Value, Value> {
    let mut steps = HashMap::from([(current, b.number(0, b.width(current)))]);
    for &value in partials {
        let op = b.kernel.ops[value].clone();
        let args: Vec<_> = op.args.iter().map(|arg| *steps.get(arg).unwrap_or(arg)).collect();
        steps.insert(value, b.op(op.kind, &args, op.width));
    }
    steps
}
