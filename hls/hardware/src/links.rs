//! Puts a link wherever something passes from one cluster to another, and bundles those that run
//! side by side.

use std::collections::{BTreeMap, HashMap, HashSet};

use weir_ir::OpKind;

use crate::cluster::{ClusterId, Clusters};
use crate::costs::Operators;
use crate::graph::{ALWAYS, Carry, CarryId, Graph, Kind, Link, LinkId, LinkKind, NodeId, Reach};

struct Linker<'g> {
    graph: &'g mut Graph,
    clusters: &'g mut Clusters,
}

pub fn connect(graph: &mut Graph, clusters: &mut Clusters, operators: &Operators) {
    let mut linker = Linker { graph, clusters };
    let mut turning = HashSet::new();
    for carry in linker.graph.carries.keys() {
        linker.place_carry(carry, &mut turning, operators);
    }
    linker.route();
    linker.pace_by_head();
    linker.bundle();
    linker.list_nodes();
}

/// The links that are in use.
pub fn in_use<'g>(graph: &'g Graph, clusters: &'g Clusters) -> impl Iterator<Item = (LinkId, &'g Link)> {
    graph
        .links
        .iter()
        .filter(|(_, link)| link.send.or(link.receive).is_some_and(|end| clusters.of[end].is_some()))
}

