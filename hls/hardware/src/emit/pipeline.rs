//! A cluster: when it takes an iteration, and what happens in each stage.

use std::collections::{BTreeSet, HashMap};

use weir_rtl::netlist::{Expr, Net};

use super::{Emitter, is_nonzero};
use crate::cluster::{Cluster, ClusterId};
use crate::costs::Port;
use crate::graph::{Kind, LinkKind, NodeId, ROOT};

#[derive(Clone, Copy)]
pub struct Pipeline {
    /// An iteration begins.
    fire: Net,
    /// Bit n: an iteration is in stage n + 1.
    valid: Option<Net>,
    /// The least cycles between iterations.
    pub interval: u32,
}

impl Pipeline {
    /// Whether an iteration is in that stage.
    pub fn at(&self, stage: u32) -> Expr {
        match self.valid {
            Some(valid) if stage > 0 => Expr::from(valid).slice(stage - 1, 1),
            _ => self.fire.into(),
        }
    }
}

impl Emitter<'_, '_> {
    pub(super) fn pipelines(&mut self) {
        let plan = self.plan;
        let clusters = || plan.clusters.all.iter().filter(|(_, cluster)| !cluster.nodes.is_empty());
        for (id, cluster) in clusters() {
            self.move_to(cluster.level, plan.graph.levels[cluster.level].span);
            let depth = cluster
                .nodes
                .iter()
                .map(|&node| plan.end(node))
                .fold(cluster.schedule.interval - 1, u32::max);
            let (fire, valid) = (self.net("fire", 1), (depth > 0).then(|| self.net("valid", depth)));
            let interval = if cluster.level == ROOT { u32::MAX } else { cluster.schedule.interval };
            self.pipelines.insert(id, Pipeline { fire, valid, interval });
        }
        self.declare_heads();
        let rivals = self.port_rivals();
        for (id, cluster) in clusters() {
            let ready = self.stages(id, cluster);
            self.move_to(cluster.level, plan.graph.levels[cluster.level].span);
            self.comment("When that cluster takes an iteration");
            let Pipeline { fire, valid, .. } = self.pipelines[&id];
            self.charge_gates(ready.len().div_ceil(2));
            let wanted = self.atom("wanted", Expr::all(ready));
            let is_spaced = match (valid, cluster.schedule.interval - 1) {
                (Some(valid), gap @ 1..) => !is_nonzero(Expr::from(valid).slice(0, gap)),
                _ => true.into(),
            };
            let has_ports = self.claim_ports(id, rivals.get(&id), &wanted, &is_spaced);
            self.system.netlist.assign(fire, Expr::all([wanted, is_spaced, has_ports]));
            if let Some(valid) = valid {
                let shifted = Expr::concat([fire.into(), Expr::from(valid).slice(0, valid.width - 1)]);
                self.write_state(valid, 0, vec![(true.into(), shifted)]);
                self.busy_while(is_nonzero(valid.into()));
            }
            let progress = self.watch("progress", fire.into());
            self.manifest.progress.push(progress);
        }
    }

    /// Gives what must hold for an iteration to begin.
    fn stages(&mut self, id: ClusterId, cluster: &Cluster) -> Vec<Expr> {
        let plan = self.plan;
        let mut waits: HashMap<NodeId, BTreeSet<u32>> = HashMap::new();
        for &user in &cluster.nodes {
            for &arg in plan.graph.nodes[user].args.iter().filter(|&&arg| plan.clusters.of[arg] == Some(id)) {
                waits.entry(arg).or_default().insert(plan.stages[user] - plan.end(arg));
            }
        }
        let mut nodes = cluster.nodes.clone();
        nodes.sort_by_key(|&node| plan.stages[node]);
        let (mut ready, mut last_stage) = (Vec::new(), None);
        for node in nodes {
            self.move_to(cluster.level, plan.graph.nodes[node].span);
            if last_stage.replace(plan.stages[node]) != Some(plan.stages[node]) {
                let at = super::position(plan, self.span);
                self.comment(&format!("Cluster {}, stage {}, at {at}", id.as_u32(), plan.stages[node]));
            }
            self.charge(plan.costs[node].area);
            if let Some(result) = self.node(node, cluster, &mut ready) {
                let result = self.atom(self.name_of(node), result);
                self.delay(node, result, &waits.remove(&node).unwrap_or_default());
            }
        }
        self.shared_operators();
        ready
    }

