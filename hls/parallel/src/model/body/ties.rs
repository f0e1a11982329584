//! The recurrences of one loop, and the cycles round each.

use std::collections::HashMap;

use weir_ir::{Carried, Exit, Float, LoopId, OpKind, Stmt, Value};
use weir_rtl::arithmetic::Arithmetic;

use super::{RAM_LATENCY, Surveyor};
use crate::nest::operands;
use crate::reduction::{Operator, Reduction};
use crate::scan::Scan;

/// Something that a later iteration waits for.
#[derive(Clone, Copy, PartialEq)]
pub struct Tie {
    /// The first and last stretch that it holds up.
    pub span: (usize, usize),
    /// The operations on its cycle.
    pub cycles: f64,
    /// Each lane adds those cycles again.
    pub chained: bool,
    /// Unless it is on the chip, where each lane can have its own array.
    pub spreads: bool,
    /// Without lanes, a DSP takes a term in every cycle.
    pub accumulates: bool,
    /// Lanes pass the value on without going through memory.
    pub is_forwarded: bool,
    pub distance: f64,
    /// The access that waits, for a tie through memory.
    pub access: Option<Value>,
    /// A load on its cycle.
    pub load: Option<Value>,
    pub culprit: Value,
}

/// The longest way to a value.
#[derive(Clone, Copy)]
struct Way {
    cycles: f64,
    first_loop: Option<usize>,
    last_loop: usize,
    load: Option<Value>,
}

const START: Way = Way { cycles: 0.0, first_loop: None, last_loop: 0, load: None };

impl Surveyor<'_> {
    pub(super) fn longest_way(&self, id: LoopId, starts: impl IntoIterator<Item = Value>) -> f64 {
        self.ways(id, starts).values().map(|way| way.cycles).fold(0.0, f64::max)
    }

    /// To each value of a loop's own body that depends on one of `starts`.
    fn ways(&self, id: LoopId, starts: impl IntoIterator<Item = Value>) -> HashMap<Value, Way> {
        let (nest, mut ways) =
            (self.nest, starts.into_iter().map(|start| (start, START)).collect::<HashMap<_, _>>());
        for &stmt in &nest.kernel.loops[id].body {
            let reached = operands(nest.kernel, stmt).into_iter().filter_map(|arg| ways.get(&arg).copied());
            let longest =
                reached.max_by(|a, b| (a.last_loop.cmp(&b.last_loop)).then(a.cycles.total_cmp(&b.cycles)));
            let Some(mut way) = longest else { continue };
            match stmt {
                Stmt::Op(value) => {
                    let is_load = matches!(nest.kernel.ops[value].kind, OpKind::Load(_));
                    way.cycles += if is_load { RAM_LATENCY } else { self.delays[&value] };
                    way.load = way.load.or(Some(value).filter(|_| is_load));
                    ways.insert(value, way);
                }
                Stmt::Loop(inner) => {
                    way.last_loop = nest.stretch(stmt);
                    way.first_loop.get_or_insert(way.last_loop);
                    ways.extend(nest.kernel.loops[inner].carried.iter().map(|carried| (carried.result, way)));
                }
            }
        }
        ways
    }

    fn accumulates(&self, carried: &Carried) -> bool {
        let ops = &self.nest.kernel.ops;
        let is_sum = |value: Value| {
            ops[value].kind == OpKind::Float(Float::Add) && ops[value].args.contains(&carried.current)
        };
        let next = &ops[carried.next];
        let is_conditional = next.kind == OpKind::Select && next.args.contains(&carried.current);
        self.prices.target.device.hard_float.is_some()
            && next.width == 32
            && (is_sum(carried.next) || is_conditional && next.args.iter().any(|&arg| is_sum(arg)))
    }

    pub(super) fn ties(&self, id: LoopId) -> Vec<Tie> {
        let (nest, this) = (self.nest, &self.nest.kernel.loops[id]);
        let through = |way: &Way, culprit| Tie {
            span: (way.first_loop.unwrap_or(0), way.last_loop),
            cycles: way.cycles,
            chained: true,
            spreads: false,
            accumulates: false,
            is_forwarded: true,
            distance: 1.0,
            access: None,
            load: way.load,
            culprit,
        };
        let (mut ties, chained) = (Vec::new(), nest.chained(id));
        let from: HashMap<_, _> =
            chained.iter().map(|it| (it.current, self.ways(id, [it.current]))).collect();
        for carried in &this.carried {
            if let Some(own) = from.get(&carried.current) {
                // A value may come round through the others, so all of them count as its start.
                let feeds = |other: &&Carried| {
                    own.contains_key(&other.next) && from[&other.current].contains_key(&carried.next)
                };
                let is_scan = Scan::of(nest.kernel, id, carried).is_some();
                ties.extend(chained.iter().filter(feeds).map(|other| {
                    let is_own = other == carried;
                    let tie = through(&own[&other.next], carried.current);
                    Tie {
                        chained: !(is_own && is_scan),
                        accumulates: is_own && self.accumulates(carried),
                        ..tie
                    }
                }));
            } else if let Some(Operator::FloatAdd) =
                Reduction::of(nest.kernel, id, carried).map(|reduction| reduction.operator)
            {
                let bits = nest.kernel.width(carried.current);
                let cycles = self.prices.operator(Arithmetic::Float(Float::Add), vec![bits; 2], bits).cycles;
                ties.push(Tie { chained: false, ..through(&Way { cycles, ..START }, carried.current) });
            }
        }
        if let Exit::While(again) = this.exit {
            let starts = this.carried.iter().map(|carried| carried.current).chain([this.counter]);
            ties.extend(self.ways(id, starts).get(&again).map(|way| through(way, again)));
        }
        let mut from_load = HashMap::new();
        for d in nest.carried_by(id) {
            let [a, b] = [d.from, d.to].map(|end| nest.stretch(nest.statement_in(id, end)));
            let is_inside = a == b && a % 2 == 0;
            let flows = nest.kernel.is_store(d.from) && !nest.kernel.is_store(d.to);
            if is_inside && !flows || a < b && nest.kernel.memory_of(d.to).is_some() {
                continue;
            }
            let way = from_load.entry(d.to).or_insert_with(|| self.ways(id, [d.to])).get(&d.from).copied();
            if is_inside && way.is_none() && nest.kernel.memory_of(d.to).is_some() {
                continue;
            }
            let tie = Tie {
                span: (a.min(b), a.max(b)),
                cycles: way.map_or(0.0, |way| way.cycles),
                chained: true,
                spreads: self.spreading.contains(&d.to),
                accumulates: false,
                is_forwarded: !is_inside || !nest.analysis.varies_in(nest.kernel.ops[d.to].args[1], id),
                distance: d.distance as f64,
                access: Some(d.to),
                load: None,
                culprit: d.to,
            };
            if !ties.contains(&tie) {
                ties.push(tie);
            }
        }
        ties
    }
}
