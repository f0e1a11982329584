//! Gives a load the data of an earlier access to the same bytes, and joins a store to a later one.

use std::collections::{BTreeMap, HashMap, HashSet};

use weir_analysis::Analysis;
use weir_ir::{Binary, Builder, Kernel, LoopId, OpKind, Order, Place, Stmt, Value};

use super::site::{Site, Sites, overlap};
use crate::build::{Build, effects_within, is_store, small_constant};
use crate::rewrite_bodies;

/// What takes the place of an access.
#[derive(Clone, Copy)]
enum Change {
    /// A load's bytes are those of that access, whenever the load is enabled.
    Take(Value),
    /// A store also writes for that earlier one.
    Absorb(Value),
}

/// `None` if there is nothing to do.
pub(crate) fn reuse_data(old: &Kernel) -> Option<Kernel> {
    let analysis = Analysis::new(old);
    let mut sites = Sites::new(&analysis);
    let changes: HashMap<_, _> = super::bodies(old).flat_map(|body| scan(&mut sites, body)).collect();
    let absorbed = |change: &Change| if let Change::Absorb(earlier) = *change { Some(earlier) } else { None };
    let dropped: HashSet<_> = changes.values().filter_map(absorbed).collect();
    if changes.is_empty() {
        return None;
    }
    let mut kernel = old.clone();
    rewrite_bodies(&mut kernel, |b, stmt| {
        let Stmt::Op(value) = stmt else { return b.body.push(stmt) };
        match changes.get(&value) {
            Some(&Change::Take(source)) => {
                return b.redefine(value, old.ops[source].args.get(2).copied().unwrap_or(source));
            }
            Some(&Change::Absorb(earlier)) => absorb(b, value, earlier),
            _ => {}
        }
        if !dropped.contains(&value) {
            b.body.push(stmt);
        }
    });
    Some(kernel)
}

fn absorb(b: &mut Builder, later: Value, earlier: Value) {
    let [first, second] = [earlier, later].map(|store| b.kernel.ops[store].args.clone());
    let args =
        [b.binary(Binary::Or, first[0], second[0]), second[1], b.select(second[0], second[2], first[2])];
    b.kernel.ops[later].args = args[..].into();
}

/// The accesses whose bytes nothing has written since.
struct Known<'k> {
    site: Site<'k>,
    /// A store whose bytes nothing may have read.
    is_unread: bool,
}

/// By place and base, then by the first byte.
type Knowledge<'k> = HashMap<(&'k Place, usize), BTreeMap<i128, Vec<Known<'k>>>>;

fn scan(sites: &mut Sites, body: Option<LoopId>) -> Vec<(Value, Change)> {
    let (analysis, kernel) = (sites.analysis, sites.analysis.kernel);
    let (mut known, mut changes, mut widest) = (Knowledge::new(), Vec::new(), 0);
    for &stmt in kernel.body_of(body) {
        let value = match stmt {
            Stmt::Op(value) if kernel.ops[value].kind.takes_enable() => value,
            Stmt::Op(_) => continue,
            Stmt::Loop(id) => {
                effects_within(kernel, Some(id))
                    .into_iter()
                    .for_each(|effect| forget(kernel, &mut known, effect));
                continue;
            }
        };
        let args = &kernel.ops[value].args;
        let Some(site) = sites.of(value).filter(|_| kernel.width(args[0]) == 1) else {
            forget(kernel, &mut known, value);
            continue;
        };
        let key = (site.place, site.base);
        let same = known.get(&key).and_then(|by_start| by_start.get(&site.start)).into_iter().flatten();
        let mut same = same.filter(|earlier| earlier.site.end == site.end);
        if site.is_store {
            let joins = |earlier: &&Known| {
                let is_certain = small_constant(kernel, args[0]) == Some(1);
                earlier.is_unread && (kernel.ops[earlier.site.value].args[1] == args[1] || is_certain)
            };
            if let Some(earlier) = same.find(joins) {
                changes.push((value, Change::Absorb(earlier.site.value)));
            }
        } else if let Some(source) = same.find(|earlier| covers(analysis, earlier.site.value, value)) {
            changes.push((value, Change::Take(source.site.value)));
            continue;
        }
        widest = widest.max(site.end - site.start);
        for (&other, by_start) in
            known.iter_mut().filter(|((place, _), _)| overlap(kernel, place, site.place))
        {
            let near =
                if other.1 == site.base { site.start - widest..site.end } else { i128::MIN..i128::MAX };
            for (_, entries) in by_start.range_mut(near) {
                entries.retain_mut(|entry| {
                    let meets = entry.site.may_meet(&site, kernel);
                    entry.is_unread &= !meets;
                    !(meets && site.is_store)
                });
            }
        }
        if site.is_store {
            known.retain(|&(place, base), _| base == site.base || !overlap(kernel, place, site.place));
        }
        if known.len() >= MOST_BASES {
            known.clear();
        }
        known
            .entry(key)
            .or_default()
            .entry(site.start)
            .or_default()
            .push(Known { site, is_unread: site.is_store });
    }
    changes
}

/// Bounds the time for each access.
const MOST_BASES: usize = 256;

fn implies(analysis: &Analysis, condition: Value, consequence: Value) -> bool {
    let known = analysis.implied(condition, true);
    let is_conjunction = |value: Value| analysis.kernel.ops[value].kind == OpKind::Binary(Binary::And);
    let holds = |value| known.contains(&(value, true));
    small_constant(analysis.kernel, consequence) == Some(1)
        || holds(consequence)
        || is_conjunction(consequence) && analysis.kernel.ops[consequence].args.iter().all(|&arg| holds(arg))
}

fn covers(analysis: &Analysis, earlier: Value, load: Value) -> bool {
    let [first, second] = [earlier, load].map(|access| analysis.kernel.ops[access].args[0]);
    implies(analysis, second, first)
}

/// Forgets what an effect that is not understood may have changed or seen.
fn forget(kernel: &Kernel, known: &mut Knowledge, effect: Value) {
    match kernel.ops[effect].kind.access() {
        Some(access) if access.order != Order::Volatile => known.retain(|(place, _), by_start| {
            let meets = overlap(kernel, place, &access.place);
            by_start.values_mut().flatten().for_each(|entry| entry.is_unread &= !meets);
            !(meets && is_store(kernel, effect))
        }),
        _ => known.clear(),
    }
}
