//! Turns the addresses of one array into expressions that are exact wherever they are in bounds.

use num_integer::gcd;
use weir_analysis::{Affine, Range};
use weir_ir::{Binary, OpKind, Sign, Value};

use crate::algebra::{Algebra, Expr};

/// How many masks, shifts and divisions deep an index is followed.
const DEEPEST: u32 = 3;
/// A longer sum under a mask is a hash, and is not worth building twice.
const MOST_MASKED_TERMS: usize = 4;
/// The bits in which [`weir_analysis::Analysis::address`] is right.
const FORM_BITS: u32 = 32;

/// The byte address of each access to a memory of `bytes`.
pub fn addresses(algebra: &mut Algebra, accesses: &[Value], bytes: u64) -> Vec<Expr> {
    let analysis = algebra.analysis;
    let extent = i128::from(bytes + accesses.iter().map(|&access| analysis.bytes(access)).max().unwrap_or(0));
    let parts: Vec<_> = accesses.iter().map(|&access| Parts::of(algebra, access, extent)).collect();
    // One bound for all, so that the lanes of an unrolled access go on sharing their variable part.
    let bound = extent + parts.iter().map(|parts| magnitude(algebra.range(parts.small))).max().unwrap_or(0);
    let finish = |(&access, parts): (&Value, Parts)| {
        let address = parts.join(algebra, bound);
        let alignment = i128::from(analysis.alignment(access)).min(1 << extent.ilog2());
        let (aligned, _) = algebra.divide(address, alignment);
        algebra.add_scaled(0.into(), aligned, alignment)
    };
    accesses.iter().zip(parts).map(finish).collect()
}

fn magnitude(range: Range) -> i128 {
    range.min.saturating_abs().max(range.max.saturating_abs())
}

/// An address's terms, by whether their ranges say anything.
struct Parts {
    small: Expr,
    large: Expr,
    /// Otherwise the sum is right only modulo 2 to the [`FORM_BITS`].
    exact: bool,
}

impl Parts {
    fn of(algebra: &mut Algebra, access: Value, extent: i128) -> Self {
        let analysis = algebra.analysis;
        let address = analysis.kernel.ops[access].args[1];
        let (form, width) = (analysis.address(access), analysis.kernel.width(address));
        let in_step = analysis.exact(address, if width < FORM_BITS { Sign::Unsigned } else { Sign::Signed });
        let exact = in_step == Some(form);
        let whole = if width < FORM_BITS && !exact {
            let wrapped = expand(algebra, form, DEEPEST);
            algebra.divide(wrapped, 1 << width).1
        } else {
            expand(algebra, form, DEEPEST)
        };
        let form = algebra.form(whole);
        let is_large = |term: &_, coefficient| magnitude(algebra.term_range(term, coefficient)) > 4 * extent;
        let large = form.terms().filter(|&(term, coefficient)| is_large(term, coefficient));
        let mut large = Affine::from_terms(large.map(|(term, coefficient)| (term.clone(), coefficient)));
        if form.constant.abs() > 4 * extent {
            large.constant = form.constant;
        }
        Self { small: algebra.intern(&form - &large), large: algebra.intern(large), exact }
    }

    /// In bounds, the large terms add up to less than `bound` either way, so their low bits tell all.
    fn join(self, algebra: &mut Algebra, bound: i128) -> Expr {
        let mut step = algebra.step(self.large, self.large.constant);
        if step == 0 {
            return self.small;
        }
        if !self.exact {
            step = gcd(step, 1 << (FORM_BITS - 1));
        }
        let half = ((bound / step + 1) as u128).next_power_of_two() as i128;
        let (count, _) = algebra.divide(self.large, step);
        let (_, wrapped) = algebra.divide(count + half, 2 * half);
        algebra.add_scaled(self.small, wrapped + -half, step)
    }
}

/// The same number, with its atoms opened up where they mask, shift or divide another form.
fn expand(algebra: &mut Algebra, form: &Affine, depth: u32) -> Expr {
    form.terms().fold(form.constant.into(), |sum, (term, coefficient)| {
        let opened = (term.len() == 1 && depth > 0).then(|| open(algebra, term[0], depth - 1)).flatten();
        let part = opened
            .filter(|&opened| algebra.atom_range(term[0]).contains(algebra.range(opened)))
            .unwrap_or_else(|| algebra.intern(Affine::from_terms([(term.clone(), 1)])));
        algebra.add_scaled(sum, part, coefficient)
    })
}

fn open(algebra: &mut Algebra, atom: Value, depth: u32) -> Option<Expr> {
    let analysis = algebra.analysis;
    let op = &analysis.kernel.ops[atom];
    if op.width > 64 || op.args.iter().any(|&arg| analysis.kernel.width(arg) > 64) {
        return None;
    }
    let constant = |index: usize| analysis.range(op.args[index], Sign::Unsigned).constant();
    let mut operand =
        |form: &Affine| (form.terms().count() <= MOST_MASKED_TERMS).then(|| expand(algebra, form, depth));
    let (value, low, bits) = match op.kind {
        OpKind::Binary(Binary::And) => [(0, 1), (1, 0)].into_iter().find_map(|(masked, mask)| {
            let mask = constant(mask).filter(|&mask| mask > 0)?;
            let low = mask.trailing_zeros();
            ((mask >> low) + 1 == 1 << mask.count_ones()).then_some((op.args[masked], low, mask.count_ones()))
        })?,
        OpKind::Extract { low } => (op.args[0], low, op.width),
        OpKind::Extend(Sign::Unsigned) => (op.args[0], 0, analysis.kernel.width(op.args[0])),
        OpKind::Binary(Binary::ShiftRight(sign)) => {
            let by = constant(1).filter(|&by| by < op.width.into())? as u32;
            match analysis.exact(op.args[0], sign) {
                Some(form) => return operand(form).map(|e| algebra.divide(e, 1 << by).0),
                None if sign == Sign::Unsigned => (op.args[0], by, op.width - by),
                None => return None,
            }
        }
        OpKind::Binary(kind @ (Binary::Divide(sign) | Binary::Remainder(sign))) => {
            let divisor = analysis.range(op.args[1], sign).constant().filter(|&by| by > 0 && by < 1 << 31)?;
            let form =
                analysis.exact(op.args[0], sign).filter(|_| analysis.range(op.args[0], sign).min >= 0)?;
            let dividend = operand(form).filter(|&e| magnitude(algebra.range(e)) < 1 << (FORM_BITS + 1))?;
            let (quotient, remainder) = algebra.divide(dividend, divisor);
            return Some(if kind == Binary::Divide(sign) { quotient } else { remainder });
        }
        _ => return None,
    };
    let operand = operand(analysis.affine(value))?;
    let (shifted, _) = algebra.divide(operand, 1 << low);
    let (_, field) = algebra.divide(shifted, 1 << bits);
    let in_place = op.kind == OpKind::Binary(Binary::And);
    Some(algebra.add_scaled(0.into(), field, if in_place { 1 << low } else { 1 }))
}
