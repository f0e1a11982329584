//! Shares the budget among the nests of all kernels, and improves each within its share.

use weir_boards::Area;
use weir_ir::{Kernel, LoopId, Nesting};
use weir_report::Note;

use crate::improve::{self, Improver};
use crate::model::Prices;
use crate::nest::MOST_DEPTH;
use crate::search::PRICE_OF_BUDGET;
use crate::{notes, version};

/// Larger nests were unrolled by their authors, and would take long to analyse.
const MOST_ACCESSES: usize = 200;
const MOST_OPERATIONS: usize = 5000;
const MOST_LOOPS: usize = 40;
const MOST_CARRIED: usize = 300;
/// Of all kernels together; those with the least work are left as written.
const MOST_NESTS: usize = 24;
/// The operations that a nest may grow to, for each percent of the budget.
const OPERATIONS_PER_PERCENT: u64 = 500;
/// The iterations a cycle that the other nests of a kernel are taken to reach.
const TYPICAL_LANES: f64 = 32.0;
const SMALL_SPEED_UP: f64 = 2.0;

struct Task {
    kernel: usize,
    outermost: LoopId,
    /// The square root of its work: time falls as area rises, so that is the best share.
    weight: f64,
    /// As written, and as it is likely to end up.
    cycles: f64,
    likely_cycles: f64,
}

pub struct Planned {
    pub kernel: Kernel,
    pub notes: Vec<Note>,
    pub cycles: f64,
    pub area: Area,
    /// The outermost loops that were looked at, and those of them that gained little or nothing.
    pub searched: Vec<LoopId>,
    pub stuck: Vec<LoopId>,
    /// No nest is too large for those estimates.
    is_whole: bool,
}

impl Planned {
    pub fn beats(&self, other: &Self, margin: f64, prices: &Prices, budget_percent: u32, room: Area) -> bool {
        let score = |it: &Self| {
            it.cycles.ln() + PRICE_OF_BUDGET * prices.share(it.area) * 100.0 / f64::from(budget_percent)
        };
        let limits = room.to_array().into_iter().zip(other.area.to_array());
        self.area.to_array().into_iter().zip(limits).all(|(used, (room, other))| used <= room.max(other))
            && self.is_whole
            && other.is_whole
            && score(self) + margin < score(other)
    }
}

pub fn share_out(kernels: &[Kernel], prices: &Prices, budget_percent: u32, mut left: Area) -> Vec<Planned> {
    let (mut all, mut tasks) = (Vec::new(), Vec::new());
    for (index, kernel) in kernels.iter().enumerate() {
        let area = prices.outside_loops(kernel);
        let mut planned = Planned {
            kernel: kernel.clone(),
            notes: Vec::new(),
            cycles: prices.round_trip,
            area,
            searched: Vec::new(),
            stuck: Vec::new(),
            is_whole: true,
        };
        for outermost in kernel.children(None) {
            let surveyed = is_tractable(kernel, outermost).then(|| {
                let mut enclosed = kernel.clone();
                let root = version::enclose(&mut enclosed, outermost);
                improve::survey(&enclosed, root, prices)
            });
            let Some(survey) = surveyed.flatten() else {
                planned.notes.push(notes::too_large(kernel.loops[outermost].span));
                planned.is_whole = false;
                continue;
            };
            let cycles = survey.estimate.cycles;
            let likely_cycles = if survey.may_widen { survey.work / TYPICAL_LANES } else { cycles };
            tasks.push(Task { kernel: index, outermost, weight: survey.work.sqrt(), cycles, likely_cycles });
            planned.cycles += cycles;
            planned.area += survey.estimate.area;
            left = left.saturating_sub(survey.estimate.area);
        }
        all.push(planned);
    }

    // What the lighter nests do not use goes to the heavier ones.
    tasks.sort_by(|a, b| a.weight.total_cmp(&b.weight));
    for at in tasks.len().saturating_sub(if budget_percent == 0 { 0 } else { MOST_NESTS })..tasks.len() {
        let Task { kernel, outermost, weight, cycles, .. } = tasks[at];
        let allowance = left.scaled(weight / tasks[at..].iter().map(|task| task.weight).sum::<f64>());
        let others = tasks.iter().filter(|task| task.kernel == kernel && task.outermost != outermost);
        let mut improver = Improver {
            prices,
            other_cycles: prices.round_trip + others.map(|task| task.likely_cycles).sum::<f64>(),
            budget: f64::from(budget_percent) / 100.0,
            operations: OPERATIONS_PER_PERCENT * u64::from(budget_percent),
            notes: Vec::new(),
        };
        let planned = &mut all[kernel];
        let improved = improve_nest(&mut planned.kernel, outermost, allowance, &mut improver);
        let (added, new_cycles) = improved.unwrap_or((Area::default(), cycles));
        left = left.saturating_sub(added);
        planned.area += added;
        planned.cycles += new_cycles - cycles;
        planned.searched.push(outermost);
        planned.stuck.extend((new_cycles * SMALL_SPEED_UP > cycles).then_some(outermost));
        planned.notes.extend(improver.notes);
    }
    all
}

fn improve_nest(
    kernel: &mut Kernel,
    outermost: LoopId,
    allowance: Area,
    improver: &mut Improver,
) -> Option<(Area, f64)> {
    kernel.is_outermost(outermost).then_some(())?;
    let mut enclosed = kernel.clone();
    let root = version::enclose(&mut enclosed, outermost);
    let improved = improver.improve(&mut enclosed, root, allowance)?;
    *kernel = weir_opt::simplify(&enclosed);
    Some(improved)
}

pub fn is_tractable(kernel: &Kernel, id: LoopId) -> bool {
    let (loops, ops, nesting) = (kernel.loops_within(id), kernel.ops_within(id), Nesting::new(kernel));
    // Blocks and transfers make a nest deeper.
    loops.iter().all(|&inner| 2 * nesting.path(Some(inner)).len() + 5 < MOST_DEPTH)
        && loops.len() <= MOST_LOOPS
        && loops.iter().all(|&inner| kernel.loops[inner].carried.len() <= MOST_CARRIED)
        && ops.len() <= MOST_OPERATIONS
        && ops.iter().filter(|&&value| kernel.ops[value].kind.takes_enable()).count() <= MOST_ACCESSES
}
