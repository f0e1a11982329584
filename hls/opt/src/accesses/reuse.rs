//! Gives a load the data of earlier accesses to the same bytes, and joins a store to a later one.

use std::collections::{BTreeMap, HashMap, HashSet};

use weir_analysis::Analysis;
use weir_ir::{Binary, Builder, Kernel, LoopId, OpKind, Order, Place, Stmt, Value};

use super::site::{Site, Sites, overlap};
use crate::build::effects_within;
use crate::rewrite_bodies;

/// Bounds the time for each access.
const MOST_BASES: usize = 256;

#[derive(Default)]
struct Changes {
    /// The access before each, to the same bytes, where that tells what they hold.
    after: HashMap<Value, Value>,
    /// Loads that take their data from the access before.
    served: HashSet<Value>,
    /// Loads that lose their enable, so as to serve later ones.
    eager: HashSet<Value>,
    /// For a store, the earlier one that it also writes for.
    absorbed: HashMap<Value, Value>,
}

/// `None` if there is nothing to do.
pub fn reuse_data(old: &Kernel) -> Option<Kernel> {
    let analysis = Analysis::new(old);
    let (mut sites, mut changes) = (Sites::new(&analysis), Changes::default());
    old.bodies().for_each(|body| scan(&mut sites, body, &mut changes));
    if changes.served.is_empty() && changes.absorbed.is_empty() {
        return None;
    }
    let dropped: HashSet<_> = changes.absorbed.values().collect();
    let (mut kernel, mut contents) = (old.clone(), HashMap::new());
    rewrite_bodies(&mut kernel, |b, stmt| {
        let Stmt::Op(value) = stmt else { return b.body.push(stmt) };
        let before = changes.after.get(&value).map(|earlier| contents[earlier]);
        match (&old.ops[value].kind, old.ops[value].args.as_slice(), before) {
            (OpKind::Load(_), _, Some(before)) if changes.served.contains(&value) => {
                return b.redefine(value, before);
            }
            (OpKind::Load(_), ..) => _ = contents.insert(value, value),
            (OpKind::Store(_), &[enable, _, data], _) => {
                contents.insert(value, before.map_or(data, |before| b.select(enable, data, before)));
            }
            _ => {}
        }
        if changes.eager.contains(&value) {
            make_eager(b, value);
        }
        changes.absorbed.get(&value).into_iter().for_each(|&earlier| absorb(b, value, earlier));
        if !dropped.contains(&value) {
            b.body.push(stmt);
        }
    });
    Some(kernel)
}

fn make_eager(b: &mut Builder, load: Value) {
    b.kernel.ops[load].args[0] = b.number(1, 1);
    if let OpKind::Load(access) = &mut b.kernel.ops[load].kind {
        access.order = Order::Speculative;
    }
}

fn absorb(b: &mut Builder, later: Value, earlier: Value) {
    let [first, second] = [earlier, later].map(|store| b.kernel.ops[store].args.clone());
    let args =
        [b.binary(Binary::Or, first[0], second[0]), second[1], b.select(second[0], second[2], first[2])];
    b.kernel.ops[later].args = args[..].into();
}

/// The last access to some bytes, which nothing else has written since.
#[derive(Clone, Copy)]
struct Known<'k> {
    site: Site<'k>,
    /// The bytes are known if this access was enabled. Only stores have followed it.
    origin: Value,
    /// It is a store, whose bytes nothing may have read.
    is_unread: bool,
}

/// By place and base, then by the first byte and the end.
type Knowledge<'k> = HashMap<(&'k Place, usize), BTreeMap<(i128, i128), Known<'k>>>;

fn scan(sites: &mut Sites, body: Option<LoopId>, changes: &mut Changes) {
    let (analysis, kernel) = (sites.analysis, sites.analysis.kernel);
    let (mut known, mut widest) = (Knowledge::new(), 0);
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
        let Some(site) = sites.of(value).filter(|_| kernel.width(kernel.ops[value].args[0]) == 1) else {
            forget(kernel, &mut known, value);
            continue;
        };
        let (key, bytes) = ((site.place, site.base), (site.start, site.end));
        let earlier = known.get(&key).and_then(|by_bytes| by_bytes.get(&bytes));
        let Some(origin) = earlier.map_or(Some(value), |earlier| changes.follow(analysis, earlier, site))
        else {
            continue;
        };
        widest = widest.max(site.end - site.start);
        known.retain(|&(place, base), by_bytes| {
            if !overlap(kernel, place, site.place) {
                return true;
            }
            let near = if base == site.base { site.start - widest..site.end } else { i128::MIN..i128::MAX };
            let mut overwritten = Vec::new();
            for (&bytes, entry) in by_bytes.range_mut((near.start, i128::MIN)..(near.end, i128::MIN)) {
                if (site.is_store || entry.is_unread) && entry.site.may_meet(&site, kernel) {
                    entry.is_unread = false;
                    overwritten.extend(site.is_store.then_some(bytes));
                }
            }
            overwritten.iter().for_each(|bytes| _ = by_bytes.remove(bytes));
            !by_bytes.is_empty()
        });
        if known.len() >= MOST_BASES {
            known.clear();
        }
        known.entry(key).or_default().insert(bytes, Known { site, origin, is_unread: site.is_store });
    }
}

impl Changes {
    /// Gives the origin of what is known afterwards, or `None` for a load that is served.
    fn follow(&mut self, analysis: &Analysis, earlier: &Known, site: Site) -> Option<Value> {
        let ops = &analysis.kernel.ops;
        let (value, args) = (site.value, &ops[site.value].args);
        // An address is only sure to be right where its own access is enabled.
        let shares_address = |other: Value| ops[other].args[1] == args[1];
        let is_enabled_with = |other: Value| analysis.implies(args[0], ops[other].args[0]);
        if site.is_store {
            let is_certain = analysis.kernel.is_true(args[0]);
            if earlier.is_unread && (is_certain || shares_address(earlier.site.value)) {
                self.absorbed.insert(value, earlier.site.value);
            }
            self.after.insert(value, earlier.site.value);
            return Some(if is_certain { value } else { earlier.origin });
        }
        if !is_enabled_with(earlier.site.value) && !is_enabled_with(earlier.origin) {
            let is_aligned =
                1u64 << analysis.low_zeros(args[1]).min(32) >= analysis.alignment(earlier.origin).into();
            let is_free = matches!(site.place, Place::OnChip(_)) && !analysis.kernel.is_store(earlier.origin);
            if !(is_free && is_aligned && shares_address(earlier.origin)) {
                return Some(value);
            }
            self.eager.insert(earlier.origin);
        }
        self.after.insert(value, earlier.site.value);
        self.served.insert(value);
        None
    }
}

/// Forgets what an effect that is not understood may have changed or seen.
fn forget(kernel: &Kernel, known: &mut Knowledge, effect: Value) {
    match kernel.ops[effect].kind.access() {
        Some(access) if access.order != Order::Volatile => known.retain(|(place, _), by_bytes| {
            let meets = overlap(kernel, place, &access.place);
            by_bytes.values_mut().for_each(|entry| entry.is_unread &= !meets);
            !(meets && kernel.is_store(effect))
        }),
        _ => known.clear(),
    }
}
