//! The time and area that each node takes.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use weir_boards::{Area, Device, Family, Logic, Picoseconds, Target, Timing};
use weir_ir::{BigUint, OpKind, Value};
use weir_rtl::Operator;
use weir_rtl::arithmetic::{Arithmetic, accumulator, operator_with_constants};
use weir_rtl::fifo::Fifo;

use crate::gates;
use crate::graph::{Graph, Kind, LinkId, LinkKind, NodeId};
use crate::plan::Plan;
use crate::queues::{self, Queue};

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub timing: Timing,
    pub area: Area,
    /// A bit for each argument whose logic fits in this node's own lookup tables.
    pub absorbs: u8,
    pub port: Option<Port>,
}

/// What serves one node in a cycle.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Port {
    /// `memory` is a place among the mapped memories.
    Memory { memory: usize, number: usize },
    /// The operator of this node, which others share.
    Operator(NodeId),
}

/// With the widths of the operands, those that are constants, and the width of the result.
type Shape = (Arithmetic, Vec<u32>, Vec<Option<u64>>, u32);

/// Designs each operator once.
pub struct Operators<'t> {
    target: &'t Target,
    known: RefCell<HashMap<Shape, Rc<Operator>>>,
}

impl<'t> Operators<'t> {
    pub fn new(target: &'t Target) -> Self {
        Self { target, known: RefCell::default() }
    }

    /// The operator that computes a node, if it takes one.
    pub fn of(&self, graph: &Graph, id: NodeId) -> Option<Rc<Operator>> {
        let node = &graph.nodes[id];
        let arithmetic = match &node.kind {
            Kind::Pure(kind) => Arithmetic::of(kind)?,
            Kind::MultiplyAdd => Arithmetic::MultiplyAdd,
            _ => return None,
        };
        let design = |constants| {
            let widths = node.args.iter().map(|&arg| graph.nodes[arg].width).collect();
            let build = |(arithmetic, widths, constants, width): &Shape| {
                Rc::new(operator_with_constants(arithmetic, widths, constants, *width, self.target))
            };
            self.known
                .borrow_mut()
                .entry((arithmetic, widths, constants, node.width))
                .or_insert_with_key(build)
                .clone()
        };
        let general = design(Vec::new());
        let constant = |&arg: &NodeId| u64::try_from(graph.constant(arg)?).ok();
        let constants: Vec<_> = node.args.iter().map(constant).collect();
        let is_float = matches!(arithmetic, Arithmetic::Float(_) | Arithmetic::MultiplyAdd);
        if !is_float || general.cell.area.dsps == 0 || constants.iter().all(Option::is_none) {
            return Some(general);
        }
        // Only the general one can be shared, so a constant has to save multipliers.
        Some(design(constants)).filter(|own| own.cell.area.dsps < general.cell.area.dsps).or(Some(general))
    }

    /// Of a pure node, taken alone.
    pub fn cost(&self, graph: &Graph, id: NodeId) -> Cost {
        if let Some(operator) = self.of(graph, id) {
            return Cost { timing: operator.timing, area: operator.cell.area, ..Cost::default() };
        }
        let node = &graph.nodes[id];
        let logic = match node.kind {
            _ if gates::is_gate(graph, id) => Logic::Bitwise,
            Kind::Pure(OpKind::Select) => Logic::Mux { inputs: 2 },
            Kind::Pure(OpKind::Table(ref entries)) => {
                let address_bits = entries.len().next_power_of_two().ilog2();
                let logic = Logic::Table { address_bits: address_bits.min(graph.nodes[node.args[0]].width) };
                let area = self.target.device.logic(logic, columns(entries, node.width)).area;
                return Cost { area, ..self.target.device.logic(logic, node.width).into() };
            }
            Kind::Pure(OpKind::Register) => {
                let timing = Timing { latency: 1, ..Timing::default() };
                return Cost { timing, area: registers(node.width), ..Cost::default() };
            }
            _ => return Cost::default(),
        };
        self.target.device.logic(logic, node.width).into()
    }
}

impl From<weir_boards::Cost> for Cost {
    fn from(cost: weir_boards::Cost) -> Self {
        Self { area: cost.area, ..cost.delay.into() }
    }
}

impl From<Picoseconds> for Cost {
    fn from(input: Picoseconds) -> Self {
        Self { timing: Timing { input, ..Timing::default() }, ..Self::default() }
    }
}

/// The bits of a table's word that are neither always 0 nor the same as another.
fn columns(entries: &[BigUint], width: u32) -> u32 {
    let column = |bit: u32| entries.iter().map(|entry| entry.bit(bit.into())).collect::<Vec<_>>();
    (0..width).map(column).filter(|column| column.contains(&true)).collect::<HashSet<_>>().len() as u32
}

