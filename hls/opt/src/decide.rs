//! Replaces what ranges settle: values that are constant, tests that always come out the same, and
//! signs that make no difference.

use weir_analysis::{Analysis, Range};
use weir_ir::{Binary, Compare, Kernel, OpKind, Sign, Stmt, Value};

use crate::build::changed;
use crate::rewrite_bodies;

pub fn decide(old: &Kernel) -> Option<Kernel> {
    let analysis = Analysis::new(old);
    let mut kernel = old.clone();
    rewrite_bodies(&mut kernel, |b, stmt| {
        let Stmt::Op(value) = stmt else { return b.body.push(stmt) };
        let op = &old.ops[value];
        if !op.kind.is_pure() || op.args.is_empty() || op.kind == OpKind::Register {
            return b.body.push(stmt);
        }
        let known = match op.kind {
            OpKind::Compare(compare) => outcome(&analysis, compare, op.args[0], op.args[1]).map(i128::from),
            _ => analysis.range(value, Sign::Unsigned).constant(),
        };
        if let Some(number) = known {
            let constant = b.number(number, op.width);
            return b.redefine(value, constant);
        }
        let unsigned = match op.kind {
            OpKind::Binary(Binary::Divide(Sign::Signed)) => Some(Binary::Divide(Sign::Unsigned)),
            OpKind::Binary(Binary::Remainder(Sign::Signed)) => Some(Binary::Remainder(Sign::Unsigned)),
            _ => None,
        };
        if let Some(kind) =
            unsigned.filter(|_| op.args.iter().all(|&arg| analysis.range(arg, Sign::Signed).min >= 0))
        {
            let result = b.binary(kind, op.args[0], op.args[1]);
            return b.redefine(value, result);
        }
        b.body.push(stmt);
    });
    changed(old, kernel)
}

fn outcome(analysis: &Analysis, compare: Compare, a: Value, b: Value) -> Option<bool> {
    let gap = |sign| {
        let apart = analysis.range(b, sign) - analysis.range(a, sign);
        let forms = analysis.exact(b, sign).zip(analysis.exact(a, sign));
        let by_forms = forms.map_or(Range::ANY, |(b, a)| analysis.range_of(&(b - a)));
        Range { min: apart.min.max(by_forms.min), max: apart.max.min(by_forms.max) }
    };
    match compare {
        Compare::Less(sign) => {
            Some(gap(sign)).filter(|gap| gap.min > 0 || gap.max <= 0).map(|gap| gap.min > 0)
        }
        Compare::Equal => [Sign::Signed, Sign::Unsigned]
            .map(gap)
            .iter()
            .any(|gap| gap.min > 0 || gap.max < 0)
            .then_some(false),
        Compare::NotEqual | Compare::LessOrEqual(_) => None,
    }
}