    fn node(&mut self, id: NodeId, cluster: &Cluster, ready: &mut Vec<Expr>) -> Option<Expr> {
        let (node, stage) = (&self.plan.graph.nodes[id], self.plan.stages[id]);
        let now = self.pipelines[&self.plan.clusters.home(id)].at(stage);
        let mut args: Vec<_> = node.args.iter().map(|&arg| self.tap(arg, stage)).collect();
        match node.kind {
            Kind::Pure(_) | Kind::MultiplyAdd => {
                return Some(match self.plan.costs[id].port {
                    Some(Port::Operator(owner)) => self.take_turn(owner, now, args),
                    _ => self.compute(id, args),
                });
            }
            Kind::Accumulate => return Some(self.accumulate(id, now, args, ready)),
            Kind::First => return Some(self.first(cluster, ready)),
            Kind::Recall { carry, preloaded } if node.width > 0 => {
                return Some(self.recall(carry, preloaded, now, args));
            }
            Kind::CopyIndex(copies) => return Some(self.copy_index(copies, node.width, now)),
            Kind::Site(access) => return self.site(access, node.width, now, args),
            Kind::TryRead(channel) => return Some(self.try_read(channel, Expr::all([now, args.remove(0)]))),
            Kind::TryWrite(channel) => {
                return Some(self.try_write(channel, Expr::all([now, args.remove(0)]), args.remove(0)));
            }
            Kind::Receive { link, wanted } => {
                let takes = if wanted { args.remove(0) } else { !args.remove(0) };
                let ends = self.ends[&link].clone();
                ready.push(Expr::any([!takes.clone(), ends.valid]));
                self.system.netlist.assign(ends.pop?, Expr::all([now, takes]));
                return ends.data;
            }
            Kind::Send(link) => {
                let ends = self.ends[&link].clone();
                ready.push(ends.room);
                self.system.netlist.assign(ends.push?, Expr::all([now, args.remove(0)]));
                self.system.netlist.assign(ends.word?, Expr::concat(args));
            }
            Kind::Again => self.again(now, args.remove(0)),
            Kind::Keep(carry) => self.keep(carry, now, args),
            Kind::Print(ref format) => self.print(format, Expr::all([now, args.remove(0)]), args),
            Kind::Trap => self.trap(Expr::all([now, args.remove(0)])),
            Kind::Recall { .. } | Kind::Join => {}
        }
        None
    }

    fn declare_heads(&mut self) {
        let (graph, clusters) = (&self.plan.graph, &self.plan.clusters);
        for (id, node) in graph.nodes.iter().filter(|(_, node)| node.kind == Kind::Again) {
            let level = graph.level_of(id);
            self.move_to(level, node.span);
            let is_distant = clusters.home(id) != clusters.home(graph.levels[level].head);
            let nets = (self.net("first", 1), is_distant.then(|| self.net("decided", 1)));
            self.heads.insert(level, nets);
        }
    }

    fn first(&mut self, cluster: &Cluster, ready: &mut Vec<Expr>) -> Expr {
        if let Some(&(first, decided)) = self.heads.get(&cluster.level) {
            ready.extend(decided.map(Expr::from));
            return first.into();
        }
        // Where runs take turns, a new one begins whenever it can.
        let graph = &self.plan.graph;
        let entry = |&node: &NodeId| match graph.nodes[node].kind {
            Kind::Receive { link, .. } => {
                let begins =
                    matches!(graph.links[link].kind, LinkKind::Enter | LinkKind::Slot(_) | LinkKind::Vacancy);
                begins.then(|| self.ends[&link].valid.clone())
            }
            _ => None,
        };
        Expr::all(cluster.nodes.iter().filter_map(entry))
    }

    fn again(&mut self, now: Expr, again: Expr) {
        let (first, decided) = self.heads[&self.level];
        self.write_state(first, 1, vec![(now.clone(), !again)]);
        self.busy_while(!Expr::from(first));
        if let Some(decided) = decided {
            let head = self.pipelines[&self.plan.clusters.home(self.plan.graph.levels[self.level].head)];
            self.write_state(decided, 1, vec![(now, true.into()), (head.at(0), false.into())]);
        }
    }
}
