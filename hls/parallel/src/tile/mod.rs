//! The part of a buffer that a loop uses, as a box that could be held on the chip.
//!
//! A tile that is only read is right however its dimensions were guessed, since an element may be
//! held twice. One that is written needs rows that do not overlap, which is tested at launch where it
//! cannot be proved.

mod bounds;
mod dimensions;
mod rows;
mod stage;

use std::collections::BTreeSet;

use weir_analysis::Affine;
use weir_ir::{EntityRef, Exit, LoopId, Place, Value};

use self::bounds::Scope;
use self::dimensions::Indexed;
pub use self::rows::spare_in_rows;
pub use self::stage::{Placed, stage};
use crate::nest::Nest;

/// In a tile's forms: the first iteration of a block, and how many it has.
fn block_start() -> Value {
    Value::new(u32::MAX as usize - 2)
}

fn block_length() -> Value {
    Value::new(u32::MAX as usize - 1)
}

/// In units: an extent that is at most this gets all the room that it might need.
const SHORT_EXTENT: u64 = 128;
/// A shorter row would not fill a RAM.
const SHORTEST_LONE_ROW: u64 = 1024;

#[derive(Clone, Debug)]
pub struct Tile {
    pub param: u32,
    pub scope: LoopId,
    /// It serves one block of the scope's iterations, not the whole run.
    pub blocked: bool,
    /// In program order.
    pub accesses: Vec<Value>,
    pub read: bool,
    pub written: bool,
    /// In bytes; it divides every size and address.
    pub unit: u64,
    /// The contiguous one first.
    pub dimensions: Vec<Dimension>,
    /// Every store fills the whole box, so none need be remembered.
    pub filled: bool,
    /// The offset in the buffer of the box's first unit.
    origin: Affine,
    /// By access and dimension, from the box's start.
    indices: Vec<Vec<Affine>>,
}

#[derive(Clone, Debug)]
pub struct Dimension {
    /// In bytes, in the buffer.
    pitch: Affine,
    /// The extent is the greatest of these.
    extents: Vec<Affine>,
    /// Bounds on those that hold throughout the nest.
    limits: Vec<Affine>,
}

/// The room that a tile has on the chip.
#[derive(Clone, Debug)]
pub struct Room {
    /// In units, by dimension.
    pub extents: Vec<u64>,
    /// Which of them are guesses that a launch must test.
    pub guessed: Vec<bool>,
}

impl Room {
    pub fn units(&self) -> u64 {
        self.extents.iter().product()
    }
}

impl Tile {
    /// The tiles that might serve one loop.
    pub fn candidates(nest: &Nest, scope: LoopId) -> Vec<Self> {
        if nest.observable(nest.root).is_some() {
            return Vec::new();
        }
        let is_global = |&access: &Value| nest.kernel.memory_of(access).is_none();
        let accesses: Vec<Value> = nest.accesses(scope).into_iter().filter(is_global).collect();
        let moving = |access| nest.analysis.address(access).without_constant();
        let mut groups = BTreeSet::new();
        for &seed in &accesses {
            let array =
                accesses.iter().copied().filter(|&a| nest.analysis.place(a) == nest.analysis.place(seed));
            groups.insert(closure(
                nest,
                scope,
                array.clone().filter(|&a| moving(a) == moving(seed)).collect(),
            ));
            groups.insert(closure(nest, scope, array.collect()));
        }
        let this = &nest.kernel.loops[scope];
        let can_block = scope != nest.root && nest.fixed_order(scope).is_none();
        let mut tiles = Vec::new();
        for group in groups {
            let group: Vec<_> = accesses.iter().copied().filter(|access| group.contains(access)).collect();
            let kinds =
                [(false, scope != nest.root), (true, can_block && matches!(this.exit, Exit::Count(_)))];
            let allowed = kinds.into_iter().filter(|&(_, allowed)| allowed);
            tiles.extend(
                allowed.filter_map(|(blocked, _)| Self::new(&Scope { nest, id: scope, blocked }, &group)),
            );
        }
        tiles
    }

    fn new(scope: &Scope, accesses: &[Value]) -> Option<Self> {
        let nest = scope.nest;
        let place = nest.analysis.place(accesses[0])?;
        let Place::Global(params) = place else { return None };
        accesses.iter().all(|&access| nest.analysis.place(access) == Some(place)).then_some(())?;
        let Indexed { unit, pitches, mut origin, mut indices } = Indexed::new(scope, accesses, &[])?;
        let mut dimensions = Vec::new();
        let mut filled = true;
        for (axis, pitch) in pitches.into_iter().enumerate() {
            let size = |access| if axis == 0 { i128::from(nest.analysis.bytes(access) / unit) } else { 1 };
            let mut spans = Vec::new();
            for (&access, index) in accesses.iter().zip(&indices) {
                spans.push((scope.least(&index[axis])?, scope.greatest(&index[axis])? + size(access)));
            }
            let below_first = |(low, _): &(Affine, Affine)| (low - &spans[0].0).as_constant();
            let low = spans[0].0.clone()
                + spans.iter().map(below_first).collect::<Option<Vec<_>>>()?.into_iter().min()?;
            let extents = greatest_of(spans.iter().map(|(_, end)| end - &low));
            for ((&access, index), (first, end)) in accesses.iter().zip(&mut indices).zip(&spans) {
                filled &= !nest.kernel.is_store(access)
                    || *first == low && extents == [end - &low] && scope.is_dense(&index[axis], size(access));
                index[axis] = &index[axis] - &low;
            }
            let limits = extents.iter().map(|extent| scope.limit(extent)).collect::<Option<Vec<_>>>()?;
            origin = &origin + &(&low * &pitch);
            dimensions.push(Dimension { pitch, extents, limits: greatest_of(limits) });
        }
        let stores = || accesses.iter().zip(&indices).filter(|&(&access, _)| nest.kernel.is_store(access));
        let tile = Self {
            param: params[0],
            scope: scope.id,
            blocked: scope.blocked,
            accesses: accesses.to_vec(),
            read: stores().count() < accesses.len(),
            written: stores().count() > 0,
            unit,
            dimensions,
            filled: filled && stores().all(|(&store, index)| scope.visits_all(store, index)),
            origin,
            indices,
        };
        let overlaps =
            tile.spare_bytes(1).iter().any(|spare| nest.analysis.range_within(spare, nest.root).max < 0);
        let moves = !tile.blocked || tile.origin.atoms().any(|atom| atom == block_start());
        (moves && !overlaps).then_some(tile)
    }

