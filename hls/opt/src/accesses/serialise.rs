//! Sends the stores of a loop that may hit the same bytes through one unit, which keeps them in order
//! for nothing. Separate units would wait for each other's confirmation in every iteration.

use std::collections::{BTreeMap, HashMap};

use weir_analysis::{Analysis, Dependence};
use weir_ir::{Access, Binary, Builder, Compare, Exit, Kernel, LoopId, OpKind, Order, Place, Sign, Value};

use super::MOST_EFFECTS;
use super::site::{common_lane, lanes};
use crate::build::{bits_for, effects_within};
use crate::rewrite_bodies;

const MOST_STORES: usize = 8;
/// With more iterations between two stores, the wait costs little.
const FARTHEST: u64 = 8;

/// Stores of which an iteration does at most one.
type Turn = Vec<Value>;

pub(crate) fn serialise_stores(old: &Kernel) -> Option<Kernel> {
    let loops = old.loops_inside(None).into_iter().map(|id| (id, store_sets(old, id)));
    let loops: Vec<_> = loops.filter(|(_, sets)| !sets.is_empty()).collect();
    loops.first()?;
    let analysis = Analysis::new(old);
    let mut turns_of = HashMap::new();
    for (id, sets) in loops {
        let dependences = analysis.dependences_within(Some(id));
        for stores in sets.iter().filter(|stores| only_wait_for_each_other(&dependences, id, stores)) {
            let turns = turns(&analysis, stores);
            if turns.len() == 1 || old.loops[id].pragmas.ii.is_none() {
                turns_of.extend(stores.iter().map(|&store| (store, Vec::new())));
                turns_of.insert(stores[stores.len() - 1], turns);
            }
        }
    }
    let mut kernel = old.clone();
    rewrite_bodies(&mut kernel, |b, stmt| match stmt.op().and_then(|value| turns_of.get(&value)) {
        None => b.body.push(stmt),
        Some(turns) if turns.is_empty() => {}
        Some(turns) => store_in_turns(b, &analysis, turns),
    });
    (!turns_of.is_empty()).then_some(kernel)
}

/// For each buffer that a loop touches only by a few plain stores in its own body, those stores.
fn store_sets(kernel: &Kernel, id: LoopId) -> Vec<Vec<Value>> {
    let mut users: BTreeMap<u32, Vec<Value>> = BTreeMap::new();
    let effects = effects_within(kernel, Some(id));
    for &effect in effects.iter().filter(|_| effects.len() <= MOST_EFFECTS) {
        if let Some(Access { place: Place::Global(params), .. }) = kernel.ops[effect].kind.access() {
            params.iter().for_each(|&param| users.entry(param).or_default().push(effect));
        }
    }
    let is_simple = |store: Value| {
        matches!(&kernel.ops[store].kind,
            OpKind::Store(Access { place: Place::Global(params), order: Order::Plain, .. }) if params.len() == 1)
            && kernel.own_ops(id).any(|own| own == store)
    };
    users.retain(|_, users| (2..=MOST_STORES).contains(&users.len()) && users.iter().copied().all(is_simple));
    users.into_values().collect()
}

fn only_wait_for_each_other(all: &[Dependence], id: LoopId, stores: &[Value]) -> bool {
    let mut near = all.iter().filter(|it| it.carrier.is_none_or(|carrier| carrier == id) && it.from != it.to);
    near.clone().all(|it| stores.contains(&it.from) == stores.contains(&it.to))
        && near.any(|it| stores.contains(&it.from) && (1..=FARTHEST).contains(&it.distance))
}

/// Only neighbours share a turn, so that the order stays.
fn turns(analysis: &Analysis, stores: &[Value]) -> Vec<Turn> {
    let enable = |store: Value| analysis.kernel.ops[store].args[0];
    let mut turns: Vec<Turn> = Vec::new();
    for &store in stores {
        match turns.last_mut() {
            Some(turn) if turn.iter().all(|&other| analysis.are_exclusive(enable(other), enable(store))) => {
                turn.push(store);
            }
            _ => turns.push(vec![store]),
        }
    }
    turns
}

fn store_in_turns(b: &mut Builder, analysis: &Analysis, turns: &[Turn]) {
    let (old, stores) = (analysis.kernel, turns.concat());
    let widest = stores.iter().map(|&store| old.data_width(store)).max().unwrap_or(0);
    let lane = common_lane(old, stores.iter().copied());
    let padded = |b: &mut Builder, store: Value| {
        let enables = lanes(b, store, lane);
        let (enable, args) = (b.concat(&enables), &old.ops[store].args);
        [b.resize(enable, Sign::Unsigned, widest / lane), args[1], b.resize(args[2], Sign::Unsigned, widest)]
    };
    let mut requests = Vec::new();
    for turn in turns {
        let mut request = padded(b, turn[0]);
        for &store in &turn[1..] {
            let ([enable, address, data], is_chosen) = (padded(b, store), old.ops[store].args[0]);
            request = [
                b.binary(Binary::Or, request[0], enable),
                b.select(is_chosen, address, request[1]),
                b.select(is_chosen, data, request[2]),
            ];
        }
        requests.push(request);
    }

    let place = analysis.place(stores[0]).expect("a store has a place").clone();
    let align = stores.iter().map(|&store| analysis.alignment(store)).min().unwrap_or(1);
    let kind = OpKind::Store(Access { place, align, order: Order::Plain });
    if let [request] = requests[..] {
        b.op(kind, &request, 0);
        return;
    }
    let count = b.number(requests.len() as i128, bits_for(requests.len() as u64));
    let counter = b.loop_value(b.width(count));
    let (body, _) = b.nested(|b| {
        let mut request = requests[0];
        for (turn, later) in (1..).zip(&requests[1..]) {
            let is_due = b.compare_to(Compare::Equal, counter, turn);
            request = std::array::from_fn(|part| b.select(is_due, later[part], request[part]));
        }
        b.op(kind, &request, 0)
    });
    b.plain_loop(counter, Exit::Count(count), body);
}
