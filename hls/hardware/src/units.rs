//! Fits a load or store unit to each access of global memory.

use std::collections::BTreeMap;

use weir_analysis::{Analysis, Stride};
use weir_ir::{LoopId, Order, Value};
use weir_rtl::global::{LoadSpec, Pattern, Reuse, SharedCache, StoreSpec, Unit, load, store};

use crate::Input;
use crate::cluster::Clusters;
use crate::graph::{ALWAYS, Graph, LevelId, LinkId, LinkKind, ROOT};
use crate::lower::FLAG;

/// Reuse from further back than this is beyond any unit's cache.
const FARTHEST_REUSE: u64 = 100 << 10;

/// An access that shares a cache has a unit with no hardware of its own.
pub fn choose(
    input: &Input,
    graph: &Graph,
    clusters: &Clusters,
) -> (BTreeMap<LinkId, Unit>, Vec<SharedCache>) {
    let analysis = &input.analysis;
    // Another kernel may close a recurrence.
    let has_channels = graph.links.values().any(|link| matches!(link.kind, LinkKind::ChannelRead(_)));
    let mut units = BTreeMap::new();
    // Caches must not be why a design does not fit.
    let mut rams = 0;
    for (id, link) in graph.links.iter() {
        let (LinkKind::Load(access) | LinkKind::Store(access), Some(send)) = (link.kind, link.send) else {
            continue;
        };
        let (level, args) = (graph.level_of(send), &graph.nodes[send].args);
        let loops_inside = |outer: Option<LevelId>| -> Vec<_> {
            let levels = graph.ancestry(level).into_iter().take_while(|&level| Some(level) != outer);
            let loops = levels.filter_map(|level| graph.levels[level].source);
            loops.filter(|&id| analysis.trips(id).at_most != Some(1)).collect()
        };
        let (loops, remembered) = (loops_inside(None), loops_inside(link.refreshed_in));
        let (align, once) = (analysis.alignment(access), level == ROOT);
        let (pattern, streams) = (pattern(analysis, access, &loops), graph.levels[level].interleaving.runs);
        let unit = if link.kind == LinkKind::Load(access) {
            let (bytes, reuse) = (input.kernel.width(access) / 8, reuse(analysis, access, &remembered));
            let awaited = has_channels
                || clusters.of[send].is_some_and(|home| clusters.all[home].is_elastic)
                || graph.ancestry(level).into_iter().any(|level| graph.levels[level].is_interleaved());
            let cacheable = args[FLAG] != ALWAYS && rams < input.target.device.resources.rams / 2;
            load(&LoadSpec { bytes, align, pattern, streams, reuse, cacheable, awaited, once }, input.target)
        } else {
            let [lanes, bits] = [args[1], args[4]].map(|arg| graph.nodes[arg].width);
            // A unit for one rising stream is the one that never reorders.
            let is_volatile =
                input.kernel.ops[access].kind.access().is_some_and(|own| own.order == Order::Volatile);
            let (pattern, streams) = if is_volatile { (Pattern::Sequential, 1) } else { (pattern, streams) };
            store(&StoreSpec { bytes: bits / 8, align, pattern, streams, once, lanes }, input.target)
        };
        rams += unit.cell.area.rams;
        units.insert(id, unit);
    }
    let mut caches = Vec::new();
    for members in &graph.caches {
        let size = |link: &LinkId| match graph.links[*link].kind {
            LinkKind::Load(access) | LinkKind::Store(access) => analysis.bytes(access) as u32,
            _ => 0,
        };
        caches.push(SharedCache::new(&members.iter().map(size).collect::<Vec<_>>(), input.target));
        let description = format!(
            "through a cache of {} bytes, which {} accesses share because they depend on each other",
            SharedCache::CAPACITY_BYTES,
            members.len()
        );
        for &id in members {
            let latency = 1 + if matches!(graph.links[id].kind, LinkKind::Load(_)) {
                SharedCache::LOAD_LATENCY
            } else {
                0
            };
            let (cell, bus) = Default::default();
            units.insert(
                id,
                Unit { cell, latency, hit_latency: latency, description: description.clone(), bus },
            );
        }
    }
    (units, caches)
}

/// `loops` are innermost first.
fn pattern(analysis: &Analysis, access: Value, loops: &[LoopId]) -> Pattern {
    let mut strides = loops.iter().map(|&id| analysis.stride(access, id));
    match strides.find(|stride| *stride != Stride::Constant(0)) {
        None => Pattern::Sequential,
        Some(Stride::Constant(bytes)) if (1..=2 * analysis.bytes(access) as i64).contains(&bytes) => {
            Pattern::Sequential
        }
        Some(Stride::Unknown) => Pattern::Irregular,
        Some(_) => Pattern::Strided,
    }
}

/// A loop comes back to data where it moves the address less far than the loops inside it do.
fn reuse(analysis: &Analysis, access: Value, loops: &[LoopId]) -> Reuse {
    let mut reuse = Reuse::None;
    let mut inner_strides = Vec::new();
    for pair in loops.windows(2) {
        let [inner, stride] = [pair[0], pair[1]].map(|id| analysis.stride(access, id));
        inner_strides.push(inner);
        let covered = analysis.footprint(access, pair[0]);
        let returns = match stride {
            Stride::Constant(bytes) => covered.is_none_or(|covered| bytes.unsigned_abs() < covered),
            Stride::Invariant(_) => inner_strides.contains(&stride),
            Stride::Unknown => true,
        };
        reuse = match covered {
            _ if !returns => reuse,
            Some(bytes) if bytes <= FARTHEST_REUSE => Reuse::Footprint(bytes),
            Some(_) if reuse != Reuse::None => return reuse,
            _ => return Reuse::Unknown,
        };
    }
    reuse
}
