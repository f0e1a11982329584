//! Conditions, and the choices that they make.

use smallvec::SmallVec;
use weir_ir::{Binary, Compare, Kernel, OpKind, Unary, Value};

use super::Folder;

/// One-bit values with the level that each is known to have.
pub(crate) type Facts = SmallVec<[(Value, bool); 8]>;

const MOST_FACTS: usize = 24;
const MOST_GATES: usize = 16;
/// The truth table of each of six inputs.
const INPUTS: [u64; 6] = [
    0xaaaa_aaaa_aaaa_aaaa,
    0xcccc_cccc_cccc_cccc,
    0xf0f0_f0f0_f0f0_f0f0,
    0xff00_ff00_ff00_ff00,
    0xffff_0000_ffff_0000,
    0xffff_ffff_0000_0000,
];

impl Folder {
    pub fn facts(&self, condition: Value, holds: bool) -> Facts {
        self.kernel.implied(condition, holds, MOST_FACTS)
    }

    fn decide(&self, condition: Value, facts: &[(Value, bool)]) -> Option<bool> {
        if let Some([inner]) = self.args_of(condition, OpKind::Unary(Unary::Not)) {
            return self.decide(inner, facts).map(|level| !level);
        }
        facts.iter().find_map(|&(fact, level)| {
            if fact == condition { Some(level) } else { self.comparison_given(condition, fact, level) }
        })
    }

    fn comparison_given(&self, test: Value, fact: Value, level: bool) -> Option<bool> {
        let [test, fact] = [test, fact].map(|value| &self.kernel.ops[value]);
        let (&OpKind::Compare(asked), &OpKind::Compare(known)) = (&test.kind, &fact.kind) else {
            return None;
        };
        let ([a, b], [x, y]) = ([test.args[0], test.args[1]], [fact.args[0], fact.args[1]]);
        let excludes =
            (a, b) == (y, x) || (a, b) == (x, y) && (asked == Compare::Equal) != (known == Compare::Equal);
        let mixes_signs = matches!((asked, known), (Compare::Less(s), Compare::Less(t)) if s != t);
        if mixes_signs || excludes {
            return (level && !mixes_signs).then_some(false);
        }
        let order = |sign| Some(self.rank(b, sign)?.cmp(&self.rank(y, sign)?)).filter(|_| a == x);
        match (asked, known, level) {
            (Compare::Equal, Compare::Equal, true) => {
                order(weir_ir::Sign::Unsigned).map(|order| order.is_eq())
            }
            (Compare::Less(sign), Compare::Equal, true) => order(sign).map(|order| order.is_gt()),
            (Compare::Less(_), Compare::Less(sign), true) => order(sign)?.is_ge().then_some(true),
            (Compare::Less(_), Compare::Less(sign), false) => order(sign)?.is_le().then_some(false),
            (Compare::Equal, Compare::Less(sign), _) => (order(sign)?.is_ge() == level).then_some(false),
            _ => None,
        }
    }

    /// What a value is wherever the facts hold.
    pub fn given(&mut self, mut value: Value, facts: &[(Value, bool)]) -> Value {
        loop {
            if let Some(level) = (self.width(value) == 1).then(|| self.decide(value, facts)).flatten() {
                return self.constant(level, 1);
            }
            let side = |condition, a, b| self.decide(condition, facts).map(|level| if level { a } else { b });
            let op = &self.kernel.ops[value];
            let simpler = match (&op.kind, op.args.as_slice()) {
                (OpKind::Select, &[condition, a, b]) => side(condition, a, b),
                (OpKind::Binary(Binary::And), &[a, b]) if op.width == 1 => side(a, b, a).or(side(b, a, b)),
                (OpKind::Binary(Binary::Or), &[a, b]) if op.width == 1 => side(a, a, b).or(side(b, b, a)),
                _ => None,
            };
            let Some(simpler) = simpler else { return value };
            value = simpler;
        }
    }

    pub(super) fn choice(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        if a == b || self.bits(condition).is_some() {
            return Some(if self.is_zero(condition) { b } else { a });
        }
        if let Some(inner) = self.negated(condition) {
            return Some(self.select(inner, b, a));
        }
        let [x, y] =
            [(a, true), (b, false)].map(|(side, holds)| self.given(side, &self.facts(condition, holds)));
        if (x, y) != (a, b) {
            return Some(self.select(condition, x, y));
        }
        if self.width(a) == 1 {
            return self.choice_of_bits(condition, a, b);
        }
        // Two choices with a side in common are one.
        [(a, b, true), (b, a, false)].into_iter().find_map(|(nested, common, outer_level)| {
            let [inner, p, q] =
                self.args_of(nested, OpKind::Select).filter(|args| args[1..].contains(&common))?;
            let (outer, inner) = (self.at_level(condition, outer_level), self.at_level(inner, q == common));
            let both = self.binary(Binary::And, outer, inner);
            Some(self.select(both, if q == common { p } else { q }, common))
        })
    }

