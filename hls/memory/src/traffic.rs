//! What an array's accesses ask of its banks under one layout.
//!
//! An access becomes requests for whole words. Requests of one stage whose banks move together, and
//! start apart, can never meet: they form a bundle, which takes one site of each bank in its reach.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use indexmap::IndexMap;
use num_integer::gcd;

use crate::algebra::{Algebra, Expr};
use crate::array::Array;
use crate::layout::{Layout, Motion, MotionShape};

/// The accesses of an array, cut into words of one size.
pub struct Words {
    pub requests: Vec<Request>,
    /// For each of [`Array::uses`].
    pub placements: Vec<Placement>,
    /// Those that one bit of a word's enable covers.
    pub lane_bytes: u64,
    /// The two-way multiplexers, of one bit each, that move data within words.
    pub selects: u64,
}

/// One word, for all accesses of a stage that touch it.
pub struct Request {
    pub word: Expr,
    pub writes: bool,
    pub body: usize,
    pub stage: usize,
    /// Each use, and which of its words this is.
    pub parts: Vec<(usize, usize)>,
}

/// An access starts `start + step * amount` bytes into the first of its requests.
pub struct Placement {
    pub requests: Vec<usize>,
    pub start: u64,
    pub step: u64,
    pub amount: Expr,
    /// The amount is below this.
    pub reach: u64,
}

impl Words {
    pub fn new(algebra: &mut Algebra, array: &Array, word_bytes: u64) -> Self {
        let mut requests: IndexMap<_, Request> = IndexMap::new();
        let (mut placements, mut lane_bytes) = (Vec::new(), i128::from(word_bytes));
        let mut shifters = HashMap::new();
        for (index, access) in array.uses.iter().enumerate() {
            let (first, offset) = algebra.divide(access.address, word_bytes.into());
            let (range, step) = (algebra.range(offset), algebra.step(offset, word_bytes.into()));
            let (amount, _) = algebra.divide(offset + -range.min, step);
            let reach = ((range.max - range.min) / step) as u64 + 1;
            let request = |part: usize| {
                let (word, writes, body, stage) =
                    (first + part as i128, access.writes, access.body, access.stage);
                let entry = requests.entry((stage, writes, word));
                let request = entry.index();
                entry
                    .or_insert(Request { word, writes, body, stage, parts: Vec::new() })
                    .parts
                    .push((index, part));
                request
            };
            let count = (range.max as u64 + access.bytes).div_ceil(word_bytes) as usize;
            let (start, step) = (range.min as u64, step as u64);
            let placement =
                Placement { requests: (0..count).map(request).collect(), start, step, amount, reach };
            if access.writes {
                lane_bytes =
                    [access.lane_bytes, start, step].into_iter().fold(lane_bytes, |a, b| gcd(a, b.into()));
            }
            let shared_by = (placement.requests[0], amount, access.writes.then_some(index));
            let selects = shifters.entry(shared_by).or_insert(0);
            *selects = placement.selects(access.bytes, access.writes).max(*selects);
            placements.push(placement);
        }
        let selects = shifters.values().sum();
        Self {
            requests: requests.into_values().collect(),
            placements,
            lane_bytes: lane_bytes as u64,
            selects,
        }
    }
}

impl Placement {
    pub fn amount_bits(&self) -> u32 {
        self.reach.next_power_of_two().ilog2()
    }

    /// A store that is no longer than a step goes to every place at once, and only its enable moves.
    pub fn is_repeated(&self, bytes: u64) -> bool {
        bytes <= self.step
    }

    fn selects(&self, bytes: u64, writes: bool) -> u64 {
        if writes && self.is_repeated(bytes) {
            return self.reach - 1;
        }
        (0..self.amount_bits()).map(|bit| 8 * (bytes.max(self.step) + self.step * ((1 << bit) - 1))).sum()
    }
}

pub struct Bundle {
    /// In the order of the route's starts.
    pub requests: Vec<usize>,
    pub motions: Vec<Motion>,
    pub route: Rc<Route>,
}

