//! What is known of a kernel's integers, addresses and loops, and the order that its effects must
//! keep.
//!
//! Addresses are reasoned about under two promises of the host: a buffer holds at most 2 GiB, and
//! two arguments either are the same buffer or share no byte.

mod affine;
mod condition;
mod dependence;
mod flat;
mod form;
mod inequalities;
mod overlap;
mod range;
#[cfg(test)]
mod tests;

use std::cell::OnceCell;
use std::collections::BTreeSet;

use weir_ir::{Access, Exit, Kernel, LoopId, Nesting, OpKind, Order, Place, SecondaryMap, Sign, Stmt, Value};

pub use affine::{Affine, Term};
pub use dependence::{Dependence, Direction, may_alias};
use form::Form;
pub use form::OFFSET_BITS;
pub use range::Range;

pub struct Analysis<'k> {
    pub kernel: &'k Kernel,
    pub nesting: Nesting,
    /// The innermost loop whose iterations may change each value.
    levels: SecondaryMap<Value, Option<LoopId>>,
    depths: SecondaryMap<LoopId, usize>,
    /// Each lies within the signed or the unsigned numbers of its width.
    ranges: SecondaryMap<Value, Range>,
    low_zeros: SecondaryMap<Value, u32>,
    /// Right in every bit.
    forms: SecondaryMap<Value, Form>,
    /// Right in at least the low 32 bits, which is enough to place an access within its buffer.
    low_forms: SecondaryMap<Value, Form>,
    /// Forms that are not negative inside each loop.
    facts: SecondaryMap<LoopId, Vec<Affine>>,
    counts: SecondaryMap<LoopId, Option<Affine>>,
    /// The arguments whose buffers a store names.
    written: BTreeSet<u32>,
    /// Bounds on the counters, from the accesses that move with them.
    longest_runs: OnceCell<SecondaryMap<LoopId, Option<i128>>>,
}

/// The iterations of one run of a loop whose guard holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Trips {
    pub constant: Option<u64>,
    /// `None` for a loop that may be endless.
    pub at_most: Option<u64>,
}

impl Trips {
    pub fn may_exceed(self, trips: u64) -> bool {
        self.at_most.is_none_or(|most| most > trips)
    }
}

/// How many bytes an address moves when one loop's counter goes up by one and the others stay.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stride {
    Constant(i64),
    /// The same throughout a run of the loop.
    Invariant(Affine),
    Unknown,
}

/// Whether so many bytes are a power of two, and aligned to their size.
pub fn is_natural(bytes: u64, align: u32) -> bool {
    bytes.is_power_of_two() && bytes <= align.into()
}

impl<'k> Analysis<'k> {
    pub fn new(kernel: &'k Kernel) -> Self {
        let mut analysis = Self {
            kernel,
            nesting: Nesting::new(kernel),
            levels: SecondaryMap::new(),
            depths: SecondaryMap::new(),
            ranges: SecondaryMap::new(),
            low_zeros: SecondaryMap::new(),
            forms: SecondaryMap::new(),
            low_forms: SecondaryMap::new(),
            facts: SecondaryMap::new(),
            counts: SecondaryMap::new(),
            written: BTreeSet::new(),
            longest_runs: OnceCell::new(),
        };
        kernel.walk(|stmt, around| match stmt {
            Stmt::Op(value) => analysis.define(value, around),
            Stmt::Loop(id) => analysis.enter(id, around),
        });
        analysis
    }

    fn define(&mut self, value: Value, around: Option<LoopId>) {
        let op = &self.kernel.ops[value];
        self.levels[value] = if op.kind.is_pure() {
            op.args.iter().map(|&arg| self.levels[arg]).max_by_key(|&level| self.depth(level)).flatten()
        } else {
            around
        };
        if let OpKind::Store(Access { place: Place::Global(params), .. }) = &op.kind {
            self.written.extend(params);
        }
        self.low_zeros[value] = self.derive_low_zeros(value);
        self.ranges[value] = self.derive_range(value);
        self.derive_forms(value);
    }

    fn enter(&mut self, id: LoopId, around: Option<LoopId>) {
        let entered = &self.kernel.loops[id];
        self.depths[id] = self.depth(around) + 1;
        for carried in &entered.carried {
            for (value, body) in [(carried.current, Some(id)), (carried.result, around)] {
                self.define(value, body);
                if let Some(range) = self.carried_range(carried) {
                    self.ranges[value] = range;
                    self.derive_forms(value);
                }
            }
        }
        self.levels[entered.counter] = Some(id);
        self.bound_counter(id);
        self.derive_forms(entered.counter);
    }

    /// How many loops are around a body, its own included.
    pub fn depth(&self, body: Option<LoopId>) -> usize {
        body.map_or(0, |id| self.depths[id])
    }

    /// Whether `body` is that of `outer` or of a loop inside it.
    pub fn is_within(&self, body: Option<LoopId>, outer: LoopId) -> bool {
        std::iter::successors(body, |&id| self.nesting.of_loop[id]).any(|id| id == outer)
    }

    /// Whether a value may change during one run of a loop, wherever it is computed.
    pub fn varies_in(&self, value: Value, id: LoopId) -> bool {
        self.is_within(self.levels[value], id)
    }

