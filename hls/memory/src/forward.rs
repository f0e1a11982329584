//! Forwards stores that are still in flight to the loads that may want them, so that a read, modify
//! and write through an unknown address need not wait for the RAM.

use std::collections::{BTreeMap, HashMap, HashSet};

use weir_analysis::{Analysis, Dependence};
use weir_boards::Target;
use weir_ir::{
    Binary, Builder, Carried, Compare, Kernel, LoopId, Memory, MemoryAttributes, MemoryId, Sign, Stmt, Value,
};
use weir_opt::{rewrite_bodies, substitute};
use weir_rtl::ram::{Style, delays};

/// Beyond this many stores in flight, the comparators cost more than they gain.
const MOST_SOURCES: u64 = 24;

/// The back end can read a value that is carried for more iterations than this a cycle early.
const OLDEST_ON_RECURRENCE: u64 = 3;

/// A load, and the stores in flight that it may need.
pub struct Forwarding {
    pub load: Value,
    /// Each store with how many iterations ago it was made, oldest first.
    sources: Vec<(Value, u64)>,
    carrier: LoopId,
}

pub fn find(analysis: &Analysis, dependences: &[Dependence], target: &Target) -> Vec<Forwarding> {
    let kernel = analysis.kernel;
    let mut position = HashMap::new();
    let (mut outer, wide) = (HashSet::new(), wide_memories(analysis));
    kernel.walk(|stmt, around| match stmt {
        Stmt::Op(value) => _ = position.insert(value, position.len()),
        Stmt::Loop(_) => _ = outer.insert(around),
    });
    let mut stores_before: BTreeMap<Value, BTreeMap<Value, u64>> = BTreeMap::new();
    let mut nearest_carried = HashMap::new();
    for &Dependence { from, to, carrier, distance } in dependences {
        let body = analysis.nesting.of_value[to];
        let within = analysis.nesting.of_value[from] == body && (carrier.is_none() || carrier == body);
        let one_memory = kernel.memory_of(to).is_some() && kernel.memory_of(to) == kernel.memory_of(from);
        if !within || !one_memory || outer.contains(&body) || kernel.is_store(from) == kernel.is_store(to) {
            continue;
        }
        let (load, store) = if kernel.is_store(to) { (from, to) } else { (to, from) };
        let lower = |least: &mut u64| *least = distance.min(*least);
        if carrier.is_some() {
            lower(nearest_carried.entry(load).or_insert(distance));
        }
        if store == from {
            lower(stores_before.entry(load).or_default().entry(store).or_insert(distance));
        }
    }
    let forwarding = |(load, stores): (Value, BTreeMap<Value, u64>)| {
        let memory = kernel.memory_of(load)?;
        let window = window(&kernel.memories[memory], wide.contains(&memory), target);
        let window = window.div_ceil(stores.len().min(2) as u64);
        let ages = |(&store, &least): (&Value, &u64)| (least..=window).map(move |age| (store, age));
        let mut sources: Vec<_> = stores.iter().flat_map(ages).collect();
        sources.sort_by_key(|(store, age)| (std::cmp::Reverse(*age), position[store]));
        let useful =
            *nearest_carried.get(&load)? <= window && (1..=MOST_SOURCES).contains(&(sources.len() as u64));
        (useful && sources.iter().all(|&(store, _)| all_or_nothing(analysis, store, load)))
            .then_some(Forwarding { load, sources, carrier: analysis.nesting.of_value[load]? })
    };
    stores_before.into_iter().filter_map(forwarding).collect()
}

/// Those that may get banks, or words that are wider than some access.
pub fn wide_memories(analysis: &Analysis) -> HashSet<MemoryId> {
    let kernel = analysis.kernel;
    let (mut wide, mut sizes, mut seen) = (HashSet::new(), HashMap::new(), HashSet::new());
    kernel.walk(|stmt, around| {
        let Stmt::Op(access) = stmt else { return };
        let Some(id) = kernel.memory_of(access) else { return };
        let (bytes, asked) = (analysis.bytes(access), &kernel.memories[id].attributes);
        let is_alone = seen.insert((id, around, kernel.is_store(access)));
        if *sizes.entry(id).or_insert(bytes) != bytes || !is_alone || *asked != MemoryAttributes::default() {
            wide.insert(id);
        }
    });
    wide
}

/// The cycles from a load to the store that follows from it: one each for the RAM, the choice among
/// the stores and the update, and more for what lengthens the RAM's path.
pub fn window(memory: &Memory, is_wide: bool, target: &Target) -> u64 {
    let device = &target.device;
    let (_, after) = delays(Style::BlockRam, memory.bytes / memory.element_bytes.max(1), target);
    let slow_read = after > device.logic_time(target.period());
    let pumped = memory.attributes.double_pump == Some(true);
    3 + 2 * u64::from(is_wide) + u64::from(slow_read) + 2 * u64::from(pumped)
}