/// The crossbar of a bundle: a rank of two-way switches for each bit of each motion's amount.
pub struct Route {
    pub starts: Vec<u64>,
    /// Ascending.
    pub banks: Vec<u64>,
    /// The switches that choose between two requests on their way in, and between two words on
    /// their way back.
    merges: u64,
    forks: u64,
}

impl Route {
    fn new(starts: &[u64], shapes: &[MotionShape]) -> Self {
        let mut places: BTreeSet<u64> = starts.iter().copied().collect();
        let (mut merges, mut forks) = (0, 0);
        for &shape in shapes {
            let before = places.clone();
            for bit in 0..shape.amount_bits() {
                let moved: Vec<_> = places.iter().map(|&place| shape.apply(place, 1 << bit)).collect();
                forks += moved.len() as u64;
                merges += moved.into_iter().filter(|&place| !places.insert(place)).count() as u64;
            }
            if !shape.reach.is_power_of_two() {
                let reached = |&place: &u64| (0..shape.reach).map(move |amount| shape.apply(place, amount));
                places = before.iter().flat_map(reached).collect();
            }
        }
        let merges = if starts.len() > 1 { merges } else { 0 };
        Self { starts: starts.to_vec(), banks: places.into_iter().collect(), merges, forks }
    }
}

/// The sites of one bank in one body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Demand {
    pub reads: u32,
    pub writes: u32,
}

pub struct Traffic {
    pub bundles: Vec<Bundle>,
    /// By bank, then by body.
    pub demands: Vec<Vec<Demand>>,
    /// Two-way multiplexers of one bit, in the crossbars and within words.
    pub selects: u64,
    /// The bits of the remainders and quotients by numbers that are no powers of two.
    pub divider_bits: u64,
}

impl Traffic {
    pub fn new(algebra: &mut Algebra, array: &Array, words: &Words, layout: &Layout) -> Self {
        let mut groups: IndexMap<_, (Vec<usize>, Vec<u64>)> = IndexMap::new();
        let mut seen = HashMap::new();
        for (index, request) in words.requests.iter().enumerate() {
            let (start, motions) = layout.bank(algebra, request.word);
            let class = (request.stage, request.writes, motions);
            // A request whose bank is known needs no crossbar, so it gains nothing from company.
            let round = if class.2.is_empty() {
                index
            } else {
                *seen.entry((class.clone(), start)).and_modify(|round| *round += 1).or_insert(0)
            };
            let (requests, starts) = groups.entry((class, round)).or_default();
            requests.push(index);
            starts.push(start);
        }

        let demands = vec![vec![Demand::default(); array.bodies.len()]; layout.banks() as usize];
        let mut traffic = Self { bundles: Vec::new(), demands, selects: words.selects, divider_bits: 0 };
        let row_bits = u64::from(layout.rows().next_power_of_two().ilog2());
        let mut routes: HashMap<_, Rc<Route>> = HashMap::new();
        for (((_, writes, motions), _), (requests, starts)) in groups {
            let shapes: Vec<_> = motions.iter().map(|motion| motion.shape).collect();
            let route =
                routes.entry((starts, shapes)).or_insert_with_key(|key| Route::new(&key.0, &key.1).into());
            for &bank in &route.banks {
                let demand = &mut traffic.demands[bank as usize][words.requests[requests[0]].body];
                *if writes { &mut demand.writes } else { &mut demand.reads } += 1;
            }
            let data_switches = if writes { route.merges } else { route.forks };
            traffic.selects += data_switches * layout.word_bytes * 8 + route.merges * row_bits + route.forks;
            traffic.bundles.push(Bundle { requests, motions, route: route.clone() });
        }
        if layout.bank_bits().is_none() {
            let rows = words.requests.iter().map(|request| layout.row(algebra, request.word));
            let amounts =
                traffic.bundles.iter().flat_map(|bundle| &bundle.motions).map(|motion| motion.amount);
            let exprs: Vec<_> = rows.chain(amounts).collect();
            traffic.divider_bits = algebra.awkward_divisions(&exprs) * u64::from(layout.words.ilog2() + 1);
        }
        traffic
    }
}
