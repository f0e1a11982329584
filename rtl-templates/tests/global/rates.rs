//! What the units promise in speed, at the boards' real latencies.

use rand::Rng;
use weir_boards::Target;
use weir_rtl::global::{LoadSpec, Pattern, Reuse, StoreSpec};

use crate::bench::{Bench, Request};

/// One trip to DRAM, and the units' own stages.
const FILL: u32 = 300;

fn bench(board: &str) -> Bench {
    Bench::new(Target::named(board).unwrap(), 1)
}

fn stream(bytes: u32) -> LoadSpec {
    let (pattern, reuse) = (Pattern::Sequential, Reuse::None);
    LoadSpec { bytes, align: 4, pattern, streams: 1, reuse, cacheable: true, awaited: true, once: false }
}

fn output(bytes: u32) -> StoreSpec {
    StoreSpec { bytes, align: 4, pattern: Pattern::Sequential, streams: 1, once: false, lanes: 1 }
}

fn play(bench: &mut Bench, unit: usize, addresses: impl IntoIterator<Item = u64>) {
    addresses.into_iter().for_each(|address| bench.request(unit, Request::at(address)));
}

/// The cycles of two loads and a store that each move `count` unaligned bus words.
fn two_in_one_out(board: &str, count: u64) -> u32 {
    let mut bench = bench(board);
    let bytes = bench.target.board.memory.banks[0].beat_bytes();
    let units = [bench.load(&stream(bytes)), bench.load(&stream(bytes)), bench.store(&output(bytes))];
    for (index, unit) in (0..).zip(units) {
        play(&mut bench, unit, (0..count).map(|word| (index << 16) + 4 + word * u64::from(bytes)));
    }
    bench.run(false)
}

#[test]
fn wide_unaligned_streams_fill_a_dram_bank() {
    let cycles = two_in_one_out("a10gx", 1000);
    assert!(cycles <= 3000 * 100 / 93 + FILL, "{cycles}");
}

#[test]
fn wide_unaligned_streams_use_both_banks() {
    let cycles = two_in_one_out("pac_a10", 1000);
    assert!(cycles <= 1500 * 100 / 80 + FILL, "{cycles}");
}

#[test]
fn wide_unaligned_streams_fill_sram() {
    let cycles = two_in_one_out("ecp5_sram", 300);
    assert!(cycles <= 900 + 30, "{cycles}");
}

#[test]
fn a_gather_from_a_small_table_takes_a_request_a_cycle() {
    let mut bench = bench("a10gx");
    let unit = bench.load(&LoadSpec { pattern: Pattern::Irregular, reuse: Reuse::Unknown, ..stream(4) });
    let addresses: Vec<u64> = (0..2000).map(|_| 4 * bench.random.random_range(0..4096)).collect();
    play(&mut bench, unit, addresses);
    let cycles = bench.run(false);
    assert!(cycles <= 2000 + 2 * FILL, "{cycles}");
}

#[test]
fn interleaved_rows_do_not_thrash() {
    for row_bytes in [4096, 1560] {
        let mut bench = bench("a10gx");
        let unit = bench.load(&LoadSpec { streams: 64, ..stream(4) });
        play(&mut bench, unit, (0..2560).map(|index| index % 64 * row_bytes + index / 64 * 4));
        let cycles = bench.run(false);
        assert!(cycles <= 2560 + 2 * FILL, "{cycles} with rows of {row_bytes} bytes");
    }
}

#[test]
fn a_stream_that_waits_for_each_reply_is_prefetched() {
    let mut bench = bench("a10gx");
    let unit = bench.load(&LoadSpec { align: 8, ..stream(8) });
    for after in 0..640 {
        bench.request(unit, Request { after, ..Request::at(8 * u64::from(after)) });
    }
    let cycles = bench.run(false);
    assert!(cycles <= 640 * 6 + 3 * FILL, "{cycles}");
}

#[test]
fn stores_down_columns_are_combined() {
    for row_bytes in [4096, 1560] {
        let mut bench = bench("a10gx");
        let unit = bench.store(&StoreSpec { pattern: Pattern::Strided, ..output(4) });
        play(&mut bench, unit, (0..2048).map(|index| index % 64 * row_bytes + index / 64 * 4));
        let cycles = bench.run(false);
        assert!(cycles <= 2048 + 64 * 4 * 3, "{cycles} with rows of {row_bytes} bytes");
    }
}

#[test]
fn a_gather_from_a_small_table_leaves_sram_to_a_stream() {
    let mut bench = bench("ecp5_sram");
    let gather = bench.load(&LoadSpec { pattern: Pattern::Irregular, reuse: Reuse::Unknown, ..stream(4) });
    let addresses: Vec<u64> = (0..4000).map(|_| 4 * bench.random.random_range(0..256)).collect();
    play(&mut bench, gather, addresses);
    let words = bench.load(&LoadSpec { align: 8, ..stream(8) });
    play(&mut bench, words, (0..3000).map(|word| 4096 + 8 * word));
    let cycles = bench.run(false);
    assert!(cycles <= 4000 + 700, "{cycles}");
}
