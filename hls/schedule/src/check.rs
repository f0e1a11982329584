//! Checks that a schedule keeps every edge, pin and port, and that no chain of logic overruns its
//! cycle. One piece of logic that is too slow alone may have a cycle to itself.

use std::collections::HashSet;

use crate::{EdgeKind, Problem, Schedule};

pub fn check(problem: &Problem, schedule: &Schedule) -> Result<(), String> {
    let Schedule { stages, ii, interval, .. } = schedule;
    let mut operands = vec![Vec::new(); problem.tasks.len()];
    for edge in &problem.edges {
        let (needed, later) = match edge.kind {
            EdgeKind::Data { overlap } => {
                operands[edge.to].push((edge.from, overlap.0));
                (problem.tasks[edge.from].timing.latency, 0)
            }
            EdgeKind::Order { cycles, distance } => (cycles, u64::from(distance) * u64::from(*ii)),
        };
        if u64::from(stages[edge.to]) + later < u64::from(stages[edge.from] + needed) {
            return Err(format!("task {} starts too soon after task {}", edge.to, edge.from));
        }
    }
    let mut taken = HashSet::new();
    let mut settled = Vec::new();
    for (index, (task, &stage)) in problem.tasks.iter().zip(stages).enumerate() {
        if task.pinned && stage > 0 {
            return Err(format!("task {index} is not in stage 0"));
        }
        if task.port.is_some_and(|port| !taken.insert((port, stage % interval))) {
            return Err(format!("task {index} finds its port taken"));
        }
        let unregistered =
            |&&(operand, _): &&(usize, u32)| stages[operand] + problem.tasks[operand].timing.latency == stage;
        let arrival = |&(from, overlap): &(usize, u32)| u32::saturating_sub(settled[from], overlap);
        let begins = operands[index].iter().filter(unregistered).map(arrival).max().unwrap_or(0);
        let ends = begins + task.timing.input.0;
        if ends > problem.budget.0 && begins > 0 && ends > begins {
            return Err(format!("task {index} ends {ends} ps into its cycle"));
        }
        settled.push(if task.timing.latency == 0 { ends } else { task.timing.output.0 });
    }
    Ok(())
}
