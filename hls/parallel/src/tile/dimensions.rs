//! Recovers rows and columns from flat offsets such as `i * n + k`.

use num_integer::gcd;
use weir_analysis::Affine;
use weir_ir::{OpKind, Value};

use super::bounds::Scope;

/// A constant stride shorter than this, in bytes, is part of a row.
const SHORTEST_PITCH: i128 = 64;
const MOST_DIMENSIONS: usize = 4;

/// Each access's offset is `origin` plus the sum of its indices times the pitches.
pub struct Indexed {
    pub unit: u64,
    /// In bytes, ascending from the unit.
    pub pitches: Vec<Affine>,
    pub origin: Affine,
    pub indices: Vec<Vec<Affine>>,
}

/// An offset as what stays the same in the scope, and the stride of each atom that does not.
struct Offset {
    fixed: Affine,
    strides: Vec<(Value, Affine)>,
    bytes: i128,
}

impl Offset {
    fn new(scope: &Scope, access: Value) -> Option<Self> {
        let mut fixed = scope.nest.analysis.offset(access)?;
        let mut strides = Vec::new();
        while let Some(atom) = { fixed.atoms().find(|&atom| scope.varies(atom)) } {
            let (stride, rest) = fixed.divide_by_atom(atom);
            (!stride.atoms().any(|atom| scope.nest.analysis.varies_in(atom, scope.nest.root)))
                .then_some(())?;
            strides.push((atom, stride));
            fixed = rest;
        }
        Some(Self { fixed, strides, bytes: scope.nest.analysis.bytes(access).into() })
    }
}

impl Indexed {
    /// Without `declared` pitches, in ascending bytes, it guesses them.
    pub fn new(scope: &Scope, accesses: &[Value], declared: &[i128]) -> Option<Self> {
        let offsets: Vec<_> =
            accesses.iter().map(|&access| Offset::new(scope, access)).collect::<Option<_>>()?;
        let origin = offsets[0].fixed.clone();
        let unit = unit(scope, accesses, &offsets);
        let symbolic = symbolic_pitches(&offsets);
        let mut pitches = match declared {
            [] => constant_pitches(scope, &offsets, &symbolic, unit)?,
            _ => [unit]
                .into_iter()
                .chain(declared.iter().copied().filter(|&it| it > unit))
                .map(Affine::from)
                .collect(),
        };
        pitches.extend(symbolic);
        (pitches.len() <= MOST_DIMENSIONS).then_some(())?;
        let indices_of = |offset: &Offset| {
            let mut indices: Vec<Affine> =
                split(&(&offset.fixed - &origin), &pitches)?.into_iter().map(Affine::from).collect();
            for (atom, stride) in &offset.strides {
                for (index, times) in indices.iter_mut().zip(split(stride, &pitches)?) {
                    *index = &*index + &(&Affine::atom(*atom) * times);
                }
            }
            Some(indices)
        };
        let indices = offsets.iter().map(indices_of).collect::<Option<_>>()?;
        Some(Self { unit: unit as u64, pitches, origin, indices })
    }
}

/// A power of two.
fn unit(scope: &Scope, accesses: &[Value], offsets: &[Offset]) -> i128 {
    let kernel = scope.nest.kernel;
    let lane_bytes = accesses.iter().zip(offsets).map(|(&access, offset)| {
        let op = &kernel.ops[access];
        let lanes = if matches!(op.kind, OpKind::Store(_)) { kernel.width(op.args[0]) } else { 1 };
        offset.bytes / i128::from(lanes)
    });
    let forms = offsets
        .iter()
        .flat_map(|offset| offset.strides.iter().map(|(_, stride)| stride).chain([&offset.fixed]));
    let numbers =
        forms.flat_map(|form| form.terms().map(|(_, coefficient)| coefficient).chain([form.constant]));
    1 << lane_bytes.chain(numbers).fold(SHORTEST_PITCH, gcd).trailing_zeros()
}

/// The least stride of each kind that holds a run-time size, those of fewer factors first.
fn symbolic_pitches(offsets: &[Offset]) -> Vec<Affine> {
    let strides = offsets.iter().flat_map(|offset| &offset.strides);
    let positive = |(_, stride): &(Value, Affine)| Some(stride * leading(stride)?.1.signum());
    let mut strides: Vec<Affine> = strides.filter_map(positive).collect();
    strides.sort_by_key(|stride| {
        leading(stride).map(|(term, times)| (term.len(), term.to_vec(), times, stride.constant.abs()))
    });
    strides.dedup_by(|later, first| {
        leading(later).map(|(term, _)| term) == leading(first).map(|(term, _)| term)
    });
    strides
}

fn leading(form: &Affine) -> Option<(&[Value], i128)> {
    form.terms().map(|(term, coefficient)| (term.as_slice(), coefficient)).max_by_key(|(term, _)| term.len())
}

/// A stride starts a dimension where the shorter ones cannot reach it, or fill a row that needs padding.
fn constant_pitches(
    scope: &Scope,
    offsets: &[Offset],
    symbolic: &[Affine],
    unit: i128,
) -> Option<Vec<Affine>> {
    let with_unit: Vec<Affine> = [unit.into()].into_iter().chain(symbolic.iter().cloned()).collect();
    let mut pitches = vec![unit];
    for offset in offsets {
        let step =
            |(atom, stride): &(Value, Affine)| Some(((split(stride, &with_unit)?[0] * unit).abs(), *atom));
        let mut steps: Vec<_> = offset.strides.iter().map(step).collect::<Option<_>>()?;
        steps.sort_unstable();
        let (mut reach, mut last) = (Some(offset.bytes), unit);
        for (step, atom) in steps.into_iter().filter(|&(step, _)| step > 0) {
            let needs_padding = |reach| reach == step && step.count_ones() > 1;
            let is_row = step >= SHORTEST_PITCH && last < step && step % last == 0;
            if is_row && reach.is_none_or(|reach| reach < step || needs_padding(reach)) {
                pitches.push(step);
                last = step;
            }
            reach = reach.zip(scope.spread(atom)).map(|(reach, spread)| reach + spread * step);
        }
    }
    pitches.sort_unstable();
    pitches.dedup();
    Some(pitches.into_iter().map(Affine::from).collect())
}

/// How many times each pitch goes into a form, the longest taking the nearest whole number.
fn split(form: &Affine, pitches: &[Affine]) -> Option<Vec<i128>> {
    let mut rest = form.clone();
    let mut counts = vec![0; pitches.len()];
    for (count, pitch) in counts.iter_mut().zip(pitches).rev() {
        *count = match leading(pitch) {
            Some((term, each)) => {
                rest.terms().find(|(other, _)| other.as_slice() == term).map_or(0, |(_, n)| n / each)
            }
            None => (rest.constant + pitch.constant / 2).div_euclid(pitch.constant),
        };
        rest = &rest - &(pitch * *count);
    }
    (rest == Affine::default()).then_some(counts)
}
