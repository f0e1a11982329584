//! Gives loops their counts, and rewrites on the counter each carried value that moves in even
//! steps.

use std::collections::HashSet;

use weir_analysis::{Affine, Analysis, Range};
use weir_ir::{
    Binary, Builder, Carried, Compare, Exit, Kernel, LoopId, NoWrap, OpKind, SecondaryMap, Sign, Stmt, Value,
};

use crate::build::BuildAffine;
use crate::simplify::compacted;
use crate::simulate::simulate;
use crate::trips::{Test, copy_cone};
use crate::{Copier, rewrite_bodies};

/// Enough for a value that doubles or halves.
const MOST_SIMULATED: u64 = 130;

pub(crate) struct Induction {
    pub carried: Carried,
    pub step: Affine,
}

/// Takes and gives a simplified kernel.
pub(crate) fn count_loops(mut kernel: Kernel) -> Kernel {
    while let Some(next) = round(&kernel) {
        kernel = compacted(&next);
    }
    kernel
}

/// A loop's counter has a range once the loop has a count, and an inner loop's bounds once the
/// outer ones are rewritten. So this takes one step for each loop, from the outside in.
fn round(old: &Kernel) -> Option<Kernel> {
    let analysis = Analysis::new(old);
    let moving: HashSet<_> =
        old.loops_inside(None).into_iter().filter(|&id| !inductions(&analysis, id).is_empty()).collect();
    let (mut kernel, mut changed, uses) = (old.clone(), false, old.use_counts());
    rewrite_bodies(&mut kernel, |b, stmt| {
        let Stmt::Loop(id) = stmt else { return b.body.push(stmt) };
        if old.loops[id].carried.iter().any(|c| small_type(old, c).is_some()) {
            changed = true;
            return carry_small_types(b, old, id);
        }
        let inductions = inductions(&analysis, id);
        if let Some(count) = count(b, &analysis, id, &inductions) {
            (b.kernel.loops[id].exit, changed) = (Exit::Count(count), true);
            return b.body.push(stmt);
        }
        let is_ready = |induction: &&Induction| {
            let count = if let Exit::Count(count) = old.loops[id].exit { Some(count) } else { None };
            let bounds = count.into_iter().chain([induction.carried.init]);
            let mut outer = bounds.flat_map(|bound| analysis.nesting.path(analysis.level(bound)));
            !outer.any(|id| moving.contains(&id))
        };
        let ready: Vec<_> = inductions.iter().filter(is_ready).collect();
        changed |= !ready.is_empty();
        changed |= put_followers_on_counter(b, &analysis, id, &uses);
        put_on_counter(b, &analysis, id, &ready);
    });
    changed.then_some(kernel)
}

fn count(b: &mut Builder, analysis: &Analysis, id: LoopId, inductions: &[Induction]) -> Option<Value> {
    let it = &analysis.kernel.loops[id];
    let Exit::While(again) = it.exit else { return None };
    if let Some(tests) = Test::all(analysis, id, inductions) {
        let counts: Vec<_> = tests.iter().map(|test| test.count(b, analysis, id, inductions)).collect();
        return counts.into_iter().reduce(|x, y| b.least(x, y));
    }
    let (count, width) =
        (simulate(analysis.kernel, id, &[(again, true)], MOST_SIMULATED)?, b.width(it.counter));
    (crate::build::bits_for(count) <= width).then(|| b.number(count.into(), width))
}

fn inductions(analysis: &Analysis, id: LoopId) -> Vec<Induction> {
    let kernel = analysis.kernel;
    let it = &kernel.loops[id];
    let induction = |&carried: &Carried| {
        let step = analysis.affine(carried.next) - &Affine::atom(carried.current);
        let is_counted =
            matches!(it.exit, Exit::Count(_)) || kernel.width(it.counter) >= kernel.width(carried.next);
        let is_outside = |atom| !analysis.is_within(analysis.nesting.of_value[atom], id);
        (is_counted && kernel.width(carried.next) <= 64 && step.atoms().all(is_outside))
            .then_some(Induction { carried, step })
    };
    it.carried.iter().filter_map(induction).collect()
}

