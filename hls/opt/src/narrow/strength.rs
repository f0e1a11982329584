//! Builds global addresses and products anew from their affine forms: what changes least is summed
//! first, and a counter times anything steady becomes a running sum.

use std::collections::{BTreeMap, HashMap};

use weir_analysis::{Affine, Analysis, Term};
use weir_ir::{Binary, Builder, Carried, Kernel, LoopId, OpKind, Place, Sign, Stmt, Value};

use super::fit::Fit;
use crate::build::{changed, effects_within, exact_log2};
use crate::rewrite_bodies;

/// A larger form is a sum of data, which is best left as it was written.
const MOST_TERMS: usize = 10;

pub(super) fn reduce(old: &Kernel, global_address_bits: u32) -> Option<Kernel> {
    let analysis = Analysis::new(old);
    let mut sharers = HashMap::<Affine, u32>::new();
    let address = |access| address_form(&analysis, access, global_address_bits);
    for form in effects_within(old, None).into_iter().filter_map(address) {
        *sharers.entry(form.without_constant()).or_default() += 1;
    }
    let mut sums = Sums { analysis: &analysis, running: BTreeMap::new() };
    let mut kernel = old.clone();
    rewrite_bodies(&mut kernel, |b, stmt| match stmt {
        Stmt::Loop(id) => sums.close(b, id),
        Stmt::Op(value) => {
            let (op, product) = (&old.ops[value], analysis.affine(value));
            if let Some(form) = address(value) {
                // Neighbours share all but the constant. One access alone has it added outside the loop.
                let last = if sharers[&form.without_constant()] > 1 { form.constant } else { 0 };
                let shared = sums.build(b, &(form.clone() + -last), global_address_bits);
                let whole = b.with_number(Binary::Add, shared, last);
                b.kernel.ops[value].args[1] =
                    b.with_number(Binary::And, whole, -i128::from(analysis.alignment(value)));
            } else if matches!(op.kind, OpKind::Multiply(_)) && is_on_counters(&analysis, value, product) {
                let fit = [Sign::Unsigned, Sign::Signed].map(|sign| Fit::of(analysis.range(value, sign)));
                let fit = if fit[0].bits <= fit[1].bits { fit[0] } else { fit[1] };
                let narrow = sums.build(b, product, fit.bits);
                let wide = b.resize(narrow, fit.sign, op.width);
                return b.redefine(value, wide);
            }
            b.body.push(stmt);
        }
    });
    changed(old, kernel)
}

fn address_form<'a>(analysis: &'a Analysis, access: Value, bits: u32) -> Option<&'a Affine> {
    let Place::Global(_) = analysis.place(access)? else { return None };
    let address = analysis.kernel.ops[access].args[1];
    let form = analysis.address(access);
    (analysis.address_bits(access) >= bits && is_on_counters(analysis, address, form)).then_some(form)
}

/// Whether a form needs no multiplier in the loop that changes the value.
fn is_on_counters(analysis: &Analysis, value: Value, form: &Affine) -> bool {
    let Some(id) = analysis.level(value) else { return false };
    let counter = analysis.kernel.loops[id].counter;
    let is_cheap = |(term, coefficient): (&Term, i128)| match term
        .iter()
        .filter(|&&atom| analysis.varies_in(atom, id))
        .collect::<Vec<_>>()[..]
    {
        [] => true,
        [&atom] => atom == counter || term.len() == 1 && coefficient.unsigned_abs().is_power_of_two(),
        _ => false,
    };
    form.terms().count() <= MOST_TERMS && form.atoms().all(|atom| atom != value) && form.terms().all(is_cheap)
}

struct Sums<'a> {
    analysis: &'a Analysis<'a>,
    /// For a loop, a step and a width, the current value of the step times the counter.
    running: BTreeMap<LoopId, BTreeMap<(Affine, u32), Value>>,
}

impl Sums<'_> {
    fn build(&mut self, b: &mut Builder, form: &Affine, width: u32) -> Value {
        let analysis = self.analysis;
        let depth = |&atom: &Value| analysis.depth(analysis.level(atom));
        let Some(atom) =
            form.atoms().max_by_key(|atom| (depth(atom), analysis.counted_loop(*atom).is_none(), *atom))
        else {
            return b.number(form.constant, width);
        };
        let (step, rest) = form.divide_by_atom(atom);
        let rest = self.build(b, &rest, width);
        let falls = step.as_constant().is_some_and(|step| step < 0);
        let step = &step * if falls { -1 } else { 1 };
        let is_shift = step.as_constant().and_then(|step| exact_log2(&step.unsigned_abs().into())).is_some();
        let running_in = analysis.counted_loop(atom).filter(|&id| {
            let wraps = b.width(atom) < width && analysis.trips(id).at_most.is_none();
            !is_shift && !wraps && step.atoms().all(|atom| !analysis.varies_in(atom, id))
        });
        let product = match running_in {
            Some(id) => {
                let numbers = step.terms().map(|(_, coefficient)| coefficient).chain([step.constant]);
                let zeros = numbers.fold(0, |all, number| all | number).trailing_zeros().min(width - 1);
                let sum =
                    self.running.entry(id).or_default().entry((step.divide(1 << zeros).0, width - zeros));
                let sum = *sum.or_insert_with(|| b.loop_value(width - zeros));
                let sum = b.resize(sum, Sign::Unsigned, width);
                b.with_number(Binary::ShiftLeft, sum, zeros.into())
            }
            None => {
                let (factor, step) =
                    (b.resize(atom, analysis.atom_sign(atom), width), self.build(b, &step, width));
                b.times(factor, step)
            }
        };
        b.binary(if falls { Binary::Sub } else { Binary::Add }, rest, product)
    }

    fn close(&mut self, b: &mut Builder, id: LoopId) {
        for ((step, width), current) in self.running.remove(&id).unwrap_or_default() {
            let (init, step) = (b.number(0, width), self.build(b, &step, width));
            let (sum, next) = b.nested(|b| b.binary(Binary::Add, current, step));
            let result = b.loop_value(width);
            b.kernel.loops[id].body.extend(sum);
            b.kernel.loops[id].carried.push(Carried { current, init, next, result });
        }
        b.body.push(Stmt::Loop(id));
    }
}
