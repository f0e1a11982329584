//! Merges global accesses that lie side by side into one wide access, which takes one unit.

use std::collections::HashMap;

use weir_analysis::{Analysis, Dependence};
use weir_ir::{Access, Binary, Builder, Kernel, LoopId, OpKind, Order, Place, Stmt, Value};

use super::MOST_EFFECTS;
use super::site::{Site, Sites, common_lane, lanes};
use crate::build::{BuildAffine, effects_within};
use crate::rewrite_bodies;

const WIDEST_BYTES: i128 = 256;
/// The unused bytes that a load may span for each byte of use.
const SPARSEST: i128 = 3;
/// Bounds the time for each access.
const LONGEST_REACH: usize = 1024;
/// So many accesses pass through a cache far sooner than one goes to memory and back.
const MOST_CACHED: usize = 16;

/// Loads merge where the first stood.
pub(crate) fn merge_loads(kernel: &Kernel) -> Option<Kernel> {
    merge(kernel, false)
}

/// Stores merge where the last stood.
pub(crate) fn merge_stores(kernel: &Kernel) -> Option<Kernel> {
    merge(kernel, true)
}

fn merge(old: &Kernel, stores: bool) -> Option<Kernel> {
    let is_global = |&effect: &Value| {
        matches!(old.ops[effect].kind.access(), Some(Access { place: Place::Global(_), .. }))
    };
    effects_within(old, None)
        .into_iter()
        .filter(is_global)
        .filter(|&access| old.is_store(access) == stores)
        .nth(1)?;
    let analysis = Analysis::new(old);
    let mut sites = Sites::new(&analysis);
    let mut runs: Vec<_> =
        old.bodies().flat_map(|body| groups(&mut sites, body, stores)).flat_map(runs).collect();
    // Volatile stores keep their order, so only those that follow each other may merge.
    let ordered =
        effects_within(old, None).into_iter().filter(|&effect| is_volatile_output(&analysis, effect));
    let places: HashMap<_, _> = ordered.zip(0..).collect();
    runs.retain(|run| {
        run.windows(2)
            .all(|pair| places.get(&pair[0].value).is_none_or(|&later| later == places[&pair[1].value] + 1))
    });
    let mut rereads = HashMap::new();
    runs.retain(|run| {
        let Some(id) = analysis.nesting.of_value[run[0].value] else { return true };
        makes_natural_word(&analysis, run)
            || !*rereads
                .entry((id, run[0].place))
                .or_insert_with(|| rereads_few_words(&analysis, id, run[0].place))
    });
    let run_of: HashMap<_, _> =
        runs.iter().flat_map(|run| run.iter().map(move |site| (site.value, run))).collect();
    let mut kernel = old.clone();
    rewrite_bodies(&mut kernel, |b, stmt| {
        let Some((value, run)) = stmt.op().and_then(|value| run_of.get_key_value(&value)) else {
            return b.body.push(stmt);
        };
        if *value == run[0].value {
            if run[0].is_store { store(b, &analysis, run) } else { load(b, &analysis, run) }
        }
    });
    (!runs.is_empty()).then_some(kernel)
}

fn makes_natural_word(analysis: &Analysis, run: &[Site]) -> bool {
    let (start, end) = extent(run);
    let align =
        run.iter().filter(|site| site.start == start).map(|site| analysis.alignment(site.value)).max();
    weir_analysis::is_natural((end - start) as u64, align.unwrap_or(1))
}

/// Whether a loop has a few aligned accesses to a place, and may load what the iteration before stored.
/// The back end gives those a cache, which takes no misaligned access.
fn rereads_few_words(analysis: &Analysis, id: LoopId, place: &Place) -> bool {
    let kernel = analysis.kernel;
    let effects = effects_within(kernel, Some(id));
    let users: Vec<_> = effects.iter().copied().filter(|&it| analysis.place(it) == Some(place)).collect();
    let is_reread = |it: &Dependence| {
        (it.carrier, it.distance) == (Some(id), 1)
            && kernel.is_store(it.from)
            && !kernel.is_store(it.to)
            && users.contains(&it.to)
    };
    users.len() <= MOST_CACHED
        && effects.len() <= MOST_EFFECTS
        && users.iter().all(|&it| analysis.is_natural_word(it))
        && analysis.dependences_within(Some(id)).iter().any(is_reread)
}

fn is_volatile_output(analysis: &Analysis, access: Value) -> bool {
    let kernel = analysis.kernel;
    kernel.is_store(access)
        && kernel.is_volatile(access)
        && analysis.place(access).is_some_and(|place| analysis.is_restricted(place))
}

/// Sets of accesses that can all move to the first of their set.
fn groups<'a>(sites: &mut Sites<'a>, body: Option<LoopId>, stores: bool) -> Vec<Vec<Site<'a>>> {
    let kernel = sites.analysis.kernel;
    let mut stretches = vec![Vec::new()];
    for &stmt in kernel.body_of(body) {
        let site = match stmt {
            Stmt::Op(value)
                if kernel.ops[value].kind.access().is_none() && kernel.ops[value].kind != OpKind::Fence =>
            {
                continue;
            }
            Stmt::Op(value)
                if sites.analysis.is_volatile_input(value) || is_volatile_output(sites.analysis, value) =>
            {
                sites.of_any(value)
            }
            Stmt::Op(value) => sites.of(value),
            Stmt::Loop(_) => None,
        };
        match (site, stretches.last_mut()) {
            (Some(Site { place: Place::OnChip(_), .. }), _) => {}
            (Some(site), Some(stretch)) if stretch.len() < LONGEST_REACH => stretch.push(site),
            _ => stretches.push(site.into_iter().collect()),
        }
    }
    let mut groups = Vec::new();
    for mut stretch in stretches {
        if stores {
            stretch.reverse();
        }
        gather(sites.analysis, &stretch, stores, &mut groups);
    }
    groups
}

