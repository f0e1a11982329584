//! Makes each link deep enough for the full rate.

use std::collections::BTreeMap;

use weir_ir::Channel;
use weir_rtl::fifo::Fifo;

use crate::graph::{Level, LinkId, LinkKind, ROOT};
use crate::pace::{Guess, Pace};
use crate::plan::Plan;

/// Short runs and cache hits make for the highest rates, and so for the deepest queues.
const GUESS: Guess = Guess { trips: 2, ignores_counts: false, hits: true };
/// Covers the way of `room` and `valid` round a queue.
const LEAST_DEPTH: u32 = 4;
const MOST_DEPTH: f64 = 2000.0;
/// Memory is often later than its nominal latency.
const MARGIN: f64 = 1.25;

#[derive(Clone, Copy)]
pub enum Queue {
    /// A register, for a link that carries one word in a launch.
    Single,
    Fifo(Fifo),
}

/// A queue of one word would move it only every other cycle.
pub fn of_channel(channel: &Channel) -> Fifo {
    Fifo { width: channel.width, depth: channel.depth.max(2), ..Fifo::default() }
}

/// Where the runs of an interleaved level keep a value within one cluster.
pub fn of_carry(level: &Level, width: u32) -> Fifo {
    Fifo { width, depth: level.interleaving.runs, ..Fifo::default() }
}

/// For an effect, it is the queue of the requests.
pub fn size(plan: &Plan) -> BTreeMap<LinkId, Queue> {
    let (graph, device) = (&plan.graph, &plan.input.target.device);
    let mut pace = Pace::of(plan, GUESS);
    let mut queues = BTreeMap::new();
    for (id, link) in plan.links().filter(|(_, link)| link.kind != LinkKind::Reorder) {
        let Some(send) = link.send else { continue };
        let own = graph.level_of(send);
        let outer = link.receive.map_or(own, |receive| own.min(graph.level_of(receive)));
        if outer == ROOT {
            queues.insert(id, Queue::Single);
            continue;
        }
        let interval = plan.clusters.all[plan.clusters.home(send)].schedule.interval.max(1);
        let (runs, on_the_way) = (graph.levels[own].interleaving.runs, plan.stages[send].div_ceil(interval));
        let (depth, slack, initial) = match (link.kind, link.receive) {
            (LinkKind::Circle, _) => (runs, 0, 0),
            (LinkKind::Vacancy, _) => (runs + 1, 0, runs),
            (LinkKind::Back { distance, .. }, _) => (distance + LEAST_DEPTH, on_the_way, distance),
            (kind, Some(receive)) if !kind.is_effect() => {
                let entry = if kind == LinkKind::Enter { pace.entry(graph.level_of(receive)) } else { 0.0 };
                let wait = entry + pace.start(plan.clusters.home(receive)) - pace.arrival(id);
                let waiting = (MARGIN * wait / pace.rates[outer].period()).min(MOST_DEPTH) as u32;
                // Runs that take turns begin together, and end together.
                let burst = runs.max(graph.levels[graph.level_of(receive)].interleaving.runs);
                (waiting.max(if kind == LinkKind::Forward { 0 } else { burst }) + LEAST_DEPTH, on_the_way, 0)
            }
            _ => (LEAST_DEPTH, on_the_way, 0),
        };
        let fifo = Fifo { width: graph.word_width(send), depth, slack, initial };
        // A deeper queue before a channel would let a writer finish that the source would hold.
        let is_exact = matches!(link.kind, LinkKind::ChannelWrite(_));
        queues.insert(id, Queue::Fifo(if is_exact { fifo } else { fifo.rounded_up(device) }));
    }
    queues
}
