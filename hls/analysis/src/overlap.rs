//! Decides whether two accesses can touch a byte in common, and how few iterations apart.

use indexmap::IndexSet;
use weir_ir::{EntityRef, Exit, LoopId, SecondaryMap, Value};

use crate::inequalities::Inequalities;
use crate::{Affine, Analysis, Direction, OFFSET_BITS, Range, Term};

/// The variable that counts the iterations from one access to the other.
const DISTANCE: usize = 0;
const LARGEST_BUFFER: i128 = 1 << (OFFSET_BITS - 1);

/// Everything that the answer depends on, so that unrolled copies share it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Question {
    /// The earlier address less the later one, whose atoms are [`Analysis::later`] ones.
    pub difference: Affine,
    pub bytes: [u64; 2],
    pub bodies: [Option<LoopId>; 2],
    /// Forms that are not negative at each access.
    pub edges: [Vec<Affine>; 2],
    pub carrier: Option<LoopId>,
    /// Counts only the cases where the later access lies that way in this inner loop.
    pub crossing: Option<(LoopId, Direction)>,
}

impl Analysis<'_> {
    /// Renames the atoms that may have changed in a later iteration of `carrier`, to values past the
    /// end of the kernel's table.
    pub(crate) fn later(&self, affine: &Affine, carrier: Option<LoopId>) -> Affine {
        let rename = |atom: Value| match carrier {
            Some(id) if self.varies_in(atom, id) => Value::new(atom.index() + self.kernel.ops.len()),
            _ => atom,
        };
        Affine::from_terms(affine.all_terms().map(|(term, c)| (term.into_iter().map(rename).collect(), c)))
    }

    fn original(&self, atom: Value) -> Value {
        Value::new(atom.index() % self.kernel.ops.len())
    }

    pub(crate) fn range_across_iterations(&self, affine: &Affine) -> Range {
        let terms =
            affine.terms().map(|(term, coefficient)| self.term_range(term) * Range::only(coefficient));
        terms.fold(Range::only(affine.constant), |sum, term| sum + term)
    }

    fn term_range(&self, term: &Term) -> Range {
        let range = |atom: Value| {
            let longest = self.counted_loop(atom).and_then(|id| self.longest_runs()[id]);
            longest.map_or(self.ranges[atom], |most| self.ranges[atom].intersect(Range::up_to(most)))
        };
        term.iter().fold(Range::only(1), |product, &atom| product * range(self.original(atom)))
    }

    /// An access that each iteration makes a step further on leaves any buffer after so many.
    fn longest_runs(&self) -> &SecondaryMap<LoopId, Option<i128>> {
        let steps = |access: Value, id: LoopId| {
            let bytes = self.sure_stride(access, id).filter(|_| self.address_bits(access) >= OFFSET_BITS)?;
            Some(LARGEST_BUFFER.checked_div(i128::from(bytes as i32).abs())? + 1)
        };
        self.longest_runs.get_or_init(|| {
            let longest = |id| (id, self.kernel.own_ops(id).filter_map(|access| steps(access, id)).min());
            let mut runs = SecondaryMap::new();
            self.kernel.loops_inside(None).into_iter().map(longest).for_each(|(id, most)| runs[id] = most);
            runs
        })
    }

    /// A bound on the least distance: 0 without a carrier, and `None` if they never overlap.
    pub(crate) fn least_distance(&self, question: &Question) -> Option<u64> {
        let Question { difference, bytes, bodies, edges, carrier, crossing } = question;
        let window = Range { min: 1 - i128::from(bytes[0]), max: i128::from(bytes[1]) - 1 };
        if difference.as_constant().is_some_and(|apart| !window.contains(Range::only(apart))) {
            return None;
        }
        let mut system = System {
            analysis: self,
            terms: IndexSet::from([Term::new()]),
            inequalities: Inequalities::default(),
        };
        for ((body, edges), renamed_in) in bodies.iter().zip(edges).zip([None, *carrier]) {
            for fact in body.iter().flat_map(|&id| &self.facts[id]).chain(edges) {
                system.require(&self.later(fact, renamed_in));
            }
        }
        system.inequalities.require([(DISTANCE, 1)], -i128::from(carrier.is_some()));
        if let Some(carrying) = carrier.map(|id| &self.kernel.loops[id]) {
            // A counter of 32 bits leaves any buffer before it wraps.
            if matches!(carrying.exit, Exit::Count(_)) || self.kernel.width(carrying.counter) >= 32 {
                let counter = Affine::atom(carrying.counter);
                let mut row = system.row(&(&self.later(&counter, *carrier) - &counter));
                row.push((DISTANCE, -1));
                system.inequalities.require(row.iter().map(|&(variable, c)| (variable, -c)), 0);
                system.inequalities.require(row, 0);
            }
        }
        if let Some((inner, direction)) = *crossing {
            let counter = Affine::atom(self.kernel.loops[inner].counter);
            let ahead = &self.later(&counter, *carrier) - &counter;
            system.require(&(&ahead * if direction == Direction::Forwards { 1 } else { -1 } + -1));
        }
        system
            .solve(vec![(difference.clone(), window)])
            .map(|distance| distance.try_into().unwrap_or(u64::MAX))
    }
}

