//! Tests at launch that loops of run-time length stay within the rows of on-chip arrays. Otherwise
//! `m[i][j]` for `j < n` may be an element of any later row.

use std::collections::BTreeSet;

use weir_ir::{Kernel, LoopId, MemoryId};

use crate::nest::Nest;
use crate::recast::each_nest;
use crate::relay::relayed;
use crate::tile::spare_in_rows;
use crate::version;

/// Each nest in which the tests free a loop of its waits gets a copy for the launches that fail them.
pub fn test_rows(old: &Kernel, outermost: &[LoopId]) -> Option<Kernel> {
    let has_array = old.ops_within(None).into_iter().any(|value| old.memory_of(value).is_some());
    has_array.then(|| each_nest(old, outermost, with_tests))?
}

fn with_tests(nest: &Nest) -> Option<Kernel> {
    let root = Some(nest.root).filter(|&root| nest.observable(root).is_none())?;
    let arrays: BTreeSet<_> = waits(nest).map(|(_, memory)| memory).collect();
    let spare = arrays.into_iter().filter_map(|memory| spare_in_rows(nest, memory)).flatten();
    let spare: BTreeSet<_> = spare.filter(|form| nest.analysis.range_within(form, root).min < 0).collect();
    spare.first()?;
    let mut kernel = nest.kernel.clone();
    version::fork_rarely(&mut kernel, root, |b| version::not_negative(b, nest, spare));
    let kernel = weir_opt::simplify(&kernel);
    let count = |kernel: &Kernel| {
        let relayed = relayed(kernel, root);
        let nest = Nest::new(relayed.as_ref().unwrap_or(kernel), root);
        waits(&nest).map(|(id, _)| id).collect::<BTreeSet<_>>().len()
    };
    let gains = kernel.is_outermost(root) && count(&kernel) < count(nest.kernel);
    gains.then_some(kernel)
}

/// Each loop whose iterations wait for each other, with the array. A store keeps its own order for nothing.
fn waits<'a>(nest: &'a Nest) -> impl Iterator<Item = (LoopId, MemoryId)> + 'a {
    let between_two = nest.dependences.iter().filter(|d| d.from != d.to);
    between_two.filter_map(|d| d.carrier.zip(nest.kernel.memory_of(d.to)))
}
