//! Walks a nest under a plan, adding up time from the inner loops outwards, and area on the way.

mod storage;

use weir_boards::Area;
use weir_ir::Value;

use self::storage::{Array, Ports};
use super::body::{Body, RAM_LATENCY, Tie};
use super::prices::logic;
use super::{Model, Plan, Sized};
use crate::bundle::Shape;
use crate::nest::{Lanes, MOST_DEPTH, down_to};

/// The most runs that share a loop's pipeline.
const MOST_INTERLEAVED: f64 = 64.0;
/// Lanes that leave a loop at different times wait for the last: this much more for each doubling.
const DIVERGENCE: f64 = 0.12;
/// A chain through lanes is taken to be this much slower than its parts, so a tie goes to not widening.
const CHAIN_MARGIN: f64 = 1.15;
/// The back end adds about one RAM for queues to this many.
const RAMS_PER_QUEUE: u64 = 7;
const MOST_TURNS: f64 = 8.0;
/// Cycles that an access adds to a recurrence through the shared cache.
const CACHED_ACCESS: f64 = 4.0;
/// Cycles to enter and leave a loop.
const HANDOVER: f64 = 6.0;

/// What sets a pace.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bound {
    /// One iteration a cycle.
    Issue,
    Bandwidth,
    /// A carried value or an access.
    Recurrence(Value),
    /// Those of the array that this access touches.
    Ports(Value),
}

#[derive(Clone, Debug)]
pub struct Estimate {
    pub cycles: f64,
    pub area: Area,
    /// How many operations the nest will have.
    pub operations: u64,
    /// Of the private arrays that each lane has for itself, with their copies.
    pub lane_bytes: f64,
    pub bound: Bound,
    /// It holds only for some launches.
    pub is_tested: bool,
}

/// One run of a loop, or anything else that others of its kind can follow through a pipeline.
#[derive(Clone, Copy)]
struct Run {
    /// Until the next can follow.
    busy: f64,
    /// From then until it has ended.
    drain: f64,
    /// The words of the board's memory that it moves.
    words: f64,
    bound: Bound,
}

/// The slowest of several paces, raised a little by those that come close to it.
struct Pace {
    slowest: f64,
    powers: f64,
    bound: Bound,
}

impl Pace {
    fn new(cycles: f64, bound: Bound) -> Self {
        Self { slowest: cycles, powers: cycles.powi(8), bound }
    }

    fn limit(&mut self, cycles: f64, bound: Bound) {
        self.powers += cycles.powi(8);
        if cycles > self.slowest {
            (self.slowest, self.bound) = (cycles, bound);
        }
    }

    fn cycles(&self) -> f64 {
        self.powers.sqrt().sqrt().sqrt()
    }
}

struct Walk<'a> {
    model: &'a Model<'a>,
    plan: &'a Plan,
    tiles: Vec<Sized>,
    iterations: [f64; MOST_DEPTH],
    ports: Vec<Ports>,
    area: Area,
    operations: u64,
    lane_bytes: f64,
}

impl Model<'_> {
    /// `None` for a plan that cannot be built well.
    pub fn estimate(&self, plan: &Plan) -> Option<Estimate> {
        let tiles = plan.tiles.iter().map(|chosen| self.sized(plan, chosen.index)).collect::<Option<_>>()?;
        let (iterations, area) = ([1.0; MOST_DEPTH], Area::default());
        let mut walk = Walk {
            model: self,
            plan,
            tiles,
            iterations,
            ports: Vec::new(),
            area,
            operations: 0,
            lane_bytes: 0.0,
        };
        let run = walk.run(0, Lanes::ONE, 1.0)?;
        for ports in &walk.ports {
            let bits = ports.rows * ports.row_bits.log2().ceil().exp2();
            let selectors = logic((ports.readers - 1.0).max(0.0) * bits / 3.0 + 30.0 * ports.rows, bits);
            walk.area += self.prices.ram(ports.bytes, bits) * (ports.replicas * ports.bodies.max(1.0)) as u64
                + selectors;
        }
        walk.area.rams += walk.area.rams / RAMS_PER_QUEUE;
        Some(Estimate {
            cycles: run.busy + run.drain,
            area: walk.area,
            operations: walk.operations,
            lane_bytes: walk.lane_bytes,
            bound: run.bound,
            is_tested: walk.tiles.iter().any(|tile| tile.is_tested),
        })
    }
}