fn gather<'a>(analysis: &Analysis, stretch: &[Site<'a>], stores: bool, groups: &mut Vec<Vec<Site<'a>>>) {
    let kernel = analysis.kernel;
    let mut open = HashMap::<_, (usize, usize)>::new();
    for (at, site) in stretch.iter().enumerate().filter(|(_, site)| site.is_store == stores) {
        let is_free = |&&(first, _): &&(usize, usize)| {
            let passed = &stretch[first..at];
            !passed.iter().any(|other| (stores || other.is_store) && other.may_meet(site, kernel))
        };
        // Without a form for its offset, an access merges only with those enabled alike.
        let enable = analysis.offset(site.value).is_none().then_some(kernel.ops[site.value].args[0]);
        let key = (site.place, site.base, enable, kernel.is_volatile(site.value));
        match open.get(&key).filter(is_free) {
            Some(&(_, index)) => groups[index].push(*site),
            None => {
                open.insert(key, (at, groups.len()));
                groups.push(vec![*site]);
            }
        }
    }
}

/// Splits a group into runs that are worth one access. Each keeps its order.
fn runs(group: Vec<Site>) -> Vec<Vec<Site>> {
    let mut order: Vec<_> = (0..group.len()).collect();
    order.sort_by_key(|&index| group[index].start);
    let mut runs: Vec<Vec<usize>> = Vec::new();
    let (mut start, mut end) = (0, 0);
    for index in order {
        let site = group[index];
        let most_gap = if site.is_store { 0 } else { SPARSEST * (site.end - site.start) };
        match runs.last_mut() {
            Some(run) if site.start - end <= most_gap && site.end - start <= WIDEST_BYTES => {
                run.push(index);
                end = end.max(site.end);
            }
            _ => {
                runs.push(vec![index]);
                (start, end) = (site.start, site.end);
            }
        }
    }
    runs.retain(|run| run.len() > 1);
    runs.iter_mut().for_each(|run| run.sort_unstable());
    runs.into_iter().map(|run| run.into_iter().map(|index| group[index]).collect()).collect()
}

fn extent(run: &[Site]) -> (i128, i128) {
    run.iter().fold((i128::MAX, i128::MIN), |(start, end), site| (start.min(site.start), end.max(site.end)))
}

/// The address of the run's first byte. `is_sure` says that the leader is enabled if any is.
fn address(
    b: &mut Builder,
    analysis: &Analysis,
    run: &[Site],
    is_sure: bool,
    order: Order,
) -> (Value, Access) {
    let (leader, (start, _)) = (run[0], extent(run));
    let own = analysis.kernel.ops[leader.value].args[1];
    let mut aligns = run.iter().map(|site| {
        let distance = 1u32 << (site.start - start).trailing_zeros().min(30);
        analysis.alignment(site.value).min(distance)
    });
    let align = if is_sure { aligns.next() } else { aligns.min() }.unwrap_or(1);
    // A disabled access may have any address, so then that of the run is built from its form.
    let address = match analysis.offset(leader.value).filter(|_| !is_sure) {
        Some(offset) => b.address(analysis, leader.value, &(offset + (start - leader.start))),
        None => b.with_number(Binary::Add, own, start - leader.start),
    };
    (address, Access { place: leader.place.clone(), align, order })
}

fn load(b: &mut Builder, analysis: &Analysis, run: &[Site]) {
    let ops = &analysis.kernel.ops;
    let (leader, (start, end)) = (run[0].value, extent(run));
    let own = analysis.implied(ops[leader].args[0], true);
    let mut common = own.clone();
    for site in run {
        let literals = analysis.implied(ops[site.value].args[0], true);
        common.retain(|literal| literals.contains(literal));
    }
    let is_sure = common == own || analysis.kernel.constant(ops[leader].args[0]).is_some();
    let enable = if is_sure { ops[leader].args[0] } else { b.all_of(&common) };
    let is_plain =
        |site: &Site| ops[site.value].args[0] == enable && ops[site.value].kind == ops[leader].kind;
    let keeps_order = run.iter().all(is_plain) || analysis.kernel.is_volatile(leader);
    let order = ops[leader].kind.access().filter(|_| keeps_order).map_or(Order::Speculative, |it| it.order);
    let (address, access) = address(b, analysis, run, is_sure, order);
    let whole = b.op(OpKind::Load(access), &[enable, address], (end - start) as u32 * 8);
    for site in run {
        let part = b.extract(whole, (site.start - start) as u32 * 8, ops[site.value].width);
        b.redefine(site.value, part);
    }
}

fn store(b: &mut Builder, analysis: &Analysis, run: &[Site]) {
    let ops = &analysis.kernel.ops;
    let mut parts = run.to_vec();
    parts.sort_by_key(|site| site.start);
    let first_enable = ops[run[0].value].args[0];
    let is_sure =
        b.width(first_enable) == 1 && run.iter().all(|site| ops[site.value].args[0] == first_enable);
    let lane = common_lane(analysis.kernel, run.iter().map(|site| site.value));
    let lanes: Vec<_> =
        parts.iter().filter(|_| !is_sure).flat_map(|site| lanes(b, site.value, lane)).collect();
    let enable = if is_sure { first_enable } else { b.concat(&lanes) };
    let data = b.concat(&parts.iter().map(|site| ops[site.value].args[2]).collect::<Vec<_>>());
    let order = if analysis.kernel.is_volatile(run[0].value) { Order::Volatile } else { Order::Plain };
    let (address, access) = address(b, analysis, run, is_sure, order);
    b.op(OpKind::Store(access), &[enable, address, data], 0);
}
