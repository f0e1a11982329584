use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;

fn task(latency: u32, picoseconds: u32, width: u32) -> Task {
    let timing = Timing { latency, input: Picoseconds(picoseconds), output: Picoseconds(0) };
    Task { timing, width, ..Task::default() }
}

fn data(from: usize, to: usize) -> Edge {
    overlapping(from, to, 0)
}

fn overlapping(from: usize, to: usize, picoseconds: u32) -> Edge {
    Edge { from, to, kind: EdgeKind::Data { overlap: Picoseconds(picoseconds) } }
}

fn carried(from: usize, to: usize, distance: u32) -> Edge {
    Edge { from, to, kind: EdgeKind::Order { cycles: 1, distance } }
}

fn solve(tasks: &[Task], edges: &[Edge]) -> Schedule {
    let problem = Problem {
        tasks: tasks.to_vec(),
        edges: edges.to_vec(),
        budget: Picoseconds(1000),
        ..Problem::default()
    };
    let mut found = schedule(&problem);
    refine(&problem, &mut found);
    assert_eq!(check(&problem, &found), Ok(()));
    found
}

#[test]
fn a_port_is_named_beside_a_longer_recurrence() {
    let load = Task { port: Some(7), ..task(2, 0, 8) };
    let found = solve(&[load; 2], &[data(0, 1), carried(1, 0, 1)]);
    assert!(matches!(found.limit, Limit::Recurrence(_)));
    assert_eq!((found.turns, found.busiest_port), (2, Some(7)));
}

#[test]
fn logic_chains_up_to_the_period() {
    let found = solve(&[task(0, 400, 8); 5], &[data(0, 1), data(1, 2), data(2, 3), data(3, 4)]);
    assert_eq!(found.stages, [0, 0, 1, 1, 2]);
    let merged = solve(&[task(0, 400, 8); 4], &[overlapping(0, 1, 400), data(1, 2), data(2, 3)]);
    assert_eq!(merged.stages, [0, 0, 0, 1]);
}

#[test]
fn a_recurrence_sets_the_interval_and_is_named() {
    let tasks = [task(0, 0, 8), task(0, 100, 8), task(3, 0, 8), task(0, 0, 0)];
    let found = solve(&tasks, &[data(0, 2), data(1, 2), data(2, 3), carried(3, 1, 1)]);
    assert_eq!((found.ii, found.bound, found.limit), (4, 4, Limit::Recurrence(vec![1, 2, 3])));
    assert_eq!(solve(&tasks, &[data(1, 2), data(2, 3), carried(3, 1, 2)]).ii, 2);
}

#[test]
fn a_value_waits_where_it_is_narrowest() {
    let source = Task { pinned: true, ..task(0, 0, 4) };
    let sink = Task { urgent: true, ..task(0, 0, 0) };
    let tasks = [source, task(0, 100, 64), task(5, 0, 1), sink];
    assert_eq!(solve(&tasks, &[data(0, 1), data(0, 2), data(1, 3), data(2, 3)]).stages, [0, 5, 0, 5]);
}

#[test]
fn the_integer_program_meets_a_bound_that_the_heuristic_misses() {
    let site = Task { port: Some(7), ..task(1, 0, 8) };
    let mut most = 0;
    for lone in 0..3 {
        let [load, store] = [[1, 2], [0, 2], [0, 1]][lone];
        let found = solve(&[site; 3], &[data(load, store), carried(store, load, 1)]);
        assert_eq!(found.limit, Limit::Port(7));
        most = most.max(found.ii);
    }
    assert_eq!(most, 3);
}

#[test]
fn the_checker_finds_each_kind_of_fault() {
    let site = Task { port: Some(0), ..task(1, 600, 8) };
    let problem = Problem {
        tasks: vec![Task { pinned: true, ..task(0, 600, 8) }, site, site],
        edges: vec![data(0, 1), data(1, 2), carried(2, 1, 2)],
        budget: Picoseconds(1000),
        ..Problem::default()
    };
    let passes = |stages: [u32; 3]| {
        check(&problem, &Schedule { stages: stages.to_vec(), ii: 2, interval: 2, ..Schedule::default() })
            .is_ok()
    };
    assert!(passes([0, 1, 2]));
    for stages in [[1, 2, 3], [0, 0, 1], [0, 2, 1], [0, 1, 3], [0, 1, 6]] {
        assert!(!passes(stages), "{stages:?}");
    }
}

#[test]
fn random_problems_get_right_schedules() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..150 {
        let count = rng.random_range(2..24);
        let mut problem =
            Problem { budget: Picoseconds(1000), interleaved: rng.random_bool(0.2), ..Problem::default() };
        for to in 0..count {
            let latency = if rng.random_bool(0.3) { rng.random_range(1..4) } else { 0 };
            let mut new = task(latency, 300 * rng.random_range(0..5), rng.random_range(1..64));
            new.timing.output = Picoseconds(200 * rng.random_range(0..4));
            new.port = rng.random_bool(0.2).then(|| rng.random_range(0..2));
            problem.tasks.push(new);
            for _ in 0..to.min(2) {
                problem.edges.push(overlapping(rng.random_range(0..to), to, 300 * rng.random_range(0..2)));
            }
            if rng.random_bool(0.2) {
                problem.edges.push(carried(to, rng.random_range(0..=to), rng.random_range(1..3)));
            }
        }
        let mut found = schedule(&problem);
        refine(&problem, &mut found);
        assert_eq!(check(&problem, &found), Ok(()), "{problem:?}");
        assert!(found.bound <= found.ii);
    }
}
