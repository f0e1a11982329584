mod exhaustive;
mod sketch;

use sketch::{Index, Sketch, Touch, target};
use weir_ir::{EntityRef, MemoryAttributes, MemoryId};

fn one_from_each_row() -> Sketch {
    let read =
        |row: u64| Touch::read(Index::Wrapped { step: 1, start: 8 * row, modulus: 16, base: 16 * row });
    Sketch::of_ints(&[8, 16], 100, (0..8).map(read))
}

#[test]
fn mapping_keeps_results() {
    for seed in 0..300 {
        let sketch = Sketch::random(seed, 12);
        if seed % 3 == 0 {
            sketch.map()
        } else {
            sketch.with_random_attributes(seed).map()
        };
    }
}

#[test]
fn rows_get_a_bank_each_unasked() {
    let report = &one_from_each_row().map().reports[0];
    assert!(report.conflict_free && report.replicas == 1, "{report:?}");
}

#[test]
fn colliding_reads_are_named() {
    let attributes = MemoryAttributes {
        banks: Some(8),
        bank_width_bytes: Some(4),
        max_replicates: Some(1),
        double_pump: Some(false),
        ..MemoryAttributes::default()
    };
    let report = &Sketch { attributes, ..one_from_each_row() }.map().reports[0];
    assert!(!report.conflict_free && report.collisions[0].cause.starts_with("8 reads on line"), "{report:?}");
}

#[test]
fn a_counter_at_an_unknown_address_is_forwarded() {
    let read = Touch::read(Index::Data);
    let mapped = Sketch::of_ints(&[5], 200, [read, Touch { writes: true, ..read }]).map();
    assert!(mapped.reports[0].notes.iter().any(|note| note.contains("forwarded")));
}

#[test]
fn each_plan_of_a_sweep_is_what_its_attributes_give() {
    for sketch in (0..20).map(|seed| Sketch::random(seed, 8)).chain([one_from_each_row()]) {
        let (kernel, target, id) = (sketch.kernel(), target(), MemoryId::new(0));
        let plans = crate::sweep(&kernel, &[], &target, id).unwrap();
        assert!(plans[0].best_trade_off);
        for listed in plans {
            let again = crate::plan(&kernel, &[], &target, id, listed.attributes).unwrap();
            let facts = |report: weir_report::Memory| (report.attributes, report.area, report.conflict_free);
            assert_eq!(facts(again.report), facts(listed.report), "{sketch:?}");
        }
    }
}
