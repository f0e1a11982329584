//! Small queries and constructions that several passes share.

use num_bigint::{BigInt, BigUint};
use weir_analysis::{Affine, Analysis};
use weir_ir::{
    Binary, Builder, Carried, Compare, Exit, Kernel, Loop, LoopId, LoopPragmas, MemoryId, NoWrap, OpKind,
    Place, Sign, Stmt, Value,
};

pub(crate) fn ones(width: u32) -> BigUint {
    (BigUint::from(1u8) << width) - 1u8
}

pub(crate) fn exact_log2(bits: &BigUint) -> Option<u32> {
    (bits.count_ones() == 1).then(|| bits.bits() as u32 - 1)
}

/// The bits that hold a number, at least one.
pub(crate) fn bits_for(most: u64) -> u32 {
    most.checked_ilog2().map_or(1, |log| log + 1)
}

pub(crate) fn small_constant(kernel: &Kernel, value: Value) -> Option<u64> {
    kernel.constant(value)?.try_into().ok()
}

/// In program order, a loop before those inside it.
pub(crate) fn loops(kernel: &Kernel) -> Vec<LoopId> {
    let mut loops = Vec::new();
    kernel.walk(|stmt, _| loops.extend(if let Stmt::Loop(id) = stmt { Some(id) } else { None }));
    loops
}

/// The kernel's own body, and that of each loop.
pub(crate) fn bodies(kernel: &Kernel) -> impl Iterator<Item = Option<LoopId>> {
    std::iter::once(None).chain(loops(kernel).into_iter().map(Some))
}

/// In program order, those of inner loops too.
pub(crate) fn ops_within(kernel: &Kernel, body: Option<LoopId>) -> Vec<Value> {
    let mut ops = Vec::new();
    kernel
        .walk_within(body, &mut |stmt, _| ops.extend(if let Stmt::Op(op) = stmt { Some(op) } else { None }));
    ops
}

pub(crate) fn effects_within(kernel: &Kernel, body: Option<LoopId>) -> Vec<Value> {
    ops_within(kernel, body).into_iter().filter(|&value| kernel.ops[value].kind.takes_enable()).collect()
}

pub(crate) fn is_innermost(kernel: &Kernel, id: LoopId) -> bool {
    kernel.loops[id].body.iter().all(|stmt| matches!(stmt, Stmt::Op(_)))
}

/// The on-chip memory that an operation reads or writes.
pub(crate) fn memory_of(kernel: &Kernel, value: Value) -> Option<MemoryId> {
    if let Place::OnChip(memory) = kernel.ops[value].kind.access()?.place { Some(memory) } else { None }
}

pub(crate) fn is_store(kernel: &Kernel, value: Value) -> bool {
    matches!(kernel.ops[value].kind, OpKind::Store(_))
}

pub(crate) fn is_volatile(kernel: &Kernel, value: Value) -> bool {
    kernel.ops[value].kind.access().is_some_and(|access| access.order == weir_ir::Order::Volatile)
}

/// The bits that a load or store moves.
pub(crate) fn data_width(kernel: &Kernel, access: Value) -> u32 {
    kernel.width(if is_store(kernel, access) { kernel.ops[access].args[2] } else { access })
}

/// Additions to [`Builder`]. Passes build naively, and leave the folding to `simplify`.
pub(crate) trait Build {
    fn number(&mut self, number: i128, width: u32) -> Value;
    fn and(&mut self, a: Value, b: Value) -> Value;
    /// Whether each value has its level.
    fn all_of(&mut self, literals: &[(Value, bool)]) -> Value;
    /// Of two unsigned numbers.
    fn least(&mut self, a: Value, b: Value) -> Value;
    fn times(&mut self, a: Value, b: Value) -> Value;
    fn with_number(&mut self, op: Binary, a: Value, number: i128) -> Value;
    fn compare_to(&mut self, op: Compare, a: Value, number: i128) -> Value;
    /// Appends `old` as another name for `new`, so that its uses need not change.
    fn redefine(&mut self, old: Value, new: Value);
    /// A form modulo 2 to the `width`, with `atom` giving the value to use for each atom.
    fn affine(
        &mut self,
        analysis: &Analysis,
        form: &Affine,
        width: u32,
        atom: &dyn Fn(Value) -> Value,
    ) -> Value;
    /// The address at an offset in the place of an access that has one: see [`Analysis::offset`].
    fn address(&mut self, analysis: &Analysis, access: Value, offset: &Affine) -> Value;
    /// Whether a loop has an iteration.
    fn runs(&mut self, id: LoopId) -> Value;
    /// A carried value that so far keeps `init`.
    fn carried(&mut self, init: Value) -> Carried;
    /// What `fill` appends, as a body of its own.
    fn nested<T>(&mut self, fill: impl FnOnce(&mut Self) -> T) -> (Vec<Stmt>, T);
    /// Appends a loop that has no guard.
    fn plain_loop(&mut self, counter: Value, exit: Exit, body: Vec<Stmt>) -> LoopId;
}

