//! What the model needs to know of one loop, whatever the plan.

mod ties;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use weir_boards::Area;
use weir_ir::{Float, LoopId, OpKind, Stmt, Value};
use weir_rtl::arithmetic::Arithmetic;

pub use self::ties::Tie;
use super::prices::{Prices, logic};
use super::sizes::Sizes;
use crate::bundle::Bundle;
use crate::nest::{Depths, Nest, down_to, operands};
use crate::obstacle::Obstacle;
use crate::reduction::Reduction;
use crate::scan::Scan;
use crate::spread;

pub const MOST_LANES: u64 = 64;
/// Cycles from an on-chip address to its data.
pub const RAM_LATENCY: f64 = 2.0;

pub struct Body {
    pub id: LoopId,
    pub depth: usize,
    /// As indices into the nest's loops.
    pub children: Vec<usize>,
    pub path: Vec<usize>,
    pub trips: f64,
    pub is_exact: bool,
    pub obstacle: Option<Obstacle>,
    /// Those worth trying, ascending from 1.
    pub widths: Vec<u32>,
    /// By what they vary with: the area of operations, and how many they are.
    pub logic: Vec<(Depths, Area, u64)>,
    pub sites: Vec<Site>,
    /// By what they vary with, the bits that a run takes in and gives back.
    pub state: Vec<(Depths, f64)>,
    pub ties: Vec<Tie>,
    /// Cycles through its operations, without global memory.
    pub latency: f64,
}

pub struct Site {
    pub bundle: Bundle,
    pub element_bytes: f64,
    /// The loops in which its address jumps about with data.
    pub scattered: Depths,
    /// The loops in each of whose iterations a store may have changed it.
    pub stale: Depths,
    /// The loops around its own in which a lane loads what an earlier lane stored, if it is either access.
    pub passed_on: Depths,
    /// Those of them in which the data has to go through memory.
    pub reloaded: Depths,
    /// For such a load, the cycles that each of those lanes adds.
    pub onward: f64,
    /// It belongs to an update of which each lane can have its own copy.
    pub spreads: bool,
    /// It is a store that another access of the same iteration waits for.
    pub is_awaited: bool,
}

pub struct Surveyor<'a> {
    nest: &'a Nest<'a>,
    prices: &'a Prices<'a>,
    sizes: &'a Sizes<'a>,
    /// Values that are more than a part of an address that will be computed anew.
    data: HashSet<Value>,
    /// Float products that share a DSP with the sum that takes them.
    fused: HashSet<Value>,
    spreading: HashSet<Value>,
    delays: HashMap<Value, f64>,
}

impl<'a> Surveyor<'a> {
    pub fn new(nest: &'a Nest<'a>, prices: &'a Prices<'a>, sizes: &'a Sizes<'a>) -> Self {
        let (kernel, ops) = (nest.kernel, nest.kernel.ops_within(nest.root));
        let mut data = HashSet::new();
        for this in nest.loops.iter().map(|&id| &kernel.loops[id]) {
            let exit = this.exit.value();
            data.extend(this.carried.iter().flat_map(|c| [c.init, c.next]).chain([exit, this.guard]));
        }
        let mut users: HashMap<Value, Vec<Value>> = HashMap::new();
        for &value in ops.iter().rev() {
            let op = &kernel.ops[value];
            op.args.iter().for_each(|&arg| users.entry(arg).or_default().push(value));
            if let Some(offset) = nest.analysis.offset(value) {
                data.extend(offset.atoms().chain([op.args[0]]).chain(op.args.get(2).copied()));
            } else if !op.kind.is_pure() || data.contains(&value) {
                data.extend(&op.args);
            }
        }
        let is =
            |value: Value, float| kernel.ops[value].kind == OpKind::Float(float) && kernel.width(value) == 32;
        let fuses = |&sum: &Value| {
            let alone = |&&arg: &&Value| users[&arg].len() == 1 && nest.variance[arg] == nest.variance[sum];
            kernel.ops[sum].args.iter().filter(alone).find(|&&arg| is(arg, Float::Multiply)).copied()
        };
        let sums =
            ops.iter().filter(|&&value| is(value, Float::Add) && prices.target.device.hard_float.is_some());
        let fused: HashSet<_> = sums.filter_map(fuses).collect();
        let spreading =
            spread::updates(&nest.analysis, nest.root).iter().flat_map(|u| [u.load, u.store]).collect();
        let delay = |value: Value| match kernel.ops[value].args.iter().any(|arg| fused.contains(arg)) {
            true => prices.operator(Arithmetic::MultiplyAdd, vec![32; 3], 32).cycles,
            false => prices.op(&nest.analysis, value).cycles,
        };
        let delays = ops.iter().map(|&value| (value, delay(value))).collect();
        Self { nest, prices, sizes, data, fused, spreading, delays }
    }

