//! The loops of a function, and the body of each as a graph without cycles.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, HashMap};

use petgraph::algo::dominators::{Dominators, simple_fast};
use petgraph::algo::is_cyclic_directed;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::ll::{Block, Val};

/// A block's place in its function.
pub type BlockId = NodeIndex;

/// A loop is named by its header. `None` is the function itself.
pub type Scope = Option<BlockId>;

pub type Edge = (BlockId, BlockId);

pub struct Cfg {
    graph: DiGraph<Block, ()>,
    ids: HashMap<Block, BlockId>,
    dominators: Dominators<BlockId>,
    /// The blocks of each loop, with those of the loops in it.
    members: HashMap<BlockId, BTreeSet<BlockId>>,
    innermost: Vec<Scope>,
    parents: HashMap<BlockId, Scope>,
}

/// One pass through a scope. Its nodes are blocks and inner loops, in an order that follows the
/// edges and otherwise the source.
pub struct Region {
    pub nodes: Vec<Node>,
    /// The edges back to the header and out of the loop, each after the node that it leaves.
    pub leaving: Vec<(usize, Edge)>,
}

pub struct Node {
    /// The block, or the inner loop's header.
    pub block: BlockId,
    pub is_loop: bool,
    /// Each edge that leads here, after the node that it leaves.
    pub entering: Vec<(usize, Edge)>,
    pub dominator: usize,
    /// It runs whenever its dominator does.
    pub follows_dominator: bool,
}

impl Cfg {
    pub fn new(function: Val) -> Self {
        let mut graph = DiGraph::new();
        let ids: HashMap<_, _> = function.blocks().map(|block| (block, graph.add_node(block))).collect();
        for block in function.blocks() {
            for next in block.successors() {
                graph.update_edge(ids[&block], ids[&next], ());
            }
        }
        let dominators = simple_fast(&graph, BlockId::new(0));
        let innermost = vec![None; graph.node_count()];
        let mut cfg =
            Self { graph, ids, dominators, members: HashMap::new(), innermost, parents: HashMap::new() };
        cfg.find_loops();
        cfg
    }

    fn find_loops(&mut self) {
        let mut loops = Vec::new();
        for header in self.graph.node_indices() {
            let mut pending: Vec<_> =
                self.predecessors(header).filter(|&from| self.dominates(header, from)).collect();
            if pending.is_empty() {
                continue;
            }
            let mut members = BTreeSet::from([header]);
            while let Some(block) = pending.pop() {
                if members.insert(block) {
                    pending.extend(self.predecessors(block));
                }
            }
            loops.push((header, members));
        }
        loops.sort_by_key(|(_, members)| Reverse(members.len()));
        for (header, members) in loops {
            self.parents.insert(header, self.innermost[header.index()]);
            members.iter().for_each(|block| self.innermost[block.index()] = Some(header));
            self.members.insert(header, members);
        }
    }

    /// Whether every cycle has one way in.
    pub fn is_reducible(&self) -> bool {
        let forward = |edge| self.graph.edge_endpoints(edge).filter(|&(from, to)| !self.dominates(to, from));
        !is_cyclic_directed(&self.graph.filter_map(|_, _| Some(()), |edge, _| forward(edge)))
    }

    fn predecessors(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        let reached = |&from: &BlockId| self.dominators.dominators(from).is_some();
        self.graph.neighbors_directed(block, petgraph::Incoming).filter(reached)
    }

    pub fn block(&self, id: BlockId) -> Block {
        self.graph[id]
    }

    pub fn id(&self, block: Block) -> BlockId {
        self.ids[&block]
    }

    pub fn dominates(&self, a: BlockId, b: BlockId) -> bool {
        self.dominators.dominators(b).is_some_and(|mut above| above.any(|block| block == a))
    }

    pub fn scope(&self, block: BlockId) -> Scope {
        self.innermost[block.index()]
    }

    /// From the innermost.
    pub fn loops_around(&self, block: BlockId) -> Vec<BlockId> {
        std::iter::successors(self.scope(block), |header| self.parents[header]).collect()
    }

