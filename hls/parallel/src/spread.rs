//! Gives each of several histogram-like updates its own copy of the array, and joins the copies
//! after the loop.

use std::collections::{BTreeMap, HashMap};

use weir_analysis::{Analysis, OFFSET_BITS};
use weir_ir::{
    Access, Binary, Kernel, LoopId, MemoryAttributes, MemoryId, OpKind, Order, Place, Stmt, Value,
};

use crate::emit::{self, Emit};
use crate::nest::{Nest, operands};
use crate::reduction::Operator;

/// `a[x] = a[x] op y`, where nothing else sees either value.
#[derive(Clone, Copy)]
pub struct Update {
    pub load: Value,
    pub store: Value,
    op: Value,
    operator: Binary,
}

/// The updates of the arrays that some loop in a nest does nothing else to.
pub fn updates(analysis: &Analysis, root: LoopId) -> Vec<Update> {
    sweeps(analysis, root).into_iter().flat_map(|(_, _, updates)| updates).collect()
}

/// The loads and stores of on-chip updates that the iterations of a loop may make in any order.
pub fn commuting(nest: &Nest, id: LoopId) -> Vec<Value> {
    let is_free = |(outer, place, updates): &(LoopId, Place, Vec<Update>)| {
        matches!(place, Place::OnChip(_))
            && nest.analysis.is_within(Some(id), *outer)
            && updates.iter().all(|update| nest.same_stretch(update.load, update.store))
    };
    let free = sweeps(&nest.analysis, nest.root).into_iter().filter(is_free);
    free.flat_map(|(_, _, updates)| updates).flat_map(|update| [update.load, update.store]).collect()
}

/// Each array with the outermost loop that only updates it.
fn sweeps(analysis: &Analysis, root: LoopId) -> Vec<(LoopId, Place, Vec<Update>)> {
    let kernel = analysis.kernel;
    let mut uses: HashMap<Value, usize> = HashMap::new();
    operands(kernel, Stmt::Loop(root)).into_iter().for_each(|value| *uses.entry(value).or_default() += 1);
    let mut found: Vec<(LoopId, Place, Vec<Update>)> = Vec::new();
    for id in kernel.loops_within(root).into_iter().skip(1) {
        let mut arrays: BTreeMap<(Option<MemoryId>, Vec<u32>), Vec<Value>> = BTreeMap::new();
        for access in kernel.ops_within(id) {
            match analysis.place(access) {
                Some(Place::OnChip(memory)) => {
                    arrays.entry((Some(*memory), Vec::new())).or_default().push(access)
                }
                Some(Place::Global(params)) => arrays.entry((None, params.clone())).or_default().push(access),
                None => {}
            }
        }
        for ((memory, params), accesses) in arrays {
            let place = memory.map_or(Place::Global(params), Place::OnChip);
            let is_known =
                found.iter().any(|(outer, other, _)| *other == place && analysis.is_within(Some(id), *outer));
            let is_inside =
                |m| kernel.loops_within(id).iter().any(|&inner| kernel.loops[inner].fresh.contains(&m));
            if is_known
                || memory.is_some_and(|m| {
                    is_inside(m) || kernel.memories[m].attributes != MemoryAttributes::default()
                })
            {
                continue;
            }
            let updates: Option<Vec<_>> =
                accesses.chunks(2).map(|pair| update(analysis, &uses, pair)).collect();
            let kind = |update: &Update| (update.operator, kernel.width(update.load));
            found.extend(
                updates
                    .filter(|all| all.iter().all(|u| kind(u) == kind(&all[0])))
                    .map(|all| (id, place, all)),
            );
        }
    }
    found
}

