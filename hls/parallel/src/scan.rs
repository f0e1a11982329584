//! Running sums, running extremes and last matches: carried values that every iteration may look at,
//! but whose steps can be joined in any grouping. Lanes then add one step to the recurrence, not one each.

use std::collections::{HashMap, HashSet};

use weir_ir::{
    Binary, Builder, Carried, Compare, Float, FloatCompare, Kernel, LoopId, NoWrap, OpKind, Stmt, Value,
};

use crate::emit::Emit;
use crate::nest::operands;
use crate::reduction::{GREATER, LESS};

const UNORDERED: FloatCompare = FloatCompare { less: false, unordered: true, ..LESS };

#[derive(Clone, Debug)]
pub struct Scan {
    current: Value,
    pub term: Value,
    /// The level that this bit has in the iterations that take a step.
    pub condition: Option<(Value, bool)>,
    /// From `current` and `term` to the next value, in order. Without any, the term replaces it.
    step: Vec<Value>,
    /// The step ignores a NaN only as its later operand, so such terms are left out.
    skips_nan: bool,
}

/// Steps joined into one.
#[derive(Clone, Copy)]
pub struct Steps {
    pub any: Value,
    pub term: Value,
}

/// The steps of the lanes so far, as blocks whose lengths are falling powers of two.
#[derive(Default)]
pub struct Prefix(Vec<Block>);

struct Block {
    lanes: u32,
    own: Steps,
    from_start: Steps,
}

/// A value and all of a body that is computed from it, or `None` if an inner loop uses any.
pub fn followers(kernel: &Kernel, id: LoopId, start: Value) -> Option<HashSet<Value>> {
    let mut follows = HashSet::from([start]);
    for &stmt in &kernel.loops[id].body {
        if operands(kernel, stmt).iter().any(|value| follows.contains(value)) {
            follows.insert(stmt.op()?);
        }
    }
    Some(follows)
}

impl Scan {
    pub fn of(kernel: &Kernel, id: LoopId, carried: &Carried) -> Option<Self> {
        let (current, ops) = (carried.current, &kernel.ops);
        matches!(ops[carried.next].kind, OpKind::Select | OpKind::Binary(_)).then_some(())?;
        let follows = followers(kernel, id, current)?;
        let (next, condition) = match (&ops[carried.next].kind, ops[carried.next].args.as_slice()) {
            (OpKind::Select, &[bit, taken, kept]) if kept == current && !follows.contains(&bit) => {
                (taken, Some((bit, true)))
            }
            (OpKind::Select, &[bit, kept, taken]) if kept == current && !follows.contains(&bit) => {
                (taken, Some((bit, false)))
            }
            _ => (carried.next, None),
        };
        let scan = |term, step, skips_nan| Some(Self { current, term, condition, step, skips_nan });
        if !follows.contains(&next) {
            return condition.and(scan(next, Vec::new(), false));
        }
        let (&[.., a, b], args) = (ops[next].args.as_slice(), &ops[next].args) else { return None };
        let term = if a == current { b } else { a };
        ([a, b].contains(&current) && !follows.contains(&term)).then_some(())?;
        let compares = |test: Value| [[a, b], [b, a]].iter().any(|pair| ops[test].args.as_slice() == pair);
        let is_strict = |test: Value| {
            b == current
                && compares(test)
                && matches!(ops[test].kind, OpKind::Float(Float::Compare(LESS | GREATER)))
        };
        let finds_nan = |test: Value| {
            ops[test].kind == OpKind::Float(Float::Compare(UNORDERED))
                && ops[test].args.as_slice() == [current; 2]
        };
        let test = args[0];
        match (&ops[next].kind, &ops[test].kind, ops[test].args.as_slice()) {
            (OpKind::Binary(Binary::Add | Binary::And | Binary::Or | Binary::Xor), ..) => {
                scan(term, vec![next], false)
            }
            (OpKind::Select, OpKind::Compare(Compare::Less(_) | Compare::LessOrEqual(_)), _)
                if compares(test) =>
            {
                scan(term, vec![test, next], false)
            }
            (OpKind::Select, ..) if is_strict(test) => scan(term, vec![test, next], true),
            // `fmax` and `fmin`
            (OpKind::Select, OpKind::Binary(Binary::Or), &[x, y])
                if is_strict(x) && finds_nan(y) || is_strict(y) && finds_nan(x) =>
            {
                scan(term, vec![x, y, test, next], false)
            }
            _ => None,
        }
    }

    fn step(&self, b: &mut Builder, earlier: Value, later: Value) -> Value {
        let mut copies = HashMap::from([(self.current, earlier), (self.term, later)]);
        self.step.iter().fold(later, |_, &value| {
            let mut op = b.kernel.ops[value].clone();
            op.args.iter_mut().for_each(|arg| *arg = copies[arg]);
            op.no_wrap = NoWrap::default();
            let copy = b.kernel.ops.push(op);
            b.body.push(Stmt::Op(copy));
            copies.insert(value, copy);
            copy
        })
    }

    fn join(&self, b: &mut Builder, earlier: Steps, later: Steps) -> Steps {
        let both = self.step(b, earlier.term, later.term);
        let with_later = b.select(earlier.any, both, later.term);
        Steps { any: b.any(&[earlier.any, later.any]), term: b.select(later.any, with_later, earlier.term) }
    }

    /// Adds one lane, and gives what `start` has become after it.
    pub fn advance(&self, b: &mut Builder, prefix: &mut Prefix, start: Value, mut own: Steps) -> Value {
        if self.skips_nan {
            let is_nan = b.op(OpKind::Float(Float::Compare(UNORDERED)), &[own.term; 2], 1);
            let is_number = b.not(is_nan);
            own.any = b.all(&[own.any, is_number]);
        }
        let mut lanes = 1;
        while let Some(block) = prefix.0.pop_if(|block| block.lanes == lanes) {
            (own, lanes) = (self.join(b, block.own, own), 2 * lanes);
        }
        let from_start = prefix.0.last().map_or(own, |block| self.join(b, block.from_start, own));
        prefix.0.push(Block { lanes, own, from_start });
        let stepped = self.step(b, start, from_start.term);
        b.select(from_start.any, stepped, start)
    }
}