impl Build for Builder<'_> {
    fn number(&mut self, number: i128, width: u32) -> Value {
        self.constant((BigInt::from(number) & BigInt::from(ones(width))).into_parts().1, width)
    }

    fn and(&mut self, a: Value, b: Value) -> Value {
        self.binary(Binary::And, a, b)
    }

    fn all_of(&mut self, literals: &[(Value, bool)]) -> Value {
        literals.iter().fold(self.number(1, 1), |all, &(value, level)| {
            let holds = if level { value } else { self.not(value) };
            self.and(all, holds)
        })
    }

    fn least(&mut self, a: Value, b: Value) -> Value {
        let is_less = self.compare(Compare::Less(Sign::Unsigned), a, b);
        self.select(is_less, a, b)
    }

    fn times(&mut self, a: Value, b: Value) -> Value {
        self.op(OpKind::Multiply(Sign::Unsigned), &[a, b], self.width(a))
    }

    fn with_number(&mut self, op: Binary, a: Value, number: i128) -> Value {
        let is_shift = matches!(op, Binary::ShiftLeft | Binary::ShiftRight(_));
        let b = self.number(number, if is_shift { u32::BITS } else { self.width(a) });
        self.binary(op, a, b)
    }

    fn compare_to(&mut self, op: Compare, a: Value, number: i128) -> Value {
        let b = self.number(number, self.width(a));
        self.compare(op, a, b)
    }

    fn redefine(&mut self, old: Value, new: Value) {
        let op = &mut self.kernel.ops[old];
        (op.kind, op.args, op.no_wrap) = (OpKind::Extract { low: 0 }, [new][..].into(), NoWrap::default());
        self.body.push(Stmt::Op(old));
    }

    fn affine(
        &mut self,
        analysis: &Analysis,
        form: &Affine,
        width: u32,
        atom: &dyn Fn(Value) -> Value,
    ) -> Value {
        let mut terms: Vec<_> = form.terms().collect();
        terms.sort_by_key(|(term, _)| term.iter().map(|&atom| analysis.depth(analysis.level(atom))).max());
        let mut sum = self.number(0, width);
        for (term, coefficient) in terms {
            let mut product = self.number(1, width);
            for &factor in term {
                let factor = self.resize(atom(factor), analysis.atom_sign(factor), width);
                product = self.times(product, factor);
            }
            let size = self.number(coefficient.wrapping_abs(), width);
            let product = self.times(product, size);
            sum = self.binary(if coefficient < 0 { Binary::Sub } else { Binary::Add }, sum, product);
        }
        self.with_number(Binary::Add, sum, form.constant)
    }

    fn address(&mut self, analysis: &Analysis, access: Value, offset: &Affine) -> Value {
        let offset = self.affine(analysis, offset, analysis.address_bits(access), &|atom| atom);
        let Some(Place::Global(params)) = analysis.place(access) else { return offset };
        let (buffer, offset) =
            (self.op(OpKind::Param(params[0]), &[], 64), self.resize(offset, Sign::Signed, 64));
        self.binary(Binary::Add, buffer, offset)
    }

    fn runs(&mut self, id: LoopId) -> Value {
        let Loop { guard, exit, .. } = self.kernel.loops[id];
        let Exit::Count(count) = exit else { return guard };
        let some = self.compare_to(Compare::NotEqual, count, 0);
        self.and(guard, some)
    }

    fn carried(&mut self, init: Value) -> Carried {
        let [current, result] = [(); 2].map(|()| self.loop_value(self.width(init)));
        Carried { current, init, next: current, result }
    }

    fn nested<T>(&mut self, fill: impl FnOnce(&mut Self) -> T) -> (Vec<Stmt>, T) {
        let outside = std::mem::take(&mut self.body);
        let made = fill(self);
        (std::mem::replace(&mut self.body, outside), made)
    }

    fn plain_loop(&mut self, counter: Value, exit: Exit, body: Vec<Stmt>) -> LoopId {
        let (span, guard, pragmas) = (self.span, self.number(1, 1), LoopPragmas::default());
        let (carried, fresh) = Default::default();
        let it = Loop { span, guard, counter, exit, carried, body, fresh, parallel: false, pragmas };
        let id = self.kernel.loops.push(it);
        self.body.push(Stmt::Loop(id));
        id
    }
}

/// A rewritten kernel, unless the rewriting made no operation and so left it as it was.
pub(crate) fn changed(old: &Kernel, new: Kernel) -> Option<Kernel> {
    (new.ops.len() > old.ops.len()).then_some(new)
}
