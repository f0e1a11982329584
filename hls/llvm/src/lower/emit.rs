//! Appends operations to a kernel, and folds those that constants decide.

use std::collections::HashMap;
use std::mem;

use weir_ir::{
    BigUint, Binary, Compare, Float, Kernel, Loop, LoopId, NoWrap, Op, OpKind, Sign, Span, Stmt, Unary,
    Value, eval, ones, word,
};

pub struct Emitter {
    pub kernel: Kernel,
    pub span: Span,
    /// Constants and arguments, which stand first in the kernel so that every body sees them.
    sources: HashMap<(OpKind, u32), Value>,
    body: Body,
}

#[derive(Default)]
pub struct Body {
    statements: Vec<Stmt>,
    /// Shares one-bit logic, so that equal enables are one value.
    logic: HashMap<(OpKind, Vec<Value>), Value>,
}

impl Emitter {
    pub fn new(kernel: Kernel) -> Self {
        Self { span: kernel.span, kernel, sources: HashMap::new(), body: Body::default() }
    }

    pub fn finish(mut self) -> Kernel {
        self.kernel.body.append(&mut self.body.statements);
        self.kernel
    }

    /// Starts a loop's body, and gives the one around it to pass to `close`.
    pub fn open(&mut self) -> Body {
        mem::take(&mut self.body)
    }

    pub fn close(&mut self, around: Body, mut closed: Loop) -> LoopId {
        closed.body = mem::replace(&mut self.body, around).statements;
        let id = self.kernel.loops.push(closed);
        self.body.statements.push(Stmt::Loop(id));
        id
    }

    pub fn width(&self, value: Value) -> u32 {
        self.kernel.width(value)
    }

    pub fn known(&self, value: Value) -> Option<u64> {
        self.kernel.constant(value).filter(|bits| bits.bits() <= 64).map(word::low)
    }

    fn define(&mut self, kind: OpKind, args: &[Value], width: u32, no_wrap: NoWrap) -> Value {
        self.kernel.ops.push(Op { kind, args: args.into(), width, no_wrap, span: self.span, name: None })
    }

    pub fn loop_value(&mut self, width: u32) -> Value {
        self.define(OpKind::FromLoop, &[], width, NoWrap::default())
    }

    /// A pure operation without arguments.
    pub fn source(&mut self, kind: OpKind, width: u32) -> Value {
        let key = (kind, width);
        if let Some(&value) = self.sources.get(&key) {
            return value;
        }
        let value = self.define(key.0.clone(), &[], width, NoWrap::default());
        self.kernel.body.push(Stmt::Op(value));
        self.sources.insert(key, value);
        value
    }

    pub fn constant(&mut self, bits: impl Into<BigUint>, width: u32) -> Value {
        self.source(OpKind::Const(bits.into() & ones(width)), width)
    }

    pub fn truth(&mut self, value: bool) -> Value {
        self.constant(u8::from(value), 1)
    }

    pub fn op(&mut self, kind: OpKind, args: &[Value], width: u32) -> Value {
        self.promising(kind, args, width, NoWrap::default())
    }

    pub fn promising(&mut self, kind: OpKind, args: &[Value], width: u32, no_wrap: NoWrap) -> Value {
        if let Some(folded) = self.fold(&kind, args, width) {
            return folded;
        }
        let is_logic =
            width == 1 && matches!(kind, OpKind::Unary(_) | OpKind::Binary(Binary::And | Binary::Or));
        let key = is_logic.then(|| (kind.clone(), args.to_vec()));
        if let Some(&shared) = key.as_ref().and_then(|key| self.body.logic.get(key)) {
            return shared;
        }
        let value = self.define(kind, args, width, no_wrap);
        self.body.statements.push(Stmt::Op(value));
        self.body.logic.extend(key.map(|key| (key, value)));
        value
    }

