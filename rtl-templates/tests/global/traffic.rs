//! Random units under random requests and stalls.

use rand::Rng;
use rand::seq::IndexedRandom;
use weir_boards::{Bank, Board, Target};
use weir_rtl::global::{LoadSpec, Pattern, Reuse, StoreSpec};

use crate::bench::{Bench, Request};

const REQUESTS: usize = 250;
/// The bytes that one store unit, or all plain loads, may touch.
const REGION: u64 = 1 << 14;

/// The size, alignment and enable bits of an access.
#[derive(Clone, Copy)]
struct Shape {
    bytes: u32,
    align: u32,
    lanes: u32,
}

fn pick<T: Copy>(bench: &mut Bench, choices: &[T]) -> T {
    *choices.choose(&mut bench.random).unwrap()
}

fn shape(bench: &mut Bench) -> Shape {
    let (element, lanes) =
        (pick(bench, &[1, 2, 3, 4, 4, 8, 12]), pick(bench, &[1, 1, 1, 2, 3, 8, 16, 18, 32]));
    let bytes: u32 = element * lanes;
    Shape { bytes, align: pick(bench, &[1, 4, bytes.next_power_of_two()]), lanes }
}

fn pattern(bench: &mut Bench) -> Pattern {
    pick(bench, &[Pattern::Sequential, Pattern::Sequential, Pattern::Strided, Pattern::Irregular])
}

fn add_load(bench: &mut Bench, Shape { bytes, align, .. }: Shape) -> usize {
    let spec = LoadSpec {
        bytes,
        align,
        pattern: pattern(bench),
        streams: pick(bench, &[1, 1, 4]),
        reuse: pick(bench, &[Reuse::None, Reuse::Footprint(600), Reuse::Unknown]),
        cacheable: bench.random.random_bool(0.8),
        awaited: true,
        once: bench.random.random_bool(0.1),
    };
    bench.load(&spec)
}

fn add_store(bench: &mut Bench, Shape { bytes, align, lanes }: Shape) -> usize {
    let (pattern, streams, once) = (pattern(bench), pick(bench, &[1, 1, 4]), bench.random.random_bool(0.1));
    bench.store(&StoreSpec { bytes, align, pattern, streams, once, lanes })
}

/// Runs of steps that are mostly near, whatever the unit was told to expect.
fn walk(bench: &mut Bench, shape: Shape, base: u64, extent: u64) -> Vec<Request> {
    let (bytes, align) = (i64::from(shape.bytes), i64::from(shape.align));
    let (mut at, mut step) = (0, bytes);
    let mut request = || {
        if bench.random.random_ratio(1, 12) {
            step = pick(bench, &[0, align, bytes, bytes, -bytes, 64, 100, 256, 4096]);
            at += pick(bench, &[0, 0, -300, 7777]);
        }
        at = (at + step).rem_euclid(extent as i64 - bytes);
        let off = pick(bench, &[0.0, 0.0, 0.0, 0.0, 0.0, 0.3, 1.0]);
        let disabled: Vec<u32> = (0..shape.lanes).filter(|_| bench.random.random_bool(off)).collect();
        let junk = disabled.len() == shape.lanes as usize;
        let address = if junk { bench.random.random() } else { base + (at / align * align) as u64 };
        Request { address, disabled, flag: bench.random.random_ratio(1, 40), after: 0 }
    };
    (0..REQUESTS).map(|_| request()).collect()
}

/// A store and a load take turns on the same bytes, ordered by confirm and fresh.
fn take_turns(bench: &mut Bench, base: u64) {
    let (stored, loaded) = (shape(bench), Shape { lanes: 1, ..shape(bench) });
    let (store, load) = (add_store(bench, stored), add_load(bench, loaded));
    bench.pair(store, load);
    let (stores, loads) = (walk(bench, stored, base, 1024), walk(bench, loaded, base, 1024));
    for (stores, loads) in stores.chunks(25).zip(loads.chunks(25)).take(5) {
        let after = bench.replies(load);
        for (index, request) in stores.iter().enumerate() {
            let flag = request.flag || index + 1 == stores.len();
            bench.request(store, Request { flag, after, ..request.clone() });
        }
        let after = bench.replies(store);
        for (index, request) in loads.iter().enumerate() {
            bench.request(load, Request { flag: index == 0, after, ..request.clone() });
        }
    }
}

