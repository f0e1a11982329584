//! The rows of an on-chip array, which a loop of run-time length may seem to run past.

use weir_analysis::Affine;
use weir_ir::{MemoryId, Value};

use super::bounds::Scope;
use super::dimensions::Indexed;
use super::greatest_of;
use crate::nest::Nest;

/// What must not be negative for the rows that a nest uses to be apart, as in `m[i][j]` for `j < n`.
pub fn spare_in_rows(nest: &Nest, memory: MemoryId) -> Option<Vec<Affine>> {
    let scope = Scope { nest, id: nest.root, blocked: false };
    let mut accesses = nest.accesses(nest.root);
    accesses.retain(|&access| nest.kernel.memory_of(access) == Some(memory));
    let declared: Vec<_> = nest.kernel.memories[memory].pitches().map(i128::from).collect();
    let Indexed { unit, pitches, indices, .. } = Indexed::new(&scope, &accesses, &declared)?;
    // A diagonal's stride may have been taken for a pitch, and no launch would pass that test.
    let constants: Vec<_> = pitches.iter().filter_map(Affine::as_constant).collect();
    constants.windows(2).all(|pair| pair[1] % pair[0] == 0).then_some(())?;
    let mut spare = Vec::new();
    for (axis, pair) in pitches.windows(2).enumerate() {
        let size = |access: Value| if axis == 0 { i128::from(nest.analysis.bytes(access) / unit) } else { 1 };
        let (mut ends, mut margins) = (Vec::new(), Vec::new());
        for (&access, index) in accesses.iter().zip(&indices) {
            ends.push(scope.greatest(&index[axis])? + size(access));
            margins.push(&scope.least(&index[axis])? * -1);
        }
        let margins = greatest_of(margins);
        for end in greatest_of(ends) {
            spare.extend(margins.iter().map(|margin| &pair[1] - &(&(&end + margin) * &pair[0])));
        }
    }
    spare.iter().all(|form| form.as_constant().is_none_or(|bytes| bytes >= 0)).then_some(spare)
}
