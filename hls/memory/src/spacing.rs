//! Keeps a slow read, modify and write through an unknown address at one iteration a cycle.
//!
//! Forwarding would put the whole update on a recurrence. Instead the update moves into a loop of
//! its own, which first idles for as long as an update of the same address is still in flight.

use std::collections::{BTreeMap, HashMap, HashSet};

use weir_analysis::{Affine, Analysis, Dependence};
use weir_boards::{Logic, Picoseconds, Target, Timing};
use weir_ir::{
    Binary, Builder, Compare, Exit, Kernel, Loop, LoopId, LoopPragmas, MemoryId, OpKind, Stmt, Value,
};
use weir_opt::masked;
use weir_rtl::arithmetic::{Arithmetic, operator};

use crate::forward::{self, History};

/// With fewer places to update, nearly every iteration would wait.
const FEWEST_PLACES: u64 = 8;
const LONGEST_WINDOW: u64 = 64;

/// Updates of one loop that meet their own earlier selves in the same iterations, and nothing else.
pub struct Spacing {
    carrier: LoopId,
    updates: Vec<Update>,
    /// How many iterations an update is in flight.
    window: u64,
}

struct Update {
    load: Value,
    store: Value,
    /// The load and all that uses it.
    ops: HashSet<Value>,
}

impl Spacing {
    pub fn has(&self, load: Value) -> bool {
        self.updates.iter().any(|update| update.load == load)
    }

    pub fn first_load(&self) -> Value {
        self.updates[0].load
    }
}

pub fn find(analysis: &Analysis, dependences: &[Dependence], target: &Target) -> Vec<Spacing> {
    let kernel = analysis.kernel;
    let body = |value: Value| analysis.nesting.of_value[value];
    let mut partners: HashMap<Value, HashSet<Value>> = HashMap::new();
    let mut candidates = Vec::new();
    for &Dependence { from, to, carrier, distance } in dependences {
        if body(from) != body(to) || (carrier.is_some() && carrier != body(to)) || from == to {
            continue;
        }
        partners.entry(from).or_default().insert(to);
        partners.entry(to).or_default().insert(from);
        if kernel.is_store(from) && matches!(kernel.ops[to].kind, OpKind::Load(_)) && distance == 1 {
            candidates.extend(carrier.zip(kernel.memory_of(to)).map(|(id, memory)| (id, memory, to, from)));
        }
    }
    let wide = forward::wide_memories(analysis);
    let mut groups: BTreeMap<(LoopId, MemoryId, Affine), Spacing> = BTreeMap::new();
    for (carrier, memory, load, store) in candidates {
        let (address, declared) = (analysis.address(load), &kernel.memories[memory]);
        let is_alone = partners[&load].len() == 1 && partners[&store].len() == 1;
        let is_scattered = address.atoms().any(|atom| analysis.varies_in(atom, carrier))
            && declared.bytes >= FEWEST_PLACES * analysis.bytes(load);
        let in_place = address == analysis.address(store) && forward::all_or_nothing(analysis, store, load);
        if !is_alone || !is_scattered || !in_place || kernel.memory_of(store) != Some(memory) {
            continue;
        }
        let Some((ops, cycles)) = follow(kernel, carrier, load, store, target) else { continue };
        let window = forward::window(declared, wide.contains(&memory), target) + cycles;
        if cycles > 0 && window <= LONGEST_WINDOW {
            let key = (carrier, memory, address.clone() + -address.constant);
            let group = groups.entry(key).or_insert(Spacing { carrier, updates: Vec::new(), window });
            group.window = group.window.max(window);
            group.updates.push(Update { load, store, ops });
        }
    }
    // Updates that feed each other cannot part ways, and the addresses of the rest must come first.
    let mut taken = HashSet::new();
    let is_apart = |spacing: &Spacing| {
        let own: HashSet<_> = spacing.updates.iter().flat_map(|update| &update.ops).copied().collect();
        let stores = spacing.updates.iter().map(|update| update.store);
        own.into_iter().chain(stores).all(|value| taken.insert(value))
    };
    groups.into_values().filter(is_apart).collect()
}

/// The operations from a load to the data of a store, if nothing else needs them, and the cycles
/// beyond one that they would take after forwarding.
fn follow(
    kernel: &Kernel,
    carrier: LoopId,
    load: Value,
    store: Value,
    target: &Target,
) -> Option<(HashSet<Value>, u64)> {
    let (device, it) = (&target.device, &kernel.loops[carrier]);
    let budget = device.logic_time(target.period());
    let choice = device.logic(Logic::Mux { inputs: 2 }, kernel.width(load)).delay;
    let mut ready = HashMap::from([(load, (0, choice + choice))]);
    for &stmt in &it.body {
        let Stmt::Op(value) = stmt else { return None };
        let op = &kernel.ops[value];
        let Some(&(cycle, time)) = op.args.iter().filter_map(|arg| ready.get(arg)).max() else { continue };
        if value == store && op.args[..2].iter().all(|arg| !ready.contains_key(arg)) {
            continue;
        }
        let Timing { latency, input, output } = op.kind.is_pure().then(|| timing(kernel, value, target))?;
        let (cycle, time) = if time + input > budget { (cycle + 1, input) } else { (cycle, time + input) };
        ready.insert(value, if latency > 0 { (cycle + u64::from(latency), output) } else { (cycle, time) });
    }
    let steers = matches!(it.exit, Exit::While(again) if ready.contains_key(&again));
    let escapes = steers || it.carried.iter().any(|carried| ready.contains_key(&carried.next));
    let &(cycles, _) = ready.get(&kernel.ops[store].args[2]).filter(|_| !escapes)?;
    Some((ready.into_keys().collect(), cycles))
}

