//! Accesses that become one wide access: the lanes of one, and its neighbours in the same row.

use weir_analysis::{Affine, Dependence};
use weir_ir::{LoopId, Place, Value};

use crate::creep::Creep;
use crate::nest::{Depths, Lanes, Nest};

/// Bytes that a wide access may pass over between two that it needs.
const WIDEST_GAP: i64 = 12;
const MOST_BYTES: i64 = 512;

/// Loads move up to the first of them and stores down to the end of their stretch.
#[derive(Clone, Debug)]
pub struct Bundle {
    /// In program order, each with its distance in bytes from `form`.
    pub members: Vec<(Value, i64)>,
    pub store: bool,
    /// The offset of the first member, where its buffer is known.
    pub form: Option<Affine>,
    pub varies: Depths,
    /// By depth, the bytes from one iteration's address to the next one's, where that is constant.
    pub strides: Vec<Option<i64>>,
    /// In its loops, the stride is only the most that the address moves.
    pub creep: Option<Creep>,
    /// For a load, the store whose value the next lane reads from the same address.
    pub updated_by: Option<Value>,
    /// From `form`, the bytes of one lane.
    reach: (i64, i64),
    /// Dependences that the move would break: a depth, and the most lanes that it may have.
    limits: Vec<(usize, u64)>,
    /// A dependence within one iteration holds it in place.
    pinned: bool,
    /// The depths that have a stride, the shortest first.
    by_stride: Vec<usize>,
}

/// A bundle at given widths.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// The loops whose lanes share an access; those of `Bundle::varies` that are left each have one.
    pub dense: Depths,
    /// From the first lane's address to the first byte.
    pub low: i64,
    pub bytes: i64,
}

impl Bundle {
    pub fn first(&self) -> Value {
        self.members[0].0
    }

    /// `None` if each lane must make its own accesses, in their turn.
    pub fn shape(&self, lanes: &Lanes) -> Option<Shape> {
        if self.pinned || self.limits.iter().any(|&(depth, most)| u64::from(lanes.0[depth]) > most) {
            return None;
        }
        let mut shape = Shape { dense: 0, low: self.reach.0, bytes: self.reach.1 - self.reach.0 };
        for &depth in self.by_stride.iter().filter(|&&depth| lanes.0[depth] > 1) {
            let stride = self.strides[depth]?;
            let (gap, extra) = (stride.abs() - shape.bytes, stride * (i64::from(lanes.0[depth]) - 1));
            if gap <= WIDEST_GAP && (gap >= 0 || !self.store) && shape.bytes + extra.abs() <= MOST_BYTES {
                shape.dense |= 1 << depth;
                shape.low += extra.min(0);
                shape.bytes += extra.abs();
            }
        }
        Some(shape)
    }

    fn can_take(&self, nest: &Nest, other: &Self) -> Option<i64> {
        let (a, b) = (self.first(), other.first());
        let apart = i64::try_from((other.form.as_ref()? - self.form.as_ref()?).as_constant()?).ok()?;
        let (low, high) = (apart, apart + other.reach.1);
        let gap = (low - self.reach.1).max(self.reach.0 - high);
        let overlaps =
            |&(member, at): &(Value, i64)| at < high && low < at + nest.analysis.bytes(member) as i64;
        let fits = self.store == other.store
            && !(self.pinned || other.pinned)
            && self.strides == other.strides
            && nest.same_stretch(a, b)
            && nest.analysis.place(a) == nest.analysis.place(b)
            && gap <= WIDEST_GAP
            && high.max(self.reach.1) - low.min(self.reach.0) <= MOST_BYTES
            && !(self.store && self.members.iter().any(overlaps));
        fits.then_some(apart)
    }

    fn take(&mut self, other: Self, apart: i64) {
        self.members.push((other.first(), apart));
        self.reach = (self.reach.0.min(apart), self.reach.1.max(apart + other.reach.1));
        self.limits.extend(other.limits);
    }
}

