//! Gives a nest a fast way that holds under a test at launch, and a slower way for the rest.

use std::collections::BTreeSet;

use weir_analysis::{Affine, Dependence, may_alias};
use weir_ir::{Builder, Compare, Exit, Kernel, Launch, LoopId, Nesting, OpKind, Place, Sign, Stmt, Value};
use weir_opt::Copier;

use crate::emit::{self, Emit};
use crate::nest::{Nest, operands};
use crate::tile::Tile;

/// Tests are exact, so they are made in more bits than any size has.
const TEST_BITS: u32 = 64;
const SMALL_ID: i128 = 1_000_000_000;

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
    if kernel.body.contains(&Stmt::Loop(root)) {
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

/// The kernel with the tests of sizes that let the passes do more, if there are any.
pub fn with_premises(kernel: &Kernel, root: LoopId) -> Option<Kernel> {
    let apart = with_rows_apart(&Nest::new(kernel, root));
    with_small_ids(apart.as_ref().unwrap_or(kernel), root).or(apart)
}

/// Global ids that fit an `int` do not wrap from one lane to the next.
fn with_small_ids(kernel: &Kernel, root: LoopId) -> Option<Kernel> {
    let is_size = |value: &Value| {
        matches!(kernel.ops[*value].kind, OpKind::Launch(Launch::Offset(_) | Launch::GlobalSize(_)))
    };
    let sizes: BTreeSet<_> =
        kernel.body.iter().flat_map(|&stmt| operands(kernel, stmt)).filter(is_size).collect();

    let mut tested = kernel.clone();
    require(&mut tested, root, |b| {
        let is_small = |&size: &Value| {
            let (size, limit) = (b.recompute(size), b.number(SMALL_ID, b.width(size)));
            b.compare(Compare::Less(Sign::Unsigned), size, limit)
        };
        sizes.iter().map(is_small).collect()
    });
    let creeping = |kernel: &Kernel| {
        let nest = Nest::new(kernel, root);
        nest.loops
            .iter()
            .flat_map(|&id| nest.bundles(id))
            .filter_map(|bundle| bundle.creep)
            .map(|creep| creep.depths.count_ones())
            .sum::<u32>()
    };
    let tested = (!sizes.is_empty()).then(|| weir_opt::simplify(&tested))?;
    (tested.body.contains(&Stmt::Loop(root)) && creeping(&tested) > creeping(kernel)).then_some(tested)
}

/// Rows that do not overlap, as in `c[i * pitch + j]`, have no dependences between them. Nor have
/// planes, as in `out[i]` and `out[size + i]`.
fn with_rows_apart(nest: &Nest) -> Option<Kernel> {
    let is_carried = nest.dependences.iter().any(|d| d.carrier.is_some());
    let tiles = nest.loops.iter().filter(|_| is_carried).flat_map(|&id| Tile::candidates(nest, id));
    let rows = tiles.filter(|tile| !tile.blocked).flat_map(|tile| tile.spare_bytes(1));
    let spare = rows.chain(nest.dependences.iter().filter_map(|d| gap(nest, d))).collect();
    let mut kernel = nest.kernel.clone();
    require(&mut kernel, nest.root, |b| not_negative(b, nest, spare));
    let is_tested = kernel.loops[nest.root].guard != nest.kernel.loops[nest.root].guard;
    // Only then are the sizes in the tests the very values of the addresses.
    let kernel = is_tested.then(|| weir_opt::simplify(&kernel))?;
    (kernel.body.contains(&Stmt::Loop(nest.root)) && costly(&Nest::new(&kernel, nest.root)) < costly(nest))
        .then_some(kernel)
}

fn costly(nest: &Nest) -> usize {
    nest.dependences.iter().filter(|d| d.carrier.is_some() || gap(nest, d).is_some()).count()
}

/// How many costly dependences no test of rows removes. `None` if the nest is gone.
pub fn lasting_dependences(kernel: &Kernel, root: LoopId) -> Option<usize> {
    let nest = kernel.body.contains(&Stmt::Loop(root)).then(|| Nest::new(kernel, root))?;
    Some(with_rows_apart(&nest).map_or_else(|| costly(&nest), |apart| costly(&Nest::new(&apart, root))))
}

/// The bytes between a global store and an access that follows it in one iteration, where the launch's sizes set them.
fn gap(nest: &Nest, dependence: &Dependence) -> Option<Affine> {
    let (analysis, Dependence { from, to, carrier, .. }) = (&nest.analysis, *dependence);
    let is_global =
        matches!(analysis.place(from), Some(Place::Global(_))) && analysis.place(from) == analysis.place(to);
    (carrier.is_none() && is_global && nest.kernel.is_store(from)).then_some(())?;
    [(from, to), (to, from)].into_iter().find_map(|(low, high)| {
        let apart = &analysis.offset(high)? - &analysis.offset(low)?;
        let is_size = apart.terms().all(|(_, times)| times > 0)
            && apart.atoms().all(|atom| analysis.level(atom).is_none());
        (is_size && apart.as_constant().is_none()).then(|| apart + -i128::from(analysis.bytes(low)))
    })
}

/// A test for each form that is not known to be at least 0 in the nest.
pub fn not_negative(b: &mut Builder, nest: &Nest, forms: BTreeSet<Affine>) -> Vec<Value> {
    let test = |form: Affine| {
        let (zero, number) = (b.number(0, TEST_BITS), emit::evaluate(b, &nest.analysis, &form, TEST_BITS));
        b.compare(Compare::LessOrEqual(Sign::Signed), zero, number)
    };
    forms.into_iter().filter(|form| nest.analysis.range_within(form, nest.root).min < 0).map(test).collect()
}