    /// What must not be negative for the rows of a written tile to be apart.
    pub fn spare_bytes(&self, block: u32) -> Vec<Affine> {
        let pairs = self.dimensions.windows(2).filter(|_| self.written);
        let spare = |pair: &[Dimension], limit: Affine| &pair[1].pitch - &(&limit * &pair[0].pitch);
        pairs.flat_map(|pair| pair[0].limits(block).map(move |limit| spare(pair, limit))).collect()
    }

    /// Whether it holds only where a launch finds its rows apart.
    pub fn may_overlap(&self, nest: &Nest, block: u32) -> bool {
        self.spare_bytes(block).iter().any(|spare| nest.analysis.range_within(spare, nest.root).min < 0)
    }

    /// By dimension, with `value` giving a number for a form.
    pub fn extents(&self, nest: &Nest, block: u32, value: impl Fn(&Affine) -> f64) -> Vec<f64> {
        let counter = Affine::atom(nest.kernel.loops[self.scope].counter);
        let of = |extent: &Affine| {
            value(
                &extent
                    .substitute(block_length(), &i128::from(block).into())
                    .substitute(block_start(), &counter),
            )
        };
        self.dimensions.iter().map(|dimension| dimension.extents.iter().map(of).fold(1.0, f64::max)).collect()
    }

    /// Whether each row seems to follow the one before in the buffer.
    pub fn is_packed(&self) -> bool {
        let [row, above, ..] = &self.dimensions[..] else { return false };
        row.extents.iter().any(|extent| {
            let gap = &above.pitch - &(extent * &row.pitch);
            gap.as_constant().is_some_and(|bytes| bytes.abs() <= 4 * i128::from(self.unit))
        })
    }

    /// Extents that only a launch knows get room for the `typical` ones, and `spare` doublings more.
    pub fn room(&self, nest: &Nest, block: u32, typical: &[f64], spare: u32) -> Option<Room> {
        let ranges = |dimension: &Dimension| {
            dimension.limits(block).map(|limit| nest.analysis.range_of(&limit)).collect()
        };
        let ranges: Vec<Vec<_>> = self.dimensions.iter().map(ranges).collect();
        let most =
            |axis: usize| ranges[axis].iter().map(|range| range.max).fold(1, i128::max).min(1 << 28) as u64;
        let is_guessed = |axis: usize| {
            most(axis) > SHORT_EXTENT && ranges[axis].iter().any(|range| range.constant().is_none())
        };
        let guessed: Vec<_> = (0..ranges.len()).map(is_guessed).collect();
        let open = guessed.iter().filter(|&&guessed| guessed).count() as u32;
        let extent = |axis: usize| match guessed[axis] {
            true => {
                let least = if ranges.len() == 1 { SHORTEST_LONE_ROW } else { SHORT_EXTENT / 2 };
                let units =
                    (typical[axis] as u64).clamp(least, 1 << 28).next_power_of_two() << (spare / open);
                units.min(most(axis).next_power_of_two())
            }
            false if axis + 1 == ranges.len() => most(axis),
            false => most(axis).next_power_of_two(),
        };
        let extents: Vec<u64> = (0..ranges.len()).map(extent).collect();
        extents
            .iter()
            .try_fold(self.unit, |bytes, &units| bytes.checked_mul(units).filter(|&n| n < 1 << 28))?;
        Some(Room { extents, guessed })
    }
}

impl Dimension {
    fn limits(&self, block: u32) -> impl Iterator<Item = Affine> {
        self.limits.iter().map(move |limit| limit.substitute(block_length(), &i128::from(block).into()))
    }
}

/// Leaves out each form that is less than another by a constant.
fn greatest_of(forms: impl IntoIterator<Item = Affine>) -> Vec<Affine> {
    let mut greatest: Vec<Affine> = Vec::new();
    for form in forms {
        match greatest.iter_mut().find(|known| (&form - known).as_constant().is_some()) {
            Some(known) => known.constant = known.constant.max(form.constant),
            None => greatest.push(form),
        }
    }
    greatest
}

/// Adds whatever sees or overwrites a member's stores, or stores what a member sees. A load may
/// stay apart from a later store: a tile only makes loads earlier and stores later.
fn closure(nest: &Nest, scope: LoopId, mut group: BTreeSet<Value>) -> BTreeSet<Value> {
    let ties: Vec<_> =
        nest.inside(scope).filter(|d| nest.kernel.is_store(d.from)).map(|d| [d.from, d.to]).collect();
    while let Some(tie) = ties.iter().find(|[a, b]| group.contains(a) != group.contains(b)) {
        group.extend(tie);
    }
    group
}
