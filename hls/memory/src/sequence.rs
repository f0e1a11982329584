//! Which accesses of an array can never want a port in the same cycle, because a chain of
//! dependences holds each instance of one apart from each instance of the other.

use std::collections::{BTreeSet, HashMap};

use fixedbitset::FixedBitSet;
use weir_analysis::{Analysis, Dependence};
use weir_ir::{LoopId, Value};

/// The dependences among an array's accesses, each of which is known by its place in program order.
pub struct Waits {
    count: usize,
    /// What an access waits for: within an iteration, or in the one before of that loop.
    sources: HashMap<(usize, Option<LoopId>), Vec<usize>>,
    repeats: Vec<Repeat>,
}

/// A loop that may run more than once.
struct Repeat {
    id: LoopId,
    inside: FixedBitSet,
    /// Each iteration waits for a free copy of the array.
    takes_copies: bool,
}

/// For each access, all that it follows.
type Follows = Vec<FixedBitSet>;

pub struct Sequence<'w> {
    /// Within one iteration of the loops around both.
    follows: Follows,
    /// In the iteration before.
    repeats: Vec<(&'w Repeat, Follows)>,
}

impl Waits {
    pub fn new(
        analysis: &Analysis,
        dependences: &[Dependence],
        accesses: &[Value],
        fresh_in: Option<LoopId>,
    ) -> Self {
        let count = accesses.len();
        let places: HashMap<_, _> = accesses.iter().copied().zip(0..).collect();
        let mut sources: HashMap<_, Vec<usize>> = HashMap::new();
        for dependence in dependences.iter().filter(|dependence| dependence.distance <= 1) {
            if let (Some(&from), Some(&to)) = (places.get(&dependence.from), places.get(&dependence.to))
                && (from < to || dependence.carrier.is_some())
            {
                sources.entry((to, dependence.carrier)).or_default().push(from);
            }
        }
        let body = |place: usize| analysis.nesting.of_value[accesses[place]];
        let repeat = |id: LoopId| Repeat {
            id,
            inside: (0..count).filter(|&place| analysis.is_within(body(place), id)).collect(),
            takes_copies: fresh_in.is_some_and(|fresh| analysis.is_within(Some(fresh), id)),
        };
        let loops: BTreeSet<_> = (0..count).flat_map(|place| analysis.nesting.path(body(place))).collect();
        let repeated = loops.into_iter().filter(|&id| analysis.trips(id).may_exceed(1));
        Self { count, sources, repeats: repeated.map(repeat).collect() }
    }

    /// The hardware keeps no order between banks, so a chain counts only among one bank's accesses.
    pub fn among(&self, bank: &BTreeSet<usize>) -> Sequence<'_> {
        let sources = |to: usize, carrier| {
            let all = self.sources.get(&(to, carrier)).into_iter().flatten().copied();
            all.filter(|from| bank.contains(from))
        };
        let nothing = || vec![FixedBitSet::new(); self.count];
        let reached = |to: usize, carrier, follows: &Follows| {
            let mut all: FixedBitSet = sources(to, carrier).collect();
            sources(to, carrier).for_each(|from| all.union_with(&follows[from]));
            all
        };
        let mut follows = nothing();
        for &to in bank {
            follows[to] = reached(to, None, &follows);
        }
        let across = |repeat: &Repeat| {
            let mut carried = nothing();
            for &to in bank {
                let mut all = reached(to, Some(repeat.id), &follows);
                sources(to, None).for_each(|from| all.union_with(&carried[from]));
                carried[to] = all;
            }
            carried
        };
        Sequence { repeats: self.repeats.iter().map(|repeat| (repeat, across(repeat))).collect(), follows }
    }
}

impl Sequence<'_> {
    pub fn holds_apart(&self, a: usize, b: usize, copies: u32) -> bool {
        let (first, second) = (a.min(b), a.max(b));
        let mut around = self.repeats.iter().filter(|(it, _)| it.inside.contains(a) && it.inside.contains(b));
        self.follows[second].contains(first)
            && around
                .all(|(it, next)| if it.takes_copies { copies == 1 } else { next[first].contains(second) })
    }
}
