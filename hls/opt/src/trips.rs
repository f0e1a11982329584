//! Finds a formula for how many iterations a `While` loop runs.

use weir_analysis::{Affine, Analysis, Range};
use weir_ir::{Binary, Builder, Compare, Exit, Kernel, LoopId, NoWrap, OpKind, Order, Sign, Unary, Value};

use crate::Copier;
use crate::build::{BuildAffine, effects_within};
use crate::induction::{Induction, never_wraps};

const COUNT_BITS: u32 = 64;

/// A loop repeats while `low` is below `high`, and their gap shrinks by `step` each time.
pub(crate) struct Test {
    low: Value,
    high: Value,
    compare: Compare,
    step: Affine,
    /// The test of the iteration before the first, which a guard often repeats, gives the count.
    may_look_back: bool,
}

impl Test {
    /// One for each part of the loop's condition, if it has no other.
    pub fn all(analysis: &Analysis, id: LoopId, inductions: &[Induction]) -> Option<Vec<Self>> {
        let Exit::While(again) = analysis.kernel.loops[id].exit else { return None };
        let literals = analysis.implied(again, true);
        let is_explained = |&(value, level): &(Value, bool)| match (&analysis.kernel.ops[value], level) {
            (op, _) if op.kind == OpKind::Unary(Unary::Not) => literals.contains(&(op.args[0], !level)),
            (op, _) if op.kind == OpKind::Binary(if level { Binary::And } else { Binary::Or }) => {
                op.args.iter().all(|&arg| literals.contains(&(arg, level)))
            }
            _ => false,
        };
        let parts: Vec<_> = literals.iter().filter(|literal| !is_explained(literal)).collect();
        parts.iter().map(|&&literal| Self::of(analysis, id, literal, inductions)).collect()
    }

    /// As if the loop repeated for as long as that literal holds.
    pub fn of(
        analysis: &Analysis,
        id: LoopId,
        literal: (Value, bool),
        inductions: &[Induction],
    ) -> Option<Self> {
        let (kernel, it) = (analysis.kernel, &analysis.kernel.loops[id]);
        let (compare, a, b) = analysis.comparison(literal)?;
        if kernel.width(a) > COUNT_BITS || kernel.width(it.counter) != COUNT_BITS {
            return None;
        }
        Self::by_constant(analysis, id, (compare, a, b), inductions)
            .or_else(|| Self::by_promise(analysis, id, (compare, a, b), inductions))
    }

    /// Where nothing wraps, both sides may move, and by any step. One that is not positive would
    /// go on for ever, or until it wraps.
    fn by_promise(
        analysis: &Analysis,
        id: LoopId,
        (compare, low, high): (Compare, Value, Value),
        inductions: &[Induction],
    ) -> Option<Self> {
        let (Compare::Less(sign) | Compare::LessOrEqual(sign)) = compare else { return None };
        let step = &slope(analysis, id, low, inductions)? - &slope(analysis, id, high, inductions)?;
        let is_steady = |side| !analysis.varies_in(side, id);
        let closes = step.as_constant().map_or_else(
            || (is_steady(low) || is_steady(high)) && must_end(analysis.kernel, id),
            |step| step > 0,
        );
        let is_next =
            |side| is_steady(side) || analysis.kernel.loops[id].carried.iter().any(|c| c.next == side);
        let is_sound =
            [low, high].into_iter().all(|side| is_next(side) && never_wraps(analysis, id, side, sign));
        (closes && is_sound && sign == Sign::Signed).then_some(Self {
            low,
            high,
            compare,
            step,
            may_look_back: true,
        })
    }

