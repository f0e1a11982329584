//! `#pragma unroll`.

use weir_analysis::Analysis;
use weir_ir::{
    Binary, Builder, Compare, Diagnostic, Exit, Kernel, Loop, LoopId, MemoryId, NoWrap, SecondaryMap, Sign,
    Stmt, Unroll, Value,
};

use crate::induction::count_loops;
use crate::simplify::compacted;
use crate::simulate::simulate;
use crate::trips::divide_up;
use crate::{Copier, rewrite_bodies};

/// The operations that unrolling may add to a kernel at once.
const MOST_OPERATIONS: u64 = 1 << 21;
/// A loop that only has a bound is unrolled up to it, with a test on each copy.
const MOST_TESTED_COPIES: u64 = 1024;

/// Takes and gives a simplified kernel. A loop that was unrolled in part keeps its pragma.
pub(crate) fn unroll(mut kernel: Kernel, files: &[String]) -> Result<Kernel, Diagnostic> {
    let asks =
        |kernel: &Kernel| kernel.loops_inside(None).into_iter().any(|id| factor(&kernel.loops[id]) > 1);
    // An inner loop may get its count only from the copying of an outer one.
    for may_test in [false, true] {
        while asks(&kernel) {
            let analysis = Analysis::new(&kernel);
            let copies = |id| {
                let factor = factor(&kernel.loops[id]);
                let copies = analysis.trips(id).constant;
                copies
                    .or_else(|| (may_test && factor > 1).then(|| bound(&analysis, id))?)
                    .filter(|&copies| copies <= factor)
            };
            // One level at a time, since what folds in a body is then not copied.
            let mut waits = SecondaryMap::<LoopId, bool>::new();
            for id in kernel.loops_inside(None).into_iter().filter(|&id| copies(id).is_some()) {
                analysis
                    .nesting
                    .path(analysis.nesting.of_loop[id])
                    .into_iter()
                    .for_each(|outer| waits[outer] = true);
            }
            let copies = |id| copies(id).filter(|_| !waits[id]);
            let Some(next) = expand(&analysis, files, copies, in_full)? else { break };
            kernel = count_loops(compacted(&next));
        }
    }
    if !asks(&kernel) {
        return Ok(kernel);
    }
    let copies = |id| Some(factor(&kernel.loops[id])).filter(|factor| (2..u64::MAX).contains(factor));
    let next = expand(&Analysis::new(&kernel), files, copies, in_part)?;
    Ok(next.map_or(kernel, |next| compacted(&next)))
}

fn factor(it: &Loop) -> u64 {
    match it.pragmas.unroll {
        Some(Unroll::Full) => u64::MAX,
        Some(Unroll::By(factor)) => factor.into(),
        None => 0,
    }
}

fn bound(analysis: &Analysis, id: LoopId) -> Option<u64> {
    match analysis.kernel.loops[id].exit {
        Exit::Count(_) => analysis.trips(id).at_most.filter(|&most| most <= MOST_TESTED_COPIES),
        Exit::While(again) => {
            simulate(analysis.kernel, id, &analysis.implied(again, true), MOST_TESTED_COPIES)
        }
    }
}

/// Copies the body of each loop for which `copies` gives a number. `None` if there is none.
pub(crate) fn expand(
    analysis: &Analysis,
    files: &[String],
    copies: impl Fn(LoopId) -> Option<u64>,
    method: fn(&mut Builder, &Analysis, LoopId, u64),
) -> Result<Option<Kernel>, Diagnostic> {
    let mut kernel = analysis.kernel.clone();
    let (mut added, mut refusal) = (None, None);
    rewrite_bodies(&mut kernel, |b, stmt| {
        let Stmt::Loop(id) = stmt else { return b.body.push(stmt) };
        let Some(copies) = copies(id).filter(|_| refusal.is_none()) else { return b.body.push(stmt) };
        let size = (b.kernel.ops_within(Some(id)).len() + b.kernel.loops[id].carried.len() + 1) as u64;
        let total = added.insert(added.unwrap_or(0u64).saturating_add(size.saturating_mul(copies)));
        if *total <= MOST_OPERATIONS {
            return method(b, analysis, id, copies);
        }
        let message = format!("cannot unroll this loop {copies} times: that makes about {total} operations");
        let help = format!(
            "the limit is {MOST_OPERATIONS}; give a small factor, as in `#pragma unroll 4`, or drop the pragma"
        );
        refusal = Some(Diagnostic::error(b.span.position(files), message).with_help(help));
        b.body.push(stmt);
    });
    refusal.map_or(Ok(added.map(|_| kernel)), Err)
}

