//! Lets loads run ahead in a `While` loop whose exit waits for global memory.
//!
//! The loop becomes a loop over chunks of growing length. Within a chunk every load goes out
//! unasked, and the iterations past the exit do nothing else. A loop inside another tends to be
//! short, so its first iterations take their data from one wide load that stands before it.

use std::collections::HashSet;

use weir_analysis::{Analysis, Stride};
use weir_ir::{
    Access, Binary, Builder, Carried, Compare, Exit, Kernel, Loop, LoopId, OpKind, Order, Place, Sign, Stmt,
    Value,
};

use crate::accesses::overlap;
use crate::build::{Build, effects_within, is_innermost, is_store};
use crate::trips::{Test, copy_cone, is_observable};
use crate::{Copier, masked, rewrite_bodies};

const HEAD_ITERATIONS: i64 = 8;
const HEAD_BYTES: i64 = 64;
/// Each chunk is this much longer than the last: about a memory's latency where nothing else can
/// hide that, and little where outer iterations can.
const GROWTH_ALONE: i128 = 256;
const GROWTH_NESTED: i128 = 16;
const LENGTH_BITS: u32 = 16;

pub(crate) fn speculate(old: &Kernel) -> Kernel {
    let analysis = Analysis::new(old);
    let mut kernel = old.clone();
    rewrite_bodies(&mut kernel, |b, stmt| {
        let Stmt::Loop(id) = stmt else { return b.body.push(stmt) };
        let Some(loads) = awaited_loads(&analysis, id) else { return b.body.push(stmt) };
        let it = &old.loops[id];
        let entry = Entry { guard: it.guard, done: 0, state: it.carried.iter().map(|c| c.init).collect() };
        if analysis.nesting.of_loop[id].is_none() {
            return in_chunks(b, &analysis, id, entry, GROWTH_ALONE);
        }
        match loads
            .into_iter()
            .map(|load| Some((load, head_stride(&analysis, id, load)?)))
            .collect::<Option<Vec<_>>>()
        {
            Some(strides) => {
                let entry = head(b, &analysis, id, &strides);
                in_chunks(b, &analysis, id, entry, GROWTH_NESTED);
            }
            None => b.body.push(stmt),
        }
    });
    kernel
}

/// The values of a loop that these depend on, through carried values too.
fn cone(analysis: &Analysis, id: LoopId, roots: &[Value]) -> HashSet<Value> {
    let kernel = analysis.kernel;
    let (mut cone, mut pending) = (HashSet::new(), roots.to_vec());
    while let Some(value) = pending.pop() {
        if analysis.nesting.of_value[value] == Some(id) && cone.insert(value) {
            pending.extend(&kernel.ops[value].args);
            if kernel.ops[value].kind == OpKind::FromLoop {
                pending.extend(kernel.loops[id].carried.iter().find(|c| c.current == value).map(|c| c.next));
            }
        }
    }
    cone
}

/// The global loads behind a loop's exit, if they could all go out early.
fn awaited_loads(analysis: &Analysis, id: LoopId) -> Option<Vec<Value>> {
    let (kernel, it) = (analysis.kernel, &analysis.kernel.loops[id]);
    let Exit::While(again) = it.exit else { return None };
    let effects = effects_within(kernel, Some(id));
    let is_allowed =
        !it.pragmas.no_pipelining && it.pragmas.speculated_iterations != Some(0) && it.fresh.is_empty();
    let is_calm = effects
        .iter()
        .all(|&effect| !is_observable(&kernel.ops[effect].kind) && kernel.ops[effect].kind != OpKind::Fence);
    if !(is_allowed && is_calm && is_innermost(kernel, id) && kernel.width(it.counter) == 64) {
        return None;
    }
    let behind = cone(analysis, id, &[again]);
    let is_awaited =
        |load: &Value| behind.contains(load) && matches!(analysis.place(*load), Some(Place::Global(_)));
    let loads: Vec<_> = effects.iter().copied().filter(is_awaited).collect();
    let addresses: Vec<_> = loads.iter().map(|&load| kernel.ops[load].args[1]).collect();
    let sources = cone(analysis, id, &addresses);
    let is_chased = it.carried.iter().any(|c| sources.contains(&c.current));
    (!loads.is_empty() && !is_chased).then_some(loads)
}

/// The stride of a load whose first iterations fit in one access.
fn head_stride(analysis: &Analysis, id: LoopId, load: Value) -> Option<i64> {
    let kernel = analysis.kernel;
    let Stride::Constant(stride) = analysis.stride(load, id) else { return None };
    let place = analysis.place(load)?;
    let disturbs = |&other: &Value| {
        is_store(kernel, other) && analysis.place(other).is_some_and(|it| overlap(kernel, place, it))
    };
    let is_computed = cone(analysis, id, &[kernel.ops[load].args[1]])
        .into_iter()
        .all(|value| kernel.ops[value].kind.is_pure() || value == kernel.loops[id].counter);
    let fits = stride.unsigned_abs().saturating_mul(HEAD_ITERATIONS as u64) <= HEAD_BYTES as u64;
    (fits && is_computed && !effects_within(kernel, Some(id)).iter().any(disturbs)).then_some(stride)
}