/// Whether the store writes either all of the load's bytes or none.
pub fn all_or_nothing(analysis: &Analysis, store: Value, load: Value) -> bool {
    let bytes = analysis.bytes(load);
    let aligned = |access| u64::from(analysis.alignment(access)) % bytes == 0;
    let lanes = analysis.kernel.width(analysis.kernel.ops[store].args[0]);
    lanes == 1 && analysis.bytes(store) == bytes && aligned(store) && aligned(load)
}

/// Keeps the last stores in carried values, and relaxes the dependences that those stand in for.
pub fn apply(kernel: &mut Kernel, forwardings: &[Forwarding], dependences: &mut Vec<Dependence>) {
    let by_load: HashMap<_, _> = forwardings.iter().map(|forwarding| (forwarding.load, forwarding)).collect();
    dependences.retain_mut(|dependence| {
        let Some(forwarding) = by_load.get(&dependence.to) else { return true };
        let Some(&(_, oldest)) = forwarding.sources.iter().find(|&&(store, _)| store == dependence.from)
        else {
            return true;
        };
        // Older stores come through the RAM.
        if dependence.carrier == Some(forwarding.carrier) {
            dependence.distance = dependence.distance.max(oldest + 1);
        }
        dependence.carrier.is_some()
    });

    let mut history = History::default();
    let mut last_choices = HashMap::new();
    rewrite_bodies(kernel, |b, stmt| {
        if let Stmt::Loop(id) = stmt {
            history.close(b, id);
        }
        b.body.push(stmt);
        if let Stmt::Op(load) = stmt
            && let Some(forwarding) = by_load.get(&load)
        {
            last_choices.insert(load, history.choose(b, forwarding));
        }
    });
    let replacements = last_choices.iter().map(|(&load, &(_, last))| (load, last)).collect();
    substitute(kernel, &replacements);
    for (load, (first, _)) in last_choices {
        kernel.ops[first].args[2] = load;
    }
}

/// The bits of a load's address that tell it from another of its size.
pub fn index(b: &mut Builder, load: Value) -> Value {
    index_at(b, load, b.kernel.ops[load].args[1])
}

fn index_at(b: &mut Builder, load: Value, address: Value) -> Value {
    let bytes = b.kernel.memory_of(load).map_or(1, |memory| b.kernel.memories[memory].bytes);
    let (low, high) = ((b.width(load) / 8).ilog2(), bytes.next_power_of_two().ilog2());
    let address = b.resize(address, Sign::Unsigned, high.max(low + 1));
    b.extract(address, low, b.width(address) - low)
}

/// The operands of the stores of the loop being rewritten, as they were some iterations ago.
#[derive(Default)]
pub struct History {
    past: BTreeMap<(Value, u64), Value>,
}

impl History {
    pub fn get(&mut self, b: &mut Builder, value: Value, age: u64) -> Value {
        if age == 0 {
            return value;
        }
        self.get(b, value, age - 1);
        *self.past.entry((value, age)).or_insert_with(|| b.loop_value(b.width(value)))
    }

    /// The first and the last of a tree of selects, in which the newest store wins. The part that lies on
    /// the recurrence is balanced.
    fn choose(&mut self, b: &mut Builder, forwarding: &Forwarding) -> (Value, Value) {
        let (load, mut first) = (forwarding.load, None);
        let wanted = index(b, load);
        let mut choices = vec![(b.constant(1u8, 1), load)];
        for &(store, age) in &forwarding.sources {
            let [enable, address, data] =
                [0, 1, 2].map(|arg| self.get(b, b.kernel.ops[store].args[arg], age));
            let written = index_at(b, load, address);
            let same = b.compare(Compare::Equal, wanted, written);
            choices.push((b.binary(Binary::And, enable, same), data));
        }
        let mut newest = |mut choices: Vec<(Value, Value)>| {
            while choices.len() > 1 {
                let newer = |pair: &[(Value, Value)]| {
                    let &[(old_hit, old), (hit, new)] = pair else { return pair[0] };
                    let data = b.select(hit, new, old);
                    first.get_or_insert(data);
                    (b.binary(Binary::Or, old_hit, hit), data)
                };
                choices = choices.chunks(2).map(newer).collect();
            }
            choices[0]
        };
        let old = forwarding.sources.iter().filter(|&&(_, age)| age > OLDEST_ON_RECURRENCE).count();
        let recent = choices.split_off(1 + old);
        let older = newest(choices);
        let (_, last) = newest([vec![older], recent].concat());
        (first.unwrap_or(load), last)
    }

    /// Gives the loop its new carried values. All start at 0, so nothing is in flight at first.
    pub fn close(&mut self, b: &mut Builder, id: LoopId) {
        let past = std::mem::take(&mut self.past);
        for (&(value, age), &current) in &past {
            let next = past.get(&(value, age - 1)).copied().unwrap_or(value);
            let (init, result) = (b.constant(0u8, b.width(value)), b.loop_value(b.width(value)));
            b.kernel.loops[id].carried.push(Carried { current, init, next, result });
        }
    }
}
