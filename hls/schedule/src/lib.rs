//! The modulo scheduler. It knows tasks, their timing and the edges between them, and nothing of
//! what they compute.
//!
//! The earliest schedule gives the least initiation interval, and the cause of it. A linear program
//! then moves tasks to save registers. Where ports make the first step miss the bound, an integer
//! program looks for a schedule that meets it.

mod check;
mod earliest;
mod program;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub use check::check;
use earliest::Earliest;
use program::Search;
use weir_boards::{Picoseconds, Timing};

/// The most intervals below the heuristic's that the integer program tries.
const MOST_SEARCHES: u32 = 3;

#[derive(Clone, Copy, Debug, Default)]
pub struct Task {
    pub timing: Timing,
    /// The bits that wait in registers until the result's last use.
    pub width: u32,
    /// It is in stage 0.
    pub pinned: bool,
    /// It is as early as it can be, whatever that costs in registers.
    pub urgent: bool,
    /// No two tasks use one port in one cycle.
    pub port: Option<usize>,
}

/// Where data flows, `from` is less than `to`.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub kind: EdgeKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EdgeKind {
    /// `to` uses the result, in the same cycle if the clock allows. So much of its delay then
    /// runs alongside that of `from`, because one lookup table does the work of both.
    Data { overlap: Picoseconds },
    /// `to`, `distance` iterations later, starts at least `cycles` after `from` does.
    Order { cycles: u32, distance: u32 },
}

#[derive(Clone, Debug, Default)]
pub struct Problem {
    pub tasks: Vec<Task>,
    pub edges: Vec<Edge>,
    /// The time for logic in one cycle.
    pub budget: Picoseconds,
    pub least_ii: u32,
    /// Independent iterations fill the cycles that a recurrence leaves.
    pub interleaved: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Schedule {
    /// The cycle in which each task starts.
    pub stages: Vec<u32>,
    /// The least cycles between an iteration and the next of its run.
    pub ii: u32,
    /// The same for any two iterations.
    pub interval: u32,
    /// The interval that ports and `least_ii` alone would allow.
    pub turns: u32,
    /// The port that sets `turns`, if one does.
    pub busiest_port: Option<usize>,
    /// No schedule has a lower `ii`.
    pub bound: u32,
    pub limit: Limit,
}

/// What holds the initiation interval above `least_ii`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Limit {
    #[default]
    None,
    Port(usize),
    /// The tasks on it, in order.
    Recurrence(Vec<usize>),
}

impl Problem {
    fn port_users(&self) -> BTreeMap<usize, Vec<usize>> {
        let mut users: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (index, task) in self.tasks.iter().enumerate() {
            task.port.into_iter().for_each(|port| users.entry(port).or_default().push(index));
        }
        users.retain(|_, users| users.len() > 1);
        users
    }
}

/// Always finds a schedule, as long as no pinned task has to follow another of its iteration.
pub fn schedule(problem: &Problem) -> Schedule {
    let busiest = problem.port_users().into_iter().map(|(port, users)| (users.len() as u32, port)).max();
    let asked = problem.least_ii.max(1);
    let turns = busiest.map_or(1, |(turns, _)| turns).max(asked);
    let interval_at = |ii| if problem.interleaved { turns } else { ii };
    let earliest = Earliest::new(problem);

    let (mut bound, recurrence) = earliest.least_ii(turns);
    let limit = match (recurrence, busiest) {
        (Some(tasks), _) => Limit::Recurrence(tasks),
        (None, Some((_, port))) => Limit::Port(port),
        (None, None) => Limit::None,
    };
    let mut ii = bound;
    let mut stages = loop {
        match earliest.place(ii, Some(interval_at(ii))) {
            Ok(stages) => break stages,
            Err(_) => ii += 1 + (ii - bound) / 4,
        }
    };
    let doubtful = bound..ii.min(bound + MOST_SEARCHES);
    for lower in doubtful {
        match program::search(problem, lower, interval_at(lower)) {
            Search::Found(found) => {
                (stages, ii) = (found, lower);
                break;
            }
            Search::Impossible => bound = lower + 1,
            Search::GaveUp => {}
        }
    }
    let limit = if ii > asked { limit } else { Limit::None };
    let busiest_port = busiest.filter(|_| turns > asked).map(|(_, port)| port);
    Schedule { stages, ii, interval: interval_at(ii), turns, busiest_port, bound, limit }
}

/// Moves tasks so that the fewest bits wait in registers.
pub fn refine(problem: &Problem, schedule: &mut Schedule) {
    if let Some(stages) = program::save_registers(problem, schedule) {
        schedule.stages = stages;
    }
}