/// Where the chunks take over.
struct Entry {
    guard: Value,
    done: i128,
    state: Vec<Value>,
}

fn head(b: &mut Builder, analysis: &Analysis, id: LoopId, strides: &[(Value, i64)]) -> Entry {
    let (kernel, it) = (analysis.kernel, &analysis.kernel.loops[id]);
    let mut at_start = Copier::default();
    at_start.set(it.counter, b.number(0, 64));
    let mut copier = Copier::default();
    let copy = copier.whole_loop(b, id);
    b.body.pop();
    let mut windows = Vec::new();
    for &(load, stride) in strides {
        let (first, reach) = (
            copy_cone(b, analysis, id, &mut at_start, kernel.ops[load].args[1]),
            stride * (HEAD_ITERATIONS - 1),
        );
        let lowest = b.with_number(Binary::Add, first, reach.min(0).into());
        let place = analysis.place(load).cloned().unwrap_or(Place::Global(Vec::new()));
        let is_sure = kernel.constant(kernel.ops[load].args[0]).is_some();
        let align =
            if is_sure { analysis.alignment(load).min(1 << stride.trailing_zeros().min(30)) } else { 1 };
        let width = kernel.width(load) + 8 * reach.unsigned_abs() as u32;
        let window = b.op(
            OpKind::Load(Access { place, align, order: Order::Speculative }),
            &[it.guard, lowest],
            width,
        );
        windows.push((copier.get(load), window, stride, -reach.min(0)));
    }
    let Loop { counter, exit, body, .. } = b.kernel.loops[copy].clone();
    let never = b.number(0, 1);
    let goes_on = Carried { next: crate::dead::exit_value(exit), ..b.carried(never) };
    let (body, again) = b.nested(|b| {
        for stmt in body {
            let Some(&(load, window, stride, origin)) =
                windows.iter().find(|window| Stmt::Op(window.0) == stmt)
            else {
                b.body.push(stmt);
                continue;
            };
            let entry = |index| b.extract(window, 8 * (origin + index * stride) as u32, b.width(load));
            let mut entries: Vec<_> = (0..HEAD_ITERATIONS).map(entry).collect();
            for bit in 0..HEAD_ITERATIONS.ilog2() {
                let odd = b.extract(counter, bit, 1);
                entries = entries.chunks(2).map(|pair| b.select(odd, pair[1], pair[0])).collect();
            }
            b.redefine(load, entries[0]);
        }
        let index = b.extract(counter, 0, HEAD_ITERATIONS.ilog2());
        let has_data = b.compare_to(Compare::NotEqual, index, (HEAD_ITERATIONS - 1).into());
        b.and(goes_on.next, has_data)
    });
    let new = &mut b.kernel.loops[copy];
    let state = new.carried.iter().map(|c| c.result).collect();
    (new.body, new.exit) = (body, Exit::While(again));
    new.carried.push(goes_on);
    b.body.push(Stmt::Loop(copy));
    Entry { guard: goes_on.result, done: HEAD_ITERATIONS.into(), state }
}

fn in_chunks(b: &mut Builder, analysis: &Analysis, id: LoopId, entry: Entry, growth: i128) {
    let it = &analysis.kernel.loops[id];
    let again = crate::dead::exit_value(it.exit);
    let bound =
        analysis.implied(again, true).into_iter().find_map(|literal| Test::of(analysis, id, literal, &[]));
    let bound = bound.map(|test| test.count(b, analysis, id, &[]));
    let [done, length] = [b.number(entry.done, 64), b.number(growth, LENGTH_BITS)];
    let [mut done, mut length] = [done, length].map(|init| b.carried(init));
    let outer =
        it.carried.iter().zip(entry.state).map(|(c, init)| Carried { result: c.result, ..b.carried(init) });
    let mut outer: Vec<_> = outer.collect();
    let (body, goes_on) = b.nested(|b| {
        let mut count = b.resize(length.current, Sign::Unsigned, 64);
        if let Some(bound) = bound {
            let left = b.binary(Binary::Sub, bound, done.current);
            let is_last = b.compare(Compare::Less(Sign::Unsigned), left, count);
            count = b.select(is_last, left, count);
        }
        done.next = b.binary(Binary::Add, done.current, count);
        let (is_longest, longer) = (
            b.extract(length.current, LENGTH_BITS - 1, 1),
            b.with_number(Binary::Add, length.current, growth),
        );
        length.next = b.select(is_longest, length.current, longer);
        let count = b.extract(count, 0, LENGTH_BITS);
        chunk(b, analysis, id, done.current, count, &mut outer)
    });
    let counter = b.loop_value(64);
    let chunks = b.plain_loop(counter, Exit::While(goes_on), body);
    outer.extend([done, length]);
    let new = &mut b.kernel.loops[chunks];
    (new.guard, new.carried, new.parallel) = (entry.guard, outer, it.parallel);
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
        active.next = b.and(active.current, crate::dead::exit_value(it.exit));
    });
    it.carried.push(active);
    b.kernel.loops[id] = Loop { guard: always, counter, exit: Exit::Count(count), ..it };
    b.body.push(Stmt::Loop(id));
    active.result
}
