//! Gives a nest a fast way that holds under a test at launch, and a slower way for the rest.

use std::collections::BTreeSet;

use weir_analysis::may_alias;
use weir_ir::{Compare, Exit, Kernel, LoopId, OpKind, Place, Stmt, Value};
use weir_opt::Copier;

use crate::emit::{self, Emit};
use crate::nest::Nest;

/// Puts an outermost loop in a loop of one iteration, which then also holds its transfers.
/// Until [`release`], a register hides its count, so that it is not simplified away.
pub fn enclose(kernel: &mut Kernel, id: LoopId) -> LoopId {
    emit::replace(kernel, None, Stmt::Loop(id), |b| {
        let always = b.number(1, 1);
        let once = b.op(OpKind::Register, &[always], 1);
        let root = b.repeat(always, once, |b, _| b.body.push(Stmt::Loop(id)));
        emit::carry_through(b, root, id);
        root
    })
}

pub fn release(kernel: &mut Kernel, root: LoopId) {
    if kernel.body.contains(&Stmt::Loop(root)) {
        emit::replace(kernel, None, Stmt::Loop(root), |b| {
            b.kernel.loops[root].exit = Exit::Count(b.number(1, 1));
            b.body.push(Stmt::Loop(root));
        });
    }
}

/// The pairs of arguments whose being one buffer would do more than put a load before a store.
pub fn troubling_aliases(nest: &Nest) -> BTreeSet<(u32, u32)> {
    let crossing = nest.dependences.iter().filter(|d| d.carrier.is_some() || nest.is_store(d.from));
    crossing.flat_map(|d| pairs(nest, d.from, d.to)).collect()
}

/// The pairs that `distinct_buffers` speaks of.
pub fn all_aliases(nest: &Nest) -> BTreeSet<(u32, u32)> {
    let accesses = nest.accesses(nest.root);
    let stores = accesses.iter().filter(|&&access| nest.is_store(access));
    stores.flat_map(|&store| accesses.iter().flat_map(move |&other| pairs(nest, store, other))).collect()
}

fn pairs(nest: &Nest, a: Value, b: Value) -> Vec<(u32, u32)> {
    let (Some(Place::Global(a)), Some(Place::Global(b))) = (nest.analysis.place(a), nest.analysis.place(b))
    else {
        return Vec::new();
    };
    let all = a.iter().flat_map(|&x| b.iter().map(move |&y| (x.min(y), x.max(y))));
    all.filter(|&(x, y)| x != y && may_alias(nest.kernel, x, y)).collect()
}

/// Adds a copy of the nest after it, for [`choose`] to say which of the two runs.
pub fn fork(kernel: &mut Kernel, root: LoopId) -> LoopId {
    emit::replace(kernel, None, Stmt::Loop(root), |b| {
        b.body.push(Stmt::Loop(root));
        let copy = Copier::default().whole_loop(b, root);
        // The way that does not run gives its initial values, so the two can stand in a row.
        for index in 0..b.kernel.loops[root].carried.len() {
            let (first, second) = (b.kernel.loops[root].carried[index], b.kernel.loops[copy].carried[index]);
            b.kernel.loops[root].carried[index].result = second.result;
            b.kernel.loops[copy].carried[index] =
                weir_ir::Carried { init: second.result, result: first.result, ..second };
        }
        copy
    })
}

/// Runs `fast` where all tests hold and no pair is one buffer, and `slow` otherwise.
pub fn choose(
    kernel: &mut Kernel,
    [fast, slow]: [LoopId; 2],
    mut tests: Vec<Value>,
    apart: &BTreeSet<(u32, u32)>,
) {
    emit::replace(kernel, None, Stmt::Loop(fast), |b| {
        for &(x, y) in apart {
            let [x, y] = [x, y].map(|index| b.op(OpKind::Param(index), &[], 64));
            tests.push(b.compare(Compare::NotEqual, x, y));
        }
        let holds = b.all(&tests);
        let (guard, fails) = (b.kernel.loops[fast].guard, b.not(holds));
        b.kernel.loops[fast].guard = b.all(&[guard, holds]);
        b.kernel.loops[slow].guard = b.all(&[guard, fails]);
        b.body.push(Stmt::Loop(fast));
    });
}
