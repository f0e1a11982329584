//! Rebuilds each chain of one associative operator as a tree that takes its terms as they come:
//! those from outside the loop first, and those on a recurrence last.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use weir_ir::{
    BigUint, Binary, Builder, Carried, Compare, EntityRef, Float, Kernel, Nesting, NoWrap, OpKind,
    SecondaryMap, Sign, Stmt, Value, ones,
};

use crate::build::{changed, is_computed_from};
use crate::rewrite_bodies;
use crate::simplify::{Style, simplified};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operator {
    /// A sum takes in differences too.
    Binary(Binary),
    Extreme {
        sign: Sign,
        greatest: bool,
    },
    Float(Float),
}

impl Operator {
    /// With its two operands.
    fn of(kernel: &Kernel, value: Value) -> Option<(Self, [Value; 2])> {
        let op = &kernel.ops[value];
        let operator = match op.kind {
            OpKind::Binary(Binary::Add | Binary::Sub) => Self::Binary(Binary::Add),
            // Conditions stay as they are, for those who read facts from them.
            OpKind::Binary(op @ (Binary::And | Binary::Or | Binary::Xor)) if kernel.width(value) > 1 => {
                Self::Binary(op)
            }
            OpKind::Float(op @ (Float::Add | Float::Multiply)) if kernel.attributes.reassociate => {
                Self::Float(op)
            }
            OpKind::Select => {
                let test = &kernel.ops[op.args[0]];
                let OpKind::Compare(Compare::Less(sign)) = test.kind else { return None };
                let greatest = test.args[..] == [op.args[2], op.args[1]];
                (greatest || test.args[..] == op.args[1..]).then_some(Self::Extreme { sign, greatest })?
            }
            _ => return None,
        };
        Some((operator, op.args[op.args.len() - 2..].try_into().ok()?))
    }

    fn apply(self, b: &mut Builder, x: Value, y: Value) -> Value {
        match self {
            Self::Binary(op) => b.binary(op, x, y),
            Self::Float(op) => b.op(OpKind::Float(op), &[x, y], b.width(x)),
            Self::Extreme { sign, greatest } => {
                let less = b.compare(Compare::Less(sign), x, y);
                if greatest { b.select(less, y, x) } else { b.select(less, x, y) }
            }
        }
    }

    fn neutral(self, width: u32) -> Option<BigUint> {
        let top = BigUint::from(1u8) << (width - 1);
        Some(match self {
            Self::Binary(Binary::And) | Self::Extreme { sign: Sign::Unsigned, greatest: false } => {
                ones(width)
            }
            Self::Binary(_) | Self::Extreme { sign: Sign::Unsigned, .. } => BigUint::ZERO,
            Self::Extreme { greatest: false, .. } => top - 1u8,
            Self::Extreme { .. } | Self::Float(Float::Add) => top,
            Self::Float(_) => return None,
        })
    }

    /// How often it uses each operand.
    fn uses(self) -> u32 {
        if matches!(self, Self::Extreme { .. }) { 2 } else { 1 }
    }
}

/// When a value is ready. The order of the fields is that of their weight.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Arrival {
    depth: usize,
    /// The tree's own result comes round to it.
    is_fed_back: bool,
    is_on_recurrence: bool,
    steps: u32,
}

