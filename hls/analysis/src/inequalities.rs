//! Fourier-Motzkin elimination over the integers. It may find room where there is none, but never
//! the reverse.

use std::collections::BTreeMap;

use num_integer::gcd;
use smallvec::SmallVec;

/// Beyond this many rows the rest are dropped, which only loosens the system.
const MOST_ROWS: usize = 96;
const LARGEST_COEFFICIENT: i128 = 1 << 40;
const LARGEST_CONSTANT: i128 = 1 << 80;

/// Variables in ascending order, each with a coefficient other than 0.
type Row = SmallVec<[(usize, i64); 4]>;

/// Each row plus its constant is at least 0.
#[derive(Clone, Default)]
pub(crate) struct Inequalities {
    rows: BTreeMap<Row, i128>,
    contradictory: bool,
}

impl Inequalities {
    pub fn require(&mut self, terms: impl IntoIterator<Item = (usize, i128)>, constant: i128) {
        let mut terms: SmallVec<[_; 8]> = terms.into_iter().collect();
        terms.sort_unstable_by_key(|&(variable, _)| variable);
        terms.dedup_by(|later, earlier| {
            earlier.1 += if later.0 == earlier.0 { later.1 } else { 0 };
            later.0 == earlier.0
        });
        terms.retain(|(_, coefficient)| *coefficient != 0);
        let divisor =
            terms.iter().fold(0, |divisor, term| if divisor == 1 { 1 } else { gcd(divisor, term.1) });
        if divisor == 0 {
            self.contradictory |= constant < 0;
            return;
        }
        let constant = if divisor == 1 { constant } else { constant.div_euclid(divisor) };
        terms.iter_mut().filter(|_| divisor > 1).for_each(|(_, coefficient)| *coefficient /= divisor);
        if terms.iter().any(|(_, c)| c.abs() > LARGEST_COEFFICIENT) || constant.abs() > LARGEST_CONSTANT {
            return;
        }
        let [row, opposite]: [Row; 2] =
            [1, -1].map(|sign| terms.iter().map(|&(variable, c)| (variable, sign * c as i64)).collect());
        self.contradictory |= self.rows.get(&opposite).is_some_and(|other| constant + other < 0);
        self.rows.entry(row).and_modify(|known| *known = constant.min(*known)).or_insert(constant);
    }

    pub fn is_feasible(&self) -> bool {
        !self.project(None).contradictory
    }

    /// A lower bound on a variable that is at least 0, or `None` if there is no solution.
    pub fn least(&self, variable: usize) -> Option<i128> {
        let projected = self.project(Some(variable));
        let bound = projected.rows.get(&[(variable, 1)][..]).map_or(0, |constant| -constant);
        (!projected.contradictory && self.is_feasible()).then_some(bound)
    }

    fn project(&self, kept: Option<usize>) -> Self {
        let mut system = self.clone();
        while let Some(variable) = system.cheapest(kept).filter(|_| !system.contradictory) {
            system.eliminate(variable);
        }
        system
    }

    /// Eliminating a variable whose coefficients are 1 on one side loses nothing, so those go first.
    fn cheapest(&self, kept: Option<usize>) -> Option<usize> {
        let mut sides: Vec<[(i64, i64); 2]> = Vec::new();
        for &(variable, coefficient) in self.rows.keys().flatten().filter(|term| Some(term.0) != kept) {
            sides.resize(sides.len().max(variable + 1), Default::default());
            let (rows, largest) = &mut sides[variable][usize::from(coefficient > 0)];
            *rows += 1;
            *largest = coefficient.abs().max(*largest);
        }
        let cost = |[upper, lower]: [(i64, i64); 2]| (upper.1.min(lower.1), upper.0 * lower.0);
        let used = (0..sides.len()).filter(|&variable| sides[variable] != [(0, 0); 2]);
        used.min_by_key(|&variable| cost(sides[variable]))
    }

    fn eliminate(&mut self, variable: usize) {
        let coefficient =
            |row: &Row| row.iter().find(|term| term.0 == variable).map_or(0, |term| i128::from(term.1));
        let with: Vec<_> = self.rows.extract_if(.., |row, _| coefficient(row) != 0).collect();
        for (lower, lower_constant) in with.iter().filter(|(row, _)| coefficient(row) > 0) {
            for (upper, upper_constant) in with.iter().filter(|(row, _)| coefficient(row) < 0) {
                let (a, b) = (-coefficient(upper), coefficient(lower));
                if self.rows.len() < MOST_ROWS {
                    let scaled = [(lower, a), (upper, b)]
                        .map(|(row, by)| row.iter().map(move |&(v, c)| (v, i128::from(c) * by)));
                    self.require(scaled.into_iter().flatten(), lower_constant * a + upper_constant * b);
                }
            }
        }
    }
}
