//! Tests at launch that a nest's rows lie apart and that its ids do not wrap.

use std::collections::BTreeSet;

use weir_analysis::{Affine, Dependence};
use weir_ir::{Compare, Kernel, Launch, LoopId, OpKind, Place, Sign, Value};

use crate::emit::Emit;
use crate::nest::{Nest, operands};
use crate::tile::Tile;
use crate::version::{not_negative, require};

const SMALL_ID: i128 = 1_000_000_000;

/// The kernel with the tests of sizes that let the passes do more, if there are any.
pub fn with_premises(kernel: &Kernel, root: LoopId) -> Option<Kernel> {
    let apart = with_rows_apart(&Nest::new(kernel, root));
    with_small_ids(apart.as_ref().unwrap_or(kernel), root).or(apart)
}

/// Global ids that fit an `int` do not wrap from one lane to the next.
fn with_small_ids(kernel: &Kernel, root: LoopId) -> Option<Kernel> {
    let is_size = |value: &Value| {
        matches!(kernel.ops[*value].kind, OpKind::Launch(Launch::Offset(_) | Launch::GlobalSize(_)))
    };
    let sizes: BTreeSet<_> =
        kernel.body.iter().flat_map(|&stmt| operands(kernel, stmt)).filter(is_size).collect();

    let mut tested = kernel.clone();
    require(&mut tested, root, |b| {
        let is_small = |&size: &Value| {
            let (size, limit) = (b.recompute(size), b.number(SMALL_ID, b.width(size)));
            b.compare(Compare::Less(Sign::Unsigned), size, limit)
        };
        sizes.iter().map(is_small).collect()
    });
    let creeping = |kernel: &Kernel| {
        let nest = Nest::new(kernel, root);
        nest.loops
            .iter()
            .flat_map(|&id| nest.bundles(id))
            .filter_map(|bundle| bundle.creep)
            .map(|creep| creep.depths.count_ones())
            .sum::<u32>()
    };
    let tested = (!sizes.is_empty()).then(|| weir_opt::simplify(&tested))?;
    (tested.is_outermost(root) && creeping(&tested) > creeping(kernel)).then_some(tested)
}

/// Rows that do not overlap, as in `c[i * pitch + j]`, have no dependences between them. Nor have
/// planes, as in `out[i]` and `out[size + i]`.
fn with_rows_apart(nest: &Nest) -> Option<Kernel> {
    let is_carried = nest.dependences.iter().any(|d| d.carrier.is_some());
    let tiles = nest.loops.iter().filter(|_| is_carried).flat_map(|&id| Tile::candidates(nest, id));
    let rows = tiles.filter(|tile| !tile.blocked).flat_map(|tile| tile.spare_bytes(1));
    let spare = rows.chain(nest.dependences.iter().filter_map(|d| gap(nest, d))).collect();
    let mut kernel = nest.kernel.clone();
    require(&mut kernel, nest.root, |b| not_negative(b, nest, spare));
    let is_tested = kernel.loops[nest.root].guard != nest.kernel.loops[nest.root].guard;
    // Only then are the sizes in the tests the very values of the addresses.
    let kernel = is_tested.then(|| weir_opt::simplify(&kernel))?;
    (kernel.is_outermost(nest.root) && costly(&Nest::new(&kernel, nest.root)) < costly(nest))
        .then_some(kernel)
}

fn costly(nest: &Nest) -> usize {
    nest.dependences.iter().filter(|d| d.carrier.is_some() || gap(nest, d).is_some()).count()
}

/// How many costly dependences no test of rows removes. `None` if the nest is gone.
pub fn lasting_dependences(kernel: &Kernel, root: LoopId) -> Option<usize> {
    let nest = kernel.is_outermost(root).then(|| Nest::new(kernel, root))?;
    Some(with_rows_apart(&nest).map_or_else(|| costly(&nest), |apart| costly(&Nest::new(&apart, root))))
}

/// The bytes between a global store and an access that follows it in one iteration, where the launch's sizes set them.
fn gap(nest: &Nest, dependence: &Dependence) -> Option<Affine> {
    let (analysis, Dependence { from, to, carrier, .. }) = (&nest.analysis, *dependence);
    let is_global =
        matches!(analysis.place(from), Some(Place::Global(_))) && analysis.place(from) == analysis.place(to);
    (carrier.is_none() && is_global && nest.kernel.is_store(from)).then_some(())?;
    [(from, to), (to, from)].into_iter().find_map(|(low, high)| {
        let apart = &analysis.offset(high)? - &analysis.offset(low)?;
        let is_size = apart.terms().all(|(_, times)| times > 0)
            && apart.atoms().all(|atom| analysis.level(atom).is_none());
        (is_size && apart.as_constant().is_none()).then(|| apart + -i128::from(analysis.bytes(low)))
    })
}