    pub fn members(&self, header: BlockId) -> &BTreeSet<BlockId> {
        &self.members[&header]
    }

    pub fn contains(&self, header: BlockId, instruction: Val) -> bool {
        self.members(header).contains(&self.id(instruction.block()))
    }

    /// The block itself, or the header of the loop directly in `scope` that holds it.
    fn stand_in(&self, block: BlockId, scope: Scope) -> Option<BlockId> {
        let (mut inner, mut around) = (block, self.scope(block));
        while around != scope {
            inner = around?;
            around = self.parents[&inner];
        }
        Some(inner)
    }

    /// The edges out of a block, or out of the inner loop that it stands for.
    fn edges_from(&self, node: BlockId, scope: Scope) -> Vec<Edge> {
        let edges = |from| self.graph.neighbors(from).map(move |to| (from, to));
        if self.scope(node) == scope {
            return edges(node).collect();
        }
        let members = self.members(node);
        members.iter().flat_map(|&from| edges(from)).filter(|(_, to)| !members.contains(to)).collect()
    }

    pub fn region(&self, scope: Scope) -> Region {
        let entry = scope.unwrap_or(BlockId::new(0));
        let target = |to: BlockId| self.stand_in(to, scope).filter(|&node| node != entry);
        let mut awaited: HashMap<BlockId, usize> = HashMap::new();
        let mut pending = vec![entry];
        while let Some(node) = pending.pop() {
            for next in self.edges_from(node, scope).into_iter().filter_map(|(_, to)| target(to)) {
                if *awaited.entry(next).and_modify(|count| *count += 1).or_insert(1) == 1 {
                    pending.push(next);
                }
            }
        }

        let mut region = Region { nodes: Vec::new(), leaving: Vec::new() };
        let mut arrived: HashMap<BlockId, Vec<(usize, Edge)>> = HashMap::new();
        let mut ready = BinaryHeap::from([Reverse(entry)]);
        while let Some(Reverse(block)) = ready.pop() {
            let index = region.nodes.len();
            for edge in self.edges_from(block, scope) {
                let Some(next) = target(edge.1) else {
                    region.leaving.push((index, edge));
                    continue;
                };
                let edges = arrived.entry(next).or_default();
                edges.push((index, edge));
                if edges.len() == awaited[&next] {
                    ready.push(Reverse(next));
                }
            }
            let entering = arrived.remove(&block).unwrap_or_default();
            let dominator = region.common_dominator(&entering);
            let is_loop = self.scope(block) != scope;
            region.nodes.push(Node { block, is_loop, entering, dominator, follows_dominator: false });
        }
        region.find_joins();
        region
    }
}

impl Region {
    /// The last node that runs before each of these edges is taken.
    pub fn common_dominator(&self, edges: &[(usize, Edge)]) -> usize {
        let meet = |mut a: usize, mut b: usize| {
            while a != b {
                (a, b) = (self.nodes[a.max(b)].dominator, a.min(b));
            }
            a
        };
        edges.iter().map(|&(from, _)| from).reduce(meet).unwrap_or(0)
    }

    /// Marks the nodes that post-dominate their dominators.
    fn find_joins(&mut self) {
        let end = self.nodes.len();
        let mut after: Vec<Option<usize>> = vec![None; end];
        self.leaving.iter().for_each(|&(from, _)| after[from] = Some(end));
        for index in (0..end).rev() {
            after[index].get_or_insert(end);
            for &(from, _) in &self.nodes[index].entering {
                let (mut a, mut b) = (after[from].unwrap_or(index), index);
                while a != b {
                    (a, b) = (after[a.min(b)].unwrap_or(end), a.max(b));
                }
                after[from] = Some(a);
            }
        }
        for (index, node) in self.nodes.iter_mut().enumerate() {
            let mut later = std::iter::successors(Some(node.dominator), |&at| *after.get(at)?);
            node.follows_dominator = later.find(|&at| at >= index) == Some(index);
        }
    }
}