fn update(analysis: &Analysis, uses: &HashMap<Value, usize>, pair: &[Value]) -> Option<Update> {
    let (kernel, &[load, store]) = (analysis.kernel, pair) else { return None };
    let (OpKind::Load(read), OpKind::Store(written)) = (&kernel.ops[load].kind, &kernel.ops[store].kind)
    else {
        return None;
    };
    let &[enable, address, op] = kernel.ops[store].args.as_slice() else { return None };
    let operator = match kernel.ops[op].kind {
        OpKind::Binary(Binary::Sub) if kernel.ops[op].args[0] == load => Binary::Add,
        OpKind::Binary(operator @ (Binary::Add | Binary::And | Binary::Or | Binary::Xor)) => operator,
        _ => return None,
    };
    let jumps = analysis
        .offset(load)?
        .atoms()
        .any(|atom| analysis.counted_loop(atom).is_none() && analysis.level(atom).is_some());
    let is_update = jumps
        && kernel.ops[op].args.contains(&load)
        && [load, op].iter().all(|value| uses[value] == 1)
        && kernel.width(enable) == 1
        && (kernel.ops[load].args[1] == address || analysis.address(load) == analysis.address(store))
        && analysis.nesting.of_value[load] == analysis.nesting.of_value[store]
        && [read, written]
            .iter()
            .all(|a| a.order != Order::Volatile && u64::from(a.align).is_multiple_of(analysis.bytes(load)));
    is_update.then_some(Update { load, store, op, operator })
}

/// For a nest that has been widened.
pub fn spread(kernel: &Kernel, root: LoopId) -> Kernel {
    let (analysis, mut spread) = (Analysis::new(kernel), kernel.clone());
    if !kernel.is_outermost(root) {
        return spread;
    }
    for (id, place, updates) in sweeps(&analysis, root) {
        if let (Place::OnChip(memory), 2..) = (place, updates.len()) {
            let around = analysis.nesting.of_loop[id];
            copy_for_each(&mut spread, around, id, memory, &updates);
            // The copies are joined in full, also where an iteration around has only a part of the array.
            let outwards = analysis.nesting.path(around).into_iter().rev();
            for outer in outwards.take_while(|&outer| !kernel.loops[outer].fresh.contains(&memory)) {
                weir_opt::withdraw_promises(&mut spread, outer, &[&Place::OnChip(memory)]);
            }
        }
    }
    spread
}

fn copy_for_each(
    kernel: &mut Kernel,
    around: Option<LoopId>,
    id: LoopId,
    memory: MemoryId,
    updates: &[Update],
) {
    let mut copies = Vec::new();
    for update in updates {
        kernel.ops[update.op].no_wrap = Default::default();
    }
    for update in &updates[1..] {
        let copy = kernel.memories.push(kernel.memories[memory].clone());
        for end in [update.load, update.store] {
            if let OpKind::Load(access) | OpKind::Store(access) = &mut kernel.ops[end].kind {
                access.place = Place::OnChip(copy);
            }
        }
        copies.push(copy);
    }
    if let Some(holder) = around {
        kernel.loops[holder].fresh.extend(&copies);
    }
    let (bits, operator) = (kernel.width(updates[0].load), Operator::Binary(updates[0].operator));
    let access = |memory| Access { place: Place::OnChip(memory), align: bits / 8, order: Order::Plain };
    emit::replace(kernel, around, Stmt::Loop(id), |b| {
        let elements = b.kernel.memories[memory].bytes / u64::from(bits / 8);
        let (always, count) = (b.number(1, 1), b.number(elements.into(), OFFSET_BITS));
        b.repeat(always, count, |b, counter| {
            let (address, identity) = (b.scaled(counter, (bits / 8).into()), operator.identity(b, bits));
            copies.iter().for_each(|&copy| _ = b.store(access(copy), always, address, identity));
        });
        b.body.push(Stmt::Loop(id));
        b.repeat(always, count, |b, counter| {
            let address = b.scaled(counter, (bits / 8).into());
            let parts: Vec<_> = copies
                .iter()
                .chain([&memory])
                .map(|&part| b.load(access(part), always, address, bits))
                .collect();
            let joined = b.tree(&parts, |b, x, y| operator.apply(b, x, y));
            b.store(access(memory), always, address, joined);
        });
    });
}
