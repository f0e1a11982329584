//! Keeps in a register what a loop reads or updates at one address, and drops the traffic between
//! accesses of one address that follow each other.

use weir_analysis::Dependence;
use weir_ir::{Access, Builder, Carried, Kernel, LoopId, Order, Sign, Stmt, Value};

use crate::emit::{self, Emit};
use crate::nest::Nest;
use crate::relay::relay;

/// Each round moves an access out of one loop.
pub const MOST_ROUNDS: usize = 12;

pub fn promote(mut kernel: Kernel, root: LoopId) -> Kernel {
    for _ in 0..MOST_ROUNDS {
        let nest = Nest::new(&kernel, root);
        let mut next = kernel.clone();
        let calm = || nest.loops.iter().rev().copied().filter(|&id| nest.observable(id).is_none());
        let mut changed = false;
        for id in calm().filter(|&id| id != root) {
            for group in steady_groups(&nest, id) {
                hold(&nest, &mut next, id, &group);
                changed = true;
            }
        }
        if !changed {
            changed = calm().filter(|&id| forward(&nest, &mut next, id)).count() > 0;
        }
        if !changed {
            changed = relay(&nest, &mut next);
        }
        if !changed {
            break;
        }
        kernel = weir_opt::simplify(&next);
    }
    kernel
}

fn same_bytes(nest: &Nest, a: Value, b: Value) -> bool {
    let key =
        |access| (nest.analysis.place(access), nest.analysis.address(access), nest.analysis.bytes(access));
    key(a) == key(b)
}

/// The loads and stores of a loop's own body that have one enable.
pub fn plain_accesses<'a>(nest: &'a Nest, id: LoopId) -> impl Iterator<Item = Value> + 'a {
    let is_plain = |&value: &Value| {
        nest.analysis.place(value).is_some() && nest.kernel.width(nest.kernel.ops[value].args[0]) == 1
    };
    nest.kernel.own_ops(id).filter(is_plain)
}

/// The accesses to each address that stays the same in a loop and that nothing else there disturbs.
fn steady_groups(nest: &Nest, id: LoopId) -> Vec<Vec<Value>> {
    let is_steady = |&access: &Value| {
        !nest.analysis.varies_in(nest.kernel.ops[access].args[1], id)
            && nest.kernel.memory_of(access).is_none_or(|memory| {
                nest.holder[memory] != Some(id)
                    && nest.kernel.memories[memory].attributes == Default::default()
            })
    };
    let mut groups: Vec<Vec<Value>> = Vec::new();
    for access in plain_accesses(nest, id).filter(is_steady) {
        match groups.iter_mut().find(|group| same_bytes(nest, group[0], access)) {
            Some(group) => group.push(access),
            None => groups.push(vec![access]),
        }
    }
    // Loads only become earlier and stores later, so what must follow a load still does.
    groups.retain(|group| {
        nest.inside(id)
            .all(|d| !nest.kernel.is_store(d.from) || group.contains(&d.from) == group.contains(&d.to))
    });
    groups
}

pub fn access_of(nest: &Nest, value: Value, order: Order) -> Access {
    let access = nest.kernel.ops[value].kind.access().expect("a load or store");
    Access { order, ..access.clone() }
}

