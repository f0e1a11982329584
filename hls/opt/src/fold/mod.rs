//! Builds pure operations in their simplest form. Each is built once, in the outermost body that
//! sees its arguments.

mod arithmetic;
mod bits;
mod compare;
mod logic;

use num_bigint::BigUint;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use weir_ir::{
    Binary, Float, Kernel, NoWrap, Op, OpKind, SecondaryMap, Span, Stmt, Unary, Value, eval, ones,
};

pub(crate) use logic::{Facts, covers};

pub(crate) type Args = SmallVec<[Value; 3]>;

pub(crate) struct Folder {
    pub kernel: Kernel,
    /// Given to each new operation.
    pub span: Span,
    /// Spell masks and constant shifts as the wires that they are. That hides arithmetic from
    /// later analysis.
    wiring: bool,
    /// The bodies being built, outermost first.
    open: Vec<Vec<Stmt>>,
    /// An index into `open`.
    depth: SecondaryMap<Value, usize>,
    built: FxHashMap<(OpKind, Args, u32), Value>,
    /// Entries of the kernel's table that nothing needs, the lowest last.
    vacant: Vec<Value>,
}

impl Folder {
    pub fn new(kernel: Kernel, vacant: Vec<Value>, wiring: bool) -> Self {
        let (span, open) = (kernel.span, vec![Vec::new()]);
        Self { kernel, span, wiring, open, depth: SecondaryMap::new(), built: FxHashMap::default(), vacant }
    }

    pub fn open_body(&mut self) {
        self.open.push(Vec::new());
    }

    pub fn close_body(&mut self) -> Vec<Stmt> {
        self.open.pop().unwrap_or_default()
    }

    /// Adds to the innermost open body.
    pub fn append(&mut self, stmt: Stmt) {
        self.open.last_mut().into_iter().for_each(|body| body.push(stmt));
    }

    /// Makes a value of the innermost open body, under the number `id` if there is one.
    pub fn define(&mut self, op: Op, id: Option<Value>) -> Value {
        let value = match id.or_else(|| self.vacant.pop()) {
            Some(value) => {
                self.kernel.ops[value] = op;
                value
            }
            None => self.kernel.ops.push(op),
        };
        self.depth[value] = self.open.len() - 1;
        value
    }

    /// Whether a value comes from outside the innermost open body.
    pub fn is_invariant(&self, value: Value) -> bool {
        self.depth[value] + 1 < self.open.len()
    }

    pub fn promised(&mut self, kind: OpKind, args: &[Value], width: u32, no_wrap: NoWrap) -> Value {
        let mut args = Args::from(args);
        if commutes(&kind) {
            args.sort_by_key(|&arg| (self.bits(arg).is_some(), arg));
        }
        self.evaluate(&kind, &args, width)
            .or_else(|| self.rewrite(&kind, &args, width, no_wrap))
            .unwrap_or_else(|| self.intern(kind, args, width, no_wrap))
    }

    fn evaluate(&mut self, kind: &OpKind, args: &[Value], width: u32) -> Option<Value> {
        if args.is_empty() || *kind == OpKind::Register {
            return None;
        }
        let known = args.iter().map(|&arg| Some((self.bits(arg)?, self.width(arg))));
        let result = eval(kind, &known.collect::<Option<SmallVec<[_; 3]>>>()?, width);
        Some(self.constant(result, width))
    }

    fn rewrite(&mut self, kind: &OpKind, args: &[Value], width: u32, no_wrap: NoWrap) -> Option<Value> {
        match (kind, args) {
            (OpKind::Unary(Unary::Not), &[a]) => self.negated(a),
            (&OpKind::Binary(op @ (Binary::And | Binary::Or | Binary::Xor)), &[a, b]) => {
                self.bitwise(op, a, b)
            }
            (&OpKind::Binary(op @ (Binary::ShiftLeft | Binary::ShiftRight(_))), &[a, b]) => {
                self.shift(op, a, b)
            }
            (OpKind::Binary(Binary::Add), &[a, b]) => self.sum(a, b, no_wrap),
            (OpKind::Binary(Binary::Sub), &[a, b]) => self.difference(a, b, no_wrap),
            (&OpKind::Binary(op), &[a, b]) => self.division(op, a, b),
            (&OpKind::Multiply(sign), &[a, b]) => self.product(sign, a, b, width, no_wrap),
            (&OpKind::Compare(op), &[a, b]) => self.comparison(op, a, b),
            (OpKind::Select, &[condition, a, b]) => self.choice(condition, a, b),
            (&OpKind::Extend(sign), &[a]) => self.extension(sign, a, width),
            (&OpKind::Extract { low }, &[a]) => self.slice(a, low, width),
            (OpKind::Concat, parts) => self.joined(parts, width),
            _ => None,
        }
    }

    fn intern(&mut self, kind: OpKind, args: Args, width: u32, no_wrap: NoWrap) -> Value {
        let key = (kind, args, width);
        if let Some(&value) = self.built.get(&key) {
            let shared = &mut self.kernel.ops[value].no_wrap;
            *shared = both(*shared, no_wrap);
            return value;
        }
        let (kind, args, _) = key.clone();
        let depth = args.iter().map(|&arg| self.depth[arg]).max().unwrap_or(0);
        let value = self.define(Op { kind, args, width, no_wrap, span: self.span, name: None }, None);
        self.depth[value] = depth;
        self.open[depth].push(Stmt::Op(value));
        self.built.insert(key, value);
        value
    }

    pub fn op(&mut self, kind: OpKind, args: &[Value], width: u32) -> Value {
        self.promised(kind, args, width, NoWrap::default())
    }

    pub fn constant(&mut self, bits: impl Into<BigUint>, width: u32) -> Value {
        self.op(OpKind::Const(bits.into() & ones(width)), &[], width)
    }

    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.op(OpKind::Binary(op), &[a, b], self.width(a))
    }

    pub fn not(&mut self, a: Value) -> Value {
        self.op(OpKind::Unary(Unary::Not), &[a], self.width(a))
    }

    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.op(OpKind::Select, &[condition, a, b], self.width(a))
    }

    pub fn width(&self, value: Value) -> u32 {
        self.kernel.width(value)
    }

    pub fn bits(&self, value: Value) -> Option<&BigUint> {
        self.kernel.constant(value)
    }

    pub fn is_zero(&self, value: Value) -> bool {
        self.bits(value).is_some_and(|bits| bits.bits() == 0)
    }

    pub fn is_ones(&self, value: Value) -> bool {
        self.bits(value).is_some_and(|bits| bits.count_ones() == u64::from(self.width(value)))
    }

    /// The arguments of a value of that kind.
    fn args_of<const N: usize>(&self, value: Value, kind: OpKind) -> Option<[Value; N]> {
        let op = &self.kernel.ops[value];
        op.args.as_slice().try_into().ok().filter(|_| op.kind == kind)
    }
}

fn commutes(kind: &OpKind) -> bool {
    matches!(
        kind,
        OpKind::Binary(Binary::Add | Binary::And | Binary::Or | Binary::Xor)
            | OpKind::Multiply(_)
            | OpKind::Compare(weir_ir::Compare::Equal)
            | OpKind::Float(Float::Add | Float::Multiply)
    )
}

fn both(a: NoWrap, b: NoWrap) -> NoWrap {
    NoWrap { signed: a.signed && b.signed, unsigned: a.unsigned && b.unsigned }
}
