//! Typical values for the sizes that only a launch knows. They steer choices, and never results.

use std::collections::HashMap;

use weir_analysis::Affine;
use weir_ir::{Binary, Exit, Launch, LoopId, OpKind, Sign, Value};

use crate::nest::{Nest, size_of, used_values};

/// By how many loops of unknown length lie one inside another.
const SIZES: [f64; 5] = [16384.0, 16384.0, 256.0, 128.0, 64.0];
/// For a loop whose length comes from data.
const SHORT_TRIPS: f64 = 8.0;
/// For a loop that slides a window along another's, by how many such loops lie one inside another.
const WINDOW_SIZES: [f64; 3] = [32.0, 32.0, 6.0];
const WHILE_TRIPS: f64 = 16.0;
/// A size that is taken from another, as in `n - m`, is this much of it.
const MARGIN: f64 = 1.0 / 16.0;
/// The share of its runs in which a loop is taken to fail the tests of its faster copy.
const FALLBACKS: f64 = 1.0 / 64.0;
pub const SHORT_LOOP: u64 = 64;
const DEEPEST_EXPRESSION: u32 = 8;

pub struct Sizes<'a> {
    nest: &'a Nest<'a>,
    size: f64,
    /// How many dimensions the launch seems to have.
    dimensions: u8,
    /// The sizes of windows.
    windows: HashMap<Value, f64>,
    /// Loops over a dimension of the launch whose id nothing asks for.
    unasked: Vec<LoopId>,
}

impl<'a> Sizes<'a> {
    pub fn new(nest: &'a Nest<'a>) -> Self {
        let launch = |id: LoopId| match nest.kernel.loops[id].exit {
            Exit::Count(count) => {
                nest.analysis.affine(count).atoms().find_map(|atom| match nest.kernel.ops[atom].kind {
                    OpKind::Launch(launch) => Some(launch),
                    _ => None,
                })
            }
            Exit::While(_) => None,
        };
        let used = used_values(nest.kernel);
        let is_unasked =
            |&id: &LoopId| launch(id).is_some() && !used.contains(&nest.kernel.loops[id].counter);
        let unasked: Vec<_> = nest.loops.iter().copied().filter(is_unasked).collect();
        let launch = |id: LoopId| launch(id).filter(|_| !unasked.contains(&id));
        let is_long = |&id: &LoopId| {
            let is_short = nest.analysis.trips(id).at_most.is_none_or(|most| most <= SHORT_LOOP);
            nest.analysis.trips(id).constant.is_none()
                && !is_short
                && !unasked.contains(&id)
                && !matches!(launch(id), Some(Launch::LocalSize(_)))
        };
        let windows: Vec<_> =
            nest.loops.iter().copied().filter(|id| is_long(id) && slides(nest, *id)).collect();
        let deepest = |counts: &dyn Fn(&LoopId) -> bool| {
            nest.loops.iter().map(|&id| nest.path(id).into_iter().filter(counts).count()).max().unwrap_or(0)
        };
        let depth = deepest(&|id| is_long(id) && !windows.contains(id));
        let window = WINDOW_SIZES[deepest(&|id| windows.contains(id)).min(WINDOW_SIZES.len() - 1)];
        let dimensions = nest.loops.iter().filter_map(|&id| match launch(id)? {
            Launch::GlobalSize(axis) | Launch::LocalSize(axis) | Launch::Groups(axis) => Some(axis + 1),
            _ => None,
        });
        Self {
            nest,
            size: SIZES[depth.min(SIZES.len() - 1)],
            windows: windows.iter().filter_map(|&id| Some((size_of(nest.kernel, id)?, window))).collect(),
            dimensions: dimensions.max().unwrap_or(1),
            unasked,
        }
    }

    pub fn trips(&self, id: LoopId) -> f64 {
        let trips = self.nest.analysis.trips(id);
        let typical = match self.nest.kernel.loops[id].exit {
            _ if id == self.nest.root || self.unasked.contains(&id) => 1.0,
            Exit::While(_) => WHILE_TRIPS,
            Exit::Count(count) => {
                self.value(count, DEEPEST_EXPRESSION).filter(|&n| n >= 1.0).unwrap_or(SHORT_TRIPS)
            }
        };
        let share = if self.nest.kernel.loops[id].pragmas.is_fallback { FALLBACKS } else { 1.0 };
        (share * trips.constant.map_or(typical.min(self.most_trips(id) as f64), |count| count as f64))
            .max(1.0)
    }

