//! Fourier-Motzkin elimination over the integers. It may find room where there is none, but never
//! the reverse.

use std::collections::BTreeMap;

use num_integer::gcd;

/// Beyond this many rows the rest are dropped, which only loosens the system.
const MOST_ROWS: usize = 96;
const LARGEST_COEFFICIENT: i128 = 1 << 40;
const LARGEST_CONSTANT: i128 = 1 << 80;

/// Coefficients by variable, none of them 0.
pub(crate) type Row = BTreeMap<usize, i128>;

/// Each row plus its constant is at least 0.
#[derive(Clone, Default)]
pub(crate) struct Inequalities {
    rows: BTreeMap<Row, i128>,
    contradictory: bool,
}

impl Inequalities {
    pub fn require(&mut self, terms: impl IntoIterator<Item = (usize, i128)>, constant: i128) {
        let mut row = Row::new();
        for (variable, coefficient) in terms {
            *row.entry(variable).or_default() += coefficient;
        }
        row.retain(|_, coefficient| *coefficient != 0);
        let divisor = row.values().fold(0, |divisor, &coefficient| gcd(divisor, coefficient));
        if divisor == 0 {
            self.contradictory |= constant < 0;
            return;
        }
        row.values_mut().for_each(|coefficient| *coefficient /= divisor);
        let constant = constant.div_euclid(divisor);
        if row.values().any(|c| c.abs() > LARGEST_COEFFICIENT) || constant.abs() > LARGEST_CONSTANT {
            return;
        }
        let opposite: Row = row.iter().map(|(&variable, &coefficient)| (variable, -coefficient)).collect();
        self.contradictory |= self.rows.get(&opposite).is_some_and(|other| constant + other < 0);
        self.rows.entry(row).and_modify(|known| *known = constant.min(*known)).or_insert(constant);
    }

    pub fn is_feasible(&self) -> bool {
        !self.project(None).contradictory
    }

    /// A lower bound on a variable that is at least 0, or `None` if there is no solution.
    pub fn least(&self, variable: usize) -> Option<i128> {
        let projected = self.project(Some(variable));
        let bound = projected.rows.get(&Row::from([(variable, 1)])).map_or(0, |constant| -constant);
        (!projected.contradictory && self.is_feasible()).then_some(bound)
    }

    fn project(&self, kept: Option<usize>) -> Self {
        let mut system = self.clone();
        while let Some(variable) = system.cheapest(kept).filter(|_| !system.contradictory) {
            system = system.eliminate(variable);
        }
        system
    }

    /// Eliminating a variable whose coefficients are 1 on one side loses nothing, so those go first.
    fn cheapest(&self, kept: Option<usize>) -> Option<usize> {
        let mut sides: BTreeMap<usize, [(i128, i128); 2]> = BTreeMap::new();
        for (&variable, &coefficient) in self.rows.keys().flatten().filter(|(v, _)| Some(**v) != kept) {
            let (rows, largest) = &mut sides.entry(variable).or_default()[usize::from(coefficient > 0)];
            *rows += 1;
            *largest = coefficient.abs().max(*largest);
        }
        let cost = |[upper, lower]: [(i128, i128); 2]| (upper.1.min(lower.1), upper.0 * lower.0);
        sides.into_iter().min_by_key(|&(_, sides)| cost(sides)).map(|(variable, _)| variable)
    }

    fn eliminate(self, variable: usize) -> Self {
        let (with, rows): (BTreeMap<_, _>, _) =
            self.rows.into_iter().partition(|(row, _)| row.contains_key(&variable));
        let mut system = Self { rows, contradictory: false };
        for (lower, lower_constant) in with.iter().filter(|(row, _)| row[&variable] > 0) {
            for (upper, upper_constant) in with.iter().filter(|(row, _)| row[&variable] < 0) {
                let (a, b) = (-upper[&variable], lower[&variable]);
                if system.rows.len() < MOST_ROWS {
                    let terms =
                        lower.iter().map(|(&v, c)| (v, c * a)).chain(upper.iter().map(|(&v, c)| (v, c * b)));
                    system.require(terms, lower_constant * a + upper_constant * b);
                }
            }
        }
        system
    }
}
