//! Builds each operation at the width that [`Demand`] gives. Its old value becomes an extension of
//! the new one, which `simplify` cancels against the cuts that its users make.

use weir_analysis::Analysis;
use weir_ir::{Binary, Builder, Carried, Exit, Kernel, LoopId, OpKind, Sign, Stmt, Value};

use super::demand::Demand;
use crate::rewrite_bodies;

pub(super) fn cut(old: &Kernel, global_address_bits: u32) -> Kernel {
    let analysis = Analysis::new(old);
    let demand = Demand::new(&analysis, global_address_bits);
    let mut kernel = old.clone();
    rewrite_bodies(&mut kernel, |b, stmt| match stmt {
        Stmt::Op(value) if old.ops[value].args.is_empty() => b.body.push(stmt),
        Stmt::Op(value) => cut_op(b, &demand, value),
        Stmt::Loop(id) => cut_loop(b, &demand, id),
    });
    kernel
}

fn cut_op(b: &mut Builder, demand: &Demand, value: Value) {
    let (shape, old) = (demand.shape(value), b.kernel.ops[value].clone());
    let args: Vec<_> =
        old.args.iter().zip(shape.operands).map(|(&arg, fit)| b.resize(arg, fit.sign, fit.bits)).collect();
    if !old.kind.is_pure() {
        b.kernel.ops[value].args = args.into();
        return b.body.push(Stmt::Op(value));
    }
    let sign = match shape.kind {
        OpKind::Binary(Binary::Divide(sign) | Binary::Remainder(sign)) => sign,
        _ => Sign::Unsigned,
    };
    let mut narrow = b.op(shape.kind.clone(), &args, shape.width);
    b.kernel.ops[narrow].name = old.name;
    if shape.kind == OpKind::Binary(Binary::Divide(Sign::Unsigned)) && shape.width < demand.bits(value) {
        narrow = keep_quotient_by_zero(b, narrow, args[1]);
        return stand_for(b, demand, value, narrow, Sign::Signed);
    }
    stand_for(b, demand, value, narrow, sign);
}

/// A quotient by zero is all ones at any width, so it gets a sign bit that says so.
fn keep_quotient_by_zero(b: &mut Builder, quotient: Value, divisor: Value) -> Value {
    let by_zero = b.compare_to(weir_ir::Compare::Equal, divisor, 0);
    b.concat(&[quotient, by_zero])
}

/// `sign` extends a value that has fewer bits than are needed.
fn stand_for(b: &mut Builder, demand: &Demand, old: Value, new: Value, sign: Sign) {
    let needed = b.resize(new, sign, demand.bits(old));
    let wide = b.resize(needed, demand.fits.get(old).sign, b.width(old));
    b.redefine(old, wide);
}

fn cut_loop(b: &mut Builder, demand: &Demand, id: LoopId) {
    let mut it = b.kernel.loops[id].clone();
    let old = it.clone();
    let renew = |b: &mut Builder, value: Value, bits| {
        let new = b.loop_value(bits);
        b.kernel.ops[new].name = b.kernel.ops[value].name.clone();
        new
    };
    let bits = demand.counter_bits(id);
    it.counter = renew(b, old.counter, bits);
    if let Exit::Count(count) = it.exit {
        it.exit = Exit::Count(b.extract(count, 0, bits));
    }
    for c in &mut it.carried {
        let bits = demand.bits(c.current);
        let [current, result] = [c.current, c.result].map(|value| renew(b, value, bits));
        *c = Carried { current, init: b.extract(c.init, 0, bits), next: c.next, result };
    }
    (it.body, ()) = b.nested(|b| {
        stand_for(b, demand, old.counter, it.counter, Sign::Unsigned);
        for (old, new) in old.carried.iter().zip(&it.carried) {
            stand_for(b, demand, old.current, new.current, Sign::Unsigned);
        }
        b.body.extend(&old.body);
        it.carried.iter_mut().for_each(|c| c.next = b.extract(c.next, 0, b.width(c.current)));
    });
    b.body.push(Stmt::Loop(id));
    for (old, new) in old.carried.iter().zip(&it.carried) {
        stand_for(b, demand, old.result, new.result, Sign::Unsigned);
    }
    b.kernel.loops[id] = it;
}
