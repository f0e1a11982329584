//! Scores the plans of one array.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use indexmap::IndexMap;
use weir_boards::{Logic, Target};
use weir_rtl::ram::{Style, delays};

use crate::algebra::Algebra;
use crate::array::Array;
use crate::candidates;
use crate::copies::Copies;
use crate::layout::Layout;
use crate::plan::{Build, Plan, Shape, Usage};
use crate::ports::{Allocation, Ports};
use crate::traffic::{Demand, Traffic, Words};

/// Bounds the search by the requests and sites that it looks at, so that its result is the same on
/// every machine.
const EFFORT: usize = 60_000;
/// A second clock lengthens every load and is hard to meet, so it counts as this much slower.
const PUMPING_LOSS: f64 = 1.0 / 4.0;
/// Loops that share a port lose no time that counts where one runs less than this share of the launch.
const NEGLIGIBLE: f64 = 1.0 / 16.0;
/// A port of its own for such a loop is still worth this many block RAMs.
const BLOCKS_PER_CONTENTION: u64 = 2;
/// Unasked, no larger array is built from registers.
const MOST_REGISTER_BITS: u64 = 4096;
/// The LUTs of a division by a constant, for each bit.
const DIVIDER_LUTS: u64 = 6;

#[derive(Clone, Debug)]
pub struct Scored {
    pub plan: Plan,
    pub usage: Usage,
    pub cost: u64,
    /// For each of [`Array::bodies`].
    pub ii: Vec<u32>,
    /// Over a launch, to shared ports, too few copies and the second clock.
    pub lost_cycles: f64,
}

impl Scored {
    pub fn meets_least_ii(&self, array: &Array) -> bool {
        self.ii.iter().zip(&array.bodies).all(|(&ii, body)| ii == body.least_ii)
    }

    /// The cycles that the array adds to a launch, where nothing else holds its loops up.
    pub fn delay(&self, array: &Array) -> f64 {
        let waits =
            self.ii.iter().zip(&array.bodies).map(|(&ii, body)| f64::from(ii - body.least_ii) * body.runs);
        waits.sum::<f64>() + self.lost_cycles
    }

    fn dominates(&self, other: &Self) -> bool {
        let (a, b) = (self.usage, other.usage);
        self.cost <= other.cost
            && a.area.rams <= b.area.rams
            && a.lut_rams <= b.lut_rams
            && self.lost_cycles <= other.lost_cycles
            && self.ii.iter().zip(&other.ii).all(|(a, b)| a <= b)
    }
}

/// The fastest, and the cheapest of those.
pub fn best<'s>(array: &Array, options: &'s [Scored]) -> Option<&'s Scored> {
    options.iter().min_by(|a, b| a.delay(array).total_cmp(&b.delay(array)).then(a.cost.cmp(&b.cost)))
}

/// Without those that another beats or equals in every way.
pub fn frontier(options: Vec<Scored>) -> Vec<Scored> {
    let mut kept: Vec<Scored> = Vec::new();
    for option in options {
        if !kept.iter().any(|other| other.dominates(&option)) {
            kept.retain(|other| !option.dominates(other));
            kept.push(option);
        }
    }
    kept
}

#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    /// Stops once no layout that is left can beat a plan that loses no time.
    Best,
    Every,
}

pub struct Search<'a> {
    pub array: &'a Array<'a>,
    pub target: &'a Target,
}