pub(super) fn balance(old: &Kernel) -> Option<Kernel> {
    let (nesting, uses) = (Nesting::new(old), old.use_counts());
    let mut is_inner = SecondaryMap::<Value, bool>::new();
    for value in old.ops_within(None) {
        let Some((operator, operands)) = Operator::of(old, value) else { continue };
        for operand in operands {
            is_inner[operand] |= uses[operand] == operator.uses()
                && nesting.of_value[operand] == nesting.of_value[value]
                && operands[0] != operands[1]
                && Operator::of(old, operand).is_some_and(|(inner, _)| inner == operator);
        }
    }
    let mut arrivals = SecondaryMap::<Value, Arrival>::new();
    for id in old.loops_inside(None) {
        let depth = nesting.path(Some(id)).len();
        arrivals[old.loops[id].counter].depth = depth;
        for c in &old.loops[id].carried {
            // The end of a delay line is ready at once.
            let is_on_recurrence =
                old.ops[c.next].kind != OpKind::FromLoop || nesting.of_value[c.next] != Some(id);
            arrivals[c.current] = Arrival { depth, is_on_recurrence, ..Arrival::default() };
        }
    }
    let mut kernel = old.clone();
    let mut depths = SecondaryMap::new();
    old.loops_inside(None).into_iter().for_each(|id| depths[id] = nesting.path(Some(id)).len());
    old.walk(|stmt, around| {
        let depth = around.map_or(0, |id| depths[id]);
        let latest = |values: &[Value]| {
            let own = values.iter().map(|&value| arrivals[value]).filter(|it| it.depth == depth);
            own.max().unwrap_or(Arrival { depth, ..Arrival::default() })
        };
        match stmt {
            Stmt::Op(value) => {
                let ready = latest(&old.ops[value].args);
                arrivals[value] = Arrival { steps: ready.steps + delay(&old.ops[value].kind), ..ready };
            }
            Stmt::Loop(id) => {
                let ready = latest(&old.loops[id].carried.iter().map(|c| c.init).collect::<Vec<_>>());
                old.loops[id]
                    .carried
                    .iter()
                    .for_each(|c| arrivals[c.result] = Arrival { steps: ready.steps + SLOW, ..ready });
            }
        }
    });
    let cycles = cycles(old);
    rewrite_bodies(&mut kernel, |b, stmt| {
        let Stmt::Op(root) = stmt else { return b.body.push(stmt) };
        let Some((operator, _)) = Operator::of(old, root).filter(|_| !is_inner[root]) else {
            return b.body.push(stmt);
        };
        let (mut terms, mut pending) = (BinaryHeap::new(), vec![(root, false)]);
        while let Some((value, negated)) = pending.pop() {
            match Operator::of(old, value).filter(|_| value == root || is_inner[value]) {
                Some((_, [x, y])) => {
                    pending.extend([
                        (x, negated),
                        (y, negated != (old.ops[value].kind == OpKind::Binary(Binary::Sub))),
                    ]);
                }
                None => {
                    let arrival = Arrival { is_fed_back: cycles[value] == cycles[root], ..arrivals[value] };
                    terms.push(Reverse((arrival, old.constant(value).is_none(), value, negated)));
                }
            }
        }
        if terms.len() < 3 {
            return b.body.push(stmt);
        }
        while let Some(Reverse((_, _, x, x_negated))) = terms.pop() {
            let Some(Reverse((ready, _, y, y_negated))) = terms.pop() else { return b.redefine(root, x) };
            let joined = match (x_negated, y_negated) {
                (false, true) => b.binary(Binary::Sub, x, y),
                (true, false) => b.binary(Binary::Sub, y, x),
                _ => operator.apply(b, x, y),
            };
            let ready = Arrival { steps: ready.steps + delay(&old.ops[root].kind), ..ready };
            terms.push(Reverse((ready, true, joined, x_negated && y_negated)));
        }
    });
    changed(old, kernel)
}

/// A number for each value, which those share that are computed from each other within one run of a loop.
fn cycles(kernel: &Kernel) -> SecondaryMap<Value, usize> {
    let uses = kernel.ops_within(None).into_iter();
    let uses = uses.flat_map(|value| kernel.ops[value].args.iter().map(move |&arg| (arg, value)));
    let carried = kernel.loops_inside(None).into_iter().flat_map(|id| &kernel.loops[id].carried);
    let edges = uses.chain(carried.map(|c| (c.next, c.current)));
    let graph =
        DiGraph::<(), ()>::from_edges(edges.map(|(from, to)| (from.index() as u32, to.index() as u32)));
    let mut cycles = SecondaryMap::new();
    for (number, nodes) in kosaraju_scc(&graph).into_iter().enumerate() {
        nodes.into_iter().for_each(|node| cycles[Value::new(node.index())] = number);
    }
    cycles
}

const SLOW: u32 = 32;

/// Roughly, in adders.
fn delay(kind: &OpKind) -> u32 {
    match kind {
        OpKind::Const(_) | OpKind::Extend(_) | OpKind::Extract { .. } | OpKind::Concat => 0,
        OpKind::Multiply(_) | OpKind::Float(Float::Add | Float::Multiply) => 4,
        OpKind::Float(_) | OpKind::Binary(Binary::Divide(_) | Binary::Remainder(_)) => SLOW,
        kind if kind.takes_enable() => SLOW,
        _ => 1,
    }
}