/// `WEIR_GLOBAL_SEEDS` asks for more than the two seeds of a test run.
fn check(board: Board) {
    let seeds = std::env::var("WEIR_GLOBAL_SEEDS").map_or(2, |seeds| seeds.parse().unwrap());
    let memory = board.memory.clone();
    for seed in 0..seeds {
        println!("seed {seed}");
        let mut bench =
            Bench::new(Target::new(board.clone()), seed * 1000 + u64::from(memory.banks[0].latency));
        for index in 0..3 {
            let loaded = Shape { lanes: 1, ..shape(&mut bench) };
            let load = add_load(&mut bench, loaded);
            walk(&mut bench, loaded, 0, REGION).into_iter().for_each(|request| bench.request(load, request));

            let direct = memory.direct_address(memory.banks.len() - 1, 15 * REGION);
            let base = if index == 0 { direct } else { index * REGION };
            let stored = shape(&mut bench);
            let store = add_store(&mut bench, stored);
            walk(&mut bench, stored, base, REGION)
                .into_iter()
                .for_each(|request| bench.request(store, request));
        }
        take_turns(&mut bench, 3 * REGION);
        bench.run(seed % 2 == 0);
    }
}

/// The units for small, aligned accesses, which random shapes seldom are.
#[test]
fn small_aligned_accesses() {
    for (seed, board) in (0..).zip([Board::find("ecp5_sram").unwrap(), quick_board("pac_a10", 12)]) {
        let mut bench = Bench::new(Target::new(board), seed);
        let loads =
            [(4, Reuse::Footprint(40), false), (1, Reuse::Footprint(600), false), (2, Reuse::None, true)];
        for (index, (bytes, reuse, once)) in (1..).zip(loads) {
            let (shape, pattern) = (Shape { bytes, align: bytes, lanes: 1 }, Pattern::Sequential);
            let load = bench.load(&LoadSpec {
                bytes,
                align: bytes,
                pattern,
                streams: 1,
                reuse,
                cacheable: true,
                awaited: false,
                once,
            });
            // A cache on SRAM serves only once its tags are cleared, which a fresh request starts again.
            for round in 0..if once || seed > 0 { 1 } else { 6 } {
                for request in walk(&mut bench, shape, 0, REGION / 2) {
                    bench.request(load, Request { flag: request.flag && round == 0, ..request });
                }
            }
            let store =
                bench.store(&StoreSpec { bytes, align: bytes, pattern, streams: 1, once: true, lanes: 1 });
            for request in walk(&mut bench, shape, index * REGION, REGION) {
                bench.request(store, request);
            }
        }
        bench.run(true);
    }
}

/// A board with a short latency, which makes for small rings that wrap often.
fn quick_board(name: &str, latency: u32) -> Board {
    let mut board = Board::find(name).unwrap();
    board.memory.banks.iter_mut().for_each(|bank| bank.latency = latency);
    board
}

#[test]
fn one_dram_bank() {
    check(quick_board("a10gx", 30));
}

#[test]
fn two_interleaved_banks() {
    check(quick_board("pac_a10", 12));
}

#[test]
fn sram() {
    check(Board::find("ecp5_sram").unwrap());
}

#[test]
fn three_narrow_banks_with_short_bursts() {
    let mut board = Board::find("pac_a10").unwrap();
    let bank = Bank { width: 32, max_burst: 3, latency: 1, size: 1 << 20, ..board.memory.banks[0].clone() };
    board.memory.banks = vec![bank; 3];
    board.memory.interleaved_bytes = 16;
    check(board);
}
