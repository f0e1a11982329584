//! Shortens the recurrences of limits that a loop itself moves, as in a nest that was joined by
//! hand: `if (k == 0) limit = last ? a : b; ... if (k == limit - 1) k = 0;`

use std::collections::{HashMap, HashSet};

use weir_ir::{Binary, Builder, Carried, Compare, Kernel, LoopId, Nesting, OpKind, Stmt, Value};

use crate::build::{changed, is_computed_from};
use crate::rewrite_bodies;

/// Each takes a comparator.
const MOST_LIMITS: usize = 4;

/// Where a loop may carry `(x + a) + b`, and only `x` varies, it carries `x + (a + b)`.
pub(super) fn step_once(old: &Kernel) -> Option<Kernel> {
    let (mut kernel, nesting) = (old.clone(), Nesting::new(old));
    let carried = old.loops_inside(None).into_iter().flat_map(|id| &old.loops[id].carried);
    let kept: HashSet<_> = carried.flat_map(|c| sides(old, &nesting, c.next, 1)).collect();
    // The term that varies comes first.
    let terms = |sum: Value| {
        let op = Some(&old.ops[sum]).filter(|op| op.kind == OpKind::Binary(Binary::Add))?;
        let varies = |index: usize| nesting.of_value[op.args[index]] == nesting.of_value[sum];
        (varies(0) != varies(1)).then(|| (op.args[usize::from(varies(1))], op.args[usize::from(varies(0))]))
    };
    rewrite_bodies(&mut kernel, |b, stmt| {
        if let Some(value) = stmt.op().filter(|value| kept.contains(value))
            && let Some((inner, second)) = terms(value)
            && let Some((x, first)) = terms(inner)
        {
            let step = b.binary(Binary::Add, first, second);
            let sum = b.binary(Binary::Add, x, step);
            return b.redefine(value, sum);
        }
        b.body.push(stmt);
    });
    changed(old, kernel)
}

/// `start + k == end` becomes `k == end - start` where the outcome steers `k`, which takes the sum off
/// the recurrence.
pub(super) fn solve_for_counters(old: &Kernel) -> Option<Kernel> {
    let (mut kernel, nesting) = (old.clone(), Nesting::new(old));
    let solve = |test: Value| {
        let (op, id) = (&old.ops[test], nesting.of_value[test]?);
        (op.kind == OpKind::Compare(Compare::Equal)).then_some(())?;
        [(0, 0), (0, 1), (1, 0), (1, 1)].into_iter().find_map(|(side, term)| {
            let sum = Some(&old.ops[op.args[side]]).filter(|sum| sum.kind == OpKind::Binary(Binary::Add))?;
            let (counter, start, end) = (sum.args[term], sum.args[1 - term], op.args[1 - side]);
            let is_extended = matches!(old.ops[counter].kind, OpKind::Extend(_));
            let current = if is_extended { old.ops[counter].args[0] } else { counter };
            let next = old.loops[id].carried.iter().find(|c| c.current == current)?.next;
            let is_apart = [start, end].iter().all(|&other| !is_computed_from(old, other, current));
            let is_moving = nesting.of_value[start] == Some(id);
            (is_moving && is_apart && is_computed_from(old, next, test)).then_some([counter, start, end])
        })
    };
    rewrite_bodies(&mut kernel, |b, stmt| match stmt.op().and_then(|test| Some((test, solve(test)?))) {
        Some((test, [counter, start, end])) => {
            let limit = b.binary(Binary::Sub, end, start);
            let result = b.compare(Compare::Equal, counter, limit);
            b.redefine(test, result);
        }
        None => b.body.push(stmt),
    });
    changed(old, kernel)
}