/// `c ? sum + x : sum` becomes `sum + (c ? x : 0)`, which takes the choice out of the chain.
pub(super) fn choose_terms(old: &Kernel) -> Option<Kernel> {
    let uses = old.use_counts();
    let mut kernel = old.clone();
    rewrite_bodies(&mut kernel, |b, stmt| {
        let Stmt::Op(value) = stmt else { return b.body.push(stmt) };
        let (OpKind::Select, &[condition, x, y]) = (&old.ops[value].kind, old.ops[value].args.as_slice())
        else {
            return b.body.push(stmt);
        };
        for (grown, kept, grows_if) in [(x, y, true), (y, x, false)] {
            let Some((operator, [first, second])) = Operator::of(old, grown).filter(|_| uses[grown] == 1)
            else {
                continue;
            };
            // The sum is then better made beside the test than after it.
            if is_computed_from(old, condition, kept) {
                continue;
            }
            let subtracts = old.ops[grown].kind == OpKind::Binary(Binary::Sub);
            let width = old.width(value);
            let Some(neutral) =
                operator.neutral(width).filter(|_| first == kept || second == kept && !subtracts)
            else {
                continue;
            };
            let (term, neutral) = (if first == kept { second } else { first }, b.constant(neutral, width));
            let term = if grows_if {
                b.select(condition, term, neutral)
            } else {
                b.select(condition, neutral, term)
            };
            let total =
                if subtracts { b.binary(Binary::Sub, kept, term) } else { operator.apply(b, kept, term) };
            return b.redefine(value, total);
        }
        b.body.push(stmt);
    });
    changed(old, kernel)
}

/// A reduction that goes on from one run of a loop to the next starts each run from nothing, and
/// is joined up outside. The runs then need not wait for each other.
pub(super) fn restart_reductions(kernel: &Kernel) -> Option<Kernel> {
    std::iter::successors(restart_innermost(kernel), |changed| {
        restart_innermost(&simplified(changed, Style::KeepLoops))
    })
    .last()
}

fn restart_innermost(old: &Kernel) -> Option<Kernel> {
    let (uses, mut kernel) = (old.use_counts(), old.clone());
    rewrite_bodies(&mut kernel, |b, stmt| {
        let Stmt::Loop(id) = stmt else { return b.body.push(stmt) };
        let mut joins = Vec::new();
        for (index, &c) in old.loops[id].carried.iter().enumerate() {
            let operator = reduction(old, &uses, c).filter(|_| old.ops[c.init].kind == OpKind::FromLoop);
            let Some((operator, neutral)) =
                operator.and_then(|it| Some((it, it.neutral(old.width(c.init))?)))
            else {
                continue;
            };
            let (init, result) = (b.constant(neutral, b.width(c.init)), b.loop_value(b.width(c.init)));
            b.kernel.loops[id].carried[index] = Carried { init, result, ..c };
            joins.push((operator, c, result));
        }
        if !joins.is_empty() {
            // The partial results are not those that the source made promises about.
            old.ops_within(Some(id))
                .into_iter()
                .for_each(|value| b.kernel.ops[value].no_wrap = NoWrap::default());
        }
        b.body.push(stmt);
        for (operator, c, part) in joins {
            let whole = operator.apply(b, c.init, part);
            b.redefine(c.result, whole);
        }
    });
    changed(old, kernel)
}

/// The one operator on the way from the current value to the next, if nothing else sees that way.
pub(crate) fn reduction(kernel: &Kernel, uses: &SecondaryMap<Value, u32>, c: Carried) -> Option<Operator> {
    let (operator, _) = Operator::of(kernel, c.next).filter(|_| uses[c.next] == 1)?;
    let mut pending = vec![c.next];
    while let Some(value) = pending.pop() {
        if value == c.current {
            return Some(operator);
        }
        let Some((_, operands)) =
            Operator::of(kernel, value).filter(|&(own, [x, y])| own == operator && x != y)
        else {
            continue;
        };
        let positive =
            if kernel.ops[value].kind == OpKind::Binary(Binary::Sub) { &operands[..1] } else { &operands };
        let is_hidden = operator.uses() == 1 || uses[kernel.ops[value].args[0]] == 1;
        pending.extend(positive.iter().filter(|&&operand| is_hidden && uses[operand] == operator.uses()));
    }
    None
}
