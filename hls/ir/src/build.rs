//! Appends operations to a body.

use num_bigint::{BigInt, BigUint};

use crate::{
    Binary, Carried, Compare, Exit, Kernel, Loop, LoopId, LoopPragmas, NoWrap, Op, OpKind, Sign, Span, Stmt,
    Value,
};

pub fn ones(width: u32) -> BigUint {
    (BigUint::from(1u8) << width) - 1u8
}

/// Adds to the kernel's tables and collects statements, which the caller then puts in a body.
pub struct Builder<'k> {
    pub kernel: &'k mut Kernel,
    pub body: Vec<Stmt>,
    /// Given to each new operation.
    pub span: Span,
}

impl<'k> Builder<'k> {
    pub fn new(kernel: &'k mut Kernel) -> Self {
        Self { span: kernel.span, kernel, body: Vec::new() }
    }

    pub fn width(&self, value: Value) -> u32 {
        self.kernel.width(value)
    }

    pub fn op(&mut self, kind: OpKind, args: &[Value], width: u32) -> Value {
        let value = self.unplaced(kind, args, width);
        self.body.push(Stmt::Op(value));
        value
    }

    /// A value for a loop to define.
    pub fn loop_value(&mut self, width: u32) -> Value {
        self.unplaced(OpKind::FromLoop, &[], width)
    }

    fn unplaced(&mut self, kind: OpKind, args: &[Value], width: u32) -> Value {
        let (span, no_wrap) = (self.span, NoWrap::default());
        self.kernel.ops.push(Op { kind, args: args.into(), width, no_wrap, span, name: None })
    }

    pub fn constant(&mut self, bits: impl Into<BigUint>, width: u32) -> Value {
        self.op(OpKind::Const(bits.into() & ones(width)), &[], width)
    }

    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.op(OpKind::Binary(op), &[a, b], self.width(a))
    }

    pub fn not(&mut self, a: Value) -> Value {
        self.op(OpKind::Unary(crate::Unary::Not), &[a], self.width(a))
    }

    pub fn compare(&mut self, op: Compare, a: Value, b: Value) -> Value {
        self.op(OpKind::Compare(op), &[a, b], 1)
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.op(OpKind::Select, &[condition, if_true, if_false], self.width(if_true))
    }

    pub fn extract(&mut self, a: Value, low: u32, width: u32) -> Value {
        if width == self.width(a) { a } else { self.op(OpKind::Extract { low }, &[a], width) }
    }

    /// Least significant part first.
    pub fn concat(&mut self, parts: &[Value]) -> Value {
        match parts {
            [only] => *only,
            _ => self.op(OpKind::Concat, parts, parts.iter().map(|&part| self.width(part)).sum()),
        }
    }

    /// Extends or truncates.
    pub fn resize(&mut self, a: Value, sign: Sign, width: u32) -> Value {
        if width > self.width(a) {
            self.op(OpKind::Extend(sign), &[a], width)
        } else {
            self.extract(a, 0, width)
        }
    }

    pub fn number(&mut self, number: i128, width: u32) -> Value {
        self.constant((BigInt::from(number) & BigInt::from(ones(width))).into_parts().1, width)
    }

    pub fn and(&mut self, a: Value, b: Value) -> Value {
        self.binary(Binary::And, a, b)
    }

    /// Whether each value has its level.
    pub fn all_of(&mut self, literals: &[(Value, bool)]) -> Value {
        literals.iter().fold(self.number(1, 1), |all, &(value, level)| {
            let holds = if level { value } else { self.not(value) };
            self.and(all, holds)
        })
    }

    /// Of two unsigned numbers.
    pub fn least(&mut self, a: Value, b: Value) -> Value {
        let is_less = self.compare(Compare::Less(Sign::Unsigned), a, b);
        self.select(is_less, a, b)
    }

    pub fn times(&mut self, a: Value, b: Value) -> Value {
        self.op(OpKind::Multiply(Sign::Unsigned), &[a, b], self.width(a))
    }

    pub fn with_number(&mut self, op: Binary, a: Value, number: i128) -> Value {
        let is_shift = matches!(op, Binary::ShiftLeft | Binary::ShiftRight(_));
        let b = self.number(number, if is_shift { u32::BITS } else { self.width(a) });
        self.binary(op, a, b)
    }

    pub fn compare_to(&mut self, op: Compare, a: Value, number: i128) -> Value {
        let b = self.number(number, self.width(a));
        self.compare(op, a, b)
    }

    /// Appends `old` as another name for `new`, so that its uses need not change.
    pub fn redefine(&mut self, old: Value, new: Value) {
        let op = &mut self.kernel.ops[old];
        (op.kind, op.args, op.no_wrap) = (OpKind::Extract { low: 0 }, [new][..].into(), NoWrap::default());
        self.body.push(Stmt::Op(old));
    }

    /// Whether a loop has an iteration.
    pub fn runs(&mut self, id: LoopId) -> Value {
        let Loop { guard, exit, .. } = self.kernel.loops[id];
        let Exit::Count(count) = exit else { return guard };
        let some = self.compare_to(Compare::NotEqual, count, 0);
        self.and(guard, some)
    }

    /// A carried value that so far keeps `init`.
    pub fn carried(&mut self, init: Value) -> Carried {
        let [current, result] = [(); 2].map(|()| self.loop_value(self.width(init)));
        Carried { current, init, next: current, result }
    }

    /// What `fill` appends, as a body of its own.
    pub fn nested<T>(&mut self, fill: impl FnOnce(&mut Self) -> T) -> (Vec<Stmt>, T) {
        let outside = std::mem::take(&mut self.body);
        let made = fill(self);
        (std::mem::replace(&mut self.body, outside), made)
    }

    /// Appends a loop that has no guard.
    pub fn plain_loop(&mut self, counter: Value, exit: Exit, body: Vec<Stmt>) -> LoopId {
        let (span, guard, pragmas) = (self.span, self.number(1, 1), LoopPragmas::default());
        let (carried, fresh) = Default::default();
        let it = Loop { span, guard, counter, exit, carried, body, fresh, parallel: false, pragmas };
        let id = self.kernel.loops.push(it);
        self.body.push(Stmt::Loop(id));
        id
    }
}
