//! The plans of one array, for people to compare.

use indexmap::IndexMap;
use weir_analysis::Analysis;
use weir_boards::Target;
use weir_ir::{Diagnostic, Kernel, LoopId, MemoryAttributes, MemoryId};

use crate::algebra::Algebra;
use crate::array::Array;
use crate::layout::Layout;
use crate::plan::WHOLE;
use crate::planner::{Planner, Prepared};
use crate::search::{self, Goal, Scored};
use crate::wiring::Wiring;

/// A sweep lists the best trade-offs, and fills up to this many plans with others.
const SWEEP_LENGTH: usize = 32;

#[derive(Clone, Debug)]
pub struct Candidate {
    /// They leave the planner no other choice.
    pub attributes: MemoryAttributes,
    pub report: weir_report::Memory,
    /// The summed shares of the device's LUTs, registers, LUT RAMs and block RAMs.
    pub cost: f64,
    /// The loops that the array's ports slow down, each with the initiation interval that they allow.
    pub slowed_loops: Vec<(LoopId, u32)>,
    /// An estimate of the cycles that the plan adds to a launch.
    pub delay: f64,
    /// No other plan of its sweep is both as fast and as cheap.
    pub best_trade_off: bool,
}

/// The best plan for one array, with these attributes in place of its own.
pub fn plan(
    kernel: &Kernel,
    files: &[String],
    target: &Target,
    memory: MemoryId,
    attributes: MemoryAttributes,
) -> Result<Candidate, Diagnostic> {
    let best = |array: &Array, options: Vec<Scored>| {
        search::best(array, &options).map(|best| (best.clone(), true)).into_iter().collect()
    };
    let mut found = Request { kernel, files, target, memory }.candidates(attributes, Goal::Best, best)?;
    found.pop().ok_or_else(|| Diagnostic::bug("an array has no plan at all"))
}

/// Distinct plans for one array, whatever its attributes say: the fastest first, then the cheapest.
pub fn sweep(
    kernel: &Kernel,
    files: &[String],
    target: &Target,
    memory: MemoryId,
) -> Result<Vec<Candidate>, Diagnostic> {
    Request { kernel, files, target, memory }.candidates(MemoryAttributes::default(), Goal::Every, distinct)
}

/// The bank and the row that hold a byte of an array.
pub fn locate(memory: &weir_report::Memory, byte_address: u64) -> (u64, u64) {
    let (word_bytes, banking) = (memory.bank_width_bytes, memory.banking.clone());
    Layout { word_bytes, words: memory.bytes.div_ceil(word_bytes).max(1), banking }.locate(byte_address)
}

struct Request<'a> {
    kernel: &'a Kernel,
    files: &'a [String],
    target: &'a Target,
    memory: MemoryId,
}

impl Request<'_> {
    fn candidates(
        self,
        attributes: MemoryAttributes,
        goal: Goal,
        pick: impl FnOnce(&Array, Vec<Scored>) -> Vec<(Scored, bool)>,
    ) -> Result<Vec<Candidate>, Diagnostic> {
        let Self { files, target, memory, .. } = self;
        let mut kernel = self.kernel.clone();
        kernel.memories[memory].attributes = attributes;
        let prepared = Prepared::new(&kernel, target);
        let analysis = Analysis::new(&prepared.kernel);
        let mut algebra = Algebra::new(&analysis);
        let planner = Planner::new(&prepared, &mut algebra, files, target)?;
        let Some(array) = planner.arrays.iter().find(|array| array.id == memory) else {
            let declared = &kernel.memories[memory];
            let message = format!("`{}` has no plan, as no load or store of it is left", declared.name);
            return Err(Diagnostic::error(declared.span.position(files), message));
        };
        let picked = pick(array, planner.options(&mut algebra, array, goal));
        let candidate = |(scored, best_trade_off): (Scored, bool)| {
            let slowed = array.bodies.iter().zip(&scored.ii).filter(|&(body, &ii)| ii > body.least_ii);
            Candidate {
                attributes: scored.plan.attributes(),
                cost: scored.usage.cost(target) as f64 / WHOLE as f64,
                slowed_loops: slowed.filter_map(|(body, &ii)| Some((body.id?, ii))).collect(),
                delay: scored.delay(array),
                best_trade_off,
                report: planner.describe(&Wiring::new(&mut algebra, array, scored, target)),
            }
        };
        Ok(picked.into_iter().map(candidate).collect())
    }
}

/// The cheapest plan of each speed, kind of block and number of banks.
fn distinct(array: &Array, mut options: Vec<Scored>) -> Vec<(Scored, bool)> {
    let order = |a: &Scored, b: &Scored| a.delay(array).total_cmp(&b.delay(array)).then(a.cost.cmp(&b.cost));
    options.sort_by(order);
    let mut kinds = IndexMap::new();
    for option in options {
        let (plan, speed) = (&option.plan, option.delay(array).to_bits());
        kinds.entry((speed, plan.build.style, plan.layout.banks())).or_insert(option);
    }
    let mut cheapest = u64::MAX;
    let mark = |option: Scored| {
        let best = option.cost < cheapest;
        cheapest = cheapest.min(option.cost);
        (option, best)
    };
    let mut marked: Vec<_> = kinds.into_values().map(mark).collect();
    marked.sort_by_key(|(option, best)| (!best, option.cost));
    marked.truncate(SWEEP_LENGTH.max(marked.iter().filter(|(_, best)| *best).count()));
    marked.sort_by(|a, b| order(&a.0, &b.0));
    marked
}
