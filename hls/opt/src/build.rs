//! Small queries and constructions that several passes share.

use num_bigint::BigUint;
use weir_analysis::{Affine, Analysis};
use weir_ir::{Binary, Builder, Kernel, LoopId, OpKind, Place, Sign, Value};

pub(crate) fn exact_log2(bits: &BigUint) -> Option<u32> {
    (bits.count_ones() == 1).then(|| bits.bits() as u32 - 1)
}

/// The bits that hold a number, at least one.
pub(crate) fn bits_for(most: u64) -> u32 {
    most.checked_ilog2().map_or(1, |log| log + 1)
}

pub(crate) fn effects_within(kernel: &Kernel, body: Option<LoopId>) -> Vec<Value> {
    kernel.ops_within(body).into_iter().filter(|&value| kernel.ops[value].kind.takes_enable()).collect()
}

/// Builds affine forms. Passes build naively, and leave the folding to `simplify`.
pub(crate) trait BuildAffine {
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
}

impl BuildAffine for Builder<'_> {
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
}

/// A rewritten kernel, unless the rewriting made no operation and so left it as it was.
pub(crate) fn changed(old: &Kernel, new: Kernel) -> Option<Kernel> {
    (new.ops.len() > old.ops.len()).then_some(new)
}

/// Whether `source` is among the last few operations that lead to a value.
pub(crate) fn is_computed_from(kernel: &Kernel, value: Value, source: Value) -> bool {
    const MOST_STEPS: usize = 64;
    let (mut cone, mut next) = (vec![value], 0);
    while let Some(&step) = cone.get(next).filter(|_| next < MOST_STEPS) {
        let args = kernel.ops[step].args.iter().copied();
        cone.extend(args.filter(|arg| !cone.contains(arg)).collect::<Vec<_>>());
        next += 1;
    }
    cone.contains(&source)
}
