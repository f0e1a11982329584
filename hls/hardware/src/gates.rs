//! Finds the small pieces of logic that synthesis will pack into one lookup table, or merge.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use cranelift_entity::SecondaryMap;
use weir_boards::{Area, Family};
use weir_ir::{Binary, OpKind, Unary};

use crate::costs::Cost;
use crate::graph::{Graph, Kind, NodeId};
use crate::plan::Plan;

/// The last level of lookup tables before a value.
#[derive(Clone, Copy)]
struct Tables {
    inputs: u32,
    /// How many nodes came before it.
    lateness: usize,
    /// The node that they stand for, if nothing else needs it.
    spare: Option<NodeId>,
}

/// Whether each bit of the result is a function of one bit of each argument that varies.
pub fn is_gate(graph: &Graph, id: NodeId) -> bool {
    match graph.nodes[id].kind {
        Kind::Pure(OpKind::Binary(Binary::And | Binary::Or | Binary::Xor)) => varying(graph, id).count() > 1,
        Kind::Pure(OpKind::Select) => graph.nodes[id].width == 1,
        _ => false,
    }
}

fn varying(graph: &Graph, id: NodeId) -> impl Iterator<Item = (usize, NodeId)> {
    graph.nodes[id].args.iter().copied().enumerate().filter(|&(_, arg)| graph.constant(arg).is_none())
}

/// Loads that take turns on a port have their data on the same wires, so the same choices among
/// them are built once.
pub fn spare_twins(graph: &Graph, nodes: &[NodeId], costs: &mut SecondaryMap<NodeId, Cost>) {
    // Each node that has the low bits of another, with the first that has them.
    let (mut first_loads, mut sources) = (BTreeMap::new(), HashMap::new());
    let mut choices: HashMap<[NodeId; 3], Vec<NodeId>> = HashMap::new();
    for &id in nodes {
        let node = &graph.nodes[id];
        let source = |place: usize| *sources.get(&node.args[place]).unwrap_or(&node.args[place]);
        let first = match (&node.kind, costs[id].port) {
            (Kind::Site(_), Some(port)) if node.width > 0 => *first_loads.entry(port).or_insert(id),
            (Kind::Pure(OpKind::Extract { low: 0 }), _) => source(0),
            (Kind::Pure(OpKind::Select), _) => {
                let twins = choices.entry([node.args[0], source(1), source(2)]).or_default();
                twins.push(id);
                twins[0]
            }
            _ => continue,
        };
        sources.insert(id, first);
    }
    for mut twins in choices.into_values() {
        twins.sort_by_key(|&id| Reverse(graph.nodes[id].width));
        twins[1..].iter().for_each(|&id| costs[id].area = Area::default());
    }
}

pub fn pack(plan: &Plan, nodes: &[NodeId], costs: &mut SecondaryMap<NodeId, Cost>) {
    let graph = &plan.graph;
    let most_inputs = match plan.input.target.device.family {
        Family::Arria10 => 6,
        Family::Ecp5 => 4,
    };
    let mut uses: HashMap<NodeId, u32> = HashMap::new();
    nodes.iter().flat_map(|&id| &graph.nodes[id].args).for_each(|&arg| *uses.entry(arg).or_default() += 1);
    let mut tables: HashMap<NodeId, Tables> = HashMap::new();
    for (lateness, &id) in nodes.iter().enumerate() {
        let node = &graph.nodes[id];
        let before = |(place, arg): (usize, NodeId)| {
            let found = tables.get(&arg)?;
            Some((place, Tables { spare: found.spare.filter(|_| uses[&arg] == 1), ..*found }))
        };
        let Kind::Pure(kind) = &node.kind else { continue };
        let own = match kind {
            OpKind::Table(_) => Tables { inputs: graph.nodes[node.args[0]].width, lateness, spare: Some(id) },
            _ if is_gate(graph, id) || *kind == OpKind::Select => {
                // A wide select's condition goes to many tables, so it gets one of its own.
                let is_narrow = |&(place, _): &(usize, NodeId)| place > 0 || is_gate(graph, id);
                let mut operands: Vec<_> = varying(graph, id).filter(is_narrow).filter_map(before).collect();
                operands.sort_by_key(|(_, operand)| Reverse(operand.lateness));
                let mut inputs = varying(graph, id).count() as u32;
                for (place, operand) in operands {
                    if inputs + operand.inputs <= most_inputs + 1 {
                        inputs += operand.inputs.saturating_sub(1);
                        costs[id].absorbs |= 1 << place;
                        operand.spare.into_iter().for_each(|spare| costs[spare].area = Area::default());
                    }
                }
                Tables { inputs, lateness, spare: Some(id) }
            }
            OpKind::Extract { .. }
            | OpKind::Extend(_)
            | OpKind::Concat
            | OpKind::Unary(Unary::Not)
            | OpKind::Binary(Binary::And | Binary::Or | Binary::Xor) => {
                let parts: Option<Vec<_>> = varying(graph, id).map(before).collect();
                let Some((_, widest)) = parts.into_iter().flatten().max_by_key(|(_, part)| part.inputs)
                else {
                    continue;
                };
                Tables {
                    spare: widest.spare.filter(|&spare| graph.nodes[spare].width == node.width),
                    ..widest
                }
            }
            _ => continue,
        };
        tables.insert(id, own);
    }
}