    fn at_level(&mut self, condition: Value, level: bool) -> Value {
        if level { condition } else { self.not(condition) }
    }

    fn choice_of_bits(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        let Some((fixed, other, level)) =
            [(a, b, true), (b, a, false)].into_iter().find(|&(side, ..)| self.bits(side).is_some())
        else {
            return self.by_truth_table(&OpKind::Select, &[condition, a, b]);
        };
        let op = if self.is_zero(fixed) { Binary::And } else { Binary::Or };
        let condition = self.at_level(condition, level == (op == Binary::Or));
        Some(self.binary(op, condition, other))
    }

    /// Finds a constant, or a gate or input near by, that a new one-bit gate would equal.
    pub(super) fn by_truth_table(&mut self, kind: &OpKind, args: &[Value]) -> Option<Value> {
        let mut tables: SmallVec<[_; 24]> =
            table_inputs(&self.kernel, args).into_iter().zip(INPUTS).collect();
        let operands: SmallVec<[_; 3]> =
            args.iter().map(|&arg| truth_table(&self.kernel, arg, &mut tables)).collect();
        let wanted = gate(kind, &operands);
        if wanted == 0 || wanted == u64::MAX {
            return Some(self.constant(wanted != 0, 1));
        }
        let found = |wanted| tables.iter().find(|&&(_, table)| table == wanted).map(|&(value, _)| value);
        found(wanted).or_else(|| Some(self.not(found(!wanted)?)))
    }
}

/// Whether one of `conditions` is sure to hold wherever `given` does.
pub(crate) fn covers(kernel: &Kernel, conditions: &[Value], given: Value) -> bool {
    const MOST_STEPS: usize = 64;
    let known = kernel.implied(given, true, MOST_FACTS).into_iter();
    let mut tables: SmallVec<[_; 24]> =
        known.map(|(it, level)| (it, if level { u64::MAX } else { 0 })).collect();
    let (mut seen, mut next, mut inputs) = (conditions.to_vec(), 0, INPUTS.into_iter());
    while let Some(&value) = seen.get(next) {
        let op = &kernel.ops[value];
        next += 1;
        if tables.iter().any(|&(known, _)| known == value) {
            continue;
        }
        if is_gate(&op.kind) && next < MOST_STEPS {
            let unseen: super::Args = op.args.iter().copied().filter(|arg| !seen.contains(arg)).collect();
            seen.extend(unseen);
        } else {
            let Some(table) = inputs.next() else { return false };
            tables.push((value, table));
        }
    }
    conditions.iter().fold(0, |any, &it| any | truth_table(kernel, it, &mut tables)) == u64::MAX
}

/// The inputs of as many gates behind `roots` as one truth table can cover.
fn table_inputs(kernel: &Kernel, roots: &[Value]) -> SmallVec<[Value; 8]> {
    let mut inputs = SmallVec::<[Value; 8]>::from(roots);
    inputs.sort_unstable();
    inputs.dedup();
    let mut gates = SmallVec::<[Value; MOST_GATES]>::new();
    while gates.len() < MOST_GATES {
        let unseen = |input: Value| {
            let args = kernel.ops[input].args.iter().copied();
            args.filter(|arg| !inputs.contains(arg) && !gates.contains(arg)).collect::<super::Args>()
        };
        let fits = |&at: &usize| {
            is_gate(&kernel.ops[inputs[at]].kind)
                && inputs.len() + unseen(inputs[at]).len() <= INPUTS.len() + 1
        };
        let Some(at) = (0..inputs.len()).find(fits) else { break };
        let behind = unseen(inputs[at]);
        gates.push(inputs.remove(at));
        inputs.extend(behind);
    }
    inputs
}

fn truth_table(kernel: &Kernel, value: Value, tables: &mut SmallVec<[(Value, u64); 24]>) -> u64 {
    if let Some(&(_, table)) = tables.iter().find(|&&(known, _)| known == value) {
        return table;
    }
    let op = &kernel.ops[value];
    let operands: SmallVec<[_; 3]> = op.args.iter().map(|&arg| truth_table(kernel, arg, tables)).collect();
    let table = gate(&op.kind, &operands);
    tables.push((value, table));
    table
}

fn is_gate(kind: &OpKind) -> bool {
    matches!(
        kind,
        OpKind::Unary(Unary::Not) | OpKind::Binary(Binary::And | Binary::Or | Binary::Xor) | OpKind::Select
    )
}

fn gate(kind: &OpKind, inputs: &[u64]) -> u64 {
    match kind {
        OpKind::Select => (inputs[0] & inputs[1]) | (!inputs[0] & inputs[2]),
        OpKind::Binary(Binary::And) => inputs[0] & inputs[1],
        OpKind::Binary(Binary::Or) => inputs[0] | inputs[1],
        OpKind::Binary(_) => inputs[0] ^ inputs[1],
        _ => !inputs[0],
    }
}
