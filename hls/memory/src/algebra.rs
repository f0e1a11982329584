//! Exact integer expressions: affine forms, closed under division and remainder by constants.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};
use num_integer::gcd;
use weir_analysis::{Affine, Analysis, Range, Term};
use weir_ir::{EntityRef, Value};

/// A shared sum of terms, plus a constant. The lanes of an unrolled access differ only in the constant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Expr {
    /// Into [`Algebra::sums`], whose first is empty.
    sum: usize,
    pub constant: i128,
}

impl From<i128> for Expr {
    fn from(constant: i128) -> Self {
        Self { sum: 0, constant }
    }
}

impl std::ops::Add<i128> for Expr {
    type Output = Self;

    fn add(self, constant: i128) -> Self {
        Self { constant: self.constant + constant, ..self }
    }
}

impl Expr {
    pub fn variable_part(self) -> Self {
        Self { constant: 0, ..self }
    }

    pub fn is_constant(self) -> bool {
        self.sum == 0
    }
}

/// An atom that is no value of the kernel. Division rounds down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Derived {
    Quotient(Expr, i128),
    Remainder(Expr, i128),
    Xor(Expr, Expr),
}

/// `step * variable + constant`, where `step` divides the modulus.
#[derive(Clone, Copy, Debug)]
pub struct Congruence {
    pub variable: Expr,
    pub step: i128,
    pub constant: i128,
}

/// A sum as `divisor * whole + rest`, where `rest` is `step * reduced`.
#[derive(Clone, Copy)]
struct Split {
    whole: Expr,
    rest: Expr,
    range: Range,
    step: i128,
    reduced: Expr,
}

pub struct Algebra<'a> {
    pub analysis: &'a Analysis<'a>,
    sums: IndexSet<Affine>,
    /// Numbered on from the kernel's last value.
    derived: IndexMap<Derived, Range>,
    splits: HashMap<(usize, i128), Split>,
    congruences: HashMap<(usize, i128), Congruence>,
    combinations: HashMap<(usize, usize, i128), usize>,
}

impl<'a> Algebra<'a> {
    pub fn new(analysis: &'a Analysis<'a>) -> Self {
        Self {
            analysis,
            sums: IndexSet::from([Affine::default()]),
            derived: IndexMap::new(),
            splits: HashMap::new(),
            congruences: HashMap::new(),
            combinations: HashMap::new(),
        }
    }

    pub fn intern(&mut self, mut form: Affine) -> Expr {
        let constant = std::mem::take(&mut form.constant);
        Expr { sum: self.sums.insert_full(form).0, constant }
    }

    /// Without the constant.
    pub fn terms(&self, e: Expr) -> &Affine {
        &self.sums[e.sum]
    }

    pub fn form(&self, e: Expr) -> Affine {
        self.terms(e).clone() + e.constant
    }

    pub fn derived(&self, atom: Value) -> Option<(Derived, Range)> {
        let index = atom.index().checked_sub(self.analysis.kernel.ops.len())?;
        self.derived.get_index(index).map(|(&derived, &range)| (derived, range))
    }

    pub fn atom_range(&self, atom: Value) -> Range {
        self.derived(atom).map_or_else(|| self.analysis.range(atom, self.analysis.atom_sign(atom)), |d| d.1)
    }

    /// How many loops are around the innermost one in which an atom may change.
    pub fn depth(&self, atom: Value) -> usize {
        let deepest = |e: Expr| self.terms(e).atoms().map(|atom| self.depth(atom)).max().unwrap_or(0);
        match self.derived(atom) {
            None => self.analysis.depth(self.analysis.level(atom)),
            Some((Derived::Quotient(e, _) | Derived::Remainder(e, _), _)) => deepest(e),
            Some((Derived::Xor(a, b), _)) => deepest(a).max(deepest(b)),
        }
    }

    pub fn term_range(&self, term: &Term, coefficient: i128) -> Range {
        term.iter().fold(Range::only(coefficient), |product, &atom| product * self.atom_range(atom))
    }

    pub fn range(&self, e: Expr) -> Range {
        self.terms(e).terms().fold(Range::only(e.constant), |sum, (term, c)| sum + self.term_range(term, c))
    }

    /// The greatest common divisor of `of` and the coefficients.
    pub fn step(&self, e: Expr, of: i128) -> i128 {
        self.terms(e).terms().fold(of, |step, (_, coefficient)| gcd(step, coefficient))
    }

    /// `a + times * b`
    pub fn add_scaled(&mut self, a: Expr, b: Expr, times: i128) -> Expr {
        let key = (a.sum, b.sum, times);
        let sum = self.combinations.get(&key).copied().unwrap_or_else(|| {
            let sum = self.intern(self.terms(a) + &(self.terms(b) * times)).sum;
            self.combinations.insert(key, sum);
            sum
        });
        Expr { sum, constant: a.constant + times * b.constant }
    }

