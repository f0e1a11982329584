//! Lets loads run ahead in a `While` loop whose exit waits for global memory.
//!
//! The loop becomes a loop over chunks of growing length. Within a chunk every load goes out
//! unasked, and the iterations past the exit do nothing else. A loop that runs many times needs
//! none of this, since its runs take turns in the pipeline.

use std::collections::BTreeSet;

use weir_analysis::{Analysis, Stride};
use weir_ir::{
    Binary, Builder, Carried, Exit, Kernel, Loop, LoopId, OpKind, Order, Place, Sign, Stmt, Value,
};

use crate::build::{changed, effects_within};
use crate::trips::{Test, is_observable};
use crate::{masked, rewrite_bodies};

/// Each chunk is this much longer than the last: about the latency of a memory.
const GROWTH: i128 = 256;
const LENGTH_BITS: u32 = 16;

pub(crate) fn speculate(old: &Kernel) -> Option<Kernel> {
    old.loops_inside(None).into_iter().find(|&id| matches!(old.loops[id].exit, Exit::While(_)))?;
    let analysis = Analysis::new(old);
    let mut kernel = old.clone();
    rewrite_bodies(&mut kernel, |b, stmt| match stmt {
        Stmt::Loop(id) if runs_once(&analysis, id) && waits_for_loads(&analysis, id) => {
            in_chunks(b, &analysis, id)
        }
        _ => b.body.push(stmt),
    });
    changed(old, kernel)
}

/// What these depend on within a loop, through its carried values too.
fn sources(analysis: &Analysis, id: LoopId, roots: impl IntoIterator<Item = Value>) -> BTreeSet<Value> {
    let kernel = analysis.kernel;
    weir_ir::cone(roots, |value| {
        let next = kernel.loops[id].carried.iter().find(|c| c.current == value).map(|c| c.next);
        let operands = kernel.ops[value].args.iter().copied().chain(next);
        operands.filter(|&operand| analysis.nesting.of_value[operand] == Some(id))
    })
}

fn runs_once(analysis: &Analysis, id: LoopId) -> bool {
    analysis
        .nesting
        .path(analysis.nesting.of_loop[id])
        .into_iter()
        .all(|outer| analysis.trips(outer).at_most == Some(1))
}

/// Whether there are global loads behind a loop's exit, and they could all go out early.
fn waits_for_loads(analysis: &Analysis, id: LoopId) -> bool {
    let (kernel, it) = (analysis.kernel, &analysis.kernel.loops[id]);
    let Exit::While(again) = it.exit else { return false };
    let effects = effects_within(kernel, Some(id));
    let is_allowed =
        !it.pragmas.no_pipelining && it.pragmas.speculated_iterations != Some(0) && it.fresh.is_empty();
    let is_calm = effects
        .iter()
        .all(|&effect| !is_observable(&kernel.ops[effect].kind) && kernel.ops[effect].kind != OpKind::Fence);
    if !(is_allowed && is_calm && kernel.is_innermost(id) && kernel.width(it.counter) == 64) {
        return false;
    }
    let behind = sources(analysis, id, [again]);
    let is_awaited =
        |load: &Value| behind.contains(load) && matches!(analysis.place(*load), Some(Place::Global(_)));
    let loads: Vec<_> = effects.iter().copied().filter(is_awaited).collect();
    let addressing = sources(analysis, id, loads.iter().map(|&load| kernel.ops[load].args[1]));
    let is_chased = it.carried.iter().any(|c| addressing.contains(&c.current));
    !loads.is_empty() && !is_chased
}

fn in_chunks(b: &mut Builder, analysis: &Analysis, id: LoopId) {
    let it = &analysis.kernel.loops[id];
    let again = it.exit.value();
    let bound =
        analysis.implied(again, true).into_iter().find_map(|literal| Test::of(analysis, id, literal, &[]));
    let bound = bound.map(|test| test.count(b, analysis, id, &[]));
    let [done, length] = [b.number(0, 64), b.number(GROWTH, LENGTH_BITS)];
    let [mut done, mut length] = [done, length].map(|init| b.carried(init));
    let mut outer: Vec<_> =
        it.carried.iter().map(|c| Carried { result: c.result, ..b.carried(c.init) }).collect();
    let (body, goes_on) = b.nested(|b| {
        let mut count = b.resize(length.current, Sign::Unsigned, 64);
        if let Some(bound) = bound {
            let left = b.binary(Binary::Sub, bound, done.current);
            count = b.least(left, count);
        }
        done.next = b.binary(Binary::Add, done.current, count);
        let (is_longest, longer) = (
            b.extract(length.current, LENGTH_BITS - 1, 1),
            b.with_number(Binary::Add, length.current, GROWTH),
        );
        length.next = b.select(is_longest, length.current, longer);
        let count = b.extract(count, 0, LENGTH_BITS);
        chunk(b, analysis, id, done.current, count, &mut outer)
    });
    let counter = b.loop_value(64);
    let chunks = b.plain_loop(counter, Exit::While(goes_on), body);
    outer.extend([done, length]);
    let new = &mut b.kernel.loops[chunks];
    (new.guard, new.carried, new.parallel) = (it.guard, outer, it.parallel);
    new.pragmas.ivdep = it.pragmas.ivdep.iter().filter(|ivdep| ivdep.safelen.is_none()).cloned().collect();
    new.pragmas.distinct_buffers = it.pragmas.distinct_buffers;
}

/// Makes the loop itself one chunk, and gives whether its exit is still to come.
fn chunk(
    b: &mut Builder,
    analysis: &Analysis,
    id: LoopId,
    done: Value,
    count: Value,
    outer: &mut [Carried],
) -> Value {
    let mut it = analysis.kernel.loops[id].clone();
    let (always, counter) = (b.number(1, 1), b.loop_value(LENGTH_BITS));
    let mut active = b.carried(always);
    (it.body, ()) = b.nested(|b| {
        let within = b.resize(counter, Sign::Unsigned, 64);
        let iteration = b.binary(Binary::Add, done, within);
        b.redefine(it.counter, iteration);
        for &stmt in &it.body {
            let Stmt::Op(value) = stmt else { continue };
            match &mut b.kernel.ops[value].kind {
                OpKind::Load(access) => {
                    // Past the exit, an address need not keep the source's promise.
                    let is_regular = analysis.stride(value, id) != Stride::Unknown
                        && analysis.kernel.constant(analysis.kernel.ops[value].args[0]).is_some();
                    access.order = Order::Speculative;
                    if !is_regular {
                        let (align, address) = (access.align, b.kernel.ops[value].args[1]);
                        b.kernel.ops[value].args[1] = b.with_number(Binary::And, address, -i128::from(align));
                    }
                }
                kind if kind.takes_enable() => {
                    b.kernel.ops[value].args[0] = masked(b, b.kernel.ops[value].args[0], active.current)
                }
                _ => {}
            }
            b.body.push(stmt);
        }
        for (c, outer) in it.carried.iter_mut().zip(outer) {
            (c.init, c.next, c.result) =
                (outer.current, b.select(active.current, c.next, c.current), b.loop_value(b.width(c.next)));
            outer.next = c.result;
        }
        active.next = b.and(active.current, it.exit.value());
    });
    it.carried.push(active);
    b.kernel.loops[id] = Loop { guard: always, counter, exit: Exit::Count(count), ..it };
    b.body.push(Stmt::Loop(id));
    active.result
}