pub fn registers(bits: u32) -> Area {
    Area { ffs: bits.into(), ..Area::default() }
}

pub fn of_nodes(plan: &Plan, operators: &Operators) -> SecondaryMap<NodeId, Cost> {
    let (graph, device) = (&plan.graph, &plan.input.target.device);
    let mut sites: HashMap<Value, Cost> = HashMap::new();
    for (memory, mapped) in plan.input.mapped.memories.iter().enumerate() {
        for site in &mapped.sites {
            let port = Some(Port::Memory { memory, number: site.port });
            sites.insert(site.access, Cost { timing: site.timing, port, ..Cost::default() });
        }
    }
    let mut costs = SecondaryMap::new();
    for cluster in plan.clusters.all.values() {
        let is_interleaved = graph.levels[cluster.level].is_interleaved();
        for &id in &cluster.nodes {
            let node = &graph.nodes[id];
            let mux = |width| device.logic(Logic::Mux { inputs: 2 }, width);
            let kept_delay = front_delay(device, queues::of_carry(&graph.levels[cluster.level], node.width));
            costs[id] = match node.kind {
                Kind::Pure(_) | Kind::MultiplyAdd => operators.cost(graph, id),
                Kind::Site(access) => sites[&access],
                Kind::Accumulate => {
                    let Operator { cell, timing } = accumulator(plan.input.target);
                    Cost { timing, area: cell.area, ..Cost::default() }
                }
                Kind::First if is_interleaved => device.logic(Logic::Bitwise, 1).into(),
                Kind::Recall { .. } if node.args.len() < 2 => match is_interleaved && node.width > 0 {
                    true => kept_delay.into(),
                    false => Cost::default(),
                },
                Kind::Recall { carry, preloaded: true } => {
                    let area = if graph.holds(carry) || has_loadable_registers(plan) {
                        Area::default()
                    } else {
                        mux(node.width).area
                    };
                    Cost { timing: Timing { latency: 1, ..Timing::default() }, area, ..Cost::default() }
                }
                Kind::Recall { carry, .. } if graph.carries[carry].is_shifted => {
                    let inputs = graph.carries[carry].distance + 1;
                    device.logic(Logic::Mux { inputs }, node.width).delay.into()
                }
                Kind::Recall { carry, .. } if graph.carries[carry].is_bypassed => {
                    let next = operators.cost(graph, graph.nodes[graph.carries[carry].keep].args[1]);
                    let choice = device.logic(Logic::Mux { inputs: 3 }, node.width);
                    Cost { area: choice.area, ..(next.timing.output + choice.delay).into() }
                }
                Kind::Recall { .. } if is_interleaved => {
                    Cost { area: mux(node.width).area, ..(kept_delay + mux(node.width).delay).into() }
                }
                Kind::Recall { .. } => mux(node.width).into(),
                Kind::Keep(carry) => match &graph.nodes[graph.carries[carry].recall] {
                    _ if has_loadable_registers(plan) || graph.holds(carry) => Cost::default(),
                    recall if recall.kind == (Kind::Recall { carry, preloaded: true }) => {
                        mux(recall.width).delay.into()
                    }
                    _ => Cost::default(),
                },
                Kind::Send(_) if graph.word_width(id) > 0 => device.lut_ram.input_delay.into(),
                Kind::Receive { link, .. } if node.width > 0 => read_delay(plan, link).into(),
                Kind::TryRead(_) | Kind::TryWrite(_) => {
                    let timing = Timing { latency: 1, input: mux(1).delay, output: Picoseconds(0) };
                    Cost { timing, area: registers(node.width), ..Cost::default() }
                }
                _ => Cost::default(),
            };
        }
        gates::pack(plan, &cluster.nodes, &mut costs);
        gates::spare_twins(graph, &cluster.nodes, &mut costs);
    }
    costs
}

/// Whether a register has a second input, which needs no lookup table before it.
fn has_loadable_registers(plan: &Plan) -> bool {
    plan.input.target.device.family == Family::Arria10
}

/// From the clock edge to the word at the front of a link.
fn read_delay(plan: &Plan, link: LinkId) -> Picoseconds {
    let device = &plan.input.target.device;
    let of = |fifo| front_delay(device, fifo);
    match (plan.graph.links[link].kind, plan.queues.get(&link)) {
        (LinkKind::ChannelRead(channel), _) => of(queues::of_channel(&plan.channels[channel])),
        (LinkKind::Reorder, _) => device.block_ram.read_delay,
        (LinkKind::Load(_), _) | (_, None | Some(Queue::Single)) => Picoseconds(0),
        (_, Some(&Queue::Fifo(fifo))) => of(fifo),
    }
}

fn front_delay(device: &Device, fifo: Fifo) -> Picoseconds {
    if fifo.is_in_block_ram(device) { device.block_ram.read_delay } else { device.lut_ram.read_delay }
}