    pub fn body(&self, id: LoopId) -> Body {
        let nest = self.nest;
        let index = |id| nest.loops.iter().position(|&other| other == id).expect("a loop of the nest");
        let (trips, obstacle) = (nest.analysis.trips(id), nest.obstacle(id));
        let most = obstacle.map_or(MOST_LANES, |(_, most)| most).clamp(1, MOST_LANES);
        let most = most.min(self.sizes.most_trips(id).clamp(1, MOST_LANES).next_power_of_two());
        let is_useful = |&width: &u64| match trips.constant {
            Some(count) => {
                let is_least = width == 1 || count.div_ceil(width) < count.div_ceil(width - 1);
                let wastes_little = count.next_multiple_of(width) - count <= count / 32;
                width <= count.max(1) && (width.is_power_of_two() || is_least && wastes_little)
            }
            None => width.is_power_of_two() || [3, 6, 12, 24].contains(&width),
        };
        let starts = nest.kernel.own_ops(id).chain(nest.kernel.loops[id].carried.iter().map(|c| c.current));
        Body {
            id,
            depth: nest.depth(id),
            children: nest.kernel.children(Some(id)).map(index).collect(),
            path: nest.path(id).into_iter().map(index).collect(),
            trips: self.sizes.trips(id),
            is_exact: trips.constant.is_some(),
            obstacle: obstacle.map(|(obstacle, _)| obstacle),
            widths: (1..=most).filter(is_useful).map(|width| width as u32).collect(),
            logic: self.logic(id),
            state: self.state(id),
            sites: nest.bundles(id).into_iter().map(|bundle| self.site(bundle)).collect(),
            ties: self.ties(id),
            latency: self.longest_way(id, starts) + 4.0,
        }
    }

    fn state(&self, id: LoopId) -> Vec<(Depths, f64)> {
        let nest = self.nest;
        let taken: BTreeSet<Value> = operands(nest.kernel, Stmt::Loop(id)).into_iter().collect();
        let taken =
            taken.into_iter().filter(|&value| self.data.contains(&value) && !nest.contains(id, value));
        let results = nest.kernel.loops[id].carried.iter().map(|carried| carried.result);
        let moving = taken.chain(results).filter(|&value| nest.variance[value] != 0);
        moving.map(|value| (nest.variance[value], f64::from(nest.kernel.width(value)))).collect()
    }

    fn logic(&self, id: LoopId) -> Vec<(Depths, Area, u64)> {
        let (nest, this) = (self.nest, &self.nest.kernel.loops[id]);
        let mut groups: BTreeMap<Depths, (Area, u64)> = BTreeMap::new();
        let mut add = |depths, area| {
            let group = groups.entry(depths).or_default();
            *group = (group.0 + area, group.1 + 1);
        };
        for value in nest.kernel.own_ops(id).filter(|value| self.data.contains(value)) {
            let area = if self.fused.contains(&value) {
                Area::default()
            } else {
                self.prices.op(&nest.analysis, value).area
            };
            add(nest.variance[value], area);
        }
        let own = 1 << nest.depth(id);
        let masked = nest.analysis.trips(id).constant.is_none();
        for carried in &this.carried {
            let bits = f64::from(nest.kernel.width(carried.current));
            add(nest.variance[carried.current] & !own, logic(2.5 * bits, 4.0 * bits));
            add(nest.variance[carried.current], logic(if masked { bits } else { 0.0 }, bits));
            if Reduction::of(nest.kernel, id, carried).is_none()
                && Scan::of(nest.kernel, id, carried).is_some()
            {
                add(nest.variance[carried.current], logic(4.0 * bits, 4.0 * bits));
            }
        }
        self.state(id).into_iter().for_each(|(depths, bits)| add(depths, logic(bits, 2.0 * bits)));
        add(0, logic(200.0, 250.0));
        add(own | nest.control[id], logic(10.0, 10.0));
        groups.into_iter().map(|(depths, (area, count))| (depths, area, count)).collect()
    }

    fn site(&self, bundle: Bundle) -> Site {
        let (nest, access) = (self.nest, bundle.first());
        let of_data = |atom| if nest.analysis.counted_loop(atom).is_some() { 0 } else { nest.variance[atom] };
        let scattered = bundle
            .form
            .as_ref()
            .map_or(bundle.varies, |form| form.atoms().fold(0, |sum, a| sum | of_data(a)));
        let stores = nest.dependences.iter().filter(|d| d.to == access && nest.kernel.is_store(d.from));
        let meetings = stores.map(|d| d.carrier.unwrap_or_else(|| nest.common_loop(d.from, d.to)));
        let stale = meetings.fold(0, |all, id| all | down_to(nest.depth(id)));
        let is_member = |value| bundle.members.iter().any(|&(member, _)| member == value);
        let mut waits = nest.dependences.iter().filter(|d| d.carrier.is_none() && is_member(d.from));
        let (mut passed_on, mut reloaded) = (0, 0);
        for d in nest.dependences.iter().filter(|d| is_member(d.from) || is_member(d.to)) {
            let flows = nest.kernel.is_store(d.from) && !nest.kernel.is_store(d.to);
            let outer =
                d.carrier.filter(|&id| flows && id != nest.home(d.to) && nest.same_stretch(d.from, d.to));
            let Some(outer) = outer else { continue };
            let is_served = nest.kernel.is_true(nest.kernel.ops[d.from].args[0])
                && nest.trails(d.from, d.to, outer, d.distance);
            passed_on |= 1 << nest.depth(outer);
            reloaded |= Depths::from(!is_served) << nest.depth(outer);
        }
        Site {
            passed_on,
            reloaded,
            onward: if passed_on == 0 { 0.0 } else { self.longest_way(nest.home(access), [access]) },
            is_awaited: bundle.store
                && waits.any(|d| nest.home(d.to) == nest.home(d.from) && !is_member(d.to)),
            element_bytes: nest.analysis.bytes(access) as f64,
            scattered: scattered
                & !bundle.creep.map_or(0, |creep| creep.depths)
                & down_to(nest.depth(nest.home(access))),
            stale,
            spreads: self.spreading.contains(&access),
            bundle,
        }
    }
}
