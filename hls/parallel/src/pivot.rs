//! Splits a loop at the one iteration that writes what all of them read, as row `k` is in Floyd-Warshall
//! and in Gauss-Jordan. The iterations before it are then independent, and so are those after it.

use weir_analysis::{Affine, Dependence};
use weir_ir::{Binary, Builder, Exit, Kernel, LoopId, Sign, Stmt, Value};
use weir_opt::Copier;

use crate::emit;
use crate::kernels::is_tractable;
use crate::nest::Nest;
use crate::recast::each_nest;

/// Splits the first loop that this frees in each nest.
pub fn split_at_pivots(old: &Kernel, outermost: &[LoopId]) -> Option<Kernel> {
    each_nest(old, outermost, |nest| {
        let free = |&id: &LoopId| {
            let pivot = nest.carried_by(id).find_map(|dependence| pivot(nest, id, dependence))?;
            let kernel = weir_opt::simplify(&split(nest, id, &pivot)?);
            let is_open = kernel.is_outermost(nest.root) && is_tractable(&kernel, nest.root);
            (is_open && Nest::new(&kernel, nest.root).carried_by(id).next().is_none()).then_some(kernel)
        };
        nest.loops.iter().filter(|&&id| nest.fixed_order(id).is_none()).find_map(free)
    })
}

/// The iteration in which a store that moves with the counter seems to reach a load that does not.
fn pivot(nest: &Nest, id: LoopId, &Dependence { from, to, .. }: &Dependence) -> Option<Affine> {
    let (analysis, counter) = (&nest.analysis, nest.kernel.loops[id].counter);
    (nest.kernel.is_store(from) && analysis.place(from) == analysis.place(to)).then_some(())?;
    let loaded = analysis.offset(to).filter(|offset| !offset.atoms().any(|atom| atom == counter))?;
    let (stride, first) = analysis.offset(from)?.divide_by_atom(counter);
    let (sizes, bytes) =
        stride.terms().next().map_or((&[][..], stride.constant), |(term, times)| (term, times));
    let gap = sizes.iter().fold(&loaded - &first, |gap, &size| gap.divide_by_atom(size).0);
    let pivot = (bytes != 0).then(|| gap.divide(bytes).0)?;
    let is_steady = !pivot.atoms().any(|atom| analysis.varies_in(atom, id));
    is_steady.then_some(pivot)
}

/// Any split keeps the results, so long as the pivot is one of the iterations.
fn split(nest: &Nest, id: LoopId, pivot: &Affine) -> Option<Kernel> {
    let after = nest.analysis.count(id)? - pivot + -1;
    [pivot, &after].iter().all(|count| nest.analysis.range_within(count, id).min >= 0).then_some(())?;
    let mut kernel = nest.kernel.clone();
    emit::replace(&mut kernel, nest.analysis.nesting.of_loop[id], Stmt::Loop(id), |b| {
        let (runs, width) = (b.runs(id), b.width(b.kernel.loops[id].counter));
        // An `int` index is then as plain to the analysis as one of the source.
        let bits =
            if nest.analysis.trips(id).may_exceed(i32::MAX as u64) { width } else { width.min(i32::BITS) };
        let parts = [(0.into(), pivot.clone()), (pivot.clone(), 1.into()), (pivot.clone() + 1, after)];
        let mut evaluate = |form, bits| emit::evaluate(b, &nest.analysis, &form, bits);
        let parts = parts.map(|(start, count)| [evaluate(start, bits), evaluate(count, width)]);
        b.kernel.loops[id].guard = runs;
        for (part, [start, count]) in [copy_before(b, id), copy_before(b, id), id].into_iter().zip(parts) {
            narrow(b, part, start, count);
        }
        b.body.push(Stmt::Loop(id));
    });
    Some(kernel)
}

/// Appends a copy of a loop, whose results that loop then starts from.
fn copy_before(b: &mut Builder, id: LoopId) -> LoopId {
    let copy = Copier::default().whole_loop(b, id);
    for index in 0..b.kernel.loops[id].carried.len() {
        b.kernel.loops[id].carried[index].init = b.kernel.loops[copy].carried[index].result;
    }
    copy
}

/// Leaves a loop only `count` of its iterations, from `start` on. If that is narrower than the counter, every
/// iteration fits it with a sign.
fn narrow(b: &mut Builder, id: LoopId, start: Value, count: Value) {
    let (old, counter) = (b.kernel.loops[id].counter, b.loop_value(b.width(count)));
    let (shift, ()) = b.nested(|b| {
        let low = b.extract(counter, 0, b.width(start));
        let sum = b.binary(Binary::Add, low, start);
        b.kernel.ops[sum].no_wrap.signed = b.width(start) < b.width(counter);
        let shifted = b.resize(sum, Sign::Signed, b.width(counter));
        b.redefine(old, shifted);
    });
    let this = &mut b.kernel.loops[id];
    this.body.splice(0..0, shift);
    (this.counter, this.exit) = (counter, Exit::Count(count));
}
