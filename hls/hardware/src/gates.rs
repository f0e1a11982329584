//! Finds the small pieces of logic that synthesis will pack into one lookup table.

use std::cmp::Reverse;
use std::collections::HashMap;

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
