//! Gives an innermost loop a parallel copy, for the runs in which the stretches of memory that it walks
//! lie apart. Only a test can tell that of swapped pointers, or of offsets that are arguments.

use std::collections::{BTreeMap, BTreeSet};

use weir_analysis::{Affine, OFFSET_BITS, Stride};
use weir_ir::{Binary, Builder, Compare, Exit, Kernel, LoopId, Place, Sign, Value};

use crate::emit::{self, Emit};
use crate::nest::Nest;
use crate::promote::promote;
use crate::recast::each_nest;
use crate::{promise, version};

/// A shorter run takes longer to reach memory than to pass through the cache that the loop as written has.
const SHORTEST_RUN: u64 = 48;
const MOST_TESTS: usize = 16;
/// It holds any count times any stride.
const LENGTH_BITS: u32 = 97;

/// The accesses whose addresses are a constant apart, by what the addresses have in common.
type Streams = BTreeMap<Affine, Stream>;

struct Stream {
    stride: i128,
    /// In one iteration.
    start: i128,
    end: i128,
}

struct Candidate {
    id: LoopId,
    count: Value,
    streams: Streams,
    pairs: BTreeSet<[Affine; 2]>,
    /// Where the tests hold.
    written_once: Vec<Place>,
}

/// Looks only into the given outermost loops.
pub fn test_streams(old: &Kernel, outermost: &[LoopId]) -> Option<Kernel> {
    each_nest(old, outermost, |&Nest { kernel, root, .. }| {
        // An offset that each iteration loads is known to a test only once it is loaded before the loop.
        let held = promote(kernel.clone(), root);
        held.is_outermost(root).then(|| with_tests(&Nest::new(&held, root)))?
    })
}

fn with_tests(nest: &Nest) -> Option<Kernel> {
    let candidates: Vec<_> = nest.loops.iter().filter_map(|&id| Candidate::of(nest, id)).collect();
    let mut kernel = candidates.first().map(|_| nest.kernel.clone())?;
    // Beside its copy a loop starts each run with an empty cache, so short runs get a nest without one.
    let sized: Vec<_> = candidates
        .iter()
        .filter(|it| it.id != nest.root && nest.analysis.level(it.count).is_none())
        .collect();
    if sized.iter().any(|it| nest.kernel.constant(it.count).is_none()) {
        version::fork_rarely(&mut kernel, nest.root, |b| sized.iter().map(|it| it.is_long(b)).collect());
    }
    for candidate in &candidates {
        version::fork_rarely(&mut kernel, candidate.id, |b| candidate.tests(b, nest));
        let fast = &mut kernel.loops[candidate.id];
        (fast.parallel, fast.pragmas.written_once) = (true, candidate.written_once.clone());
    }
    Some(weir_opt::simplify(&kernel))
}

impl Candidate {
    fn of(nest: &Nest, id: LoopId) -> Option<Self> {
        let (kernel, analysis) = (nest.kernel, &nest.analysis);
        let Exit::Count(count) = kernel.loops[id].exit else { return None };
        let has_few_runs =
            nest.parent(id) == Some(nest.root) && matches!(kernel.loops[nest.root].exit, Exit::While(_));
        let is_worth_it = kernel.is_innermost(id)
            && kernel.width(count) <= u64::BITS
            && nest.fixed_order(id).is_none()
            && analysis.trips(id).may_exceed(SHORTEST_RUN - 1)
            && (analysis.level(count).is_none() || has_few_runs)
            // Arguments that may be one buffer are tested at launch.
            && nest.carried_by(id).any(|it| analysis.place(it.from) == analysis.place(it.to));
        is_worth_it.then_some(())?;

        let (mut streams, mut pairs) = (Streams::new(), BTreeSet::new());
        let mut untested = Vec::new();
        for dependence in nest.inside(id) {
            let ends =
                [dependence.from, dependence.to].map(|access| Stream::add(&mut streams, nest, id, access));
            // Where counters alone set the distance, the analysis is right.
            let is_unknown =
                |a: &Affine, b| (a - b).atoms().any(|atom| analysis.counted_loop(atom).is_none());
            match ends {
                [Some(a), Some(b)] if is_unknown(&a, &b) => {
                    _ = pairs.insert([a.clone().min(b.clone()), a.max(b)])
                }
                _ if dependence.carrier.is_none() => untested.push(dependence),
                _ => return None,
            }
        }
        let written_once = promise::written_once(nest, id, untested);
        (pairs.len() <= MOST_TESTS).then_some(Self { id, count, streams, pairs, written_once })
    }

    fn is_long(&self, b: &mut Builder) -> Value {
        let count = b.recompute(self.count);
        let (least, count) =
            (b.number(SHORTEST_RUN.into(), u64::BITS), b.resize(count, Sign::Unsigned, u64::BITS));
        b.compare(Compare::LessOrEqual(Sign::Unsigned), least, count)
    }

    fn tests(&self, b: &mut Builder, nest: &Nest) -> Vec<Value> {
        let count = b.resize(self.count, Sign::Unsigned, LENGTH_BITS);
        let steps = b.plus(count, -1);
        let mut extents = BTreeMap::new();
        for (form, stream) in &self.streams {
            let first =
                form.substitute(nest.kernel.loops[self.id].counter, &Affine::default()) + stream.start;
            let mut lowest = emit::evaluate(b, &nest.analysis, &first, OFFSET_BITS);
            let walked = b.scaled(steps, stream.stride.abs());
            if stream.stride < 0 {
                let walked = b.extract(walked, 0, OFFSET_BITS);
                lowest = b.binary(Binary::Sub, lowest, walked);
            }
            extents.insert(form, (lowest, b.plus(walked, stream.end - stream.start)));
        }
        let mut tests = vec![self.is_long(b)];
        for [one, other] in self.pairs.iter().flat_map(|[a, b]| [[a, b], [b, a]]) {
            let ((lowest, length), (next, _)) = (extents[one], extents[other]);
            let room = b.binary(Binary::Sub, next, lowest);
            let room = b.resize(room, Sign::Unsigned, LENGTH_BITS);
            tests.push(b.compare(Compare::LessOrEqual(Sign::Unsigned), length, room));
        }
        tests
    }
}

impl Stream {
    /// Gives the key of the access's stream, if it has one.
    fn add(streams: &mut Streams, nest: &Nest, id: LoopId, access: Value) -> Option<Affine> {
        let analysis = &nest.analysis;
        let (Some(Place::Global(_)), Stride::Constant(stride)) =
            (analysis.place(access), analysis.stride(access, id))
        else {
            return None;
        };
        let (address, stride) = (analysis.address(access), i32::try_from(stride).ok()?.into());
        (analysis.address_bits(access) >= OFFSET_BITS).then_some(())?;
        let start = i128::from(address.constant as i32);
        let (key, end) = (address.without_constant(), start + i128::from(analysis.bytes(access)));
        let stream = streams.entry(key.clone()).or_insert(Self { stride, start, end });
        (stream.start, stream.end) = (stream.start.min(start), stream.end.max(end));
        Some(key)
    }
}