    /// The innermost loop in which a value may change.
    pub fn level(&self, value: Value) -> Option<LoopId> {
        self.levels[value]
    }

    /// The loop whose counter this is.
    pub fn counted_loop(&self, value: Value) -> Option<LoopId> {
        self.nesting.of_value[value].filter(|&id| self.kernel.loops[id].counter == value)
    }

    /// Equal to the value modulo 2 to its width. What is not understood is its own atom.
    pub fn affine(&self, value: Value) -> &Affine {
        &self.forms[value].affine
    }

    /// The form, if it is the very number that the value's bits spell with that sign.
    pub fn exact(&self, value: Value, sign: Sign) -> Option<&Affine> {
        let form = &self.forms[value];
        Range::of_width(self.kernel.width(value), sign).contains(form.range).then_some(&form.affine)
    }

    /// How a value's bits are read where it is an atom.
    pub fn atom_sign(&self, atom: Value) -> Sign {
        if self.ranges[atom].min < 0 { Sign::Signed } else { Sign::Unsigned }
    }

    /// Holds wherever the value has a bearing on an effect. [`Range::ANY`] beyond 64 bits.
    pub fn range(&self, value: Value, sign: Sign) -> Range {
        self.ranges[value].read_as(self.kernel.width(value), sign)
    }

    /// The range of a form, taking its atoms to be independent.
    pub fn range_of(&self, affine: &Affine) -> Range {
        affine.terms().fold(Range::only(affine.constant), |sum, (term, coefficient)| {
            sum + term.iter().fold(Range::only(coefficient), |product, &atom| product * self.ranges[atom])
        })
    }

    /// How many of a value's low bits are known to be 0.
    pub fn low_zeros(&self, value: Value) -> u32 {
        self.low_zeros[value]
    }

    /// The address of a load or store, right modulo 2 to the lesser of 32 and the address's width.
    /// Unlike [`Analysis::affine`], it sees through the extension of a 32-bit index that may wrap.
    pub fn address(&self, access: Value) -> &Affine {
        &self.low_forms[self.kernel.ops[access].args[1]].affine
    }

    /// How many low bits of the address [`Analysis::address`] gives.
    pub fn address_bits(&self, access: Value) -> u32 {
        self.low_forms[self.kernel.ops[access].args[1]].bits
    }

    /// A power of two that divides the address of an enabled access.
    pub fn alignment(&self, access: Value) -> u32 {
        let op = &self.kernel.ops[access];
        let promised = op.kind.access().map_or(1, |access| access.align);
        promised.max(1 << self.low_zeros[op.args[1]].min(30))
    }

    pub fn is_natural_word(&self, access: Value) -> bool {
        is_natural(self.bytes(access), self.alignment(access))
    }

    /// The size of a load or store.
    pub fn bytes(&self, access: Value) -> u64 {
        u64::from(self.kernel.data_width(access) / 8)
    }

    pub fn place(&self, access: Value) -> Option<&'k Place> {
        self.kernel.ops[access].kind.access().map(|access| &access.place)
    }

    pub fn trips(&self, id: LoopId) -> Trips {
        match self.kernel.loops[id].exit {
            Exit::While(_) => Trips { constant: None, at_most: None },
            Exit::Count(count) => {
                let range = self.range(count, Sign::Unsigned);
                let at_most = self.ranges[self.kernel.loops[id].counter].max.saturating_add(1).min(range.max);
                Trips {
                    constant: range.constant().and_then(|count| count.try_into().ok()),
                    at_most: at_most.try_into().ok(),
                }
            }
        }
    }

    /// The exact number of iterations of a run that has any.
    pub fn count(&self, id: LoopId) -> Option<&Affine> {
        self.counts[id].as_ref()
    }

    pub fn stride(&self, access: Value, id: LoopId) -> Stride {
        let counter = self.kernel.loops[id].counter;
        let (stride, rest) = self.address(access).divide_by_atom(counter);
        let moves = |atom| self.varies_in(atom, id);
        if stride.atoms().any(moves) || rest.atoms().any(|a| moves(a) && self.counted_loop(a).is_none()) {
            return Stride::Unknown;
        }
        match stride.as_constant() {
            Some(bytes) => Stride::Constant(bytes as i64),
            None => Stride::Invariant(stride),
        }
    }

    /// The stride in bytes of an operation of the loop's own body, if it is an access that each iteration makes.
    pub fn sure_stride(&self, value: Value, id: LoopId) -> Option<i64> {
        let op = &self.kernel.ops[value];
        op.kind.access().filter(|access| access.order != Order::Speculative)?;
        let enable = &self.kernel.ops[op.args[0]];
        let first_lane = if enable.kind == OpKind::Concat { enable.args[0] } else { op.args[0] };
        match self.kernel.is_true(first_lane).then(|| self.stride(value, id))? {
            Stride::Constant(bytes) => Some(bytes),
            _ => None,
        }
    }

    /// A bound on the bytes from the first to the last that an access touches in one run of a loop.
    pub fn footprint(&self, access: Value, id: LoopId) -> Option<u64> {
        let moving = self.address(access).select(|term| term.iter().any(|&atom| self.varies_in(atom, id)));
        let spread = self.range_of(&moving).spread().filter(|&spread| spread < 1 << 31)?;
        Some(spread as u64 + self.bytes(access))
    }
}