/// A test for equality with a choice becomes a choice of tests, so that neither waits for the other.
pub(super) fn test_before_choosing(old: &Kernel) -> Option<Kernel> {
    let (mut kernel, nesting) = (old.clone(), Nesting::new(old));
    // For each loop, what is to stand before it and what it is to carry too.
    let mut additions: HashMap<LoopId, (Vec<Stmt>, Vec<Carried>)> = HashMap::new();
    rewrite_bodies(&mut kernel, |b, stmt| {
        if let Some((id, (starts, shifted))) = stmt.inner_loop().and_then(|id| additions.remove_entry(&id)) {
            b.body.extend(starts);
            b.kernel.loops[id].carried.extend(shifted);
        }
        let Some((value, test)) = stmt.op().and_then(|it| Some((it, Test::of(old, &nesting, it)?))) else {
            return b.body.push(stmt);
        };
        let kept = old.loops[test.id].carried.iter().find(|c| c.next == test.choice);
        // The limit is carried with its offset, so that the sum is ready at once.
        let mut with_offset = kept.zip(test.offset).map(|(kept, offset)| {
            let (start, init) = b.nested(|b| {
                let offset = b.op(old.ops[offset].kind.clone(), &[], old.width(offset));
                b.binary(Binary::Add, kept.init, offset)
            });
            additions.entry(test.id).or_default().0.extend(start);
            (kept.current, b.carried(init))
        });
        let renewed = with_offset.map(|(old, new)| (old, new.current));
        let limit = |b: &mut Builder, side: Value| match (renewed, test.offset) {
            (Some((old, new)), _) if side == old => new,
            (_, offset) => offset.map_or(side, |offset| b.binary(Binary::Add, side, offset)),
        };
        if let Some((_, carried)) = &mut with_offset {
            carried.next = test.choose(b, test.choice, &limit);
            additions.entry(test.id).or_default().1.push(*carried);
        }
        let result = test.choose(b, test.choice, &|b, side| {
            let limit = limit(b, side);
            b.compare(Compare::Equal, test.counter, limit)
        });
        b.redefine(value, result);
    });
    changed(old, kernel)
}

/// `counter == choice + offset`, where the counter's next value depends on the outcome.
struct Test<'k> {
    old: &'k Kernel,
    nesting: &'k Nesting,
    id: LoopId,
    counter: Value,
    choice: Value,
    offset: Option<Value>,
}

impl<'k> Test<'k> {
    fn of(old: &'k Kernel, nesting: &'k Nesting, value: Value) -> Option<Self> {
        let (op, id) = (&old.ops[value], nesting.of_value[value]?);
        (op.kind == OpKind::Compare(Compare::Equal)).then_some(())?;
        [(0, 1), (1, 0)].into_iter().find_map(|(counter, limit)| {
            let (counter, limit) = (op.args[counter], op.args[limit]);
            let (choice, offset) = match (&old.ops[limit].kind, &old.ops[limit].args[..]) {
                (OpKind::Binary(Binary::Add), &[choice, by]) if old.constant(by).is_some() => {
                    (choice, Some(by))
                }
                _ => (limit, None),
            };
            (old.ops[choice].kind == OpKind::Select && nesting.of_value[choice] == Some(id)).then_some(())?;
            let next = old.loops[id].carried.iter().find(|c| c.current == counter)?.next;
            let is_given = |&limit: &Value| {
                nesting.of_value[limit] != Some(id) || old.ops[limit].kind == OpKind::FromLoop
            };
            let limits = sides(old, nesting, choice, MOST_LIMITS);
            (limits.len() <= MOST_LIMITS && limits.iter().all(is_given) && is_computed_from(old, next, value))
                .then_some(Self { old, nesting, id, counter, choice, offset })
        })
    }

    /// The same choices, among what `make` makes of each limit.
    fn choose(&self, b: &mut Builder, limit: Value, make: &dyn Fn(&mut Builder, Value) -> Value) -> Value {
        match (&self.old.ops[limit].kind, &self.old.ops[limit].args[..]) {
            (OpKind::Select, &[condition, p, q]) if self.nesting.of_value[limit] == Some(self.id) => {
                let [p, q] = [p, q].map(|side| self.choose(b, side, make));
                b.select(condition, p, q)
            }
            _ => make(b, limit),
        }
    }
}

/// What the choices that lead to a value within its body choose among, to that depth.
fn sides(kernel: &Kernel, nesting: &Nesting, value: Value, depth: usize) -> Vec<Value> {
    let op = &kernel.ops[value];
    if op.kind != OpKind::Select || depth == 0 {
        return vec![value];
    }
    let below = |&side: &Value| {
        let is_near = nesting.of_value[side] == nesting.of_value[value];
        sides(kernel, nesting, side, if is_near { depth - 1 } else { 0 })
    };
    op.args[1..].iter().flat_map(below).collect()
}
