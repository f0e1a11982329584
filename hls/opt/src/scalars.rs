//! Unrolls short loops unasked, so that the small arrays that they index become plain values.

use weir_analysis::Analysis;
use weir_ir::{Exit, Kernel, LoopId, Unroll, Value};

use crate::registers::{accesses_by_memory, promote_arrays};
use crate::unroll::unroll;

const MOST_ELEMENTS: u64 = 80;
/// A loop with no more iterations than this is unrolled whatever it indexes.
const TINY_TRIPS: u64 = 4;
/// What one loop may grow to.
const MOST_OPERATIONS: u64 = 6000;

/// Takes and gives a normalised kernel, with its loops numbered anew. `None` if nothing is short.
pub fn unroll_short_loops(kernel: &Kernel) -> Option<Kernel> {
    let analysis = Analysis::new(kernel);
    let all = kernel.loops_inside(None);
    if all.iter().any(|&id| kernel.loops[id].pragmas.ii.is_some()) {
        return None;
    }
    let fits = |chosen: &[LoopId]| {
        let size = |&id: &LoopId| unrolled_size(&analysis, id, chosen);
        chosen.iter().all(|id| size(id).is_some_and(|size| size <= MOST_OPERATIONS))
    };
    let arrays = accesses_by_memory(kernel)
        .into_iter()
        .filter(|&(id, _)| kernel.memories[id].bytes <= MOST_ELEMENTS * kernel.memories[id].element_bytes);
    let for_arrays = arrays.filter_map(|(_, accesses)| indexing_loops(&analysis, &accesses));
    let is_tiny = |&&id: &&LoopId| {
        analysis.depth(Some(id)) > 1 && analysis.trips(id).constant.is_some_and(|trips| trips <= TINY_TRIPS)
    };
    let mut chosen: Vec<LoopId> = Vec::new();
    for more in for_arrays.chain(all.iter().rev().filter(is_tiny).map(|&id| vec![id])) {
        let together = [chosen.as_slice(), &more].concat();
        if fits(&together) {
            chosen = together;
        }
    }
    if chosen.is_empty() {
        return None;
    }
    let mut marked = kernel.clone();
    for id in all {
        // What was unrolled in part must not be so again.
        let wish = &mut marked.loops[id].pragmas.unroll;
        *wish = if chosen.contains(&id) { Some(Unroll::Full) } else { wish.map(|_| Unroll::By(1)) };
    }
    promote_arrays(unroll(marked, &[]).ok()?, &[]).ok()
}

/// The loops whose counters the addresses, and the counts of those loops, are made of, if that is all.
fn indexing_loops(analysis: &Analysis, accesses: &[Value]) -> Option<Vec<LoopId>> {
    let kernel = analysis.kernel;
    let mut pending: Vec<Value> = accesses.iter().map(|&access| kernel.ops[access].args[1]).collect();
    let (mut seen, mut loops) = (rustc_hash::FxHashSet::default(), Vec::new());
    while let Some(value) = pending.pop() {
        let op = &kernel.ops[value];
        if !seen.insert(value) || kernel.constant(value).is_some() {
            continue;
        }
        if let Some(id) = analysis.counted_loop(value) {
            let Exit::Count(count) = kernel.loops[id].exit else { return None };
            loops.push(id);
            pending.push(count);
        } else if op.kind.is_pure() && !op.args.is_empty() {
            pending.extend(&op.args);
        } else {
            return None;
        }
    }
    Some(loops)
}

/// `None` if the loop must stay, or holds one that does.
fn unrolled_size(analysis: &Analysis, id: LoopId, chosen: &[LoopId]) -> Option<u64> {
    let (kernel, it) = (analysis.kernel, &analysis.kernel.loops[id]);
    let is_quiet = |value: Value| {
        let kind = &kernel.ops[value].kind;
        kind.is_pure() || kind.access().is_some() && !kernel.is_volatile(value)
    };
    let is_free = !it.pragmas.is_tuned() && it.pragmas.ivdep.is_empty() && !it.parallel;
    (is_free && chosen.contains(&id) && kernel.own_ops(id).all(is_quiet)).then_some(())?;
    let inner: Option<u64> = kernel.children(Some(id)).map(|id| unrolled_size(analysis, id, chosen)).sum();
    analysis
        .trips(id)
        .at_most?
        .checked_mul(inner? + kernel.own_ops(id).count() as u64)
        .filter(|&n| n < 1 << 32)
}