impl Nest<'_> {
    /// Every load and store in a loop's own body is in one.
    pub fn bundles(&self, id: LoopId) -> Vec<Bundle> {
        let near = |d: &&Dependence| self.home(d.from) == id && self.same_stretch(d.from, d.to);
        let near: Vec<Dependence> = self.dependences.iter().filter(near).copied().collect();
        let accesses = self.kernel.own_ops(id).filter(|&value| self.analysis.place(value).is_some());
        let mut alone: Vec<Bundle> = accesses.map(|access| self.bundle_of_one(id, access)).collect();
        let cells = self.cells(&alone, &near);
        let in_cell = |access| cells.iter().find(|cell| cell.contains(&access));
        let watched = self.observable(id).is_some();
        for bundle in &mut alone {
            let access = bundle.first();
            let partners = in_cell(access).map_or([access; 2], |cell| *cell);
            bundle.pinned = watched;
            bundle.updated_by = in_cell(access).filter(|_| !bundle.store).map(|cell| cell[1]);
            for d in near.iter().filter(|d| self.kernel.is_store(d.from)) {
                let moves_past =
                    partners.contains(&d.from) || partners.contains(&d.to) && !self.kernel.is_store(d.to);
                let same_address = partners.contains(&d.from) && partners.contains(&d.to);
                match d.carrier.map(|carrier| self.depth(carrier)) {
                    _ if !moves_past => {}
                    None => bundle.pinned = true,
                    Some(depth) if same_address && bundle.varies >> depth & 1 == 0 => {}
                    // The lanes of a window are laid over each other in their order.
                    Some(depth)
                        if d.from == d.to && bundle.creep.is_some_and(|it| it.depths >> depth & 1 == 1) => {}
                    Some(depth) => bundle.limits.push((depth, d.distance)),
                }
            }
        }
        // The cache that shortens a recurrence through global memory takes only single words.
        let is_cached = |access: Value| {
            let place = self.analysis.place(access).filter(|place| matches!(place, Place::Global(_)));
            self.rereads(id).any(|d| d.distance == 1 && self.analysis.place(d.to) == place)
        };
        let mut bundles: Vec<Bundle> = Vec::new();
        for next in alone {
            let free = |bundle: &Bundle| in_cell(bundle.first()).is_none() && !is_cached(bundle.first());
            let mut open = bundles.iter_mut().filter(|bundle| free(bundle) && free(&next));
            match open.find_map(|bundle| Some((bundle.can_take(self, &next)?, bundle))) {
                Some((apart, bundle)) => bundle.take(next, apart),
                None => bundles.push(next),
            }
        }
        bundles
    }

    /// A load and a later store of one address, which the lanes of some loop all update.
    fn cells(&self, alone: &[Bundle], near: &[Dependence]) -> Vec<[Value; 2]> {
        let mut cells: Vec<[Value; 2]> = Vec::new();
        for (index, load) in alone.iter().enumerate().filter(|(_, bundle)| !bundle.store) {
            let updates = |store: &&Bundle| {
                let (from, to) = (store.first(), load.first());
                let shared = |id| load.varies >> self.depth(id) & 1 == 0;
                store.store
                    && (store.reach, store.varies) == (load.reach, load.varies)
                    && self.kernel.width(self.kernel.ops[from].args[0]) == 1
                    && self.analysis.place(from) == self.analysis.place(to)
                    && self.analysis.address(from) == self.analysis.address(to)
                    && near.iter().any(|d| (d.from, d.to) == (from, to) && d.carrier.is_some_and(shared))
                    && cells.iter().all(|cell| cell[1] != from)
            };
            let cell = alone[index..].iter().find(updates).map(|store| [load.first(), store.first()]);
            cells.extend(cell);
        }
        cells
    }

    fn bundle_of_one(&self, id: LoopId, access: Value) -> Bundle {
        let form = self.analysis.offset(access);
        let of_atoms = |form: &Affine| form.atoms().fold(0, |sum, atom| sum | self.variance[atom]);
        let private = self.private_to(access);
        let varies = private | form.as_ref().map_or(self.variance[self.kernel.ops[access].args[1]], of_atoms);
        let creep = form.as_ref().and_then(|form| self.creep(access, form));
        let stride = |(depth, outer): (usize, LoopId)| {
            if let Some(creep) = creep.filter(|creep| creep.depths >> depth & 1 == 1) {
                return Some(creep.bytes);
            }
            if varies >> depth & 1 == 0 {
                return Some(0);
            }
            let (stride, rest) = form.as_ref()?.divide_by_atom(self.kernel.loops[outer].counter);
            let bytes = i32::try_from(stride.as_constant()?).ok()?;
            ((of_atoms(&rest) | private) >> depth & 1 == 0).then_some(i64::from(bytes))
        };
        let strides: Vec<_> = self.path(id).into_iter().enumerate().map(stride).collect();
        let mut by_stride: Vec<_> =
            (0..strides.len()).filter(|&d| strides[d].is_some_and(|s| s != 0)).collect();
        by_stride.sort_by_key(|&depth| strides[depth].map(i64::abs));
        Bundle {
            members: vec![(access, 0)],
            store: self.kernel.is_store(access),
            form,
            varies,
            strides,
            creep,
            updated_by: None,
            reach: (0, self.analysis.bytes(access) as i64),
            limits: Vec::new(),
            pinned: false,
            by_stride,
        }
    }
}