    /// The quotient and the remainder.
    pub fn divide(&mut self, e: Expr, divisor: i128) -> (Expr, Expr) {
        let Split { whole, rest, range, step, reduced } = self.split(e, divisor);
        let range = range + Range::only(e.constant);
        let quotient = range.min.div_euclid(divisor);
        if range != Range::ANY && quotient == range.max.div_euclid(divisor) {
            return (whole + quotient, rest + (e.constant - quotient * divisor));
        }
        let (above, below) = (e.constant.div_euclid(divisor), e.constant.rem_euclid(divisor));
        let (dividend, divisor) = (reduced + below / step, divisor / step);
        let quotient = self.atom(Derived::Quotient(dividend, divisor));
        let remainder = self.atom(Derived::Remainder(dividend, divisor));
        (self.add_scaled(whole + above, quotient, 1), self.add_scaled((below % step).into(), remainder, step))
    }

    /// The simplest way to write an expression modulo `modulus`.
    pub fn congruence(&mut self, e: Expr, modulus: i128) -> Congruence {
        let known = self.congruences.get(&(e.sum, modulus)).copied().unwrap_or_else(|| {
            let residue = self.intern(self.residue(self.terms(e), modulus));
            let step = self.step(residue, modulus);
            let variable = self.intern(self.terms(residue).divide(step).0);
            let known = Congruence { variable, step, constant: residue.constant };
            self.congruences.insert((e.sum, modulus), known);
            known
        });
        Congruence { constant: (known.constant + e.constant).rem_euclid(modulus), ..known }
    }

    pub fn xor(&mut self, a: Expr, b: Expr) -> Expr {
        match (a == Expr::default(), b == Expr::default()) {
            (true, _) => b,
            (_, true) => a,
            _ => self.atom(Derived::Xor(a, b)),
        }
    }

    /// How many different divisions by numbers that are no powers of two it takes to compute all.
    pub fn awkward_divisions(&self, exprs: &[Expr]) -> u64 {
        let mut sums: IndexSet<usize> = exprs.iter().map(|e| e.sum).collect();
        let mut divisions = IndexSet::new();
        let mut next = 0;
        while let Some(&sum) = sums.get_index(next) {
            for (derived, _) in self.sums[sum].atoms().filter_map(|atom| self.derived(atom)) {
                match derived {
                    Derived::Xor(a, b) => sums.extend([a.sum, b.sum]),
                    Derived::Quotient(e, by) | Derived::Remainder(e, by) => {
                        sums.insert(e.sum);
                        divisions.extend((by.count_ones() > 1).then_some((e, by)));
                    }
                }
            }
            next += 1;
        }
        divisions.len() as u64
    }

    /// A form that is equal modulo `modulus`, without the remainders that make no difference there.
    fn residue(&self, form: &Affine, modulus: i128) -> Affine {
        let sum = form.terms().fold(Affine::from(form.constant), |sum, (term, coefficient)| {
            let coefficient = coefficient.rem_euclid(modulus);
            let part = match (self.derived(term[0]), term.len()) {
                (Some((Derived::Remainder(inner, by), _)), 1) if coefficient * by % modulus == 0 => {
                    self.residue(&(&self.form(inner) * coefficient), modulus)
                }
                _ => Affine::from_terms([(term.clone(), coefficient)]),
            };
            &sum + &part
        });
        Affine::from_terms(sum.terms().map(|(term, c)| (term.clone(), c.rem_euclid(modulus)))) + sum.constant
    }

    fn split(&mut self, e: Expr, divisor: i128) -> Split {
        if let Some(&known) = self.splits.get(&(e.sum, divisor)) {
            return known;
        }
        let (whole, rest) = self.terms(e).divide(divisor);
        let (whole, rest) = (self.intern(whole), self.intern(rest));
        let step = self.step(rest, divisor);
        let reduced = self.intern(self.terms(rest).divide(step).0);
        let split = Split { whole, rest, range: self.range(rest), step, reduced };
        self.splits.insert((e.sum, divisor), split);
        split
    }

    fn atom(&mut self, derived: Derived) -> Expr {
        let index = self.derived.get_index_of(&derived).unwrap_or_else(|| {
            let range = match derived {
                Derived::Quotient(e, by) => match self.range(e) {
                    Range::ANY => Range::ANY,
                    Range { min, max } => Range { min: min.div_euclid(by), max: max.div_euclid(by) },
                },
                Derived::Remainder(_, by) => Range { min: 0, max: by - 1 },
                Derived::Xor(a, b) => {
                    let largest = self.range(a).max.max(self.range(b).max) as u128;
                    Range { min: 0, max: (largest + 1).next_power_of_two() as i128 - 1 }
                }
            };
            self.derived.insert_full(derived, range).0
        });
        self.intern(Affine::atom(Value::new(self.analysis.kernel.ops.len() + index)))
    }
}
