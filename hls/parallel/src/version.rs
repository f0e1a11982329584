//! Gives a nest a fast way that holds under a test at launch, and a slower way for the rest.

use std::collections::BTreeSet;

use weir_analysis::{Affine, may_alias};
use weir_ir::{Builder, Compare, Exit, Kernel, LoopId, Nesting, OpKind, Place, Sign, Stmt, Value};
use weir_opt::Copier;

use crate::emit::{self, Emit};
use crate::nest::Nest;

/// Tests are exact, so they are made in more bits than any size has.
const TEST_BITS: u32 = 64;

/// Puts an outermost loop in a loop of one iteration, which then also holds its transfers.
/// Until [`release`], a register hides its count, so that it is not simplified away.
pub fn enclose(kernel: &mut Kernel, id: LoopId) -> LoopId {
    let used = crate::nest::used_values(kernel);
    emit::replace(kernel, None, Stmt::Loop(id), |b| {
        let always = b.number(1, 1);
        let once = b.op(OpKind::Register, &[always], 1);
        let root = b.repeat(always, once, |b, _| b.body.push(Stmt::Loop(id)));
        emit::carry_through(b, root, id, |result| used.contains(&result));
        root
    })
}

pub fn release(kernel: &mut Kernel, root: LoopId) {
    if kernel.is_outermost(root) {
        emit::replace(kernel, None, Stmt::Loop(root), |b| {
            b.kernel.loops[root].exit = Exit::Count(b.number(1, 1));
            b.body.push(Stmt::Loop(root));
        });
    }
}

/// The pairs of arguments whose being one buffer would do more than put a load before a store.
pub fn troubling_aliases(nest: &Nest) -> BTreeSet<(u32, u32)> {
    let crossing = nest.dependences.iter().filter(|d| d.carrier.is_some() || nest.kernel.is_store(d.from));
    crossing.flat_map(|d| pairs(nest, d.from, d.to)).collect()
}

/// The pairs that `distinct_buffers` speaks of.
pub fn all_aliases(nest: &Nest) -> BTreeSet<(u32, u32)> {
    let accesses = nest.accesses(nest.root);
    let stores = accesses.iter().filter(|&&access| nest.kernel.is_store(access));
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

fn replace_loop<T>(kernel: &mut Kernel, id: LoopId, fill: impl FnOnce(&mut Builder) -> T) -> T {
    emit::replace(kernel, Nesting::new(kernel).of_loop[id], Stmt::Loop(id), fill)
}

/// Adds a copy of the nest after it, for [`choose`] to say which of the two runs.
pub fn fork(kernel: &mut Kernel, root: LoopId) -> LoopId {
    replace_loop(kernel, root, |b| {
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

/// Leaves the loop to the runs that pass the tests, as nearly all are taken to, and a copy to the others.
pub fn fork_rarely(kernel: &mut Kernel, id: LoopId, tests: impl FnOnce(&mut Builder) -> Vec<Value>) {
    let slow = fork(kernel, id);
    kernel.loops[slow].pragmas.is_fallback = true;
    choose(kernel, [id, slow], tests);
}

/// Adds tests to the guard of `fast`, and runs `slow` where that fails.
pub fn choose(
    kernel: &mut Kernel,
    [fast, slow]: [LoopId; 2],
    tests: impl FnOnce(&mut Builder) -> Vec<Value>,
) {
    require(kernel, fast, tests);
    replace_loop(kernel, slow, |b| {
        let is_same = b.kernel.loops[fast].guard == b.kernel.loops[slow].guard;
        let fails = if is_same { b.number(0, 1) } else { b.not(b.kernel.loops[fast].guard) };
        b.kernel.loops[slow].guard = b.all(&[b.kernel.loops[slow].guard, fails]);
        b.body.push(Stmt::Loop(slow));
    });
}

pub fn require(kernel: &mut Kernel, root: LoopId, tests: impl FnOnce(&mut Builder) -> Vec<Value>) {
    replace_loop(kernel, root, |b| {
        for test in tests(b) {
            b.kernel.loops[root].guard = b.all(&[b.kernel.loops[root].guard, test]);
        }
        b.body.push(Stmt::Loop(root));
    });
}

/// Leaves the nest to the launches in which no pair is one buffer, and a plain copy to the others.
pub fn set_apart(kernel: &mut Kernel, root: LoopId, pairs: &BTreeSet<(u32, u32)>) {
    let plain = fork(kernel, root);
    choose(kernel, [root, plain], |b| {
        let differ = |&(x, y): &(u32, u32)| {
            let [x, y] = [x, y].map(|index| b.op(OpKind::Param(index), &[], 64));
            b.compare(Compare::NotEqual, x, y)
        };
        pairs.iter().map(differ).collect()
    });
    release(kernel, plain);
    kernel.loops[root].pragmas.distinct_buffers = true;
}

/// A test for each form that is not known to be at least 0 in the nest.
pub fn not_negative(b: &mut Builder, nest: &Nest, forms: BTreeSet<Affine>) -> Vec<Value> {
    let test = |form: Affine| {
        let (zero, number) = (b.number(0, TEST_BITS), emit::evaluate(b, &nest.analysis, &form, TEST_BITS));
        b.compare(Compare::LessOrEqual(Sign::Signed), zero, number)
    };
    forms.into_iter().filter(|form| nest.analysis.range_within(form, nest.root).min < 0).map(test).collect()
}
