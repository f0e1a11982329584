//! What holds where a guard, an enable or the condition of a select is set.

use weir_ir::{BigUint, Binary, Compare, Exit, LoopId, OpKind, Sign, Unary, Value};

use crate::range::WIDEST;
use crate::{Affine, Analysis, Range};

const MOST_LITERALS: usize = 96;
/// How often a condition is split into its alternatives.
const MOST_SPLITS: u32 = 4;

/// A one-bit value, and the level that it has.
pub(crate) type Literal = (Value, bool);

impl Analysis<'_> {
    pub fn implied(&self, condition: Value, holds: bool) -> Vec<(Value, bool)> {
        self.kernel.implied(condition, holds, MOST_LITERALS).into_vec()
    }

    /// Whether one bit is set wherever another is.
    pub fn implies(&self, condition: Value, consequence: Value) -> bool {
        let known = self.implied(condition, true);
        let follows = |needed: Literal| {
            known.iter().any(|&literal| literal == needed || self.asks_more(literal, needed))
        };
        let op = &self.kernel.ops[consequence];
        self.kernel.is_true(consequence)
            || follows((consequence, true))
            || op.kind == OpKind::Binary(Binary::And) && op.args.iter().all(|&arg| follows((arg, true)))
    }

    /// Whether both say that one value is above a constant, and the first names the greater.
    fn asks_more(&self, first: Literal, second: Literal) -> bool {
        let floor = |literal: Literal| {
            let is_negation = self.kernel.ops[literal.0].kind == OpKind::Unary(Unary::Not);
            let plain = if is_negation { (self.kernel.ops[literal.0].args[0], !literal.1) } else { literal };
            let (compare @ (Compare::Less(_) | Compare::LessOrEqual(_)), low, value) =
                self.comparison(plain)?
            else {
                return None;
            };
            let is_positive = |bits: &&BigUint| bits.bits() < self.kernel.width(low).into();
            Some(((compare, value), self.kernel.constant(low).filter(is_positive)?))
        };
        floor(second)
            .zip(floor(first))
            .is_some_and(|(second, first)| first.0 == second.0 && first.1 >= second.1)
    }

    /// The literal as a comparison that is true.
    pub fn comparison(&self, (value, level): (Value, bool)) -> Option<(Compare, Value, Value)> {
        let op = &self.kernel.ops[value];
        let OpKind::Compare(compare) = op.kind else { return None };
        let (a, b) = (op.args[0], op.args[1]);
        Some(match compare {
            _ if level => (compare, a, b),
            Compare::Equal => (Compare::NotEqual, a, b),
            Compare::NotEqual => (Compare::Equal, a, b),
            Compare::Less(sign) => (Compare::LessOrEqual(sign), b, a),
            Compare::LessOrEqual(sign) => (Compare::Less(sign), b, a),
        })
    }

    pub(crate) fn contradict(&self, a: Literal, b: Literal) -> bool {
        if a.0 == b.0 {
            return a.1 != b.1;
        }
        let (Some(first), Some(second)) = (self.comparison(a), self.comparison(b)) else { return false };
        if let ((Compare::Equal, x, p), (Compare::Equal, y, q)) = (first, second) {
            let constants = self.kernel.constant(p).zip(self.kernel.constant(q));
            return x == y && constants.is_some_and(|(p, q)| p != q);
        }
        Some(first) == self.comparison((b.0, !b.1))
    }

    /// Whether two enables are single bits that are never set together.
    pub fn are_exclusive(&self, a: Value, b: Value) -> bool {
        [a, b].map(|enable| self.kernel.width(enable)) == [1, 1]
            && self.is_impossible([a, b].map(|enable| self.implied(enable, true)).concat(), MOST_SPLITS)
    }

    fn is_impossible(&self, mut literals: Vec<Literal>, splits: u32) -> bool {
        if literals.iter().any(|&a| literals.iter().any(|&b| self.contradict(a, b))) {
            return true;
        }
        let is_either = |&(value, level): &Literal| {
            self.kernel.ops[value].kind == OpKind::Binary(if level { Binary::Or } else { Binary::And })
        };
        let Some(at) = literals.iter().position(is_either).filter(|_| splits > 0) else { return false };
        let (either, level) = literals.remove(at);
        let with = |side: Value| [literals.clone(), self.implied(side, level)].concat();
        self.kernel.ops[either].args.iter().all(|&side| self.is_impossible(with(side), splits - 1))
    }

    /// A form that the literal keeps from being negative.
    fn inequality(&self, literal: Literal) -> Option<Affine> {
        let op = &self.kernel.ops[literal.0];
        if matches!(op.kind, OpKind::Extract { low } if low + 1 == self.kernel.width(op.args[0])) {
            let number = self.exact(op.args[0], Sign::Signed)?;
            return Some(if literal.1 { number * -1 + -1 } else { number.clone() });
        }
        let (compare, a, b) = self.comparison(literal)?;
        let difference = |sign| Some(self.exact(b, sign)? - self.exact(a, sign)?);
        match compare {
            Compare::Less(sign) => Some(difference(sign)? + -1),
            Compare::LessOrEqual(sign) => difference(sign),
            Compare::NotEqual | Compare::Equal => None,
        }
    }

    fn inequalities(&self, condition: Value, holds: bool) -> Vec<Affine> {
        self.implied(condition, holds).into_iter().filter_map(|literal| self.inequality(literal)).collect()
    }

    /// Forms of loop counters that are not negative where an access is enabled, as at an image's edge.
    pub fn edges(&self, access: Value) -> Vec<Affine> {
        let enable = self.kernel.ops[access].args[0];
        let Some(id) = self.nesting.of_value[access].filter(|_| self.kernel.width(enable) == 1) else {
            return Vec::new();
        };
        let off_edge = |literal: Literal| {
            let (Compare::NotEqual, a, b) = self.comparison(literal)? else { return None };
            let apart = [Sign::Signed, Sign::Unsigned]
                .into_iter()
                .find_map(|sign| Some(self.exact(a, sign)? - self.exact(b, sign)?))?;
            let ways = [apart.clone(), &apart * -1];
            ways.into_iter().find(|way| self.range_within(way, id).min >= 0).map(|way| way + -1)
        };
        let literals = self.implied(enable, true).into_iter();
        let forms = literals.filter_map(|literal| self.inequality(literal).or_else(|| off_edge(literal)));
        forms.filter(|form| form.atoms().any(|atom| self.counted_loop(atom).is_some())).collect()
    }

    /// Narrows the range of a form by each fact in turn.
    fn bounded(&self, affine: &Affine, range: Range, facts: &[Affine]) -> Range {
        facts.iter().fold(range, |range, fact| {
            let (min, max) = (self.range_of(&(affine - fact)).min, self.range_of(&(affine + fact)).max);
            range.intersect(Range { min, max })
        })
    }

    /// As [`Analysis::range_of`], given the guards and counts of a loop and of those around it.
    pub fn range_within(&self, affine: &Affine, id: LoopId) -> Range {
        self.bounded(affine, self.range_of(affine), &self.facts[id])
    }

    pub(crate) fn range_given(&self, value: Value, condition: Value, holds: bool) -> Range {
        let (form, width) = (&self.forms[value], self.kernel.width(value));
        let mut range = self.bounded(&form.affine, form.range, &self.inequalities(condition, holds));
        range = range.canonical(width);
        if range.spread() >= self.ranges[value].spread() {
            range = self.ranges[value];
        }
        match self.comparison((condition, holds)) {
            Some((Compare::Less(sign) | Compare::LessOrEqual(sign), a, b)) if value == a || value == b => {
                let between = Range { min: self.range(a, sign).min, max: self.range(b, sign).max };
                range.read_as(width, sign).intersect(between)
            }
            Some((Compare::NotEqual, a, b)) if value == a && self.ranges[b] == Range::only(range.min) => {
                range.intersect(Range { min: range.min + 1, ..range })
            }
            _ => range,
        }
    }

    /// Finds the counter's range, the exact count, and the facts that hold inside the loop.
    pub(crate) fn bound_counter(&mut self, id: LoopId) {
        let entered = &self.kernel.loops[id];
        let width = self.kernel.width(entered.counter);
        let mut facts = self.nesting.of_loop[id].map_or_else(Vec::new, |outer| self.facts[outer].clone());
        facts.extend(self.inequalities(entered.guard, true));
        self.ranges[entered.counter] = Range::of_width(width, Sign::Unsigned);
        if let Exit::Count(mut count) = entered.exit {
            let mut most = self.range(count, Sign::Unsigned).max;
            while let Some((condition, holds, chosen)) = self.choice_when_positive(count, &facts) {
                facts.extend(self.inequalities(condition, holds));
                count = chosen;
            }
            let form = &self.forms[count];
            facts.extend(form.affine.atoms().flat_map(|atom| self.bounds_of_extreme(atom)).flatten());
            let quotients: Vec<_> =
                form.affine.atoms().flat_map(|atom| self.bounds_of_quotient(atom, &facts)).collect();
            facts.extend(quotients.into_iter().flatten());
            let range = self.bounded(&form.affine, form.range, &facts);
            if let Some(shift) = range.shift_into(width, Sign::Unsigned) {
                let exact = form.affine.clone() + shift;
                most = most.min(range.max + shift);
                facts.push(&exact - &Affine::atom(entered.counter) + -1);
                self.counts[id] = Some(exact);
            }
            if width <= WIDEST {
                self.ranges[entered.counter] = Range::up_to((most - 1).max(0));
            }
        }
        self.facts[id] = facts;
    }

    /// For an atom that is the lesser or the greater of two values, its distance from each.
    fn bounds_of_extreme(&self, atom: Value) -> Option<Vec<Affine>> {
        let op = &self.kernel.ops[atom];
        let (OpKind::Select, &[condition, x, y]) = (&op.kind, op.args.as_slice()) else { return None };
        let (Compare::Less(sign) | Compare::LessOrEqual(sign), a, b) = self.comparison((condition, true))?
        else {
            return None;
        };
        let direction = if (x, y) == (a, b) { 1 } else { ((x, y) == (b, a)).then_some(-1)? };
        let chosen = self.exact(atom, sign)?;
        Some(
            [a, b]
                .into_iter()
                .filter_map(|side| Some(&(self.exact(side, sign)? - chosen) * direction))
                .collect(),
        )
    }

    /// For an atom that is a quotient by a constant, the distance of the remainder from either end.
    fn bounds_of_quotient(&self, atom: Value, facts: &[Affine]) -> Option<[Affine; 2]> {
        let op = &self.kernel.ops[atom];
        let OpKind::Binary(kind @ (Binary::Divide(sign) | Binary::ShiftRight(sign))) = op.kind else {
            return None;
        };
        let divisor = match (kind, self.range(op.args[1], sign).constant()?) {
            (Binary::Divide(_), by @ 1..) => by,
            (Binary::ShiftRight(_), by @ 0..) if by < op.width.min(WIDEST).into() => 1 << by,
            _ => return None,
        };
        let (form, quotient) = (&self.forms[op.args[0]], self.exact(atom, sign)?);
        let range = self.bounded(&form.affine, form.range, facts);
        let shift = range.shift_into(op.width, sign)?;
        let remainder = &form.affine - &(quotient * divisor) + shift;
        let rounds_down = kind == Binary::ShiftRight(sign)
            || range.min + shift >= 0
            || self.bounded(quotient, self.range_of(quotient), facts).min > 0;
        Some([&remainder * -1 + (divisor - 1), remainder + if rounds_down { 0 } else { divisor - 1 }])
    }

    /// The side that a select takes when its result is not 0, and the condition for that.
    fn choice_when_positive(&self, count: Value, facts: &[Affine]) -> Option<(Value, bool, Value)> {
        let op = &self.kernel.ops[count];
        let &[condition, if_true, if_false] = op.args.as_slice() else { return None };
        let sides = [(true, if_true, if_false), (false, if_false, if_true)];
        sides.into_iter().filter(|_| op.kind == OpKind::Select).find_map(|(holds, chosen, other)| {
            let follows = self
                .inequality((condition, holds))
                .is_some_and(|needed| self.bounded(&needed, self.range_of(&needed), facts).min >= 0);
            (follows || self.ranges[other] == Range::only(0)).then_some((condition, holds, chosen))
        })
    }
}
