//! The schedule as a linear program. All its constraints but those of ports are differences of two
//! stages, so without ports its solutions are whole numbers.

use std::collections::BTreeMap;

use good_lp::{
    Constraint, Expression, ProblemVariables, ResolutionError, Solution, SolverModel, Variable, highs,
    variable,
};

use crate::{EdgeKind, Problem, Schedule, Task, check};

/// Effort is limited by size and nodes, never by time, so that every machine gives one answer.
const MOST_LINEAR_TASKS: usize = 4000;
const MOST_INTEGER_TASKS: usize = 150;
const MOST_CHOICES: usize = 200;
const MOST_NODES: i32 = 100;
const MOST_PIVOTS: i32 = 20_000;
/// For each task.
const MOST_EDGES: usize = 8;
/// Against one register bit, so that of two schedules of equal cost the earlier wins.
const STAGE_COST: f64 = 0.01;

pub enum Search {
    Found(Vec<u32>),
    Impossible,
    GaveUp,
}

struct Program {
    variables: ProblemVariables,
    stages: Vec<Variable>,
    constraints: Vec<Constraint>,
}

/// Any schedule with these intervals.
pub fn search(problem: &Problem, ii: u32, interval: u32) -> Search {
    let ports = problem.port_users();
    let choices = ports.values().map(Vec::len).sum::<usize>() * interval as usize;
    if problem.edges.len() > MOST_EDGES * MOST_INTEGER_TASKS
        || problem.tasks.len() > MOST_INTEGER_TASKS
        || choices > MOST_CHOICES
    {
        return Search::GaveUp;
    }
    let mut program = Program::new(problem, ii, |_| None);
    for users in ports.values() {
        let mut slots = vec![Expression::default(); interval as usize];
        for &task in users {
            let chosen = program.variables.add_vector(variable().binary(), slots.len());
            let round =
                program.variables.add(variable().integer().min(0).max(horizon(problem, ii) / interval));
            let slot: Expression = chosen.iter().zip(0..).map(|(&chosen, slot)| chosen * slot).sum();
            program.constraints.push((round * interval + slot).eq(program.stages[task]));
            program.constraints.push(chosen.iter().sum::<Expression>().eq(1));
            slots.iter_mut().zip(chosen).for_each(|(slot, chosen)| *slot += chosen);
        }
        program.constraints.extend(slots.into_iter().map(|slot| slot.leq(1)));
    }
    let lateness = program.stages.iter().sum();
    let is_right = |stages: &[u32]| {
        check(problem, &Schedule { stages: stages.to_vec(), ii, interval, ..Schedule::default() })
    };
    match program.solve(lateness) {
        // At its node limit the solver may have no solution yet.
        Ok(stages) if is_right(&stages).is_ok() => Search::Found(stages),
        Err(ResolutionError::Infeasible) => Search::Impossible,
        _ => Search::GaveUp,
    }
}

/// The stages that hold the fewest bits in registers, with urgent tasks and ports left as they are.
pub fn save_registers(problem: &Problem, schedule: &Schedule) -> Option<Vec<u32>> {
    let tasks = &problem.tasks;
    let data = || problem.edges.iter().filter(|edge| matches!(edge.kind, EdgeKind::Data { .. }));
    let waits = data()
        .any(|edge| schedule.stages[edge.to] > schedule.stages[edge.from] + tasks[edge.from].timing.latency);
    if !waits || tasks.len() > MOST_LINEAR_TASKS || problem.edges.len() > MOST_EDGES * MOST_LINEAR_TASKS {
        return None;
    }
    let ports = problem.port_users();
    let stays =
        |task: usize| tasks[task].urgent || tasks[task].port.is_some_and(|port| ports.contains_key(&port));
    let mut program = Program::new(problem, schedule.ii, |task| stays(task).then(|| schedule.stages[task]));
    let mut users: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    data().for_each(|edge| users.entry(edge.from).or_default().push(edge.to));
    let mut cost = program.stages.iter().sum::<Expression>() * STAGE_COST;
    for (task, users) in users {
        let last_use = if let [only] = users[..] {
            program.stages[only]
        } else {
            let last_use = program.variables.add(variable().min(0));
            program.constraints.extend(users.iter().map(|&user| (last_use - program.stages[user]).geq(0)));
            last_use
        };
        cost += (last_use - program.stages[task]) * tasks[task].width;
    }
    let stages = program.solve(cost).ok()?;
    // At its limit the solver stops wherever it is.
    check(problem, &Schedule { stages: stages.clone(), ..schedule.clone() }).is_ok().then_some(stages)
}