impl Linker<'_> {
    fn send(&mut self, home: ClusterId, link: LinkId, condition: NodeId, like: NodeId) -> NodeId {
        let send =
            self.graph.send(self.clusters.all[home].level, link, &[condition], self.graph.nodes[like].span);
        self.clusters.of[send] = Some(home);
        send
    }

    fn receive(
        &mut self,
        home: ClusterId,
        link: LinkId,
        when: (NodeId, bool),
        width: u32,
        like: NodeId,
    ) -> NodeId {
        let receive =
            self.graph.receive(self.clusters.all[home].level, link, when, width, self.graph.nodes[like].span);
        self.graph.nodes[receive].name = self.graph.nodes[like].name.clone();
        self.clusters.of[receive] = Some(home);
        receive
    }

    /// A carry within a cluster is left to the schedule. Any other becomes a link.
    fn place_carry(&mut self, carry: CarryId, turning: &mut HashSet<ClusterId>, operators: &Operators) {
        let Carry { recall, keep, distance, reach, is_shifted, .. } = self.graph.carries[carry];
        let Some(home) = self.clusters.of[recall] else { return };
        let level = &self.graph.levels[self.clusters.all[home].level];
        let (width, head, again) = (self.graph.nodes[recall].width, level.head, level.again);
        let has_init = self.graph.nodes[recall].args.len() > 1;
        let by_run = level.is_interleaved() && reach == Reach::Run;
        let needs_queue = width > 0 && distance > 1 && !is_shifted || level.is_interleaved() && !by_run;
        if self.clusters.home(keep) == home && !needs_queue {
            if by_run && turning.insert(home) {
                // A token of its own keeps the iterations of one run as far apart as the schedule needs.
                let turn = self.graph.link(LinkKind::Circle);
                self.send(home, turn, again, keep);
                self.receive(home, turn, (head, false), 0, keep);
            }
            let is_registered = |&next: &NodeId| {
                self.clusters.cycle_of[next] == self.clusters.cycle_of[recall]
                    && operators.of(self.graph, next).is_some_and(|operator| operator.timing.latency > 0)
            };
            let is_bypassed =
                !by_run && !is_shifted && self.graph.nodes[keep].args.get(1).is_some_and(is_registered);
            self.graph.carries[carry].is_bypassed = is_bypassed;
            let is_urgent = is_bypassed
                || self.clusters.cycle_of[recall] == self.clusters.cycle_of[head]
                || self.clusters.all[home].is_elastic && self.graph.holds(carry);
            self.graph.nodes[recall].kind =
                Kind::Recall { carry, preloaded: has_init && !by_run && !is_urgent && !is_shifted };
            return;
        }
        let link =
            self.graph.link(if by_run { LinkKind::Circle } else { LinkKind::Back { distance, reach } });
        self.graph.links[link].send = Some(keep);
        self.graph.nodes[keep].kind = Kind::Send(link);
        if !by_run {
            self.graph.nodes[keep].after.retain(|&earlier| earlier != recall);
        }
        let kept =
            self.receive(home, link, if by_run { (head, false) } else { (ALWAYS, true) }, width, recall);
        let node = &mut self.graph.nodes[recall];
        if has_init {
            node.kind = Kind::Pure(OpKind::Select);
            node.args.push(kept);
        } else if width > 0 {
            (node.kind, node.args) = (Kind::Pure(OpKind::Extract { low: 0 }), vec![kept]);
        } else {
            (node.kind, node.args) = (Kind::Join, Vec::new());
        }
    }

    fn route(&mut self) {
        let mut arrived = HashMap::new();
        let mut signals = HashMap::new();
        for id in self.graph.nodes.keys() {
            let Some(home) = self.clusters.of[id] else { continue };
            for place in 0..self.graph.nodes[id].args.len() {
                let arg = self.graph.nodes[id].args[place];
                let Some(source) = self.clusters.of[arg].filter(|&source| source != home) else { continue };
                self.graph.nodes[id].args[place] = *arrived.entry((arg, home)).or_insert_with(|| {
                    let (send, receive) = self.forward(source, home, arg, self.graph.nodes[arg].width);
                    self.graph.attach(send, arg);
                    receive
                });
            }
            for earlier in std::mem::take(&mut self.graph.nodes[id].after) {
                let follower = match self.clusters.home(earlier) {
                    source if source == home => id,
                    source => *signals
                        .entry((source, home))
                        .or_insert_with(|| self.forward(source, home, earlier, 0).0),
                };
                self.graph.nodes[follower].after.push(earlier);
            }
        }
    }

    fn forward(&mut self, from: ClusterId, to: ClusterId, like: NodeId, width: u32) -> (NodeId, NodeId) {
        let link = self.graph.link(LinkKind::Forward);
        (self.send(from, link, ALWAYS, like), self.receive(to, link, (ALWAYS, true), width, like))
    }

    /// A cluster that nothing else tells of each iteration gets a token from the head.
    fn pace_by_head(&mut self) {
        let mut unpaced: Vec<_> = self.clusters.of.values().flatten().copied().collect();
        unpaced.sort_unstable();
        unpaced.dedup();
        let paced: HashSet<_> = in_use(self.graph, self.clusters)
            .filter(|(_, link)| !link.kind.leads_back())
            .filter_map(|(_, link)| {
                link.receive.filter(|&receive| self.graph.nodes[receive].args[0] == ALWAYS)
            })
            .map(|receive| self.clusters.home(receive))
            .collect();
        for cluster in unpaced.into_iter().filter(|cluster| !paced.contains(cluster)) {
            let head = self.graph.levels[self.clusters.all[cluster].level].head;
            if self.clusters.home(head) != cluster {
                self.forward(self.clusters.home(head), cluster, head, 0);
            }
        }
    }

    fn bundle(&mut self) {
        let mut bundles: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (_, link) in in_use(self.graph, self.clusters) {
            if let (Some(send), Some(receive)) = (link.send, link.receive)
                && !link.kind.is_effect()
            {
                // Its kind and its ends decide when a link moves a word.
                let ends = [send, receive].map(|end| self.clusters.home(end));
                let alone = link.kind.leads_back() && ends[0] == ends[1];
                bundles.entry((link.kind, ends, alone.then_some(send))).or_default().push((send, receive));
            }
        }
        for ((kind, [from, to], _), members) in bundles.into_iter().filter(|(_, members)| members.len() > 1) {
            let (first_send, first_receive) = members[0];
            let Kind::Receive { wanted, .. } = self.graph.nodes[first_receive].kind else { continue };
            let link = self.graph.link(kind);
            let all = self.send(from, link, self.graph.nodes[first_send].args[0], first_send);
            let word =
                self.receive(to, link, (self.graph.nodes[first_receive].args[0], wanted), 0, first_send);
            for (send, receive) in members {
                let old = self.graph.nodes[send].clone();
                self.graph.nodes[all].args.extend(&old.args[1..]);
                self.graph.nodes[all].after.extend(old.after);
                self.clusters.of[send] = None;
                let (low, width) = (self.graph.nodes[word].width, self.graph.nodes[receive].width);
                self.graph.nodes[word].width += width;
                let part = &mut self.graph.nodes[receive];
                (part.kind, part.args) = match width {
                    0 => (Kind::Join, Vec::new()),
                    _ => (Kind::Pure(OpKind::Extract { low }), vec![word]),
                };
            }
        }
    }

    fn list_nodes(&mut self) {
        let placed = self.graph.nodes.keys().filter(|&node| self.clusters.of[node].is_some());
        for node in inputs_first(self.graph, placed.collect()) {
            if let Some(home) = self.clusters.of[node] {
                self.clusters.all[home].nodes.push(node);
            }
        }
    }
}

/// The nodes and all that they use or follow, each after its inputs.
pub fn inputs_first(graph: &Graph, nodes: Vec<NodeId>) -> Vec<NodeId> {
    let mut pending: Vec<_> = nodes.into_iter().rev().map(|node| (node, false)).collect();
    let (mut seen, mut order) = (HashSet::new(), Vec::new());
    while let Some((node, is_ready)) = pending.pop() {
        if is_ready {
            order.push(node);
        } else if seen.insert(node) {
            pending.push((node, true));
            pending.extend(graph.nodes[node].inputs().map(|input| (input, false)));
        }
    }
    order
}
