//! Holds the search, with its choice of candidates and its pruning, to one that tries everything.

use indexmap::IndexSet;
use weir_analysis::Analysis;
use weir_ir::Storage;
use weir_report::Skew;

use super::sketch::{Sketch, target};
use crate::algebra::Algebra;
use crate::layout::Layout;
use crate::planner::{Planner, Prepared};
use crate::search::{self, Goal, Search};
use crate::traffic::{Traffic, Words};

const INSTANCES: usize = 24;
const MOST_BANKS: u64 = 8;
const MOST_WORDS: u64 = 16;

/// Every bank function of one axis, skewed or not, and of two axes.
fn every_layout(bytes: u64, word_bytes: u64) -> IndexSet<Layout> {
    let words = bytes.div_ceil(word_bytes);
    let axes: Vec<_> =
        (1..words).flat_map(|stride| (2..=MOST_BANKS).map(move |banks| (stride, banks))).collect();
    let mut layouts = vec![Layout::new(bytes, word_bytes, &[], None)];
    for &low in &axes {
        layouts.push(Layout::new(bytes, word_bytes, &[low], None));
        for &high in axes.iter().filter(|high| high.0 > low.0 && high.1 * low.1 <= MOST_BANKS) {
            layouts.push(Layout::new(bytes, word_bytes, &[low, high], None));
        }
        for stride in 2..words {
            let factors = (1..low.1).map(Some).chain([None]);
            layouts.extend(
                factors.map(|factor| Layout::new(bytes, word_bytes, &[low], Some(Skew { stride, factor }))),
            );
        }
    }
    layouts.into_iter().flatten().collect()
}

#[test]
fn the_planner_finds_the_least_cost() {
    let target = target();
    let small = (0..).map(|seed| {
        let mut sketch = Sketch::random(seed, 4);
        sketch.attributes.storage = [None, Some(Storage::LutRam), Some(Storage::BlockRam)][seed as usize % 3];
        sketch
    });
    let small = small.filter(|sketch| sketch.element_bytes.is_power_of_two());
    let mut misses = Vec::new();
    for sketch in small.take(INSTANCES) {
        let prepared = Prepared::new(&sketch.kernel(), &target);
        let analysis = Analysis::new(&prepared.kernel);
        let mut algebra = Algebra::new(&analysis);
        let planner = Planner::new(&prepared, &mut algebra, &[], &target).unwrap();
        let (array, chosen) = (&planner.arrays[0], planner.choose(&mut algebra).unwrap().remove(0));
        let mut best = vec![chosen.clone()];
        for word_bytes in (0..8).map(|bits| 1 << bits).filter(|bytes| sketch.bytes() <= MOST_WORDS * bytes) {
            let words = Words::new(&mut algebra, array, word_bytes);
            for layout in every_layout(sketch.bytes(), word_bytes) {
                let traffic = Traffic::new(&mut algebra, array, &words, &layout);
                best.extend(Search { array, target: &target }.options_of(
                    &words,
                    &layout,
                    &traffic,
                    Goal::Every,
                ));
                best = search::best(array, &best).into_iter().cloned().collect();
            }
        }
        if (chosen.delay(array), chosen.cost) != (best[0].delay(array), best[0].cost) {
            let show = |it: &search::Scored| {
                format!("{} {} {}", it.delay(array), it.cost, crate::spell(&it.plan.attributes()))
            };
            misses.push(format!(
                "{} x {:?}\n  chosen {}\n  best   {}",
                sketch.element_bytes,
                sketch.shape,
                show(&chosen),
                show(&best[0])
            ));
        }
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}
