//! What follows what, among the nodes that are in use.

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::graph::{Graph, Kind, LevelId, LinkKind, NodeId};

#[derive(Clone, Copy)]
pub struct Arc {
    pub to: usize,
    /// It takes an unknown time.
    pub waits: bool,
    /// It leads to a later iteration of a level of this depth.
    pub back: Option<u32>,
    /// It only says that the target's iteration has begun.
    pub is_control: bool,
}

/// The vertices are the nodes, by index, and after them one for each level. That one leads from all
/// that enters the level to all that leaves, as any of the former may hold up any of the latter.
pub struct Precedence {
    pub vertices: Vec<usize>,
    pub arcs: Vec<Vec<Arc>>,
    node_count: usize,
}

impl Precedence {
    pub fn new(graph: &Graph) -> Self {
        let (used, node_count) = (used(graph), graph.nodes.len());
        let whole = |level: LevelId| node_count + level.index();
        let mut arcs = vec![Vec::new(); node_count + graph.levels.len()];
        let mut vertices = Vec::new();
        let plain = |to: NodeId| Arc { to: to.index(), waits: false, back: None, is_control: false };
        for (id, node) in graph.nodes.iter().filter(|&(id, _)| used[id]) {
            let Some(level) = node.level else { continue };
            let own = &graph.levels[level];
            let back = |to| Arc { back: Some(own.depth), ..plain(to) };
            vertices.push(id.index());
            node.inputs().for_each(|input| arcs[input.index()].push(plain(id)));
            arcs[own.head.index()].push(Arc { is_control: true, ..plain(id) });
            let from_here = &mut arcs[id.index()];
            match node.kind {
                Kind::Again => from_here.push(back(own.head)),
                Kind::Keep(carry) => from_here.push(back(graph.carries[carry].recall)),
                Kind::Send(link) => match (graph.links[link].kind, graph.links[link].receive) {
                    (_, None) => {}
                    (LinkKind::Enter, Some(to)) => {
                        from_here.extend([plain(to), Arc { to: whole(graph.level_of(to)), ..plain(to) }]);
                    }
                    (kind, Some(to)) if kind.leads_back() => from_here.push(back(to)),
                    (kind, Some(to)) => {
                        from_here.push(Arc { waits: true, ..plain(to) });
                        if kind.leaves() {
                            arcs[whole(level)].push(Arc { waits: true, ..plain(to) });
                        }
                    }
                },
                // Whether a run may begin is settled at the head, for all that it takes.
                Kind::Receive { link, .. }
                    if own.is_interleaved() && graph.links[link].kind == LinkKind::Enter =>
                {
                    from_here.push(plain(own.head));
                }
                _ => {}
            }
        }
        for level in graph.levels.values() {
            level.with_head.iter().for_each(|node| arcs[node.index()].push(plain(level.head)));
        }
        vertices.extend(graph.levels.keys().map(whole));
        Self { vertices, arcs, node_count }
    }

    /// None for a vertex that is no node.
    pub fn level(&self, graph: &Graph, vertex: usize) -> Option<LevelId> {
        (vertex < self.node_count).then(|| graph.level_of(NodeId::new(vertex)))
    }

    /// The nodes that follow one directly, within its iteration.
    pub fn users(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let arcs = self.arcs[node.index()]
            .iter()
            .filter(|arc| !arc.is_control && arc.back.is_none() && arc.to < self.node_count);
        arcs.map(|arc| NodeId::new(arc.to))
    }
}

/// The nodes that some effect, or the end of a loop, depends on.
pub fn used(graph: &Graph) -> SecondaryMap<NodeId, bool> {
    let has_effect = |kind: &Kind| match *kind {
        Kind::Send(link) | Kind::Receive { link, .. } => {
            let kind = graph.links[link].kind;
            kind.is_effect() || matches!(kind, LinkKind::Launch | LinkKind::Slot(_) | LinkKind::Reorder)
        }
        Kind::Again | Kind::Site(_) | Kind::TryRead(_) | Kind::TryWrite(_) | Kind::Print(_) | Kind::Trap => {
            true
        }
        _ => false,
    };
    let mut pending: Vec<_> =
        graph.nodes.iter().filter(|(_, node)| has_effect(&node.kind)).map(|(id, _)| id).collect();
    pending.extend(graph.levels.values().flat_map(|level| &level.with_head));
    let mut used = SecondaryMap::new();
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut used[id], true) {
            pending.extend(graph.nodes[id].inputs());
            match graph.nodes[id].kind {
                Kind::Recall { carry, .. } => pending.push(graph.carries[carry].keep),
                Kind::Receive { link, .. } => pending.extend(graph.links[link].send),
                _ => {}
            }
        }
    }
    used
}
