//! Spares dividers: a counter's quotient and remainder are counted along with it, and a remainder
//! comes from its quotient where both are wanted.

use std::collections::{BTreeMap, HashSet};

use weir_analysis::{Affine, Analysis};
use weir_ir::{Binary, Builder, Carried, Compare, Kernel, LoopId, OpKind, Sign, Stmt, Value};

use super::fit::Fit;
use crate::build::{changed, exact_log2};
use crate::rewrite_bodies;

pub(super) fn spare_dividers(old: &Kernel) -> Option<Kernel> {
    old.ops_within(None).into_iter().find(|&value| is_division(&old.ops[value].kind))?;
    let analysis = Analysis::new(old);
    let ops = old.ops_within(None).into_iter().map(|value| &old.ops[value]);
    let divisions: HashSet<_> =
        ops.filter(|op| is_division(&op.kind)).map(|op| (&op.kind, &op.args)).collect();
    // The current quotient and remainder, by loop and divisor.
    let mut counts = BTreeMap::<LoopId, BTreeMap<(Value, bool), [Value; 2]>>::new();
    let mut kernel = old.clone();
    rewrite_bodies(&mut kernel, |b, stmt| {
        let value = match stmt {
            Stmt::Op(value) => value,
            Stmt::Loop(id) => {
                for ((divisor, is_signed), currents) in counts.remove(&id).unwrap_or_default() {
                    count_along(b, id, divisor, is_signed, currents);
                }
                return b.body.push(stmt);
            }
        };
        let op = &old.ops[value];
        let OpKind::Binary(kind @ (Binary::Divide(sign) | Binary::Remainder(sign))) = op.kind else {
            return b.body.push(stmt);
        };
        let (dividend, divisor, is_remainder) = (op.args[0], op.args[1], kind == Binary::Remainder(sign));
        let is_counted = |&id: &LoopId| {
            analysis.exact(dividend, sign) == Some(&Affine::atom(old.loops[id].counter))
                && !analysis.is_within(analysis.nesting.of_value[divisor], id)
                && old.constant(divisor).and_then(exact_log2).is_none()
        };
        let has_quotient = divisions.contains(&(&OpKind::Binary(Binary::Divide(sign)), &op.args));
        let result = if let Some(id) = analysis.level(dividend).filter(is_counted) {
            let currents = counts.entry(id).or_default().entry((divisor, sign == Sign::Signed));
            currents.or_insert_with(|| [(); 2].map(|()| b.loop_value(op.width)))[usize::from(is_remainder)]
        } else if is_remainder && has_quotient && old.constant(divisor).is_none() {
            let quotient = b.binary(Binary::Divide(sign), dividend, divisor);
            let whole = b.times(quotient, divisor);
            b.binary(Binary::Sub, dividend, whole)
        } else {
            return b.body.push(stmt);
        };
        let result = Fit::of(analysis.range(value, sign)).impose(b, result);
        b.redefine(value, result);
    });
    changed(old, kernel)
}

pub(super) fn is_division(kind: &OpKind) -> bool {
    matches!(kind, OpKind::Binary(Binary::Divide(_) | Binary::Remainder(_)))
}

fn count_along(
    b: &mut Builder,
    id: LoopId,
    divisor: Value,
    is_signed: bool,
    [quotient, remainder]: [Value; 2],
) {
    let width = b.width(divisor);
    let [zero, up, down] = [0, 1, -1].map(|number| b.number(number, width));
    let is_negative =
        if is_signed { b.compare(Compare::Less(Sign::Signed), divisor, zero) } else { b.number(0, 1) };
    let (above, below) = (b.not(divisor), b.binary(Binary::Add, divisor, down));
    let (last, step) = (b.select(is_negative, above, below), b.select(is_negative, down, up));
    let by_zero = b.compare(Compare::Equal, divisor, zero);
    let first = b.select(by_zero, down, zero);
    let (epilogue, nexts) = b.nested(|b| {
        let wraps = b.compare(Compare::Equal, remainder, last);
        let [stepped, further] =
            [(quotient, step), (remainder, up)].map(|(value, by)| b.binary(Binary::Add, value, by));
        [b.select(wraps, stepped, quotient), b.select(wraps, zero, further)]
    });
    for (current, init, next) in [(quotient, first, nexts[0]), (remainder, zero, nexts[1])] {
        let result = b.loop_value(width);
        b.kernel.loops[id].carried.push(Carried { current, init, next, result });
    }
    b.kernel.loops[id].body.extend(epilogue);
}
