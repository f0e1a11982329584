//! Fixed seeds of the generators. `make fuzz` tries fresh ones.

use std::ops::Range;

use weir_tests::campaign::{Depth, batches, run_batch};
use weir_tests::generate::FIRST_MEMORY_SEED;
use weir_tests::{csmith, scratch};

fn check(seeds: Range<u64>, depth: Depth) {
    let findings = batches(seeds).flat_map(|batch| run_batch(batch, depth));
    let lines: Vec<_> =
        findings.map(|finding| format!("seed {}: {}", finding.seed(), finding.failure)).collect();
    assert!(lines.is_empty(), "{}", lines.join("\n"));
}

#[test]
fn every_stage_keeps_the_results() {
    check(0..240, Depth::Stages);
}

#[test]
fn the_verilog_passes_lint() {
    check(240..248, Depth::Lint);
}

#[test]
fn the_hardware_gives_the_results() {
    check(248..272, Depth::Rtl);
}

#[test]
fn on_chip_arrays_give_the_results_under_any_attributes() {
    check(FIRST_MEMORY_SEED..FIRST_MEMORY_SEED + 24, Depth::Rtl);
}

#[test]
fn csmith_programs_give_their_checksums() {
    let results = (0..10).map(|seed| (seed, csmith::run(seed, scratch().path(), Depth::Compile)));
    let tried = results
        .filter(|(seed, result)| *result.as_ref().unwrap_or_else(|failure| panic!("seed {seed}: {failure}")));
    assert!(tried.count() >= 5);
}
