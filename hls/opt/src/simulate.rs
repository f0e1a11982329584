//! Finds the length of a short loop by running it.

use std::collections::{BTreeSet, HashMap};

use weir_ir::{BigUint, Kernel, LoopId, Stmt, Value, eval, ones};

/// Runs the part of a loop that its conditions depend on, where that starts from constants. Gives
/// the iterations until one of them fails, if that is within `most`.
pub(crate) fn simulate(kernel: &Kernel, id: LoopId, conditions: &[(Value, bool)], most: u64) -> Option<u64> {
    let it = &kernel.loops[id];
    let carried: HashMap<_, _> = it.carried.iter().map(|c| (c.current, c)).collect();
    let cone = |condition| {
        let (mut cone, mut pending) = (BTreeSet::new(), vec![condition]);
        while let Some(value) = pending.pop() {
            let op = &kernel.ops[value];
            match carried.get(&value) {
                _ if kernel.constant(value).is_some() || value == it.counter || !cone.insert(value) => {}
                Some(c) => pending.push(kernel.constant(c.init).map(|_| c.next)?),
                None if op.kind.is_pure() && !op.args.is_empty() => pending.extend(&op.args),
                None => return None,
            }
        }
        Some(cone)
    };
    let (conditions, cones): (Vec<_>, Vec<_>) =
        conditions.iter().filter_map(|&literal| Some((literal, cone(literal.0)?))).unzip();
    let needed: BTreeSet<_> = cones.into_iter().flatten().collect();
    let own = |stmt: &Stmt| {
        if let Stmt::Op(value) = *stmt { needed.contains(&value).then_some(value) } else { None }
    };
    let ops: Vec<_> = it.body.iter().filter_map(own).collect();
    let state: Vec<_> = it.carried.iter().filter(|c| needed.contains(&c.current)).collect();
    if conditions.is_empty() {
        return None;
    }
    let mut known: HashMap<Value, BigUint> = HashMap::new();
    for iteration in 0..most {
        let source = |c: &weir_ir::Carried| if iteration == 0 { c.init } else { c.next };
        let starts = state.iter().map(|c| Some((c.current, bits(kernel, &known, source(c))?.clone())));
        let starts: Vec<_> = starts.collect::<Option<_>>()?;
        known.extend(starts);
        known.insert(it.counter, BigUint::from(iteration) & ones(kernel.width(it.counter)));
        for &value in &ops {
            let op = &kernel.ops[value];
            let args = op.args.iter().map(|&arg| Some((bits(kernel, &known, arg)?, kernel.width(arg))));
            let result = eval(&op.kind, &args.collect::<Option<Vec<_>>>()?, op.width);
            known.insert(value, result);
        }
        if conditions
            .iter()
            .any(|&(value, level)| bits(kernel, &known, value).is_some_and(|it| it.bit(0) != level))
        {
            return Some(iteration + 1);
        }
    }
    None
}

fn bits<'a>(kernel: &'a Kernel, known: &'a HashMap<Value, BigUint>, value: Value) -> Option<&'a BigUint> {
    kernel.constant(value).or_else(|| known.get(&value))
}