/// Inequalities in which each term is a variable of its own.
#[derive(Clone)]
struct System<'a> {
    analysis: &'a Analysis<'a>,
    terms: IndexSet<Term>,
    inequalities: Inequalities,
}

impl System<'_> {
    fn row(&mut self, affine: &Affine) -> Vec<(usize, i128)> {
        let variable = |(term, coefficient): (&Term, i128)| {
            let (index, new) = self.terms.insert_full(term.clone());
            let range = self.analysis.term_range(term);
            if new && range != Range::ANY {
                self.inequalities.require([(index, 1)], -range.min);
                self.inequalities.require([(index, -1)], range.max);
            }
            (index, coefficient)
        };
        affine.terms().map(variable).collect()
    }

    /// The form is at least 0.
    fn require(&mut self, affine: &Affine) {
        let row = self.row(affine);
        self.inequalities.require(row, affine.constant);
    }

    fn with(&self, forms: &[Affine]) -> Self {
        let mut system = self.clone();
        forms.iter().for_each(|affine| system.require(affine));
        system
    }

    fn allows(&self, affine: Affine) -> bool {
        self.with(&[affine]).inequalities.is_feasible()
    }

    /// The least distance at which each form is within its range.
    fn solve(mut self, mut goals: Vec<(Affine, Range)>) -> Option<i128> {
        while let Some((affine, window)) = goals.pop() {
            match self.split_rows(&affine, window) {
                Some(parts) => goals.extend(parts),
                None => {
                    self.require(&(affine.clone() + -window.min));
                    self.require(&(&affine * -1 + window.max));
                }
            }
        }
        self.inequalities.least(DISTANCE)
    }

    /// Recovers a dimension of run-time size. The form is `rows * pitch + columns`, and if the
    /// columns cannot make up for a whole row, then `rows` is 0.
    fn split_rows(&self, affine: &Affine, window: Range) -> Option<[(Affine, Range); 2]> {
        let products = affine.terms().filter(|(term, _)| term.len() > 1);
        let sizes: IndexSet<Value> = products
            .flat_map(|(term, _)| term.iter().copied())
            .filter(|&atom| self.analysis.counted_loop(self.analysis.original(atom)).is_none())
            .collect();
        sizes.into_iter().find_map(|size| {
            let (scaled, _) = affine.divide_by_atom(size);
            let scale = scaled.terms().map(|(_, coefficient)| coefficient.abs()).min()?;
            let (rows, _) = scaled.divide(scale);
            // A padded row, as in `i * (n + 1) + j`, has a constant in its pitch.
            let (term, coefficient) = rows.terms().next()?;
            let padding =
                affine.terms().find(|(other, _)| *other == term).map_or(0, |(_, c)| c / coefficient);
            // A column that counts from the far end, as in `i * n + (n - 1 - j)`, holds a pitch too.
            let reversed = (rows.constant != 0).then(|| rows.clone() + -rows.constant.signum());
            let paddings = std::iter::once(0).chain((padding != 0).then_some(padding));
            let mut ways = paddings
                .flat_map(|padding| std::iter::once(&rows).chain(&reversed).map(move |rows| (rows, padding)));
            ways.find_map(|(rows, padding)| {
                let pitch = &Affine::atom(size) * scale + padding;
                let columns = affine - &(rows * &pitch);
                let separate = columns.terms().all(|(term, _)| term.len() == 1 || !term.contains(&size))
                    && !self.allows(&pitch * -1 + -1)
                    && !self.allows(&(&columns + &pitch) * -1 + window.max)
                    && !self.allows(&columns - &pitch + -window.min);
                separate.then(|| [(rows.clone(), Range::only(0)), (columns, window)])
            })
        })
    }
}