    fn by_constant(
        analysis: &Analysis,
        id: LoopId,
        (compare, a, b): (Compare, Value, Value),
        inductions: &[Induction],
    ) -> Option<Self> {
        let (kernel, it) = (analysis.kernel, &analysis.kernel.loops[id]);
        let (tested, bound) = if analysis.varies_in(a, id) { (a, b) } else { (b, a) };
        if analysis.varies_in(bound, id) {
            return None;
        }
        let (extension, moving) = match kernel.ops[tested].kind {
            OpKind::Extend(sign) => (Some(sign), kernel.ops[tested].args[0]),
            _ => (None, tested),
        };
        let slope = slope(analysis, id, moving, inductions)?.as_constant().filter(|&slope| slope != 0)?;
        let (low, high, step) = if slope > 0 { (tested, bound, slope) } else { (bound, tested, -slope) };
        // Stepping by a power of two, a loop that wraps meets the same numbers for ever.
        let is_regular = step.count_ones() == 1;
        let must_end = is_regular && must_end(kernel, id);
        let ends = match compare {
            Compare::NotEqual => match extension {
                None => step == 1 || must_end,
                Some(sign) => is_regular && never_wraps(analysis, id, moving, sign),
            },
            Compare::Less(sign) | Compare::LessOrEqual(sign) if low == a => {
                let reading = extension.unwrap_or(sign);
                let reach = step - i128::from(compare == Compare::Less(sign));
                let last = analysis.range(bound, sign) + Range::only(reach * slope.signum());
                let room = Range::of_width(kernel.width(moving), reading);
                let has_room = if slope > 0 { last.max <= room.max } else { last.min >= room.min };
                match (reading, sign) {
                    (Sign::Signed, Sign::Unsigned) => {
                        (must_end || reach == 0) && never_wraps(analysis, id, moving, reading)
                    }
                    _ => has_room || must_end || never_wraps(analysis, id, moving, reading),
                }
            }
            _ => false,
        };
        let is_next = it.carried.iter().any(|c| c.next == moving);
        let may_look_back = is_next || is_regular && extension.is_none();
        ends.then_some(Self { low, high, compare, step: step.into(), may_look_back })
    }

    /// Appends the number of iterations.
    pub fn count(&self, b: &mut Builder, analysis: &Analysis, id: LoopId, inductions: &[Induction]) -> Value {
        let before = self.may_look_back.then(|| self.in_iteration(b, analysis, id, inductions, -1));
        if let Some((_, total)) = before.filter(|_| self.repeats_guard(analysis, id, inductions)) {
            return total;
        }
        let one = b.number(1, COUNT_BITS);
        let (passes, repeats) = self.in_iteration(b, analysis, id, inductions, 0);
        let total = b.binary(Binary::Add, repeats, one);
        let count = b.select(passes, total, one);
        before.map_or(count, |(passes, total)| b.select(passes, total, count))
    }

    /// Even a sum that nothing uses would cost an equal one of the source its promise not to wrap.
    fn repeats_guard(&self, analysis: &Analysis, id: LoopId, inductions: &[Induction]) -> bool {
        let it = &analysis.kernel.loops[id];
        let first = |side: Value| match inductions.iter().find(|it| it.carried.next == side) {
            Some(induction) => Some(induction.carried.init),
            None => (!analysis.varies_in(side, id)).then_some(side),
        };
        let (Some(low), Some(high)) = (first(self.low), first(self.high)) else { return false };
        let test = (self.compare, low, high);
        analysis.implied(it.guard, true).into_iter().any(|literal| analysis.comparison(literal) == Some(test))
    }

    /// Whether the test passes in that iteration, and if so how often it does from there on.
    fn in_iteration(
        &self,
        b: &mut Builder,
        analysis: &Analysis,
        id: LoopId,
        inductions: &[Induction],
        iteration: i128,
    ) -> (Value, Value) {
        let mut copier = Copier::default();
        if iteration == -1 {
            copier.values.extend(inductions.iter().map(|it| (it.carried.next, it.carried.init)));
        }
        let iteration = b.number(iteration, COUNT_BITS);
        copier.set(analysis.kernel.loops[id].counter, iteration);
        for induction in inductions {
            copier.set(induction.carried.current, induction.at(b, analysis, iteration, NoWrap::default()));
        }
        let [low, high] = [self.low, self.high].map(|side| copy_cone(b, analysis, id, &mut copier, side));
        let (width, passes) = (b.width(low), b.compare(self.compare, low, high));
        let gap = match self.compare {
            Compare::Less(sign) | Compare::LessOrEqual(sign) => {
                let [low, high] = [low, high].map(|side| b.resize(side, sign, COUNT_BITS));
                let gap = b.binary(Binary::Sub, high, low);
                b.with_number(Binary::Add, gap, (self.compare != Compare::Less(sign)).into())
            }
            _ => {
                let gap = b.binary(Binary::Sub, high, low);
                b.resize(gap, Sign::Unsigned, COUNT_BITS)
            }
        };
        let step = b.affine(analysis, &self.step, width, &|atom| atom);
        (passes, if self.step.as_constant() == Some(1) { gap } else { divide_up(b, gap, step) })
    }
}

