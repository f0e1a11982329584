//! Typical values for the sizes that only a launch knows. They steer choices, and never results.

use weir_analysis::{Affine, Stride};
use weir_ir::{Binary, Exit, Launch, LoopId, OpKind, Sign, Value};

use crate::emit::is_true;
use crate::nest::{Nest, own_ops};

/// By how many loops of unknown length lie one inside another.
const SIZES: [f64; 5] = [16384.0, 16384.0, 256.0, 128.0, 64.0];
/// For a loop whose length comes from data.
const SHORT_TRIPS: f64 = 8.0;
const WHILE_TRIPS: f64 = 16.0;
/// A size that is taken from another, as in `n - m`, is this much of it.
const MARGIN: f64 = 1.0 / 16.0;
const DEEPEST_EXPRESSION: u32 = 8;

pub struct Sizes<'a> {
    nest: &'a Nest<'a>,
    size: f64,
    /// How many dimensions the launch seems to have.
    dimensions: u8,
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
        let is_open = |&id: &LoopId| {
            let is_short = nest.analysis.trips(id).at_most.is_none_or(|most| most <= 64);
            nest.analysis.trips(id).constant.is_none()
                && !is_short
                && !matches!(launch(id), Some(Launch::LocalSize(_)))
        };
        let depth = nest.loops.iter().map(|&id| nest.path(id).iter().filter(|id| is_open(id)).count()).max();
        let dimensions = nest.loops.iter().filter_map(|&id| match launch(id)? {
            Launch::GlobalSize(axis) | Launch::LocalSize(axis) | Launch::Groups(axis) => Some(axis + 1),
            _ => None,
        });
        Self {
            nest,
            size: SIZES[depth.unwrap_or(0).min(SIZES.len() - 1)],
            dimensions: dimensions.max().unwrap_or(1),
        }
    }

    pub fn trips(&self, id: LoopId) -> f64 {
        let trips = self.nest.analysis.trips(id);
        let typical = match self.nest.kernel.loops[id].exit {
            _ if id == self.nest.root => 1.0,
            Exit::While(_) => WHILE_TRIPS,
            Exit::Count(count) => {
                self.value(count, DEEPEST_EXPRESSION).filter(|&n| n >= 1.0).unwrap_or(SHORT_TRIPS)
            }
        };
        trips.constant.map_or(typical.min(self.most_trips(id) as f64), |count| count as f64).max(1.0)
    }

    /// A loop that walks an on-chip array is taken to end with it.
    pub fn most_trips(&self, id: LoopId) -> u64 {
        let nest = self.nest;
        let within = own_ops(nest.kernel, id).filter_map(|access| {
            let bytes = nest.kernel.memories[nest.memory(access)?].bytes;
            let Stride::Constant(stride) = nest.analysis.stride(access, id) else { return None };
            bytes
                .checked_div(stride.unsigned_abs())
                .filter(|_| is_true(nest.kernel, nest.kernel.ops[access].args[0]))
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
                _ => return None,
            },
        };
        Some(typical.min(analysis.range(value, Sign::Unsigned).max as f64))
    }
}
