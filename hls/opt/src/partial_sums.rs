//! Where floats may be reordered, spreads a sum over several partial sums that take turns, so that
//! the adder's latency does not hold up the loop.

use weir_ir::{BigUint, Builder, Carried, Float, Kernel, LoopId, OpKind, Stmt, Value};

use crate::build::changed;
use crate::narrow::{Operator, reduction};
use crate::rewrite_bodies;

/// A shorter loop would spend more on adding up the parts.
const FEWEST_TRIPS: u64 = 64;

pub(crate) fn spread_sums(old: &Kernel) -> Option<Kernel> {
    let mut kernel = old.attributes.reassociate.then(|| old.clone())?;
    let uses = old.use_counts();
    rewrite_bodies(&mut kernel, |b, stmt| {
        let Stmt::Loop(id) = stmt else { return b.body.push(stmt) };
        let it = &old.loops[id];
        let is_short = matches!(it.exit, weir_ir::Exit::Count(_))
            && old.small_constant(it.exit.value()).is_some_and(|count| count < FEWEST_TRIPS);
        let is_wanted = |&index: &usize| {
            !is_short
                && old.is_innermost(id)
                && reduction(old, &uses, it.carried[index]) == Some(Operator::Float(Float::Add))
        };
        let sums: Vec<_> =
            (0..it.carried.len()).filter(is_wanted).map(|index| spread(b, id, index)).collect();
        b.body.push(stmt);
        for (result, mut parts) in sums {
            while parts.len() > 1 {
                parts = parts
                    .chunks(2)
                    .map(|pair| b.op(OpKind::Float(Float::Add), pair, b.width(result)))
                    .collect();
            }
            b.redefine(result, parts[0]);
        }
    });
    changed(old, kernel)
}

/// Gives the old result, and the results that add up to it.
fn spread(b: &mut Builder, id: LoopId, index: usize) -> (Value, Vec<Value>) {
    let old = b.kernel.loops[id].carried[index];
    let width = b.width(old.current);
    // More than the cycles that an addition takes.
    let parts = if width > 32 { 16 } else { 8 };
    let minus_zero = b.constant(BigUint::from(1u8) << (width - 1), width);
    let mut ring = vec![Carried { result: b.loop_value(width), ..old }];
    ring.extend((1..parts).map(|_| b.carried(minus_zero)));
    for at in 0..parts {
        ring[at].next = ring.get(at + 1).map_or(old.next, |later| later.current);
    }
    let carried = &mut b.kernel.loops[id].carried;
    carried[index] = ring[0];
    carried.extend(&ring[1..]);
    (old.result, ring.iter().map(|c| c.result).collect())
}
