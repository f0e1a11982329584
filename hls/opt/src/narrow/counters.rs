//! Shortens the recurrences of counters that the source wraps by hand.

use std::collections::HashSet;

use weir_ir::{Binary, Builder, Compare, Kernel, LoopId, Nesting, OpKind, SecondaryMap, Sign, Stmt, Value};

use crate::build::changed;
use crate::dead::carriers;
use crate::rewrite_bodies;

/// `k = (k + 1) % n` needs no division if `k` is always a result of that, or 0. A modulus of 0,
/// which C leaves undefined, lets `k` count on as the remainder does.
pub(super) fn wrap_without_dividing(old: &Kernel) -> Option<Kernel> {
    let (mut kernel, carriers) = (old.clone(), carriers(old));
    rewrite_bodies(&mut kernel, |b, stmt| {
        let Stmt::Op(value) = stmt else { return b.body.push(stmt) };
        let wrap = Wrap::of(old, value).filter(|wrap| wrap.starts_in_range(old, &carriers));
        let Some(Wrap { counter, step, modulus, sign }) = wrap else { return b.body.push(stmt) };
        let zero = b.number(0, b.width(value));
        let (is_negative, negated) =
            (b.compare(Compare::Less(sign), modulus, zero), b.binary(Binary::Sub, zero, modulus));
        let size = b.select(is_negative, negated, modulus);
        let last = b.with_number(Binary::Sub, size, step.into());
        let (stays, stepped) = (
            b.compare(Compare::Less(Sign::Unsigned), counter, last),
            b.with_number(Binary::Add, counter, step.into()),
        );
        let wrapped = if step == 1 { zero } else { b.binary(Binary::Sub, counter, last) };
        let mut next = b.select(stays, stepped, wrapped);
        if let Some(size) = old.small_constant(modulus) {
            next = b.with_number(Binary::And, next, (1 << crate::build::bits_for(size - 1)) - 1);
        }
        b.redefine(value, next);
    });
    changed(old, kernel)
}

/// `(counter + step) % modulus`, where the step is at most the modulus.
struct Wrap {
    counter: Value,
    step: u64,
    modulus: Value,
    sign: Sign,
}

impl Wrap {
    fn of(kernel: &Kernel, value: Value) -> Option<Self> {
        let op = &kernel.ops[value];
        let OpKind::Binary(Binary::Remainder(sign)) = op.kind else { return None };
        let (sum, modulus) = (&kernel.ops[op.args[0]], op.args[1]);
        let step =
            kernel.small_constant(*sum.args.get(1).filter(|_| sum.kind == OpKind::Binary(Binary::Add))?)?;
        let fits = match kernel.small_constant(modulus) {
            Some(size) => (1..=size).contains(&step) && crate::build::bits_for(size) + 2 <= op.width,
            None => step == 1,
        };
        (fits && op.width <= 64).then_some(Self { counter: sum.args[0], step, modulus, sign })
    }

    /// Whether the counter can only come from 0, or from wraps with a modulus that is the same
    /// throughout a launch.
    fn starts_in_range(
        &self,
        kernel: &Kernel,
        carriers: &SecondaryMap<Value, Option<(LoopId, usize)>>,
    ) -> bool {
        let (mut seen, mut pending) = (HashSet::new(), vec![self.counter]);
        while let Some(value) = pending.pop() {
            if !seen.insert(value) {
                continue;
            }
            if let Some((id, index)) = carriers[value] {
                pending.extend([kernel.loops[id].carried[index].init, kernel.loops[id].carried[index].next]);
            } else if kernel.ops[value].kind == OpKind::Select {
                pending.extend(&kernel.ops[value].args[1..]);
            } else if let Some(wrap) =
                Self::of(kernel, value).filter(|it| (it.modulus, it.sign) == (self.modulus, self.sign))
            {
                pending.push(wrap.counter);
            } else if kernel
                .small_constant(value)
                .is_none_or(|start| start >= kernel.small_constant(self.modulus).unwrap_or(1))
            {
                return false;
            }
        }
        Nesting::new(kernel).of_value[self.modulus].is_none()
    }
}

/// `++k == n` becomes `k == n - 1`, so that the test need not wait for the sum.
pub(super) fn test_before_stepping(old: &Kernel) -> Option<Kernel> {
    let (mut kernel, nesting) = (old.clone(), Nesting::new(old));
    rewrite_bodies(&mut kernel, |b, stmt| {
        let Stmt::Op(value) = stmt else { return b.body.push(stmt) };
        let (&OpKind::Compare(compare), &[x, y]) = (&old.ops[value].kind, old.ops[value].args.as_slice())
        else {
            return b.body.push(stmt);
        };
        let is_steady = |other: Value| nesting.of_value[other] != nesting.of_value[value];
        let test = Test {
            old,
            compare,
            is_steady: &is_steady,
            bound: if is_steady(x) { x } else { y },
            is_bound_first: is_steady(x),
        };
        let tested = if test.is_bound_first { y } else { x };
        let op = &old.ops[tested];
        let result = match op.args[..] {
            _ if !is_steady(test.bound) => None,
            [condition, p, q]
                if op.kind == OpKind::Select && [p, q].iter().any(|&side| test.step(side).is_some()) =>
            {
                let [p, q] = [p, q].map(|side| test.apply(b, side));
                Some(b.select(condition, p, q))
            }
            _ => test.step(tested).map(|_| test.apply(b, tested)),
        };
        match result {
            Some(result) => b.redefine(value, result),
            None => b.body.push(stmt),
        }
    });
    changed(old, kernel)
}

struct Test<'a> {
    old: &'a Kernel,
    compare: Compare,
    is_steady: &'a dyn Fn(Value) -> bool,
    bound: Value,
    is_bound_first: bool,
}

impl Test<'_> {
    /// A value of the loop and what is added to it, if that can be taken from the bound instead.
    fn step(&self, sum: Value) -> Option<[Value; 2]> {
        let op = &self.old.ops[sum];
        let (OpKind::Binary(Binary::Add), &[x, y]) = (&op.kind, op.args.as_slice()) else { return None };
        let [counter, step] = if (self.is_steady)(x) { [y, x] } else { [x, y] };
        let is_exact = self.compare == Compare::Equal
            || self.compare == Compare::Less(Sign::Signed) && op.no_wrap.signed;
        let is_of_loop = self.old.ops[counter].kind == OpKind::FromLoop && !(self.is_steady)(counter);
        (is_exact && is_of_loop && (self.is_steady)(step)).then_some([counter, step])
    }

    fn apply(&self, b: &mut Builder, tested: Value) -> Value {
        let mut sides = [tested, self.bound];
        if let Some([counter, step]) = self.step(tested) {
            let width = b.width(tested) + u32::from(self.compare != Compare::Equal);
            let [counter, step, bound] =
                [counter, step, self.bound].map(|value| b.resize(value, Sign::Signed, width));
            sides = [counter, b.binary(Binary::Sub, bound, step)];
        }
        if self.is_bound_first {
            sides.reverse();
        }
        b.compare(self.compare, sides[0], sides[1])
    }
}