/// Copies of a body, one after another.
struct Copies {
    it: Loop,
    state: Vec<Value>,
    /// For a `While` loop, whether every copy so far asked for another.
    again: Option<Value>,
    fresh: Vec<MemoryId>,
}

impl Copies {
    fn new(it: Loop, state: Vec<Value>) -> Self {
        Self { it, state, again: None, fresh: Vec::new() }
    }

    /// `inside` says whether the iteration is one of the loop's, and `guard` masks its effects too.
    fn append(&mut self, b: &mut Builder, counter: Value, inside: Option<Value>, guard: Option<Value>) {
        let inside = inside.or(self.again);
        let mask = inside.into_iter().chain(guard).reduce(|x, y| b.and(x, y));
        let mut copier = Copier { mask, ..Copier::default() };
        self.fresh.extend(copier.renew_memories(b.kernel, &self.it.fresh));
        copier.set(self.it.counter, counter);
        self.it.carried.iter().zip(&self.state).for_each(|(c, &value)| copier.set(c.current, value));
        copier.body(b, &self.it.body);
        for (c, value) in self.it.carried.iter().zip(&mut self.state) {
            let next = copier.get(c.next);
            *value = inside.map_or(next, |inside| b.select(inside, next, *value));
        }
        if let Exit::While(again) = self.it.exit {
            self.again = inside.into_iter().chain([copier.get(again)]).reduce(|x, y| b.and(x, y));
        }
    }
}

pub(crate) fn in_full(b: &mut Builder, analysis: &Analysis, id: LoopId, times: u64) {
    let it = b.kernel.loops[id].clone();
    let guard = (!b.kernel.is_true(it.guard)).then_some(it.guard);
    let mut copies = Copies::new(it.clone(), it.carried.iter().map(|c| c.init).collect());
    for index in 0..times {
        let counter = b.number(index.into(), b.width(it.counter));
        let inside = match it.exit {
            Exit::Count(count) if analysis.trips(id).constant.is_none() => {
                Some(b.compare(Compare::Less(Sign::Unsigned), counter, count))
            }
            _ => None,
        };
        copies.append(b, counter, inside, guard);
    }
    for (c, last) in it.carried.iter().zip(copies.state) {
        let last = b.select(it.guard, last, c.init);
        b.redefine(c.result, last);
    }
    if let Some(outer) = analysis.nesting.of_loop[id] {
        b.kernel.loops[outer].fresh.extend(copies.fresh);
    }
}

fn in_part(b: &mut Builder, analysis: &Analysis, id: LoopId, factor: u64) {
    let it = b.kernel.loops[id].clone();
    let width = b.width(it.counter);
    let count = if let Exit::Count(count) = it.exit { Some(count) } else { None };
    let divides = |count| {
        let by_zeros = factor.is_power_of_two() && analysis.low_zeros(count) >= factor.ilog2();
        by_zeros || analysis.kernel.small_constant(count).is_some_and(|count| count % factor == 0)
    };
    let tested = count.filter(|&count| !divides(count));
    let mut copies = Copies::new(it.clone(), it.carried.iter().map(|c| c.current).collect());
    let (body, ()) = b.nested(|b| {
        let size = b.number(factor.into(), width);
        let first = b.times(it.counter, size);
        b.kernel.ops[first].no_wrap = NoWrap { signed: false, unsigned: count.is_some() };
        for index in 0..factor {
            let counter = b.with_number(Binary::Add, first, index.into());
            let inside = tested
                .filter(|_| index > 0)
                .map(|count| b.compare(Compare::Less(Sign::Unsigned), counter, count));
            copies.append(b, counter, inside, None);
        }
    });
    let (guard, exit) = match count {
        Some(count) => {
            let bits = analysis
                .trips(id)
                .at_most
                .map_or(width, crate::build::bits_for)
                .max(crate::build::bits_for(factor));
            let factor = b.number(factor.into(), bits.min(width));
            let rounds = divide_up(b, count, factor);
            (b.runs(id), Exit::Count(rounds))
        }
        None => (it.guard, copies.again.map_or(it.exit, Exit::While)),
    };
    let new = &mut b.kernel.loops[id];
    (new.guard, new.exit, new.body, new.fresh) = (guard, exit, body, copies.fresh);
    new.carried.iter_mut().zip(copies.state).for_each(|(c, next)| c.next = next);
    new.pragmas.ivdep.iter_mut().filter_map(|ivdep| ivdep.safelen.as_mut()).for_each(|safelen| {
        *safelen = (*safelen / factor).max(1);
    });
    b.body.push(Stmt::Loop(id));
}