/// Whether the source promises that no step on the way to a value wraps.
pub(crate) fn never_wraps(analysis: &Analysis, id: LoopId, value: Value, sign: Sign) -> bool {
    const DEEPEST: u32 = 6;
    fn within(
        analysis: &Analysis,
        id: LoopId,
        value: Value,
        sign: Sign,
        from: Option<Value>,
        depth: u32,
    ) -> bool {
        let op = &analysis.kernel.ops[value];
        let promised = if sign == Sign::Signed { op.no_wrap.signed } else { op.no_wrap.unsigned };
        match analysis.kernel.loops[id].carried.iter().find(|c| c.current == value) {
            _ if !analysis.varies_in(value, id) || from == Some(value) => true,
            _ if depth == DEEPEST => false,
            Some(c) => from.is_none() && within(analysis, id, c.next, sign, Some(value), depth + 1),
            None => {
                (promised || op.kind == OpKind::Extend(sign))
                    && op.args.iter().all(|&arg| within(analysis, id, arg, sign, from, depth + 1))
            }
        }
    }
    within(analysis, id, value, sign, None, 0)
}

impl Induction {
    /// Appends its value in that iteration.
    pub fn at(&self, b: &mut Builder, analysis: &Analysis, iteration: Value, no_wrap: NoWrap) -> Value {
        let width = b.width(self.carried.init);
        let falls = self.step.as_constant().is_some_and(|step| step < 0);
        let size = b.affine(analysis, &(&self.step * if falls { -1 } else { 1 }), width, &|atom| atom);
        let iteration = b.resize(iteration, Sign::Unsigned, width);
        let distance = b.times(iteration, size);
        let value = b.binary(if falls { Binary::Sub } else { Binary::Add }, self.carried.init, distance);
        (b.kernel.ops[distance].no_wrap, b.kernel.ops[value].no_wrap) = (no_wrap, no_wrap);
        value
    }

    /// The source's promise covers each step, but the distance from the start must fit as well.
    fn promise(&self, analysis: &Analysis, id: LoopId) -> NoWrap {
        let Carried { init, next, .. } = self.carried;
        let all = Range::of_width(analysis.kernel.width(init), Sign::Signed);
        let steps = analysis.range(analysis.kernel.loops[id].counter, Sign::Unsigned);
        let fits = self.step.as_constant().is_some_and(|step| {
            all.contains(steps * Range::only(step.abs()))
                || step > 0 && analysis.range(init, Sign::Signed).min >= 0
        });
        NoWrap { signed: fits && never_wraps(analysis, id, next, Sign::Signed), unsigned: false }
    }
}

fn put_on_counter(b: &mut Builder, analysis: &Analysis, id: LoopId, inductions: &[&Induction]) {
    let it = &analysis.kernel.loops[id];
    let (prologue, ()) = b.nested(|b| {
        for induction in inductions {
            let value = induction.at(b, analysis, it.counter, induction.promise(analysis, id));
            b.redefine(induction.carried.current, value);
        }
    });
    b.kernel.loops[id].body.splice(..0, prologue);
    b.body.push(Stmt::Loop(id));
    for induction in inductions {
        let Carried { current, result, .. } = induction.carried;
        let index = b.kernel.loops[id].carried.iter().position(|c| c.current == current).unwrap_or_default();
        match it.exit {
            Exit::Count(count) => {
                b.kernel.loops[id].carried.remove(index);
                // As a sum, so that an index which runs on through a nest is an induction of the outer loop too.
                let none = b.number(0, b.width(count));
                let trips = b.select(it.guard, count, none);
                let last = induction.at(b, analysis, trips, NoWrap::default());
                b.redefine(result, last);
            }
            Exit::While(_) => b.kernel.loops[id].carried[index].current = b.loop_value(b.width(current)),
        }
    }
}

