//! Ends a loop early where its later iterations do nothing, as under `if (id < half)`.

use weir_analysis::{Affine, Analysis};
use weir_ir::{Builder, Compare, Exit, Kernel, LoopId, Sign, Stmt, Value};

use crate::build::changed;
use crate::rewrite_bodies;

pub(crate) fn tighten(old: &Kernel) -> Option<Kernel> {
    let analysis = Analysis::new(old);
    let mut kernel = old.clone();
    rewrite_bodies(&mut kernel, |b, stmt| {
        if let Stmt::Loop(id) = stmt
            && let Exit::Count(count) = old.loops[id].exit
            && old.loops[id].carried.is_empty()
            && let Some(bound) = common_literals(&analysis, id)
                .into_iter()
                .find_map(|literal| bound(b, &analysis, id, literal))
        {
            let wide_count = b.resize(count, Sign::Unsigned, b.width(bound).max(b.width(count)));
            let bound = b.resize(bound, Sign::Unsigned, b.width(wide_count));
            let least = b.least(bound, wide_count);
            b.kernel.loops[id].exit = Exit::Count(b.extract(least, 0, b.width(count)));
        }
        b.body.push(stmt);
    });
    changed(old, kernel)
}

/// What holds wherever the body has an effect.
fn common_literals(analysis: &Analysis, id: LoopId) -> Vec<(Value, bool)> {
    let kernel = analysis.kernel;
    let conditions = kernel.loops[id].body.iter().filter_map(|&stmt| match stmt {
        Stmt::Op(value) => kernel.ops[value].kind.takes_enable().then(|| kernel.ops[value].args[0]),
        Stmt::Loop(inner) => Some(kernel.loops[inner].guard),
    });
    let literals =
        conditions.map(|it| if kernel.width(it) == 1 { analysis.implied(it, true) } else { Vec::new() });
    literals
        .reduce(|common, own| common.into_iter().filter(|literal| own.contains(literal)).collect())
        .unwrap_or_default()
}

/// Appends the number of iterations after which a literal stays false.
fn bound(b: &mut Builder, analysis: &Analysis, id: LoopId, literal: (Value, bool)) -> Option<Value> {
    let (compare, tested, limit) = analysis.comparison(literal)?;
    let (sign, inclusive) = match compare {
        Compare::Less(sign) => (sign, false),
        Compare::LessOrEqual(sign) => (sign, true),
        Compare::Equal => (Sign::Unsigned, analysis.kernel.constant(limit).map(|_| true)?),
        Compare::NotEqual => return None,
    };
    let counter = analysis.kernel.loops[id].counter;
    let is_outside = !analysis.is_within(analysis.nesting.of_value[limit], id);
    if !is_outside || analysis.exact(tested, sign) != Some(&Affine::atom(counter)) {
        return None;
    }
    let wide = b.resize(limit, sign, b.width(limit) + 2);
    let past = b.with_number(weir_ir::Binary::Add, wide, inclusive.into());
    let (is_negative, zero) =
        (b.compare_to(Compare::Less(Sign::Signed), past, 0), b.number(0, b.width(past)));
    Some(b.select(is_negative, zero, past))
}
