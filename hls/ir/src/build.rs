//! Appends operations to a body.

use num_bigint::BigUint;

use crate::{Binary, Compare, Kernel, NoWrap, Op, OpKind, Sign, Span, Stmt, Value};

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
        let mask = (BigUint::from(1u8) << width) - 1u8;
        self.op(OpKind::Const(bits.into() & mask), &[], width)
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
}