impl Walk<'_> {
    /// `overlap` is how many independent runs are at hand to fill the slots of a recurrence.
    fn run(&mut self, index: usize, lanes: Lanes, overlap: f64) -> Option<Run> {
        let (model, plan) = (self.model, self.plan);
        let (body, width) = (&model.bodies[index], f64::from(plan.widths[index]));
        let is_here = |blocked| {
            move |&at: &usize| {
                let candidate = &model.candidates[plan.tiles[at].index];
                (candidate.scope, candidate.tile.blocked) == (index, blocked)
            }
        };
        let [whole, blocked] =
            [false, true].map(|kind| (0..plan.tiles.len()).filter(is_here(kind)).collect::<Vec<_>>());
        let exit = model.nest.kernel.loops[body.id].exit.value();
        let trips = body.trips * (1.0 + DIVERGENCE * (lanes.copies(model.nest.variance[exit]) as f64).log2());
        let iterations = match body.is_exact || width == 1.0 {
            true => (trips / width).ceil(),
            false => (trips / width + 0.5).max(1.0),
        };
        self.iterations[body.depth] = iterations;
        let lanes = lanes.with(body.depth, plan.widths[index]);
        let overlap = if whole.is_empty() && blocked.is_empty() { overlap } else { 1.0 };

        let mut run = if blocked.is_empty() {
            self.iterate(body, lanes, iterations, overlap)?
        } else {
            let in_block = f64::from(plan.depths[index]).min(iterations);
            let block = self.iterate(body, lanes, in_block, overlap)?;
            let alone = if body.ties.is_empty() { 0.0 } else { block.busy + block.drain };
            let block = self.with_transfers(block, &blocked, index);
            let is_held =
                |tie: &Tie| tie.access.is_none_or(|access| !self.stays_on_chip(access, index, true));
            let waits = body.ties.iter().any(|tie| tie.access.is_some() && is_held(tie));
            let (blocks, pace) =
                (iterations / in_block, if waits { block.busy + block.drain } else { block.busy.max(alone) });
            Run {
                busy: blocks * pace,
                drain: block.busy + block.drain - pace,
                words: blocks * block.words,
                ..block
            }
        };
        if !whole.is_empty() {
            run = self.with_transfers(run, &whole, index);
        }
        Some(run)
    }

    /// Whether what ties iterations of a loop, or its blocks, does so without global memory.
    fn stays_on_chip(&self, access: Value, index: usize, between_blocks: bool) -> bool {
        let model = self.model;
        model.nest.kernel.memory_of(access).is_some()
            || model.holder(self.plan, access).is_some_and(|at| {
                let candidate = &model.candidates[self.plan.tiles[at].index];
                let is_cut = between_blocks && candidate.scope == index && candidate.tile.blocked;
                model.bodies[index].path.contains(&candidate.scope) && !is_cut
            })
    }

    /// Whether one access serves all lanes of the load's own loop.
    fn shares_load(&self, body: &Body, load: Value, lanes: &Lanes) -> bool {
        let bundles = body.sites.iter().map(|site| &site.bundle);
        bundles.filter(|bundle| bundle.members.iter().any(|&(member, _)| member == load)).all(|bundle| {
            bundle.shape(lanes).is_some_and(|shape| (bundle.varies & !shape.dense) >> body.depth & 1 == 0)
        })
    }

    fn iterate(&mut self, body: &Body, lanes: Lanes, iterations: f64, overlap: f64) -> Option<Run> {
        let (prices, index) = (self.model.prices, body.path[body.depth]);

        let mut own = self.accesses(body, &lanes)?;
        let ties = if self.iterations[body.depth] > 1.0 { body.ties.as_slice() } else { &[] };
        let holds_memory = !self.model.nest.kernel.loops[body.id].fresh.is_empty();
        let mut inner = Vec::with_capacity(body.children.len());
        for (place, &child) in body.children.iter().enumerate() {
            let is_held = ties.iter().any(|tie| (tie.span.0..=tie.span.1).contains(&(2 * place + 1)));
            let at_hand = if holds_memory { 1.0 } else { overlap * if is_held { 1.0 } else { iterations } };
            inner.push(self.run(child, lanes, at_hand.min(MOST_INTERLEAVED))?);
        }

        // Beside a long inner loop, operations take turns on their DSPs.
        let turns = inner.iter().map(|run| run.busy / 4.0).fold(1.0, f64::max).min(MOST_TURNS) as u64;
        for &(depths, area, count) in &body.logic {
            let all = area * lanes.copies(depths);
            self.area += Area { dsps: all.dsps.div_ceil(turns), ..all };
            self.operations += count * lanes.copies(depths);
        }

        let width = f64::from(lanes.0[body.depth]);
        let (mut wait, mut culprit) = (0.0, Bound::Issue);
        let is_cached = prices.is_dram && body.children.is_empty() && lanes.copies(down_to(body.depth)) == 1;
        // Lanes wait for each other through memory even where one iteration holds them all.
        let binds = |tie: &&Tie| {
            !ties.is_empty() || tie.access.is_some() && !tie.is_forwarded && tie.distance < width
        };
        for tie in body.ties.iter().filter(binds).filter(|tie| !(tie.accumulates && width == 1.0)) {
            let held = inner
                .iter()
                .enumerate()
                .filter(|(place, _)| (tie.span.0..=tie.span.1).contains(&(2 * place + 1)));
            let is_global = |access| !self.stays_on_chip(access, index, false);
            let through_memory = match (tie.access, tie.load) {
                (Some(access), _) if is_global(access) && is_cached => {
                    let place = |access| self.model.nest.analysis.place(access);
                    let sharers =
                        body.sites.iter().filter(|site| place(site.bundle.first()) == place(access));
                    CACHED_ACCESS * sharers.map(|site| site.bundle.members.len() as f64).sum::<f64>()
                }
                (Some(access), _) if is_global(access) => prices.round_trip + 2.0 * HANDOVER,
                (Some(_), _) if tie.distance > 1.0 || width > 1.0 && !tie.is_forwarded && !tie.spreads => {
                    RAM_LATENCY + 1.0
                }
                (None, Some(load)) if is_global(load) => prices.round_trip.min(4.0 * HANDOVER),
                _ => 0.0,
            };
            let is_spread = tie.spreads && !tie.access.is_some_and(is_global);
            let links = if tie.chained && !is_spread && width > 1.0 {
                CHAIN_MARGIN * (width / tie.distance).max(1.0)
            } else {
                1.0
            };
            // A load on the cycle is made again by each lane, unless they share a window.
            let is_repeated = tie.load.is_some_and(|load| !self.shares_load(body, load, &lanes));
            let through_memory = through_memory * if tie.is_forwarded && !is_repeated { 1.0 } else { links };
            let cycle =
                held.map(|(_, run)| run.busy + run.drain).sum::<f64>() + tie.cycles * links + through_memory;
            // A tie within a cycle costs nothing, and the model's delays are not exact.
            let cycle = if width == 1.0 && cycle < 1.5 {
                0.0
            } else {
                cycle / (tie.distance / width).max(1.0).floor()
            };
            if cycle > wait {
                (wait, culprit) = (cycle, Bound::Recurrence(tie.culprit));
            }
        }
        // One iteration that holds all lanes is no recurrence, but its result still passes through each.
        let chains = body.ties.iter().filter(|tie| tie.chained && !binds(tie));
        own.drain += chains.map(|tie| tie.cycles * (width - 1.0)).fold(0.0, f64::max);
        let runs = wait.min(overlap);
        if runs >= 2.0 && body.children.is_empty() {
            // Queues hold the runs that wait to enter or leave, and operands wait for their lane's turn.
            let bits: f64 = body.state.iter().map(|&(depths, bits)| bits * lanes.copies(depths) as f64).sum();
            self.area += prices.ram(runs.log2().ceil().exp2().min(32.0) * (bits + 64.0), bits + 64.0);
            self.area += logic(bits * (width - 1.0) / 2.0, bits * (width - 1.0));
        }
        if wait / overlap > own.busy {
            let period = if overlap > 1.0 { (wait / overlap).ceil() } else { wait };
            (own.busy, own.bound) = (period, culprit);
        }
        own.drain += body.latency + HANDOVER + wait;
        own.drain -= inner.iter().map(|run| run.busy + run.drain).sum::<f64>().min(wait);

        let mut pace = Pace::new(own.busy, own.bound);
        inner.iter().for_each(|run| pace.limit(run.busy, run.bound));
        let words = own.words + inner.iter().map(|run| run.words).sum::<f64>();
        let slot =
            self.against_memory(&mut pace, words, inner.iter().map(|run| run.words).fold(0.0, f64::max));
        let through = own.drain + inner.iter().map(|run| run.busy + run.drain).sum::<f64>();
        // Interleaved runs each take their full time.
        let stretched = (iterations - 1.0) * (wait - slot).max(0.0);
        let drain = (through - slot).max(0.0) + stretched;
        Some(Run { busy: iterations * slot, drain, words: iterations * words, bound: pace.bound })
    }

    /// `counted` of the words have set a pace already, which must not be raised twice.
    fn against_memory(&self, pace: &mut Pace, words: f64, counted: f64) -> f64 {
        if words > 1.01 * counted {
            pace.limit(words / self.model.prices.words_per_cycle, Bound::Bandwidth);
        }
        pace.cycles()
    }

    /// The loads and stores of one iteration.
    fn accesses(&mut self, body: &Body, lanes: &Lanes) -> Option<Run> {
        let (model, prices) = (self.model, self.model.prices);
        let mut run = Run { busy: 1.0, drain: 0.0, words: 0.0, bound: Bound::Issue };
        let mut scattered_stores: Vec<Array> = Vec::new();
        let (mut bits_from_chip, mut through_lanes) = (0.0, 0f64);
        for site in &body.sites {
            let (bundle, access) = (&site.bundle, site.bundle.first());
            let alone = Shape { dense: 0, low: 0, bytes: site.element_bytes as i64 };
            let served = if bundle.store { 0 } else { site.passed_on & !site.reloaded };
            let (shape, copies) = match bundle.shape(lanes) {
                Some(shape) => (shape, lanes.copies(bundle.varies & !shape.dense)),
                None => (alone, lanes.copies(u32::MAX >> 8 & !served) * bundle.members.len() as u64),
            };
            self.operations += 12 * copies + lanes.copies(bundle.varies);
            if let Some(creep) = bundle.creep {
                let picks = lanes.copies(bundle.varies) * bundle.members.len() as u64;
                let choices = (shape.bytes / creep.bytes / 2) as u64;
                self.area +=
                    logic(3.0 * site.element_bytes * choices as f64, 16.0 * site.element_bytes) * picks;
                self.operations += picks * choices;
            }
            let array = model
                .nest
                .kernel
                .memory_of(access)
                .map(Array::Declared)
                .or(model.holder(self.plan, access).map(Array::Tile));
            let (cycles, bound) = if let Some(array) = array {
                let colliding = self.on_chip(body, site, array, shape, copies as f64, lanes)?;
                bits_from_chip += if bundle.store { 0.0 } else { 8.0 * shape.bytes as f64 * copies as f64 };
                scattered_stores.extend(std::iter::repeat_n(array, colliding));
                (
                    scattered_stores.iter().filter(|&&other| other == array).count() as f64,
                    Bound::Ports(access),
                )
            } else {
                let demand = prices.demand(site, shape, lanes, &self.iterations[..=body.depth]);
                self.area +=
                    prices.unit(bundle.store, shape.bytes as u32, demand.align, demand.is_one_pass) * copies;
                self.operations += 60 * copies;
                // Each store that has to be confirmed is a burst of its own.
                let least = if site.is_awaited { prices.line_words } else { 0.0 };
                run.words += demand.words.max(least) * copies as f64;
                run.drain =
                    run.drain.max(if bundle.store { prices.round_trip.min(40.0) } else { prices.round_trip });
                (demand.unit_cycles, Bound::Bandwidth)
            };
            if bundle.shape(lanes).is_none() && !bundle.store {
                let [hops, reloads] = [site.passed_on, site.reloaded].map(|it| (lanes.copies(it) - 1) as f64);
                // No queue is deep enough to hide a trip to the board's memory for each lane.
                (array.is_some() || reloads == 0.0).then_some(())?;
                through_lanes = through_lanes.max(hops * site.onward + reloads * (RAM_LATENCY + 1.0));
            }
            if cycles > run.busy {
                (run.busy, run.bound) = (cycles, bound);
            }
        }
        if run.drain >= prices.round_trip && prices.is_dram && bits_from_chip > 0.0 {
            // What comes from the chip waits for what comes from the board.
            self.area += prices.ram(bits_from_chip * prices.round_trip / 8.0, bits_from_chip);
        }
        run.drain += through_lanes;
        Some(run)
    }

    /// Fills come before a run and drains after it, each beside the runs of other copies of the tile.
    fn with_transfers(&mut self, run: Run, tiles: &[usize], index: usize) -> Run {
        let (model, prices) = (self.model, self.model.prices);
        let (mut pace, mut words, mut through) =
            (Pace::new(run.busy, run.bound), run.words, run.busy + run.drain);
        for store in [false, true] {
            let (mut longest, mut moved) = (0.0, 0.0);
            for &at in tiles {
                let (tile, lanes) =
                    (&model.candidates[self.plan.tiles[at].index].tile, self.plan.tiles[at].lanes);
                let is_moved = if store { tile.written } else { tile.read };
                if !is_moved && (store || tile.filled) {
                    continue;
                }
                let (extents, unit) = (&self.tiles[at].extents, tile.unit as f64);
                let (rows, bytes) = (extents[1..].iter().product::<f64>(), lanes * tile.unit as u32);
                longest = (rows * (extents[0] / f64::from(lanes)).ceil()).max(longest);
                if is_moved {
                    let row_bytes = extents[0] * unit;
                    let packed = row_bytes / prices.word_bytes + 0.5;
                    moved += rows
                        * if tile.is_packed() { packed } else { prices.row_words(row_bytes, unit, store) };
                    self.area += prices.unit(
                        store,
                        bytes,
                        tile.unit as u32,
                        rows == 1.0 || extents[0] > f64::from(lanes),
                    );
                }
                self.area += logic(250.0, 300.0) * self.tiles[at].extents.len() as u64;
                self.operations += 120;
                let ports = self.ports(Array::Tile(at), 1.0);
                ports.row_bits = ports.row_bits.max(8.0 * f64::from(bytes));
                ports.readers += f64::from(u8::from(store));
            }
            if longest > 0.0 {
                pace.limit(longest, Bound::Bandwidth);
                words += moved;
                through += longest.max(moved / prices.words_per_cycle)
                    + if store { 40.0 } else { prices.round_trip + 20.0 };
            }
        }
        // With two copies of a tile, only two of fill, use and drain are under way at once.
        let is_repeated = model.bodies[index].depth > 1
            || tiles.iter().any(|&at| model.candidates[self.plan.tiles[at].index].tile.blocked);
        if is_repeated {
            pace.limit(through / 2.0, run.bound);
        }
        let busy = self.against_memory(&mut pace, words, run.words);
        Run { busy, drain: (through - busy).max(0.0), words, bound: pace.bound }
    }
}