    /// A loop that walks an on-chip array is taken to end with it.
    pub fn most_trips(&self, id: LoopId) -> u64 {
        let nest = self.nest;
        let within = nest.kernel.own_ops(id).filter_map(|access| {
            let bytes = nest.kernel.memories[nest.kernel.memory_of(access)?].bytes;
            bytes.checked_div(nest.analysis.sure_stride(access, id)?.unsigned_abs())
        });
        within.chain(nest.analysis.trips(id).at_most).min().unwrap_or(u64::MAX)
    }

    pub fn form(&self, form: &Affine) -> f64 {
        self.sum(form, DEEPEST_EXPRESSION).unwrap_or(SHORT_TRIPS)
    }

    fn sum(&self, form: &Affine, fuel: u32) -> Option<f64> {
        form.terms().try_fold(form.constant as f64, |sum, (term, coefficient)| {
            let product = term
                .iter()
                .try_fold(coefficient as f64, |product, &atom| Some(product * self.value(atom, fuel)?))?;
            let is_margin = coefficient < 0 && term.iter().all(|&atom| self.nest.variance[atom] == 0);
            Some(sum + if is_margin { product * MARGIN } else { product })
        })
    }

    /// `None` for what comes from data that changes within the nest.
    fn value(&self, value: Value, fuel: u32) -> Option<f64> {
        let (analysis, fuel) = (&self.nest.analysis, fuel.checked_sub(1)?);
        if let Some(&size) = self.windows.get(&value) {
            return Some(size);
        }
        let (form, op) = (analysis.affine(value), &self.nest.kernel.ops[value]);
        if *form != Affine::atom(value) {
            return self.sum(form, fuel);
        }
        let arg = |index: usize| self.value(op.args[index], fuel);
        let group = if self.dimensions == 1 { 128.0 } else { 16.0 };
        let typical = match op.kind {
            OpKind::Launch(Launch::LocalSize(_)) => group,
            OpKind::Launch(Launch::Groups(_)) => self.size / group,
            OpKind::Launch(Launch::Offset(_)) => 0.0,
            OpKind::Select => arg(1)?.max(arg(2)?),
            OpKind::Extend(_) | OpKind::Extract { low: 0 } => arg(0)?,
            OpKind::Extract { low } => arg(0)? / f64::from(low).exp2(),
            OpKind::Binary(Binary::ShiftRight(_)) => arg(0)? / arg(1)?.exp2(),
            OpKind::Binary(Binary::Divide(_)) => (arg(0)? / arg(1)?.max(1.0)).max(SHORT_TRIPS),
            _ => match analysis.counted_loop(value).map(|id| self.nest.kernel.loops[id].exit) {
                Some(Exit::Count(count)) => self.value(count, fuel)? / 2.0,
                _ if self.nest.variance[value] == 0 => self.size,
                _ => Some(self.value(self.start_of_halving(value)?, fuel)? / WHILE_TRIPS)
                    .filter(|&it| it > SHORT_TRIPS)?,
            },
        };
        Some(typical.min(analysis.range(value, Sign::Unsigned).max as f64))
    }

    /// For a value that its loop divides in each iteration, as the levels of a tree do.
    fn start_of_halving(&self, value: Value) -> Option<Value> {
        let kernel = self.nest.kernel;
        let carried = kernel.loops[self.nest.home(value)].carried.iter().find(|it| it.current == value)?;
        let next = &kernel.ops[carried.next];
        let divides = matches!(next.kind, OpKind::Binary(Binary::Divide(_) | Binary::ShiftRight(_)));
        (divides && next.args[0] == value).then_some(carried.init)
    }
}

/// Whether a loop has a size of its own, and adds its counter to that of a long loop around it, as a filter does.
fn slides(nest: &Nest, id: LoopId) -> bool {
    let (kernel, analysis) = (nest.kernel, &nest.analysis);
    let Some(size) = size_of(kernel, id) else { return false };
    let stride = |form: &Affine, id: LoopId| form.divide_by_atom(kernel.loops[id].counter).0;
    let slides_along = |outer: LoopId| {
        let adds_both = |form: &Affine| {
            let (own, other) = (stride(form, id), stride(form, outer));
            own != Affine::default() && (own == other || own == &other * -1)
        };
        analysis.trips(outer).may_exceed(SHORT_LOOP)
            && size_of(kernel, outer) != Some(size)
            && kernel.ops_within(id).into_iter().any(|value| adds_both(analysis.affine(value)))
    };
    let stores_along =
        |&access: &Value| kernel.is_store(access) && analysis.varies_in(kernel.ops[access].args[1], id);
    !nest.accesses(id).iter().any(stores_along) && nest.path(id).into_iter().rev().skip(1).any(slides_along)
}
