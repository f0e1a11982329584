//! Carried values that only gather terms with an operator whose order of application is free.

use std::collections::BTreeSet;

use weir_ir::{
    BigUint, Binary, Builder, Carried, Compare, Float, FloatCompare, Kernel, LoopId, OpKind, Sign, Stmt,
    Value,
};

use crate::emit::Emit;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Binary(Binary),
    Extreme {
        sign: Sign,
        greatest: bool,
    },
    /// Passes over NaNs and keeps the first of equals, so it is exact as long as lanes stay in order.
    FloatExtreme {
        greatest: bool,
    },
    /// Only where the source allows it.
    FloatAdd,
}

#[derive(Clone, Debug)]
pub struct Reduction {
    pub operator: Operator,
    /// Every value that holds a partial result.
    pub partials: BTreeSet<Value>,
}

pub const LESS: FloatCompare = FloatCompare { less: true, equal: false, greater: false, unordered: false };
pub const GREATER: FloatCompare = FloatCompare { less: false, greater: true, ..LESS };

impl Operator {
    pub fn identity(self, b: &mut Builder, width: u32) -> Value {
        let bit = |index: u32| BigUint::from(1u8) << index;
        let (top, ones) = (bit(width - 1), bit(width) - 1u8);
        let bits = match self {
            Self::Binary(Binary::And) | Self::Extreme { sign: Sign::Unsigned, greatest: false } => ones,
            Self::Binary(_) | Self::Extreme { sign: Sign::Unsigned, .. } => BigUint::ZERO,
            Self::Extreme { greatest: false, .. } => top - 1u8,
            Self::Extreme { .. } | Self::FloatAdd => top,
            Self::FloatExtreme { greatest } => {
                let fraction = match width {
                    16 => 10,
                    32 => 23,
                    _ => 52,
                };
                (if greatest { bit(width) } else { top }) - bit(fraction)
            }
        };
        b.constant(bits, width)
    }

    pub fn apply(self, b: &mut Builder, earlier: Value, later: Value) -> Value {
        let test = match self {
            Self::Binary(op) => return b.binary(op, earlier, later),
            Self::FloatAdd => return b.op(OpKind::Float(Float::Add), &[earlier, later], b.width(earlier)),
            Self::Extreme { sign, greatest: true } => return b.greater(sign, earlier, later),
            Self::Extreme { sign, .. } => OpKind::Compare(Compare::Less(sign)),
            Self::FloatExtreme { greatest } => {
                OpKind::Float(Float::Compare(if greatest { GREATER } else { LESS }))
            }
        };
        let better = b.op(test, &[later, earlier], 1);
        b.select(better, later, earlier)
    }
}

impl Reduction {
    /// The partial results may pass through inner loops, and reach nothing but `next`.
    pub fn of(kernel: &Kernel, id: LoopId, carried: &Carried) -> Option<Self> {
        let mut finder = Finder { kernel, partials: BTreeSet::from([carried.current]), operator: None };
        finder.body(id)?;
        let holds = |value| finder.partials.contains(&value);
        let closed = kernel.loops_within(id).into_iter().all(|id| {
            let this = &kernel.loops[id];
            let exit = this.exit.value();
            !holds(this.guard)
                && !holds(exit)
                && this.carried.iter().all(|c| holds(c.current) == holds(c.next) && !finder.is_test(c.next))
        });
        let has_terms = kernel.ops_within(id).into_iter().any(holds);
        Some(Self { operator: finder.operator.filter(|_| closed && has_terms)?, partials: finder.partials })
    }
}

struct Finder<'k> {
    kernel: &'k Kernel,
    partials: BTreeSet<Value>,
    operator: Option<Operator>,
}

impl Finder<'_> {
    fn body(&mut self, id: LoopId) -> Option<()> {
        for &stmt in &self.kernel.loops[id].body {
            match stmt {
                Stmt::Op(value) => self.op(value)?,
                Stmt::Loop(inner) => {
                    for carried in &self.kernel.loops[inner].carried {
                        if self.partials.contains(&carried.init) {
                            (!self.is_test(carried.init)).then_some(())?;
                            self.partials.extend([carried.current, carried.result]);
                        }
                    }
                    self.body(inner)?;
                }
            }
        }
        Some(())
    }

    /// A comparison with a partial result, which only the choice of an extreme may use.
    fn is_test(&self, value: Value) -> bool {
        self.partials.contains(&value)
            && matches!(self.kernel.ops[value].kind, OpKind::Compare(_) | OpKind::Float(Float::Compare(_)))
    }

    fn op(&mut self, value: Value) -> Option<()> {
        let op = &self.kernel.ops[value];
        let held: Vec<bool> = op.args.iter().map(|arg| self.partials.contains(arg)).collect();
        if !held.contains(&true) {
            return Some(());
        }
        let data = &op.args[usize::from(op.kind == OpKind::Select)..];
        (!data.iter().any(|&arg| self.is_test(arg))).then_some(())?;
        self.partials.insert(value);
        let operator = match (&op.kind, held.as_slice()) {
            (OpKind::Select, [false, true, true]) => return Some(()),
            (OpKind::Select, [true, x, y]) if x != y => {
                self.extreme(op.args[0], op.args[1], op.args[2], *y)?
            }
            (OpKind::Binary(Binary::Sub), [true, false]) => Operator::Binary(Binary::Add),
            (_, [true, true]) => return None,
            (OpKind::Compare(_) | OpKind::Float(Float::Compare(_)), _) => return Some(()),
            (&OpKind::Binary(op @ (Binary::Add | Binary::And | Binary::Or | Binary::Xor)), _) => {
                Operator::Binary(op)
            }
            (OpKind::Float(Float::Add), _) if self.kernel.attributes.reassociate => Operator::FloatAdd,
            _ => return None,
        };
        (*self.operator.get_or_insert(operator) == operator).then_some(())
    }

    fn extreme(
        &self,
        test: Value,
        if_true: Value,
        if_false: Value,
        keeps_if_false: bool,
    ) -> Option<Operator> {
        let test = &self.kernel.ops[test];
        let takes_first = test.args.as_slice() == [if_true, if_false];
        (takes_first || test.args.as_slice() == [if_false, if_true]).then_some(())?;
        match test.kind {
            OpKind::Compare(Compare::Less(sign) | Compare::LessOrEqual(sign)) => {
                Some(Operator::Extreme { sign, greatest: !takes_first })
            }
            OpKind::Float(Float::Compare(outcomes @ (LESS | GREATER))) if keeps_if_false => {
                Some(Operator::FloatExtreme { greatest: takes_first == outcomes.greater })
            }
            _ => None,
        }
    }
}
