//! Sums of products of values.

use std::ops::{Add, Mul, Sub};

use smallvec::{SmallVec, smallvec};
use weir_ir::Value;

/// A product of atoms, in ascending order. An atom is a loop's counter or a value that is not
/// understood further. Most terms have one; `i * n` has two.
pub type Term = SmallVec<[Value; 2]>;

/// `constant` plus the sum of coefficient times term, over the integers.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Affine {
    pub constant: i128,
    /// In ascending order. No coefficient is 0, and no term is empty or comes twice.
    terms: Vec<(Term, i128)>,
}

impl From<i128> for Affine {
    fn from(constant: i128) -> Self {
        Self { constant, terms: Vec::new() }
    }
}

impl Affine {
    pub fn atom(atom: Value) -> Self {
        Self { constant: 0, terms: vec![(smallvec![atom], 1)] }
    }

    /// An empty term adds to the constant.
    pub fn from_terms(terms: impl IntoIterator<Item = (Term, i128)>) -> Self {
        let mut sum = Self::default();
        for (mut term, coefficient) in terms {
            term.sort_unstable();
            if term.is_empty() {
                sum.constant = sum.constant.wrapping_add(coefficient);
            } else {
                sum.add_term(&term, coefficient);
            }
        }
        sum
    }

    pub fn terms(&self) -> impl Iterator<Item = (&Term, i128)> {
        self.terms.iter().map(|(term, coefficient)| (term, *coefficient))
    }

    /// The constant too, as the empty term.
    pub(crate) fn all_terms(&self) -> impl Iterator<Item = (Term, i128)> {
        self.terms()
            .map(|(term, coefficient)| (term.clone(), coefficient))
            .chain([(Term::new(), self.constant)])
    }

    /// May repeat an atom.
    pub fn atoms(&self) -> impl Iterator<Item = Value> {
        self.terms.iter().flat_map(|(term, _)| term).copied()
    }

    pub fn as_constant(&self) -> Option<i128> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// Of the term that is this atom alone.
    pub fn coefficient(&self, atom: Value) -> i128 {
        self.terms().find(|(term, _)| term[..] == [atom]).map_or(0, |(_, coefficient)| coefficient)
    }

    /// The chosen terms, without the constant.
    pub fn select(&self, mut keep: impl FnMut(&Term) -> bool) -> Self {
        let terms = self.terms().filter(|(term, _)| keep(term));
        Self { constant: 0, terms: terms.map(|(term, coefficient)| (term.clone(), coefficient)).collect() }
    }

    pub fn without_constant(&self) -> Self {
        self.select(|_| true)
    }

    /// `(q, r)` such that the form is `q * atom + r`, and `r` does not hold the atom.
    pub fn divide_by_atom(&self, atom: Value) -> (Self, Self) {
        let quotient = Self::from_terms(self.all_terms().filter_map(|(mut term, coefficient)| {
            term.remove(term.iter().position(|&factor| factor == atom)?);
            Some((term, coefficient))
        }));
        (quotient, self.select(|term| !term.contains(&atom)) + self.constant)
    }

    /// `(q, r)` such that the form is `q * divisor + r`. `r` has the terms that `divisor` does not
    /// divide, and a constant in `0..divisor`.
    pub fn divide(&self, divisor: i128) -> (Self, Self) {
        let whole = self.terms().filter(|(_, coefficient)| coefficient % divisor == 0);
        let quotient =
            Self::from_terms(whole.map(|(term, coefficient)| (term.clone(), coefficient / divisor)))
                + self.constant.div_euclid(divisor);
        let remainder = self - &(&quotient * divisor);
        (quotient, remainder)
    }

    pub fn substitute(&self, atom: Value, by: &Self) -> Self {
        let (quotient, rest) = self.divide_by_atom(atom);
        if quotient == Self::default() { rest } else { &(&quotient.substitute(atom, by) * by) + &rest }
    }

    /// With each number taken modulo 2 to the `bits`, as a signed one.
    pub(crate) fn wrapped(&self, bits: u32) -> Self {
        let spare = 128 - bits;
        self.map_numbers(|number| (number << spare) >> spare)
    }

    fn map_numbers(&self, map: impl Fn(i128) -> i128) -> Self {
        let terms = self
            .terms()
            .map(|(term, coefficient)| (term, map(coefficient)))
            .filter(|&(_, number)| number != 0);
        Self {
            constant: map(self.constant),
            terms: terms.map(|(term, number)| (term.clone(), number)).collect(),
        }
    }

    /// Adds another form so many times.
    fn plus_times(&self, other: &Self, times: i128) -> Self {
        let mut sum = self.clone() + other.constant.wrapping_mul(times);
        other.terms().for_each(|(term, coefficient)| sum.add_term(term, coefficient.wrapping_mul(times)));
        sum
    }

    fn add_term(&mut self, term: &Term, coefficient: i128) {
        match self.terms.binary_search_by(|(known, _)| known[..].cmp(term)) {
            Ok(at) if self.terms[at].1.wrapping_add(coefficient) == 0 => drop(self.terms.remove(at)),
            Ok(at) => self.terms[at].1 = self.terms[at].1.wrapping_add(coefficient),
            Err(at) if coefficient != 0 => self.terms.insert(at, (term.clone(), coefficient)),
            Err(_) => {}
        }
    }
}

impl Add for &Affine {
    type Output = Affine;

    fn add(self, other: Self) -> Affine {
        self.plus_times(other, 1)
    }
}

impl Add<i128> for Affine {
    type Output = Self;

    fn add(self, constant: i128) -> Self {
        Self { constant: self.constant.wrapping_add(constant), ..self }
    }
}

impl Sub for &Affine {
    type Output = Affine;

    fn sub(self, other: Self) -> Affine {
        self.plus_times(other, -1)
    }
}

impl Mul<i128> for &Affine {
    type Output = Affine;

    fn mul(self, factor: i128) -> Affine {
        self.map_numbers(|number| number.wrapping_mul(factor))
    }
}

impl Mul for &Affine {
    type Output = Affine;

    fn mul(self, other: Self) -> Affine {
        Affine::from_terms(self.all_terms().flat_map(|(a, x)| {
            other.all_terms().map(move |(b, y)| (a.iter().copied().chain(b).collect(), x.wrapping_mul(y)))
        }))
    }
}