impl Program {
    fn new(problem: &Problem, ii: u32, fixed: impl Fn(usize) -> Option<u32>) -> Self {
        let (mut variables, horizon) = (ProblemVariables::new(), horizon(problem, ii));
        let stage = |task: usize| match problem.tasks[task].pinned.then_some(0).or_else(|| fixed(task)) {
            Some(stage) => variables.add(variable().min(stage).max(stage)),
            None => variables.add(variable().min(0).max(horizon)),
        };
        let stages: Vec<_> = (0..problem.tasks.len()).map(stage).collect();
        let gaps = least_gaps(problem, ii).into_iter().filter(|((from, to), _)| from != to);
        let constraints = gaps.map(|((from, to), gap)| (stages[to] - stages[from]).geq(gap as f64)).collect();
        Self { variables, stages, constraints }
    }

    fn solve(self, cost: Expression) -> Result<Vec<u32>, ResolutionError> {
        let model = self
            .variables
            .minimise(cost)
            .using(highs)
            .set_threads(1)
            .set_option("simplex_iteration_limit", MOST_PIVOTS);
        let solution = model.set_option("mip_max_nodes", MOST_NODES).with_all(self.constraints).solve()?;
        Ok(self.stages.iter().map(|&stage| solution.value(stage).round() as u32).collect())
    }
}

/// A stage that no task needs to pass. Without it the solver would raise the bounds of an impossible
/// recurrence for ever.
fn horizon(problem: &Problem, ii: u32) -> u32 {
    let wait = |task: &Task| task.timing.latency + 2 + if task.port.is_some() { ii } else { 0 };
    problem.tasks.iter().map(wait).fold(0, u32::saturating_add)
}

/// The cycles by which one task's start must follow another's: for each edge, and for each chain of
/// logic that is too long for one cycle.
fn least_gaps(problem: &Problem, ii: u32) -> BTreeMap<(usize, usize), i64> {
    let timing = |task: usize| problem.tasks[task].timing;
    let mut gaps = BTreeMap::new();
    let mut require = |from: usize, to: usize, gap: i64| {
        let least = gaps.entry((from, to)).or_insert(gap);
        *least = gap.max(*least);
    };
    let mut users = vec![Vec::new(); problem.tasks.len()];
    for edge in &problem.edges {
        let gap = match edge.kind {
            EdgeKind::Data { overlap } => {
                users[edge.from].push((edge.to, overlap.0));
                timing(edge.from).latency.into()
            }
            EdgeKind::Order { cycles, distance } => i64::from(cycles) - i64::from(distance) * i64::from(ii),
        };
        require(edge.from, edge.to, gap);
    }
    for source in 0..problem.tasks.len() {
        let own = timing(source);
        let delay = if own.latency == 0 { own.input.0 } else { own.output.0 };
        let mut arrivals = BTreeMap::new();
        let pass_on = |arrivals: &mut BTreeMap<usize, u32>, task: usize, end: u32| {
            for &(user, overlap) in users[task].iter().filter(|&&(_, overlap)| end > overlap) {
                let latest = arrivals.entry(user).or_default();
                *latest = (end - overlap).max(*latest);
            }
        };
        pass_on(&mut arrivals, source, delay);
        while let Some((task, arrival)) = arrivals.pop_first() {
            let end = arrival + timing(task).input.0;
            if end > problem.budget.0 && end > arrival {
                require(source, task, i64::from(own.latency) + 1);
            } else if timing(task).latency == 0 {
                pass_on(&mut arrivals, task, end);
            }
        }
    }
    gaps
}
