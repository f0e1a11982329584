//! Indices that rise by at most 1 from one iteration to the next, as `clamp(x + 1, 0, n - 1)` and `x / 2`
//! do, and as `m` does in `if (keep) out[m++] = x`. All lanes then have their data in one window,
//! which starts at the first lane's address.

use weir_analysis::{Affine, OFFSET_BITS, Range};
use weir_ir::{Binary, Compare, LoopId, OpKind, Sign, Value};

use crate::nest::{Depths, Nest};

const DEEPEST: u32 = 8;

#[derive(Clone, Copy, Debug)]
pub struct Creep {
    pub index: Value,
    /// For each step of the index.
    pub bytes: i64,
    /// The loops in which nothing else moves the address.
    pub depths: Depths,
}

impl Nest<'_> {
    pub fn creep(&self, access: Value, offset: &Affine) -> Option<Creep> {
        let mut indices = offset.atoms().filter(|&atom| self.analysis.counted_loop(atom).is_none());
        indices.find_map(|index| {
            let (bytes, rest) = offset.divide_by_atom(index);
            let bytes = i32::try_from(bytes.as_constant()?).ok().filter(|&bytes| bytes > 0 && bytes <= 64)?;
            let others = rest.atoms().fold(self.private_to(access), |sum, atom| sum | self.variance[atom]);
            let depths = (self.as_cursor(access, index) | self.as_function(access, index)) & !others;
            (depths != 0).then_some(Creep { index, bytes: bytes.into(), depths })
        })
    }

    /// The access's own loop, if it carries the index and adds 0 or 1 to it.
    fn as_cursor(&self, access: Value, index: Value) -> Depths {
        let id = self.home(access);
        let carried = self.kernel.loops[id].carried.iter().find(|carried| carried.current == index);
        let creeps = self.kernel.width(index) >= OFFSET_BITS
            && carried.is_some_and(|it| self.is_step(index, it.next, DEEPEST));
        Depths::from(creeps) << self.depth(id)
    }

    fn is_step(&self, from: Value, to: Value, fuel: u32) -> bool {
        let (op, step) = (&self.kernel.ops[to], self.analysis.affine(to) - self.analysis.affine(from));
        Range { min: 0, max: 1 }.contains(self.analysis.range_of(&step))
            || op.kind == OpKind::Select
                && fuel > 0
                && op.args[1..].iter().all(|&side| self.is_step(from, side, fuel - 1))
    }

    /// The loops of whose counters a load's index is a function that creeps.
    fn as_function(&self, load: Value, index: Value) -> Depths {
        if self.kernel.is_store(load) {
            return 0;
        }
        let path = self.path(self.home(load));
        // The first lane must make its load whenever another does.
        let enable = self.variance[self.kernel.ops[load].args[0]];
        let open = self.variance[index] & !path.iter().fold(enable, |sum, &id| sum | self.control[id]);
        let creeps =
            |&(depth, &id): &(usize, &LoopId)| open >> depth & 1 == 1 && self.atom_creeps(index, id, DEEPEST);
        path.iter().enumerate().filter(creeps).fold(0, |sum, (depth, _)| sum | 1 << depth)
    }

    fn is_steady(&self, value: Value, id: LoopId) -> bool {
        self.variance[value] >> self.depth(id) & 1 == 0
    }

    fn creeps(&self, value: Value, sign: Sign, id: LoopId, fuel: u32) -> bool {
        let Some(form) = self.number(value, sign) else {
            let op = &self.kernel.ops[value];
            let cannot_wrap =
                op.kind == OpKind::Binary(Binary::Add) && op.no_wrap.signed && sign == Sign::Signed;
            let is_moved = |(by, moved): (usize, usize)| {
                self.is_steady(op.args[by], id) && self.creeps(op.args[moved], sign, id, fuel - 1)
            };
            return self.is_steady(value, id)
                || cannot_wrap && fuel > 0 && [(0, 1), (1, 0)].into_iter().any(is_moved);
        };
        let moving = form.select(|term| term.iter().any(|&atom| !self.is_steady(atom, id)));
        let first = moving.atoms().next();
        first.is_none_or(|atom| {
            moving == Affine::atom(atom) && fuel > 0 && self.atom_creeps(atom, id, fuel - 1)
        })
    }

    /// As the analysis reads its bits.
    fn atom_creeps(&self, atom: Value, id: LoopId, fuel: u32) -> bool {
        let op = &self.kernel.ops[atom];
        let creeps = |index: usize, sign| self.creeps(op.args[index], sign, id, fuel);
        let by_positive = |sign| self.analysis.range(op.args[1], sign).constant().is_some_and(|by| by > 0);
        let creeps_as = |sign: Sign| match op.kind {
            OpKind::Binary(Binary::ShiftRight(own) | Binary::Divide(own)) => {
                own == sign && by_positive(sign) && creeps(0, sign)
            }
            OpKind::Extract { low } => low + op.width == self.kernel.width(op.args[0]) && creeps(0, sign),
            OpKind::Select => self.is_extreme(atom, sign).is_some() && creeps(1, sign) && creeps(2, sign),
            _ => false,
        };
        atom == self.kernel.loops[id].counter
            || [Sign::Signed, Sign::Unsigned]
                .into_iter()
                .any(|sign| self.analysis.exact(atom, sign).is_some() && creeps_as(sign))
    }

    /// Whether a select gives the lesser or the greater of its two sides.
    fn is_extreme(&self, select: Value, sign: Sign) -> Option<()> {
        let &[test, a, b] = self.kernel.ops[select].args.as_slice() else { return None };
        let test = &self.kernel.ops[test];
        // What may wrap stands for itself, read with its sign.
        let number = |value, sign| {
            self.number(value, sign).cloned().or_else(|| (sign == Sign::Signed).then(|| Affine::atom(value)))
        };
        let gap = |own| Some(&number(test.args[1], own)? - &number(test.args[0], own)?);
        let not_negative = match test.kind {
            OpKind::Compare(Compare::Less(own)) => gap(own)? + -1,
            OpKind::Compare(Compare::LessOrEqual(own)) => gap(own)?,
            OpKind::Extract { low } if low + 1 == self.kernel.width(test.args[0]) => {
                &number(test.args[0], Sign::Signed)? * -1 + -1
            }
            _ => return None,
        };
        let apart = &number(a, sign)? - &number(b, sign)?;
        [&not_negative - &apart, &not_negative + &apart]
            .iter()
            .any(|rest| matches!(rest.as_constant(), Some(-1 | 0)))
            .then_some(())
    }

    /// The form of a value that cannot wrap, given the tests that guard the nest.
    fn number(&self, value: Value, sign: Sign) -> Option<&Affine> {
        let analysis = &self.analysis;
        let tested = |form: &Affine| analysis.range_within(form, self.root);
        let of_atom = |atom: Value| {
            let range = tested(&Affine::atom(atom));
            let count = analysis.counted_loop(atom).and_then(|id| analysis.count(id));
            count.map_or(range, |count| Range { max: range.max.min(tested(count).max), ..range })
        };
        let form = analysis.affine(value);
        let range = form.terms().fold(Range::only(form.constant), |sum, (term, coefficient)| {
            sum + term.iter().fold(Range::only(coefficient), |product, &atom| product * of_atom(atom))
        });
        analysis
            .exact(value, sign)
            .or(Range::of_width(self.kernel.width(value), sign).contains(range).then_some(form))
    }
}
