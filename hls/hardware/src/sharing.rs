//! Lets operations take turns on one operator, where a loop has cycles to spare or the device has
//! no room for an operator each.

use std::collections::{BTreeMap, BTreeSet};

use weir_boards::{Area, Device, Logic};

use crate::cluster::Cluster;
use crate::costs::{Operators, Port};
use crate::graph::{LevelId, NodeId, ROOT};
use crate::pace::{Guess, Pace};
use crate::plan::Plan;
use crate::timetable::Timetable;

/// Spare cycles are counted for the fastest that a loop is likely to go.
const GUESS: Guess = Guess { trips: 2, ignores_counts: false, hits: true };
/// Beyond this, the multiplexers take more time than the cycle has.
const MOST_FREE_TURNS: u32 = 16;
/// Sharing that slows a loop by more is undone.
const TOLERANCE: f64 = 1.02;

/// Gives the new timetable, if anything is shared.
pub fn share(plan: &mut Plan, operators: &Operators) -> Option<Timetable> {
    let periods = |plan: &Plan| -> BTreeMap<_, _> {
        let pace = Pace::of(plan, GUESS);
        plan.graph.levels.keys().map(|level| (level, pace.rates[level].period())).collect()
    };
    let (unshared, before) = (plan.costs.clone(), periods(plan));
    let schedules: Vec<_> = plan.clusters.all.values().map(|cluster| cluster.schedule.clone()).collect();
    let mut spare: BTreeMap<_, _> = before.iter().map(|(&level, &period)| (level, period as u32)).collect();
    spare.insert(ROOT, MOST_FREE_TURNS);
    let mut sharing = bind(plan, operators, &spare);
    if sharing.is_empty() {
        return None;
    }
    loop {
        let timetable = Timetable::draft(plan);
        let after = periods(plan);
        let is_slower = |level: &&LevelId| **level != ROOT && after[level] > TOLERANCE * before[level];
        // A slower inner loop slows those around it, which are not to blame.
        let Some(&slowed) = sharing.iter().rfind(is_slower).filter(|_| plan.input.turns == 1) else {
            // Turns that cost no time are not what limits a loop.
            for (cluster, old) in
                plan.clusters.all.values_mut().zip(schedules).filter(|_| plan.input.turns == 1)
            {
                (cluster.schedule.turns, cluster.schedule.limit) = (old.turns, old.limit);
            }
            return Some(timetable);
        };
        spare.insert(slowed, if spare[&slowed] > 2 { spare[&slowed].min(MOST_FREE_TURNS) / 2 } else { 1 });
        plan.costs = unshared.clone();
        sharing = bind(plan, operators, &spare);
    }
}

/// Gives the levels in which something is shared.
fn bind(plan: &mut Plan, operators: &Operators, spare: &BTreeMap<LevelId, u32>) -> BTreeSet<LevelId> {
    let device = &plan.input.target.device;
    let mut sharing = BTreeSet::new();
    for Cluster { level, nodes, .. } in plan.clusters.all.values() {
        let turns = spare[level].min(MOST_FREE_TURNS).max(plan.input.turns) as usize;
        let mut alike: BTreeMap<String, Vec<NodeId>> = BTreeMap::new();
        for &node in nodes.iter().filter(|_| turns > 1) {
            if let Some(operator) =
                operators.of(&plan.graph, node).filter(|operator| operator.timing.latency > 0)
            {
                alike.entry(operator.cell.module.clone()).or_default().push(node);
            }
        }
        for nodes in alike.into_values() {
            let each = nodes.len().div_ceil(nodes.len().div_ceil(turns));
            for users in nodes.chunks(each).filter(|users| users.len() > 1) {
                let choice = |arg: &NodeId| {
                    device.logic(Logic::Mux { inputs: users.len() as u32 }, plan.graph.nodes[*arg].width)
                };
                let choices: Vec<_> = plan.graph.nodes[users[0]].args.iter().map(choice).collect();
                let (area, delay) =
                    (choices.iter().map(|mux| mux.area).sum(), choices.iter().map(|mux| mux.delay).max());
                // Operands and results wait for their turn in registers.
                let waiting =
                    crate::costs::registers(2 * plan.graph.nodes[users[0]].width * users.len() as u32);
                if share_of(device, area + waiting)
                    >= share_of(device, plan.costs[users[0]].area) * (users.len() - 1) as f64
                {
                    continue;
                }
                sharing.insert(*level);
                for &user in users {
                    let cost = &mut plan.costs[user];
                    cost.port = Some(Port::Operator(users[0]));
                    cost.area = if user == users[0] { cost.area + area } else { Area::default() };
                    // The chosen operands are registered, as the operator may need its whole first cycle.
                    (cost.timing.latency, cost.timing.input) =
                        (cost.timing.latency + 1, delay.unwrap_or_default());
                }
            }
        }
    }
    sharing
}

fn share_of(device: &Device, area: Area) -> f64 {
    area.shares_of(device.resources).iter().sum()
}