impl Search<'_> {
    pub fn options(&self, algebra: &mut Algebra, goal: Goal) -> Vec<Scored> {
        let array = self.array;
        let sizes = candidates::word_sizes(algebra, array);
        let all_words: Vec<_> = sizes.iter().map(|&bytes| Words::new(algebra, array, bytes)).collect();
        let mut layouts = Vec::new();
        for (words, &bytes) in all_words.iter().zip(&sizes) {
            let demands = self.demands(words);
            let bounded = |layout: Layout| (self.least_cost(words, &demands, &layout), words, layout);
            layouts.extend(candidates::layouts(array, words, bytes).into_iter().map(bounded));
        }
        layouts.sort_by_key(|&(bound, ..)| bound);

        let (mut options, mut effort, mut to_beat) = (Vec::new(), 0, u64::MAX);
        for (bound, words, layout) in layouts {
            let hopeless = goal == Goal::Best && to_beat < u64::MAX && bound >= to_beat;
            if hopeless || (effort > EFFORT && layout.banks() > 1) {
                continue;
            }
            let traffic = Traffic::new(algebra, array, words, &layout);
            effort +=
                words.requests.len() + traffic.bundles.iter().map(|b| b.route.banks.len()).sum::<usize>() / 8;
            for option in self.options_of(words, &layout, &traffic, goal) {
                effort += 1;
                if option.delay(array) == 0.0 {
                    to_beat = to_beat.min(option.cost);
                }
                options.push(option);
            }
        }
        options
    }

    pub fn options_of(&self, words: &Words, layout: &Layout, traffic: &Traffic, goal: Goal) -> Vec<Scored> {
        let array = self.array;
        let mut kinds: IndexMap<&[Demand], u64> = IndexMap::new();
        for demands in
            traffic.demands.iter().filter(|demands| demands.iter().any(|&d| d != Demand::default()))
        {
            *kinds.entry(demands).or_default() += 1;
        }
        let busy = |demands: &[Demand], sites: fn(&Demand) -> u32| -> u32 {
            demands
                .iter()
                .zip(&array.bodies)
                .map(|(demand, body)| sites(demand).div_ceil(body.least_ii))
                .sum()
        };
        let most = |sites| kinds.keys().map(|demands| busy(demands, sites)).max().unwrap_or(0);
        let (most_reads, most_writes) = (most(|demand| demand.reads), most(|demand| demand.writes));
        let mut allocations = HashMap::new();
        let mut options = Vec::new();
        for build in candidates::builds(array, most_writes, self.target) {
            'build: for &copies in &array.copies {
                let depth = self.depth(layout, copies.count);
                if !self.suits(build, layout, depth) {
                    continue;
                }
                for most_replicas in self.replica_counts(build, most_reads) {
                    let plan =
                        Plan { layout: layout.clone(), build, most_replicas, copies: copies.count, depth };
                    let Some(option) = self.score(plan, copies, words, traffic, &kinds, &mut allocations)
                    else {
                        continue;
                    };
                    let unbeatable =
                        option.meets_least_ii(array) && option.cost == option.usage.cost(self.target);
                    let done =
                        goal == Goal::Best && unbeatable && option.lost_cycles == self.pumping_loss(build);
                    options.push(option);
                    if done {
                        break 'build;
                    }
                }
            }
        }
        options
    }

    fn score<'d>(
        &self,
        plan: Plan,
        copies: Copies,
        words: &Words,
        traffic: &Traffic,
        kinds: &IndexMap<&'d [Demand], u64>,
        allocations: &mut HashMap<(&'d [Demand], Ports, bool), Option<Allocation>>,
    ) -> Option<Scored> {
        let (array, target) = (self.array, self.target);
        let shape = self.shape(&plan.layout, words, plan.depth);
        let mut usage =
            Usage::logic(self.select_luts(traffic.selects) + traffic.divider_bits * DIVIDER_LUTS, 0);
        let mut ii: Vec<_> = array.bodies.iter().map(|body| body.least_ii).collect();
        let (mut rivals, mut replicas) = (BTreeMap::new(), 1);
        for (&demands, &banks) in kinds {
            let ports = self.ports(&plan, demands);
            let allocation = allocations.entry((demands, ports, plan.copies > 1));
            let allocation =
                allocation.or_insert_with(|| ports.allocate(array, demands, plan.copies)).as_ref()?;
            let sites = allocation.sites_by_port();
            // A bank that nothing reads is not built.
            if sites.iter().any(|port| port.reads > 0) {
                usage = usage.plus(plan.build.usage(shape, &sites, target), banks);
            }
            replicas = replicas.max(plan.build.replicas(&sites));
            ii.iter_mut().zip(&allocation.ii).for_each(|(ii, &needed)| *ii = needed.max(*ii));
            for &(busier, lighter, _) in &allocation.contended {
                *rivals.entry(lighter).or_insert(false) |=
                    array.may_overlap_for_long(busier, lighter, plan.copies);
            }
        }
        let (mut cost, mut lost_cycles) =
            (usage.cost(target), copies.lost_cycles + self.pumping_loss(plan.build));
        for (body, lasts) in rivals {
            let runs = array.bodies[body].runs;
            if lasts && runs >= array.hottest * NEGLIGIBLE {
                lost_cycles += runs;
            } else {
                cost += Usage::block_rams(BLOCKS_PER_CONTENTION).cost(target);
            }
        }
        Some(Scored { plan: Plan { most_replicas: replicas, ..plan }, usage, cost, ii, lost_cycles })
    }

    pub fn ports(&self, plan: &Plan, demands: &[Demand]) -> Ports {
        let wanted: u32 = demands.iter().map(|demand| demand.reads).sum();
        let is_logic = plan.build.style == Style::Registers && self.array.is_rom();
        let allowed = self.array.memory.attributes.read_ports.filter(|_| !is_logic);
        plan.build.ports(plan.most_replicas, allowed.map_or(wanted, |allowed| wanted.min(allowed as u32)))
    }

    pub fn shape(&self, layout: &Layout, words: &Words, depth: u64) -> Shape {
        let (word_bits, lanes) =
            (layout.word_bytes as u32 * 8, (layout.word_bytes / words.lane_bytes) as u32);
        Shape { depth, word_bits, lanes, is_rom: self.array.is_rom() }
    }

    fn depth(&self, layout: &Layout, copies: u32) -> u64 {
        let rounded = self.array.memory.attributes.force_pow2_depth == Some(true);
        let depth = layout.rows() * u64::from(copies);
        if rounded { depth.next_power_of_two() } else { depth }
    }

    fn pumping_loss(&self, build: Build) -> f64 {
        let unasked = build.double_pump && self.array.memory.attributes.double_pump.is_none();
        if unasked { self.array.hottest * PUMPING_LOSS } else { 0.0 }
    }

    fn select_luts(&self, selects: u64) -> u64 {
        selects * self.target.device.logic(Logic::Mux { inputs: 2 }, 1).area.luts
    }

    /// Whether the source asks for the build, or it is fit for a bank of this size at this clock.
    fn suits(&self, build: Build, layout: &Layout, depth: u64) -> bool {
        let (array, device) = (self.array, &self.target.device);
        let time = device.logic_time(self.target.period());
        let asked =
            array.memory.attributes.storage.is_some_and(|storage| storage != weir_ir::Storage::AnyRam);
        let address_bits = depth.next_power_of_two().ilog2();
        match build.style {
            Style::BlockRam => true,
            _ if asked => true,
            Style::LutRam if array.is_rom() => false,
            Style::Registers if array.is_rom() => {
                device.logic(Logic::Table { address_bits }, 1).delay <= time
            }
            Style::Registers if layout.banks() * depth * layout.word_bytes * 8 > MOST_REGISTER_BITS => false,
            style => delays(style, depth, self.target).0 <= time,
        }
    }

    /// Ascending: a few, and those that divide the busiest bank's reads by small numbers.
    fn replica_counts(&self, build: Build, most_reads: u32) -> BTreeSet<u32> {
        let enough = |reads: u32| reads.div_ceil(build.reads_per_replica().max(1)).max(1);
        let allowed = self.array.memory.attributes.max_replicates.map_or(u32::MAX, |most| most as u32);
        let most = if build.reads_per_replica() == 0 { 1 } else { enough(most_reads).min(allowed) };
        let nearly =
            (0..self.array.bodies.len() as u32).map(|fewer| enough(most_reads.saturating_sub(fewer)));
        let fractions = [2, 3, 4, 8, 16].map(|turns| enough(most_reads.div_ceil(turns)));
        (1..=4).chain(nearly).chain(fractions).map(|count| count.min(most)).collect()
    }

    /// By body, over all banks.
    fn demands(&self, words: &Words) -> Vec<Demand> {
        let mut demands = vec![Demand::default(); self.array.bodies.len()];
        for request in &words.requests {
            let demand = &mut demands[request.body];
            *if request.writes { &mut demand.writes } else { &mut demand.reads } += 1;
        }
        demands
    }

    /// Of a plan with this layout that loses no time: its storage, if requests spread evenly over banks.
    fn least_cost(&self, words: &Words, demands: &[Demand], layout: &Layout) -> u64 {
        let (array, banks) = (self.array, layout.banks() as u32);
        let per_cycle = |sites: fn(&Demand) -> u32| {
            demands
                .iter()
                .zip(&array.bodies)
                .map(|(d, body)| sites(d).div_ceil(body.least_ii))
                .max()
                .unwrap_or(0)
        };
        let (reads, writes) = (per_cycle(|demand| demand.reads), per_cycle(|demand| demand.writes));
        let depth = self.depth(layout, array.copies[0].count);
        let shape = self.shape(layout, words, depth);
        let cost = |build: Build| {
            let spare = if build.true_dual_port { build.write_ports * banks } else { 0 };
            let replicas = reads.saturating_sub(spare).div_ceil(build.reads_per_replica().max(1)).max(banks);
            let logic = Usage::logic(self.select_luts(words.selects), 0);
            match build.style {
                Style::Registers if shape.is_rom => {
                    logic.plus(build.usage(shape, &[Demand { reads, writes: 0 }], self.target), 1)
                }
                _ => logic.plus(build.storage(shape, self.target), replicas.into()),
            }
        };
        let builds = candidates::builds(array, writes.div_ceil(banks), self.target).into_iter();
        builds
            .filter(|&build| build.write_ports * banks >= writes && self.pumping_loss(build) == 0.0)
            .filter(|&build| self.suits(build, layout, depth))
            .map(|build| cost(build).cost(self.target))
            .min()
            .unwrap_or(u64::MAX)
    }
}