/// Rotating a loop leaves carried values whose `next` is only an index, or an extension of one.
/// Says whether there was any.
fn put_followers_on_counter(
    b: &mut Builder,
    analysis: &Analysis,
    id: LoopId,
    uses: &SecondaryMap<Value, u32>,
) -> bool {
    let it = &analysis.kernel.loops[id];
    let follows = |c: &Carried| {
        uses[c.current] > 0
            && analysis.kernel.width(it.counter) == 64
            && analysis.varies_in(c.next, id)
            && is_index(analysis, id, c.next, 0)
    };
    let followers: Vec<_> = it.carried.iter().enumerate().filter(|(_, c)| follows(c)).collect();
    let (prologue, ()) = b.nested(|b| {
        for &(index, c) in &followers {
            let iterations = [b.number(-1, 64), b.with_number(Binary::Add, it.counter, -1)];
            let [before_first, previous] = iterations.map(|iteration| {
                let mut copier = Copier::default();
                copier.set(it.counter, iteration);
                copy_cone(b, analysis, id, &mut copier, c.next)
            });
            let (is_first, differs) = (
                b.compare_to(Compare::Equal, it.counter, 0),
                b.compare(Compare::NotEqual, c.init, before_first),
            );
            let takes_init = b.and(is_first, differs);
            let current = b.select(takes_init, c.init, previous);
            b.redefine(c.current, current);
            b.kernel.loops[id].carried[index].current = b.loop_value(b.width(current));
        }
    });
    b.kernel.loops[id].body.splice(..0, prologue);
    !followers.is_empty()
}

fn is_index(analysis: &Analysis, id: LoopId, value: Value, depth: u32) -> bool {
    const DEEPEST: u32 = 5;
    let op = &analysis.kernel.ops[value];
    let is_cheap = match op.kind {
        OpKind::Extend(_) | OpKind::Extract { .. } | OpKind::Binary(Binary::Add | Binary::Sub) => true,
        // An index that moves in steps.
        OpKind::Multiply(_) | OpKind::Binary(Binary::ShiftLeft) => {
            analysis.kernel.constant(op.args[1]).is_some()
        }
        _ => false,
    };
    value == analysis.kernel.loops[id].counter
        || !analysis.varies_in(value, id)
        || is_cheap && depth < DEEPEST && op.args.iter().all(|&arg| is_index(analysis, id, arg, depth + 1))
}

/// For a variable of a small type that is carried as an `int`, its sign and its next value.
fn small_type(kernel: &Kernel, c: &Carried) -> Option<(Sign, Value)> {
    let OpKind::Extend(sign) = kernel.ops[c.next].kind else { return None };
    let (next, init) = (kernel.ops[c.next].args[0], &kernel.ops[c.init]);
    let is_computed =
        matches!(kernel.ops[next].kind, OpKind::Extract { .. } | OpKind::Binary(Binary::Add | Binary::Sub));
    let fits = match &init.kind {
        OpKind::Const(bits) => bits.bits() + u64::from(sign == Sign::Signed) <= kernel.width(next).into(),
        kind => *kind == OpKind::Extend(sign) && kernel.width(init.args[0]) <= kernel.width(next),
    };
    let is_recurrent = || {
        kernel.ops[next].args.iter().any(|&arg| arg == c.current || kernel.ops[arg].args.contains(&c.current))
    };
    (is_computed && fits && is_recurrent()).then_some((sign, next))
}

fn carry_small_types(b: &mut Builder, old: &Kernel, id: LoopId) {
    let mut results = Vec::new();
    for (index, c) in old.loops[id].carried.iter().enumerate() {
        let Some((sign, next)) = small_type(old, c) else { continue };
        let init = b.extract(c.init, 0, b.width(next));
        let small = Carried { next, ..b.carried(init) };
        let widen = |b: &mut Builder, old, new| {
            let wide = b.resize(new, sign, b.width(old));
            b.redefine(old, wide);
        };
        let prologue = b.nested(|b| widen(b, c.current, small.current)).0;
        results.extend(b.nested(|b| widen(b, c.result, small.result)).0);
        b.kernel.loops[id].body.splice(..0, prologue);
        b.kernel.loops[id].carried[index] = small;
    }
    b.body.push(Stmt::Loop(id));
    b.body.extend(results);
}