    fn fold(&mut self, kind: &OpKind, args: &[Value], width: u32) -> Option<Value> {
        if kind.takes_enable() {
            return (self.known(args[0]) == Some(0)).then(|| self.constant(0u8, width.max(1)));
        }
        let constants: Option<Vec<_>> =
            args.iter().map(|&arg| Some((self.kernel.constant(arg)?, self.width(arg)))).collect();
        if let Some(constants) = constants {
            let bits = eval(kind, &constants, width);
            return Some(self.constant(bits, width));
        }
        let (neutral, absorbing) = match (kind, args) {
            (OpKind::Select, &[_, a, b]) if a == b => return Some(a),
            (OpKind::Select, &[condition, a, b]) => {
                return Some(if self.known(condition)? == 1 { a } else { b });
            }
            (OpKind::Unary(Unary::Not), &[a]) => return self.negated(a),
            (OpKind::Binary(Binary::And), _) if width == 1 => (1, Some(0)),
            (OpKind::Binary(Binary::Or), _) if width == 1 => (0, Some(1)),
            (OpKind::Binary(Binary::Add), _) => (0, None),
            (OpKind::Multiply(_), &[a, b])
                if self.width(a) == width && self.width(b) == width && width > 1 =>
            {
                (1, Some(0))
            }
            _ => return None,
        };
        [(args[0], args[1]), (args[1], args[0])].into_iter().find_map(|(this, other)| {
            match self.known(this) {
                known if known == Some(neutral) => Some(other),
                known => (known.is_some() && known == absorbing).then_some(this),
            }
        })
    }

    fn negated(&self, value: Value) -> Option<Value> {
        let op = &self.kernel.ops[value];
        (op.kind == OpKind::Unary(Unary::Not)).then(|| op.args[0])
    }

    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.op(OpKind::Binary(op), &[a, b], self.width(a))
    }

    /// With a constant on the right.
    pub fn binary_with(&mut self, op: Binary, a: Value, b: impl Into<BigUint>) -> Value {
        let shifts = matches!(op, Binary::ShiftLeft | Binary::ShiftRight(_));
        let b = self.constant(b, if shifts { self.width(a).max(32) } else { self.width(a) });
        self.binary(op, a, b)
    }

    pub fn multiply(&mut self, a: Value, b: Value) -> Value {
        self.op(OpKind::Multiply(Sign::Unsigned), &[a, b], self.width(a))
    }

    pub fn and(&mut self, a: Value, b: Value) -> Value {
        self.binary(Binary::And, a, b)
    }

    pub fn or(&mut self, a: Value, b: Value) -> Value {
        self.binary(Binary::Or, a, b)
    }

    /// Whether any of the bits is set.
    pub fn any(&mut self, bits: impl IntoIterator<Item = Value>) -> Value {
        let none = self.truth(false);
        bits.into_iter().fold(none, |so_far, bit| self.or(so_far, bit))
    }

    pub fn not(&mut self, a: Value) -> Value {
        self.op(OpKind::Unary(Unary::Not), &[a], self.width(a))
    }

    pub fn compare(&mut self, op: Compare, a: Value, b: Value) -> Value {
        self.op(OpKind::Compare(op), &[a, b], 1)
    }

    pub fn compare_with(&mut self, op: Compare, a: Value, b: impl Into<BigUint>) -> Value {
        let b = self.constant(b, self.width(a));
        self.compare(op, a, b)
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        if let Some(opposite) = self.negated(condition) {
            return self.select(opposite, if_false, if_true);
        }
        // LLVM spells `&&` and `||` this way.
        match (self.width(if_true), self.known(if_true), self.known(if_false)) {
            (1, _, Some(0)) => self.and(condition, if_true),
            (1, Some(1), _) => self.or(condition, if_false),
            (width, ..) => self.op(OpKind::Select, &[condition, if_true, if_false], width),
        }
    }

    pub fn float(&mut self, op: Float, args: &[Value]) -> Value {
        let width = if matches!(op, Float::Compare(_)) { 1 } else { self.width(args[0]) };
        self.op(OpKind::Float(op), args, width)
    }

    pub fn extract(&mut self, a: Value, low: u32, width: u32) -> Value {
        if width == self.width(a) { a } else { self.op(OpKind::Extract { low }, &[a], width) }
    }

    pub fn top_bit(&mut self, a: Value) -> Value {
        self.extract(a, self.width(a) - 1, 1)
    }

    pub fn concat(&mut self, parts: &[Value]) -> Value {
        match parts {
            [only] => *only,
            _ => self.op(OpKind::Concat, parts, parts.iter().map(|&part| self.width(part)).sum()),
        }
    }

    pub fn resize(&mut self, a: Value, sign: Sign, width: u32) -> Value {
        if width > self.width(a) {
            self.op(OpKind::Extend(sign), &[a], width)
        } else {
            self.extract(a, 0, width)
        }
    }
}