fn timing(kernel: &Kernel, value: Value, target: &Target) -> Timing {
    let op = &kernel.ops[value];
    let logic = |logic| target.device.logic(logic, op.width).delay;
    let input = match (&op.kind, Arithmetic::of(&op.kind)) {
        (OpKind::Binary(Binary::ShiftLeft | Binary::ShiftRight(_)), _)
            if kernel.constant(op.args[1]).is_some() =>
        {
            Picoseconds(0)
        }
        (_, Some(arithmetic)) => {
            let widths: Vec<_> = op.args.iter().map(|&arg| kernel.width(arg)).collect();
            return operator(&arithmetic, &widths, op.width, target).timing;
        }
        (OpKind::Select, _) => logic(Logic::Mux { inputs: 2 }),
        (OpKind::Binary(_) | OpKind::Table(_), _) => logic(Logic::Bitwise),
        _ => Picoseconds(0),
    };
    Timing { input, ..Timing::default() }
}

/// Gives the new loop. The distances of the dependences that it carries count on from run to run.
pub fn apply(kernel: &mut Kernel, spacing: &Spacing, dependences: &mut Vec<Dependence>) -> LoopId {
    let Spacing { carrier, ref updates, window } = *spacing;
    let moves = |stmt: &Stmt| {
        let is_part = |value, update: &Update| update.store == value || update.ops.contains(&value);
        matches!(*stmt, Stmt::Op(value) if updates.iter().any(|update| is_part(value, update)))
    };
    let (inside, outside) = std::mem::take(&mut kernel.loops[carrier].body).into_iter().partition(moves);
    let mut b = Builder::new(kernel);
    (b.body, b.span) = (outside, b.kernel.ops[updates[0].store].span);

    let mut history = History::default();
    let bits = (window + 1).ilog2() + 1;
    let enable = b.kernel.ops[updates[0].store].args[0];
    let always = b.constant(1u8, 1);
    let is_shared = updates.iter().all(|update| b.kernel.ops[update.store].args[0] == enable);
    let (enable, index) = (if is_shared { enable } else { always }, forward::index(&mut b, updates[0].load));
    let mut idle = b.constant(0u8, bits);
    for age in (1..=window).rev() {
        let [was_enabled, earlier] = [enable, index].map(|value| history.get(&mut b, value, age));
        let same = b.compare(Compare::Equal, index, earlier);
        let (hit, left) = (b.binary(Binary::And, was_enabled, same), b.constant(window + 1 - age, bits));
        idle = b.select(hit, left, idle);
    }
    let one = b.constant(1u8, bits);
    let (count, counter) = (b.binary(Binary::Add, idle, one), b.loop_value(bits));

    let outside = std::mem::take(&mut b.body);
    let is_time = b.compare(Compare::Equal, counter, idle);
    for access in updates.iter().flat_map(|update| [update.load, update.store]) {
        let enable = b.kernel.ops[access].args[0];
        b.kernel.ops[access].args[0] = masked(&mut b, enable, is_time);
    }
    b.body.extend::<Vec<_>>(inside);
    let id = b.kernel.loops.push(Loop {
        span: b.span,
        guard: always,
        counter,
        exit: Exit::Count(count),
        carried: Vec::new(),
        body: std::mem::replace(&mut b.body, outside),
        fresh: Vec::new(),
        parallel: false,
        pragmas: LoopPragmas { max_interleaving: Some(1), ..LoopPragmas::default() },
    });
    b.body.push(Stmt::Loop(id));
    b.kernel.loops[carrier].body = std::mem::take(&mut b.body);

    // The first values of the history are defined before the loop that carries it.
    history.close(&mut b, carrier);
    let (starts, around) = (b.body, weir_ir::Nesting::new(kernel).of_loop[carrier]);
    let body = around.map_or(&mut kernel.body, |id| &mut kernel.loops[id].body);
    body.splice(0..0, starts);

    let is_own = |value| updates.iter().any(|update| update.load == value || update.store == value);
    dependences.retain(|it| !(it.carrier == Some(carrier) && is_own(it.from) && is_own(it.to)));
    let (carrier, distance) = (Some(id), window + 1);
    dependences.extend(updates.iter().map(|it| Dependence {
        from: it.store,
        to: it.load,
        carrier,
        distance,
    }));
    id
}