fn is_one_test(kernel: &Kernel, condition: Value) -> bool {
    match &kernel.ops[condition] {
        op if op.kind == OpKind::Unary(Unary::Not) => is_one_test(kernel, op.args[0]),
        op => matches!(op.kind, OpKind::Compare(_)),
    }
}

/// For a positive number that is at most 2 to the divisor's width.
pub(crate) fn divide_up(b: &mut Builder, number: Value, by: Value) -> Value {
    let less = b.with_number(Binary::Add, number, -1);
    let less = b.extract(less, 0, b.width(by));
    let whole = b.binary(Binary::Divide(Sign::Unsigned), less, by);
    let whole = b.resize(whole, Sign::Unsigned, b.width(number));
    b.with_number(Binary::Add, whole, 1)
}

/// A form may hide an operand that cancels out, which any value can then stand for.
pub(crate) fn copy_cone(
    b: &mut Builder,
    analysis: &Analysis,
    id: LoopId,
    copier: &mut Copier,
    value: Value,
) -> Value {
    let op = &analysis.kernel.ops[value];
    if copier.values.contains_key(&value) || !analysis.is_within(analysis.nesting.of_value[value], id) {
        return copier.get(value);
    }
    if !op.kind.is_pure() {
        return b.number(0, op.width);
    }
    let args: Vec<_> = op.args.iter().map(|&arg| copy_cone(b, analysis, id, copier, arg)).collect();
    let copy = b.op(op.kind.clone(), &args, op.width);
    copier.set(value, copy);
    copy
}

/// What each iteration adds to a value, modulo 2 to its width.
fn slope(analysis: &Analysis, id: LoopId, value: Value, inductions: &[Induction]) -> Option<Affine> {
    let width = analysis.kernel.width(value);
    let moving = analysis.affine(value).select(|term| term.iter().any(|&atom| analysis.varies_in(atom, id)));
    let mut total = moving.terms().try_fold(Affine::default(), |total, (term, coefficient)| {
        let &[atom] = term.as_slice() else { return None };
        if atom == analysis.kernel.loops[id].counter {
            return Some(total + coefficient);
        }
        let induction = inductions.iter().find(|induction| induction.carried.current == atom)?;
        let is_exact = analysis.kernel.width(atom) >= width
            || never_wraps(analysis, id, induction.carried.next, analysis.atom_sign(atom));
        is_exact.then(|| &total + &(&induction.step * coefficient))
    })?;
    total.constant = (total.constant << (128 - width)) >> (128 - width);
    Some(total)
}

/// Whether a loop's one test may be taken to fail at last. C allows that where running for ever
/// would show nothing.
fn must_end(kernel: &Kernel, id: LoopId) -> bool {
    matches!(kernel.loops[id].exit, Exit::While(again) if is_one_test(kernel, again))
        && !effects_within(kernel, Some(id)).into_iter().any(|effect| is_observable(&kernel.ops[effect].kind))
}

pub(crate) fn is_observable(kind: &OpKind) -> bool {
    matches!(kind, OpKind::ChannelRead { .. } | OpKind::ChannelWrite { .. } | OpKind::Print { .. })
        || kind.access().is_some_and(|access| access.order == Order::Volatile)
}
