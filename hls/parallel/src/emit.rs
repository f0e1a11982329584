//! Short ways to build the operations and loops that the passes add.

use std::collections::HashMap;

use weir_analysis::{Affine, Analysis};
use weir_ir::{
    Access, Binary, Builder, Carried, Compare, Exit, Kernel, Loop, LoopId, OpKind, Place, Sign, Stmt, Value,
};

const POINTER_BITS: u32 = 64;

pub trait Emit {
    fn all(&mut self, bits: &[Value]) -> Value;
    fn any(&mut self, bits: &[Value]) -> Value;
    /// Joins neighbours level by level, so that the order is kept. `values` is not empty.
    fn tree(&mut self, values: &[Value], join: impl Fn(&mut Self, Value, Value) -> Value) -> Value;
    fn scaled(&mut self, value: Value, factor: i128) -> Value;
    fn plus(&mut self, value: Value, number: i128) -> Value;
    /// Unsigned, rounding up.
    fn divide_up(&mut self, value: Value, divisor: u32) -> Value;
    fn greater(&mut self, sign: Sign, a: Value, b: Value) -> Value;
    /// The address at an offset of [`weir_analysis::OFFSET_BITS`] into a memory or an argument's buffer.
    fn address(&mut self, place: &Place, offset: Value) -> Value;
    fn load(&mut self, access: Access, enable: Value, address: Value, width: u32) -> Value;
    fn store(&mut self, access: Access, enable: Value, address: Value, data: Value) -> Value;
    /// Computes a value here again from the counters and effects that it comes from.
    fn recompute(&mut self, value: Value) -> Value;
    /// A loop whose iterations are independent.
    fn repeat(&mut self, guard: Value, count: Value, fill: impl FnOnce(&mut Self, Value)) -> LoopId;
    /// Whether a loop has any iteration.
    fn runs_anew(&mut self, this: &Loop) -> Value;
}

impl Emit for Builder<'_> {
    fn all(&mut self, bits: &[Value]) -> Value {
        let open: Vec<_> = bits.iter().copied().filter(|&bit| !self.kernel.is_true(bit)).collect();
        if open.is_empty() {
            self.number(1, 1)
        } else {
            self.tree(&open, |b, x, y| b.binary(Binary::And, x, y))
        }
    }

    fn any(&mut self, bits: &[Value]) -> Value {
        match bits.iter().find(|&&bit| self.kernel.is_true(bit)) {
            Some(&set) => set,
            None => self.tree(bits, |b, x, y| b.binary(Binary::Or, x, y)),
        }
    }

    fn tree(&mut self, values: &[Value], join: impl Fn(&mut Self, Value, Value) -> Value) -> Value {
        let mut level = values.to_vec();
        while level.len() > 1 {
            level = level
                .chunks(2)
                .map(|pair| pair.get(1).map_or(pair[0], |&y| join(self, pair[0], y)))
                .collect();
        }
        level[0]
    }

    fn scaled(&mut self, value: Value, factor: i128) -> Value {
        if factor == 1 {
            return value;
        }
        let width = self.width(value);
        let factor = self.number(factor, width);
        self.op(OpKind::Multiply(Sign::Signed), &[value, factor], width)
    }

    fn plus(&mut self, value: Value, number: i128) -> Value {
        if number == 0 {
            return value;
        }
        let number = self.number(number, self.width(value));
        self.binary(Binary::Add, value, number)
    }

    fn divide_up(&mut self, value: Value, divisor: u32) -> Value {
        if divisor == 1 {
            return value;
        }
        let width = self.width(value);
        let roomy = width.max(divisor.ilog2() + 1) + 1;
        let wide = self.resize(value, Sign::Unsigned, roomy);
        let (raised, divisor) =
            (self.plus(wide, i128::from(divisor) - 1), self.number(divisor.into(), roomy));
        let quotient = self.binary(Binary::Divide(Sign::Unsigned), raised, divisor);
        self.extract(quotient, 0, width)
    }

    fn greater(&mut self, sign: Sign, a: Value, b: Value) -> Value {
        let less = self.compare(Compare::Less(sign), a, b);
        self.select(less, b, a)
    }

    fn address(&mut self, place: &Place, offset: Value) -> Value {
        let Place::Global(params) = place else { return offset };
        let base = self.op(OpKind::Param(params[0]), &[], POINTER_BITS);
        let offset = self.resize(offset, Sign::Signed, POINTER_BITS);
        self.binary(Binary::Add, base, offset)
    }

    fn load(&mut self, access: Access, enable: Value, address: Value, width: u32) -> Value {
        self.op(OpKind::Load(access), &[enable, address], width)
    }

    fn store(&mut self, access: Access, enable: Value, address: Value, data: Value) -> Value {
        self.op(OpKind::Store(access), &[enable, address, data], 0)
    }

    fn recompute(&mut self, value: Value) -> Value {
        let mut copies = HashMap::new();
        let mut pending = vec![value];
        while let Some(&top) = pending.last() {
            let mut op = self.kernel.ops[top].clone();
            if !op.kind.is_pure() {
                copies.insert(top, top);
            } else if let Some(&missing) = op.args.iter().find(|arg| !copies.contains_key(*arg)) {
                pending.push(missing);
                continue;
            } else {
                op.args.iter_mut().for_each(|arg| *arg = copies[arg]);
                copies.insert(top, self.kernel.ops.push(op));
                self.body.push(Stmt::Op(copies[&top]));
            }
            pending.pop();
        }
        copies[&value]
    }

    fn repeat(&mut self, guard: Value, count: Value, fill: impl FnOnce(&mut Self, Value)) -> LoopId {
        let counter = self.loop_value(self.width(count));
        let (body, ()) = self.nested(|b| fill(b, counter));
        let id = self.plain_loop(counter, Exit::Count(count), body);
        let this = &mut self.kernel.loops[id];
        (this.guard, this.parallel) = (guard, true);
        id
    }

    fn runs_anew(&mut self, this: &Loop) -> Value {
        let guard = self.recompute(this.guard);
        let Exit::Count(count) = this.exit else { return guard };
        let count = self.recompute(count);
        let any = self.compare_to(Compare::NotEqual, count, 0);
        self.all(&[guard, any])
    }
}

