//! Gives a load, in a register, what the iteration before stored or loaded at its address.

use weir_analysis::{Affine, Dependence, OFFSET_BITS, Stride};
use weir_ir::{Builder, Carried, Kernel, LoopId, Order, Stmt, Value};

use crate::emit::{self, Emit};
use crate::nest::Nest;
use crate::promote::{MOST_ROUNDS, access_of, plain_accesses};

/// The kernel with all such loads of a nest in registers, if it has any.
pub fn relayed(kernel: &Kernel, root: LoopId) -> Option<Kernel> {
    let round = |old: &Kernel| {
        let mut new = old.clone();
        let new = relay(&Nest::new(old, root), &mut new).then(|| weir_opt::simplify(&new))?;
        new.is_outermost(root).then_some(new)
    };
    std::iter::successors(round(kernel), round).take(MOST_ROUNDS).last()
}

/// Serves one load, if it can.
pub fn relay(nest: &Nest, kernel: &mut Kernel) -> bool {
    let mut calm = nest.loops[1..].iter().rev().copied().filter(|&id| nest.observable(id).is_none());
    let found = calm.find_map(|id| Some((id, stored_before(nest, id).or_else(|| loaded_before(nest, id))?)));
    let Some((id, [from, to])) = found else { return false };
    let (ops, this) = (&nest.kernel.ops, &nest.kernel.loops[id]);
    let (Some(earlier), Some(later)) = (nest.analysis.offset(from), nest.analysis.offset(to)) else {
        return false;
    };
    let load = |b: &mut Builder, like: Value, enable: Value, offset: &Affine| {
        let access = access_of(nest, like, Order::Speculative);
        let offset = emit::evaluate(b, &nest.analysis, offset, OFFSET_BITS);
        let address = b.address(&access.place, offset);
        b.load(access, enable, address, b.width(like))
    };
    // The next iteration may need it even where this one does not.
    if !nest.kernel.is_true(ops[from].args[0]) {
        emit::replace(kernel, Some(id), Stmt::Op(from), |b| {
            let always = b.number(1, 1);
            let eager = load(b, to, always, &earlier);
            b.redefine(from, eager);
        });
    }
    emit::replace(kernel, nest.parent(id), Stmt::Loop(id), |b| {
        b.span = ops[to].span;
        let at_first = |form: &Affine| form.divide_by_atom(this.counter).1;
        let is_unused = |edge: &Affine| at_first(edge).as_constant().is_some_and(|it| it < 0);
        let init = if nest.analysis.edges(to).iter().any(is_unused) {
            b.number(0, b.width(to))
        } else {
            let runs = b.runs_anew(this);
            load(b, to, runs, &at_first(&later))
        };
        let [current, result] = [(); 2].map(|()| b.loop_value(b.width(to)));
        let next = if nest.kernel.is_store(from) { ops[from].args[2] } else { from };
        b.kernel.loops[id].carried.push(Carried { current, init, next, result });
        emit::replace(b.kernel, Some(id), Stmt::Op(to), |b| b.redefine(to, current));
        b.body.push(Stmt::Loop(id));
    });
    true
}

/// A store, and the load that reads it in the next iteration.
fn stored_before(nest: &Nest, id: LoopId) -> Option<[Value; 2]> {
    let plain: Vec<Value> = plain_accesses(nest, id).collect();
    let fits = |d: &&Dependence| {
        [d.from, d.to].iter().all(|end| plain.contains(end))
            && nest.kernel.is_store(d.from)
            && nest.kernel.is_true(nest.kernel.ops[d.from].args[0])
            && can_hand_over(nest, id, d.from, d.to)
            // Down a column, a register would cost a wavefront around this loop its lanes.
            && (matches!(nest.analysis.stride(d.to, id), Stride::Constant(_))
                || nest.parent(id).is_some_and(|outer| nest.carried_by(outer).next().is_none()))
            && nest.inside(id).all(|other| other.to != d.to || other == *d)
    };
    nest.carried_by(id).find(fits).map(|d| [d.from, d.to])
}

/// Two loads of what an earlier run stored, of which the second trails the first, as a table's
/// diagonal neighbour does the one above. Without it, runs can go through a recurrence in step.
fn loaded_before(nest: &Nest, id: LoopId) -> Option<[Value; 2]> {
    let outer = nest.parent(id).filter(|_| !nest.chained(id).is_empty())?;
    let loads: Vec<_> = plain_accesses(nest, id).filter(|&access| !nest.kernel.is_store(access)).collect();
    let is_left_by_earlier_run =
        |&&to: &&Value| nest.carried_by(outer).any(|d| d.to == to) && nest.inside(id).all(|d| d.to != to);
    loads.iter().filter(is_left_by_earlier_run).find_map(|&to| {
        loads.iter().find(|&&from| from != to && can_hand_over(nest, id, from, to)).map(|&from| [from, to])
    })
}

/// Whether a register could take the place of `to`, given what `from` touched in the iteration before.
fn can_hand_over(nest: &Nest, id: LoopId, from: Value, to: Value) -> bool {
    let attributes = nest.kernel.memory_of(to).map(|memory| &nest.kernel.memories[memory].attributes);
    attributes.is_none_or(|it| *it == Default::default()) && nest.trails(from, to, id, 1)
}

impl Nest<'_> {
    /// Whether `to` is a load of the bytes that `from` touched so many iterations of a loop before.
    pub fn trails(&self, from: Value, to: Value, id: LoopId, distance: u64) -> bool {
        let (analysis, counter) = (&self.analysis, self.kernel.loops[id].counter);
        let later = Affine::atom(counter) + i128::from(distance);
        let offset = analysis.offset(to).filter(|_| analysis.stride(to, id) != Stride::Unknown);
        !self.kernel.is_store(to)
            && (analysis.place(from), analysis.bytes(from)) == (analysis.place(to), analysis.bytes(to))
            && offset.is_some_and(|offset| Some(offset.substitute(counter, &later)) == analysis.offset(from))
    }
}
