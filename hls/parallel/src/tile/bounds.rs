//! The least and greatest that an index takes within a loop.

use weir_analysis::Affine;
use weir_ir::{Exit, LoopId, Value};

use super::{block_length, block_start};
use crate::nest::Nest;

/// An index that depends on data is bounded by its range, if that is no wider than this.
const WIDEST_RANGE: i128 = 1 << 16;

/// A whole run of a loop, or one block of its iterations.
pub struct Scope<'a> {
    pub nest: &'a Nest<'a>,
    pub id: LoopId,
    pub blocked: bool,
}

fn is_placeholder(atom: Value) -> bool {
    atom == block_start() || atom == block_length()
}

impl Scope<'_> {
    pub fn varies(&self, atom: Value) -> bool {
        !is_placeholder(atom) && self.nest.analysis.varies_in(atom, self.id)
    }

    pub fn least(&self, index: &Affine) -> Option<Affine> {
        Some(&self.greatest(&(index * -1))? * -1)
    }

    pub fn greatest(&self, index: &Affine) -> Option<Affine> {
        let analysis = &self.nest.analysis;
        let mut bound = index.clone();
        while let Some(atom) =
            bound.atoms().filter(|&a| self.varies(a)).max_by_key(|&a| analysis.depth(analysis.level(a)))
        {
            let rises = bound.divide_by_atom(atom).0.as_constant()? > 0;
            let (first, last) = self.ends(atom)?;
            bound = bound.substitute(atom, if rises { &last } else { &first });
        }
        Some(bound)
    }

    /// A bound on a form of [`Scope::greatest`] that can be computed before the nest.
    pub fn limit(&self, extent: &Affine) -> Option<Affine> {
        let counter = Affine::atom(self.nest.kernel.loops[self.id].counter);
        let whole = Scope { nest: self.nest, id: self.nest.root, blocked: false };
        let rises_with_length = extent.divide_by_atom(block_length()).0.as_constant()? >= 0;
        whole.greatest(&extent.substitute(block_start(), &counter)).filter(|_| rises_with_length)
    }

    fn ends(&self, atom: Value) -> Option<(Affine, Affine)> {
        let analysis = &self.nest.analysis;
        let counted = analysis.counted_loop(atom);
        if counted == Some(self.id) && self.blocked {
            let start = Affine::atom(block_start());
            return Some((start.clone(), &start + &Affine::atom(block_length()) + -1));
        }
        let is_simple =
            |count: &Affine| count.atoms().all(|a| !self.varies(a) || analysis.counted_loop(a).is_some());
        match counted.and_then(|id| self.count(id)).filter(is_simple) {
            Some(count) => Some((0.into(), count + -1)),
            None => {
                let range = analysis.range_of(&Affine::atom(atom));
                (range.spread()? <= WIDEST_RANGE).then(|| (range.min.into(), range.max.into()))
            }
        }
    }

    fn count(&self, id: LoopId) -> Option<Affine> {
        if id == self.id && self.blocked {
            return Some(Affine::atom(block_length()));
        }
        self.nest.analysis.count(id).cloned()
    }

    /// The most values that an atom takes, if there is a useful bound.
    pub fn spread(&self, atom: Value) -> Option<i128> {
        let spread = self.nest.analysis.range_of(&Affine::atom(atom)).spread()?;
        (spread <= WIDEST_RANGE).then_some(spread)
    }

    /// Whether an index leaves no gap between accesses of `size` units, as its counters run.
    pub fn is_dense(&self, index: &Affine, size: i128) -> bool {
        let mut steps: Vec<_> = index.terms().map(|(term, step)| (step.abs(), term[0])).collect();
        steps.sort_unstable();
        let mut covered = Some(size);
        steps.into_iter().all(|(step, atom)| {
            let count = self.nest.analysis.counted_loop(atom).and_then(|id| self.count(id));
            let joins = covered == Some(step) && count.is_some();
            covered = count.and_then(|count| count.as_constant()).map(|count| count * step);
            joins
        })
    }

    /// Whether a store happens for every value of every counter, if it happens at all, with each
    /// counter in one dimension.
    pub fn visits_all(&self, store: Value, indices: &[Affine]) -> bool {
        let (nest, kernel) = (self.nest, self.nest.kernel);
        let enable = kernel.ops[store].args[0];
        let steady = |id: LoopId| {
            let this = &kernel.loops[id];
            let is_known = self.count(id).is_some_and(|count| !count.atoms().any(|atom| self.varies(atom)));
            is_known
                && matches!(this.exit, Exit::Count(count) if !self.varies(count) && !self.varies(this.guard))
                && indices.iter().filter(|index| index.coefficient(this.counter) != 0).count() <= 1
        };
        kernel.width(enable) == 1
            && !self.varies(enable)
            && nest.path(nest.home(store))[nest.depth(self.id)..].iter().all(|&id| steady(id))
    }
}
