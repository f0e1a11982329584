//! States each cluster as a problem for the scheduler, and takes in the answer.

use std::collections::{BTreeMap, HashMap};

use weir_boards::{Logic, Picoseconds};
use weir_ir::Diagnostic;
use weir_schedule::{Edge, EdgeKind, Problem, Task};

use crate::cluster::{Cluster, ClusterId};
use crate::costs::Port;
use crate::graph::{Carry, Kind, LinkKind};
use crate::plan::Plan;
use crate::queues;

pub struct Timetable(Vec<(ClusterId, Problem)>);

impl Timetable {
    /// Gives each cluster its interval, and each node its earliest stage.
    pub fn draft(plan: &mut Plan) -> Self {
        let problems: Vec<_> =
            plan.clusters.all.iter().map(|(id, cluster)| (id, problem(plan, cluster))).collect();
        for (id, problem) in &problems {
            plan.clusters.all[*id].schedule = weir_schedule::schedule(problem);
            take_stages(plan, *id);
        }
        Self(problems)
    }

    pub fn refine(self, plan: &mut Plan) -> Result<(), Diagnostic> {
        for (id, problem) in self.0 {
            let schedule = &mut plan.clusters.all[id].schedule;
            weir_schedule::refine(&problem, schedule);
            weir_schedule::check(&problem, schedule).map_err(|fault| {
                Diagnostic::bug(format!(
                    "a schedule in kernel `{}` is wrong: {fault}",
                    plan.input.kernel.name
                ))
            })?;
            take_stages(plan, id);
        }
        Ok(())
    }
}

/// The port that the scheduler knows by this number.
pub fn port(plan: &Plan, cluster: &Cluster, number: usize) -> Option<Port> {
    plan.costs[cluster.nodes[number]].port
}

fn take_stages(plan: &mut Plan, id: ClusterId) {
    let Cluster { nodes, schedule, .. } = &plan.clusters.all[id];
    for (&node, &stage) in nodes.iter().zip(&schedule.stages) {
        let is_turn = matches!(plan.graph.nodes[node].kind, Kind::Send(link)
            if plan.graph.links[link].kind == LinkKind::Circle
                && plan.graph.links[link].receive.is_some_and(|end| plan.clusters.home(end) == id));
        plan.stages[node] = if is_turn { stage.max(schedule.ii - 1) } else { stage };
    }
}

fn problem(plan: &Plan, cluster: &Cluster) -> Problem {
    let (graph, target) = (&plan.graph, plan.input.target);
    let level = &graph.levels[cluster.level];
    let places: HashMap<_, _> = cluster.nodes.iter().zip(0..).map(|(&node, place)| (node, place)).collect();
    let mut problem = Problem {
        budget: target.device.logic_time(target.period()),
        least_ii: level.least_ii,
        interleaved: level.is_interleaved(),
        ..Problem::default()
    };
    let mut first_users = BTreeMap::new();
    let one_table = target.device.logic(Logic::Bitwise, 1).delay;
    let order = |from, to, cycles, distance| Edge { from, to, kind: EdgeKind::Order { cycles, distance } };
    for (to, &id) in cluster.nodes.iter().enumerate() {
        let (node, cost) = (&graph.nodes[id], plan.costs[id]);
        problem.tasks.push(Task {
            timing: cost.timing,
            width: node.width,
            pinned: matches!(node.kind, Kind::Receive { .. } | Kind::First),
            urgent: matches!(node.kind, Kind::Send(_) | Kind::Again),
            port: cost.port.map(|port| *first_users.entry(port).or_insert(to)),
        });
        for (place, arg) in node.args.iter().enumerate() {
            let Some(&from) = places.get(arg) else { continue };
            let is_absorbed = place < u8::BITS as usize && cost.absorbs >> place & 1 == 1;
            let overlap = if is_absorbed { one_table.min(cost.timing.input) } else { Picoseconds(0) };
            // An accumulator needs a free cycle before each run, so it has a say in when that begins.
            problem.tasks[from].pinned |= node.kind == Kind::Accumulate && place == 0;
            match node.kind {
                // The condition decides whether the iteration begins, and has no part in the word.
                Kind::Receive { .. } => problem.tasks[from].pinned = true,
                _ => problem.edges.push(Edge { from, to, kind: EdgeKind::Data { overlap } }),
            }
        }
        for earlier in &node.after {
            let cycles = match graph.nodes[*earlier].kind {
                Kind::Site(_) | Kind::TryRead(_) | Kind::TryWrite(_) | Kind::Print(_) => 1,
                Kind::Recall { preloaded, .. } => preloaded.into(),
                _ => 0,
            };
            problem.edges.push(order(places[earlier], to, cycles, 0));
        }

        match node.kind {
            Kind::Again => problem.edges.extend(places.get(&level.head).map(|&head| order(to, head, 1, 1))),
            Kind::Keep(carry) => {
                let Carry { recall, distance, is_bypassed, .. } = graph.carries[carry];
                let is_read_at_once = graph.nodes[recall].width > 0 && plan.costs[recall].timing.latency == 0;
                let is_deep =
                    queues::of_carry(level, graph.nodes[recall].width).is_in_block_ram(&target.device);
                let cycles = u32::from(is_read_at_once && !is_bypassed) + u32::from(is_deep);
                problem.edges.push(order(to, places[&recall], cycles, distance));
            }
            _ => {}
        }
    }
    problem
}
