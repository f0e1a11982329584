//! Hands a store's data to the load that reads it a few iterations later, as in `y[i] += y[i - 1]`,
//! so that the recurrence no longer passes through memory.

use std::collections::{BTreeMap, HashMap};

use weir_analysis::{Affine, Analysis, Stride};
use weir_ir::{Access, Builder, Carried, Kernel, LoopId, OpKind, Order, Stmt, Value};

use super::MOST_EFFECTS;
use super::site::{Site, Sites};
use crate::build::{BuildAffine, effects_within};
use crate::rewrite_bodies;

/// Each iteration of distance takes a register, and a load before the loop.
const FARTHEST: i128 = 8;

struct Relay {
    load: Value,
    store: Value,
    /// In iterations.
    distance: i128,
    /// Where the load's bytes start in the store's data.
    low_bit: u32,
}

/// `None` if there is nothing to do.
pub(crate) fn carry_stores(old: &Kernel) -> Option<Kernel> {
    let analysis = Analysis::new(old);
    let mut sites = Sites::new(&analysis);
    let mut relays: HashMap<_, _> =
        old.loops_inside(None).into_iter().map(|id| (id, relays(&mut sites, id))).collect();
    relays.retain(|_, relays| !relays.is_empty());
    if relays.is_empty() {
        return None;
    }
    let mut kernel = old.clone();
    rewrite_bodies(&mut kernel, |b, stmt| {
        if let Stmt::Loop(id) = stmt {
            relays.get(&id).into_iter().flatten().for_each(|relay| relay.build(b, &analysis, id));
        }
        b.body.push(stmt);
    });
    Some(kernel)
}

fn relays(sites: &mut Sites, id: LoopId) -> Vec<Relay> {
    let (analysis, kernel) = (sites.analysis, sites.analysis.kernel);
    let effects = effects_within(kernel, Some(id));
    let own: Vec<_> =
        effects.iter().copied().filter(|&effect| analysis.nesting.of_value[effect] == Some(id)).collect();
    let stores: Vec<_> =
        own.iter().filter_map(|&effect| analysis.place(effect).filter(|_| kernel.is_store(effect))).collect();
    let is_reread = |&effect: &Value| {
        !kernel.is_store(effect) && analysis.place(effect).is_some_and(|it| stores.contains(&it))
    };
    if effects.len() > MOST_EFFECTS
        || !own.iter().any(is_reread)
        || effects.iter().any(|&effect| kernel.is_volatile(effect))
    {
        return Vec::new();
    }
    // For each load, what it must follow within one run, and whether in the same iteration.
    let mut sources = BTreeMap::<Value, Vec<_>>::new();
    for dependence in analysis.dependences_within(Some(id)) {
        if dependence.carrier.is_none_or(|carrier| carrier == id)
            && own.contains(&dependence.to)
            && is_reread(&dependence.to)
        {
            sources.entry(dependence.to).or_default().push((dependence.from, dependence.carrier.is_none()));
        }
    }
    let relay = |(load, sources): (Value, Vec<(Value, bool)>)| {
        let load = sites.of(load)?;
        let is_like =
            |store: &Site| own.contains(&store.value) && (store.place, store.base) == (load.place, load.base);
        let site =
            |&(store, is_now): &(Value, bool)| sites.of(store).filter(|store| !is_now && is_like(store));
        let mut stores: Vec<_> = sources.iter().map(site).collect::<Option<_>>()?;
        stores.sort_by_key(|store| own.iter().position(|&effect| effect == store.value));
        Relay::new(analysis, id, load, &stores)
    };
    sources.into_iter().filter_map(relay).collect()
}

impl Relay {
    fn new(analysis: &Analysis, id: LoopId, load: Site, stores: &[Site]) -> Option<Self> {
        let kernel = analysis.kernel;
        let Stride::Constant(stride) = analysis.stride(load.value, id) else { return None };
        let is_outside = |atom| {
            atom == kernel.loops[id].counter || !analysis.is_within(analysis.nesting.of_value[atom], id)
        };
        analysis
            .offset(load.value)
            .filter(|offset| offset.atoms().all(is_outside) && analysis.address_bits(load.value) >= 32)?;
        let (distance, store, start) = (1..=FARTHEST).find_map(|distance| {
            let start = load.start + distance * i128::from(stride);
            let meets = |store: &&Site| store.start < start + (load.end - load.start) && start < store.end;
            Some((distance, stores.iter().rfind(meets)?, start))
        })?;
        let enable = kernel.ops[store.value].args[0];
        let covers = store.start <= start && start + (load.end - load.start) <= store.end;
        let is_sure = kernel.is_true(enable) || stride == 0 && stores.len() == 1;
        (covers && is_sure && kernel.width(enable) == 1).then(|| Self {
            load: load.value,
            store: store.value,
            distance,
            low_bit: 8 * (start - store.start) as u32,
        })
    }

    fn build(&self, b: &mut Builder, analysis: &Analysis, id: LoopId) {
        let (load, store) = (&analysis.kernel.ops[self.load], &analysis.kernel.ops[self.store]);
        let (Some(access), Some(offset)) = (load.kind.access(), analysis.offset(self.load)) else { return };
        let (runs, counter) = (b.runs(id), analysis.kernel.loops[id].counter);
        // A load that is not always enabled promises nothing of its first addresses.
        let align = if analysis.kernel.is_true(store.args[0]) { analysis.alignment(self.store) } else { 1 };
        let apart =
            (offset.divide_by_atom(counter).0.constant | i128::from(self.low_bit / 8)).trailing_zeros();
        let align = align.min(1 << apart.min(30));
        b.span = load.span;
        let first_value = |iteration| {
            let address =
                b.address(analysis, self.load, &offset.substitute(counter, &Affine::from(iteration)));
            let access = Access { order: Order::Speculative, align, ..access.clone() };
            let init = b.op(OpKind::Load(access), &[runs, address], load.width);
            b.carried(init)
        };
        let line: Vec<_> = (0..self.distance).map(first_value).collect();
        let (prologue, ()) = b.nested(|b| b.redefine(self.load, line[0].current));
        let (epilogue, last) = b.nested(|b| {
            let stored = b.extract(store.args[2], self.low_bit, load.width);
            b.select(store.args[0], stored, line[0].current)
        });
        let nexts = line.iter().skip(1).map(|c| c.current).chain([last]);
        let it = &mut b.kernel.loops[id];
        it.body.retain(|&stmt| stmt != Stmt::Op(self.load));
        it.body = [prologue, std::mem::take(&mut it.body), epilogue].concat();
        it.carried.extend(line.iter().zip(nexts).map(|(&c, next)| Carried { next, ..c }));
    }
}
