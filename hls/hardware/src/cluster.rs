//! Divides each level into clusters, which never stall inside.
//!
//! A node's phase is the most waits of unknown length on any path to it, and the nodes of a level
//! that share a phase form a cluster. A recurrence with such a wait on it is divided apart from
//! the rest, so that it stays short and whatever feeds it can run ahead.

use std::collections::{BTreeSet, HashMap};

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use petgraph::unionfind::UnionFind;
use weir_ir::OpKind;
use weir_schedule::Schedule;

use crate::graph::{Graph, Kind, LevelId, LinkKind, NodeId};
use crate::precedence::{Arc, Precedence};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClusterId(u32);
entity_impl!(ClusterId, "cluster");

pub struct Cluster {
    pub level: LevelId,
    /// It lies on a recurrence that spans clusters.
    pub is_elastic: bool,
    /// Each after its inputs. Filled in once the links are in place.
    pub nodes: Vec<NodeId>,
    pub schedule: Schedule,
}

#[derive(Default)]
pub struct Clusters {
    pub all: PrimaryMap<ClusterId, Cluster>,
    /// None for nodes that are unused, or the same throughout a launch.
    pub of: SecondaryMap<NodeId, Option<ClusterId>>,
    /// The same for the nodes of one recurrence within a cluster.
    pub cycle_of: SecondaryMap<NodeId, Option<NodeId>>,
}

impl Clusters {
    pub fn home(&self, node: NodeId) -> ClusterId {
        self.of[node].expect("the node is in use")
    }
}

struct Division<'g> {
    graph: &'g Graph,
    precedence: Precedence,
    clusters: Clusters,
    /// The cycles that stay in one cluster, lone nodes included, each after its inputs.
    units: Vec<Vec<NodeId>>,
}

pub fn divide(graph: &Graph) -> Clusters {
    let precedence = Precedence::new(graph);
    let vertices = precedence.vertices.clone();
    let mut division = Division { graph, precedence, clusters: Clusters::default(), units: Vec::new() };
    division.split(&vertices, None);
    for unit in std::mem::take(&mut division.units).iter().rev() {
        division.sink(unit);
    }
    division.clusters
}