/// A form modulo 2 to the `width`. `atom` gives each atom in that width.
pub fn sum_of(
    b: &mut Builder,
    form: &Affine,
    width: u32,
    mut atom: impl FnMut(&mut Builder, Value) -> Value,
) -> Value {
    let mut sum = b.number(0, width);
    for (term, coefficient) in form.terms() {
        let factors: Vec<_> = term.iter().map(|&factor| atom(b, factor)).collect();
        let product = b.tree(&factors, |b, x, y| b.op(OpKind::Multiply(Sign::Signed), &[x, y], width));
        let scaled = b.scaled(product, coefficient.abs());
        sum = b.binary(if coefficient < 0 { Binary::Sub } else { Binary::Add }, sum, scaled);
    }
    b.plus(sum, form.constant)
}

/// Computes a form anew. Atoms that are younger than the analysis are unsigned.
pub fn evaluate(b: &mut Builder, analysis: &Analysis, form: &Affine, width: u32) -> Value {
    sum_of(b, form, width, |b, atom| {
        let sign = if analysis.kernel.ops.is_valid(atom) { analysis.atom_sign(atom) } else { Sign::Unsigned };
        let value = b.recompute(atom);
        b.resize(value, sign, width)
    })
}

/// Makes `outer`, whose body holds `inner`, pass on the values that `inner` carries, if their results matter.
pub fn carry_through(b: &mut Builder, outer: LoopId, inner: LoopId, matters: impl Fn(Value) -> bool) {
    for index in 0..b.kernel.loops[inner].carried.len() {
        let old = b.kernel.loops[inner].carried[index];
        if !matters(old.result) {
            continue;
        }
        let (current, next) = (b.loop_value(b.width(old.init)), b.loop_value(b.width(old.init)));
        b.kernel.loops[inner].carried[index] = Carried { init: current, result: next, ..old };
        b.kernel.loops[outer].carried.push(Carried { current, next, ..old });
    }
}

/// Puts what `fill` builds in the place of one statement of a body.
pub fn replace<T>(
    kernel: &mut Kernel,
    body: Option<LoopId>,
    stmt: Stmt,
    fill: impl FnOnce(&mut Builder) -> T,
) -> T {
    let mut b = Builder::new(kernel);
    b.span = match stmt {
        Stmt::Op(value) => b.kernel.ops[value].span,
        Stmt::Loop(id) => b.kernel.loops[id].span,
    };
    let result = fill(&mut b);
    let built = b.body;
    let stmts = body.map_or(&mut kernel.body, |id| &mut kernel.loops[id].body);
    let at = stmts.iter().position(|&other| other == stmt).expect("the statement stands in that body");
    stmts.splice(at..=at, built);
    result
}