fn hold(nest: &Nest, kernel: &mut Kernel, id: LoopId, group: &[Value]) {
    let (ops, bits) = (&nest.kernel.ops, 8 * nest.analysis.bytes(group[0]) as u32);
    let stores: Vec<_> = group.iter().copied().filter(|&access| nest.kernel.is_store(access)).collect();
    let always = |access: &Value| nest.kernel.is_true(ops[*access].args[0]);
    let needs_load = stores.len() < group.len();
    emit::replace(kernel, nest.parent(id), Stmt::Loop(id), |b| {
        b.span = ops[group[0]].span;
        let (runs, address) = (b.runs_anew(&nest.kernel.loops[id]), b.recompute(ops[group[0]].args[1]));
        // A load that is not speculative tells the interpreter to check its bounds.
        let order = if always(&group[0]) {
            ops[group[0]].kind.access().map_or(Order::Plain, |a| a.order)
        } else {
            Order::Speculative
        };
        let init = match needs_load {
            true => b.load(access_of(nest, group[0], order), runs, address, bits),
            false => b.number(0, bits),
        };
        let never = b.number(0, 1);
        b.body.push(Stmt::Loop(id));
        let [current, result, was_stored, is_stored] = [bits, bits, 1, 1].map(|width| b.loop_value(width));
        let (mut next, mut stored) = (if stores.is_empty() { init } else { current }, was_stored);
        for &access in group {
            emit::replace(
                b.kernel,
                Some(id),
                Stmt::Op(access),
                |b: &mut Builder| match ops[access].args[..] {
                    [enable, _, data] => {
                        (next, stored) = (b.select(enable, data, next), b.any(&[stored, enable]))
                    }
                    _ => b.redefine(access, next),
                },
            );
        }
        if let Some(&store) = stores.first() {
            let flag = Carried { current: was_stored, init: never, next: stored, result: is_stored };
            b.kernel.loops[id].carried.extend([Carried { current, init, next, result }, flag]);
            let enable = if stores.iter().any(always) { runs } else { is_stored };
            b.store(access_of(nest, store, Order::Plain), enable, address, result);
        }
    });
}

/// Gives a store's data to a load that follows it, or joins the store to a later one.
fn forward(nest: &Nest, kernel: &mut Kernel, id: LoopId) -> bool {
    let ops = &nest.kernel.ops;
    let here: Vec<&Dependence> = nest.inside(id).filter(|d| d.carrier.is_none()).collect();
    let plain: Vec<Value> = plain_accesses(nest, id).collect();
    let mut used = Vec::new();
    // The stores of an `if` and its `else` have no dependence, but join like any others.
    let stores: Vec<Value> = plain.iter().copied().filter(|&access| nest.kernel.is_store(access)).collect();
    let alternatives = stores.iter().enumerate().filter_map(|(at, &from)| {
        stores[at + 1..].iter().find(|&&to| same_bytes(nest, from, to)).map(|&to| (from, to))
    });
    for (from, to) in here.iter().map(|d| (d.from, d.to)).chain(alternatives) {
        let is_open = |end| plain.contains(end) && !used.contains(end);
        if !(nest.kernel.is_store(from) && is_open(&from) && is_open(&to) && same_bytes(nest, from, to)) {
            continue;
        }
        let (enable, data, later_enable) = (ops[from].args[0], ops[from].args[2], ops[to].args[0]);
        let is_between = |other| here.iter().any(|d| (d.from, d.to) == (other, to));
        let mut followers = here.iter().filter(|d| d.from == from && d.to != to).map(|d| d.to);
        if nest.kernel.is_store(to)
            && !followers
                .clone()
                .any(|other| is_between(other) || !here.iter().any(|d| (d.from, d.to) == (to, other)))
        {
            emit::replace(kernel, Some(id), Stmt::Op(from), |_| {});
            emit::replace(kernel, Some(id), Stmt::Op(to), |b| {
                let either = b.any(&[enable, later_enable]);
                // An address is only sure to be right where its own access is enabled.
                let addresses = [from, to].map(|store| ops[store].args[1]);
                let bits = b.width(addresses[0]).max(b.width(addresses[1]));
                let [earlier, later] = addresses.map(|address| b.resize(address, Sign::Unsigned, bits));
                let address = b.select(enable, earlier, later);
                let data = b.select(later_enable, ops[to].args[2], data);
                b.kernel.ops[to].args = [either, address, data].as_slice().into();
                b.body.push(Stmt::Op(to));
            });
        } else if !nest.kernel.is_store(to)
            && (nest.kernel.is_true(enable)
                || nest.analysis.implied(later_enable, true).contains(&(enable, true)))
            && !followers.any(|other| nest.kernel.is_store(other) && is_between(other))
        {
            emit::replace(kernel, Some(id), Stmt::Op(to), |b| b.redefine(to, data));
        } else {
            continue;
        }
        used.extend([from, to]);
    }
    !used.is_empty()
}