impl Division<'_> {
    /// `opened` is the depth down to which arcs into later iterations are left out.
    fn split(&mut self, vertices: &[usize], opened: Option<u32>) {
        let places: HashMap<_, _> =
            vertices.iter().zip(0u32..).map(|(&vertex, place)| (vertex, place)).collect();
        let mut inner = DiGraph::<usize, Arc>::new();
        vertices.iter().for_each(|&vertex| _ = inner.add_node(vertex));
        for (&vertex, from) in vertices.iter().zip(0u32..) {
            for arc in
                self.precedence.arcs[vertex].iter().filter(|arc| arc.back.is_none() || arc.back > opened)
            {
                places
                    .get(&arc.to)
                    .into_iter()
                    .for_each(|&to| _ = inner.add_edge(from.into(), to.into(), *arc));
            }
        }
        let components: Vec<_> = kosaraju_scc(&inner).into_iter().rev().collect();
        let mut component_of = vec![0; vertices.len()];
        for (index, component) in components.iter().enumerate() {
            component.iter().for_each(|place| component_of[place.index()] = index);
        }
        let mut arcs: Vec<_> = inner
            .raw_edges()
            .iter()
            .map(|edge| {
                (component_of[edge.source().index()], component_of[edge.target().index()], edge.weight)
            })
            .collect();
        arcs.sort_by_key(|&(from, ..)| from);

        let mut is_elastic = vec![false; components.len()];
        let mut outermost = vec![u32::MAX; components.len()];
        for &(within, _, arc) in arcs.iter().filter(|(from, to, _)| from == to) {
            is_elastic[within] |= arc.waits;
            outermost[within] = outermost[within].min(arc.back.unwrap_or(u32::MAX));
        }
        let mut phases = vec![0; components.len()];
        for &(from, to, arc) in arcs.iter().filter(|(from, to, _)| from != to) {
            phases[to] =
                phases[to].max(phases[from] + u32::from(arc.waits || is_elastic[from] || is_elastic[to]));
        }
        let level = |index: usize| self.precedence.level(self.graph, inner[components[index][0]]);
        let levels: Vec<_> = (0..components.len()).map(level).collect();
        let mut joined = UnionFind::new(components.len());
        for &(from, to, arc) in &arcs {
            if !arc.is_control
                && !is_elastic[from]
                && phases[from] == phases[to]
                && levels[from] == levels[to]
            {
                joined.union(from, to);
            }
        }

        let mut made = HashMap::new();
        for (index, component) in components.iter().enumerate() {
            let mut members: Vec<_> = component.iter().map(|&place| inner[place]).collect();
            members.sort_unstable();
            if is_elastic[index] {
                assert!(outermost[index] < u32::MAX, "an iteration waits for itself");
                self.split(&members, Some(outermost[index]));
            } else if let Some(level) = levels[index] {
                // Around inner loops, one cluster would make buffers that are free wait for others.
                let stays_apart = opened.is_some() && self.graph.children(level).next().is_some();
                let key = (level, phases[index], stays_apart.then(|| joined.find(index)));
                let cluster = *made.entry(key).or_insert_with(|| {
                    let (is_elastic, schedule) = (opened.is_some(), Schedule::default());
                    self.clusters.all.push(Cluster { level, is_elastic, nodes: Vec::new(), schedule })
                });
                let unit: Vec<_> = members.into_iter().map(NodeId::new).collect();
                unit.iter().for_each(|&node| self.clusters.of[node] = Some(cluster));
                unit.iter().for_each(|&node| self.clusters.cycle_of[node] = Some(unit[0]));
                self.units.push(unit);
            }
        }
    }

    /// Moves a unit to the one cluster that uses it, unless more bits would then have to get there.
    fn sink(&mut self, unit: &[NodeId]) {
        let graph = self.graph;
        let outside = |node: &NodeId| unit.binary_search(node).is_err();
        let users = |node: NodeId| self.precedence.users(node).filter(outside);
        let homes: BTreeSet<_> =
            unit.iter().flat_map(|&node| users(node)).map(|user| self.clusters.of[user]).collect();
        let (Some(&Some(home)), 1) = (homes.first(), homes.len()) else { return };
        let is_entry = |node: NodeId| match graph.nodes[node].kind {
            Kind::Receive { link, .. } => graph.links[link].kind == LinkKind::Enter,
            Kind::Recall { carry, .. } | Kind::Keep(carry) => graph.holds(carry),
            _ => false,
        };
        let may_move = |&node: &NodeId| match graph.nodes[node].kind {
            Kind::Pure(OpKind::Extract { .. } | OpKind::Extend(_) | OpKind::Concat) | Kind::CopyIndex(_) => {
                true
            }
            // Logic would lengthen a recurrence, and so would a carry that has left its `Keep`.
            Kind::Pure(_) | Kind::MultiplyAdd | Kind::Recall { .. } | Kind::Keep(_) if !is_entry(node) => {
                !self.clusters.all[home].is_elastic && !self.clusters.all[self.clusters.home(node)].is_elastic
            }
            _ => is_entry(node),
        };
        let travels = |&arg: &NodeId| {
            graph.nodes[arg].level.is_some()
                && !is_entry(arg)
                && graph.nodes[arg].kind != Kind::First
                && !self.precedence.users(arg).any(|user| self.clusters.of[user] == Some(home))
        };
        if !unit.iter().all(may_move) {
            return;
        }
        let bits =
            |nodes: BTreeSet<NodeId>| nodes.into_iter().map(|node| graph.nodes[node].width).sum::<u32>();
        let inputs =
            unit.iter().flat_map(|&node| &graph.nodes[node].args).copied().filter(outside).filter(travels);
        let outputs = unit.iter().copied().filter(|&node| users(node).next().is_some());
        if bits(inputs.collect()) <= bits(outputs.collect()) + 1 {
            unit.iter().for_each(|&node| self.clusters.of[node] = Some(home));
        }
    }
}
