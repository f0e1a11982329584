//! Other forms of a kernel. Each is planned beside the form before it, and the better plan stays.

use std::collections::BTreeSet;

use weir_ir::{Access, Kernel, LoopId, Nesting, Order, Place, Span};
use weir_report::Note;

use crate::kernels::Planned;
use crate::nest::Nest;
use crate::{apart, arrays, pivot};

pub struct Recast {
    pub form: fn(&Kernel, &Planned) -> Option<Kernel>,
    /// What it must gain, as the natural logarithm of a speed-up.
    pub price: f64,
    /// Given the form before and the new one.
    pub notes: fn(&Kernel, &Kernel) -> Vec<Note>,
}

const PRICE: f64 = 0.1;
/// Copies of a loop shape the same banks, which the model does not see.
const PRICE_OF_COPIES: f64 = 0.6;

pub const RECASTS: [Recast; 6] = [
    Recast { form: |kernel, _| weir_opt::relax_atomics(kernel), price: PRICE, notes: removed },
    Recast { form: |kernel, _| weir_opt::unroll_short_loops(kernel), price: PRICE, notes: removed },
    Recast { form: |kernel, _| weir_opt::unswap_buffers(kernel), price: PRICE, notes: removed },
    Recast {
        form: |kernel, planned| arrays::test_rows(kernel, &planned.searched),
        price: PRICE_OF_COPIES,
        notes: tested_rows,
    },
    Recast {
        form: |kernel, planned| pivot::split_at_pivots(kernel, &planned.searched),
        price: PRICE_OF_COPIES,
        notes: split,
    },
    Recast {
        form: |kernel, planned| apart::test_streams(kernel, &planned.stuck),
        price: PRICE,
        notes: tested_streams,
    },
];

/// The kernel after each of these outermost loops has had its turn to change it, if any did.
pub fn each_nest(
    old: &Kernel,
    outermost: &[LoopId],
    change: impl Fn(&Nest) -> Option<Kernel>,
) -> Option<Kernel> {
    outermost.iter().fold(None, |changed, &root| {
        let kernel = changed.as_ref().unwrap_or(old);
        let is_open = kernel.is_outermost(root);
        is_open.then(|| change(&Nest::new(kernel, root))).flatten().or(changed)
    })
}

/// For the loops and the slow kinds of access that `before` has and `after` lacks.
fn removed(before: &Kernel, after: &Kernel) -> Vec<Note> {
    let parts = |kernel: &Kernel| -> BTreeSet<_> {
        let loops =
            kernel.loops_inside(None).into_iter().map(|id| (kernel.loops[id].span, "unrolled in full"));
        let accesses = kernel.ops_within(None).into_iter().filter_map(|value| {
            let done = match kernel.ops[value].kind.access()? {
                Access { order: Order::Volatile, .. } => {
                    "an atomic or volatile access is a plain one, with the work-items kept in order"
                }
                Access { place: Place::Global(params), .. } if params.len() > 1 => {
                    "built once for each buffer that its pointer may name"
                }
                _ => return None,
            };
            Some((kernel.ops[value].span, done))
        });
        loops.chain(accesses).collect()
    };
    notes(&parts(before) - &parts(after))
}

fn split(before: &Kernel, after: &Kernel) -> Vec<Note> {
    let done = "split at the iteration that writes what the others read";
    let copies = |kernel: &Kernel, span: Span| {
        kernel.loops_inside(None).into_iter().filter(|&id| kernel.loops[id].span == span).count()
    };
    let has_multiplied =
        |id: LoopId| copies(after, before.loops[id].span) > copies(before, before.loops[id].span);
    let nesting = Nesting::new(before);
    let is_split = |&id: &LoopId| has_multiplied(id) && !nesting.of_loop[id].is_some_and(has_multiplied);
    on_loops(before, before.loops_inside(None).into_iter().filter(is_split), done)
}

fn tested_streams(before: &Kernel, after: &Kernel) -> Vec<Note> {
    let done =
        "each run tests that the parts of a buffer which it walks lie apart; if not, it runs as written";
    on_loops(after, new_fallbacks(before, after).filter(|&id| after.is_innermost(id)), done)
}

fn tested_rows(before: &Kernel, after: &Kernel) -> Vec<Note> {
    let done = "tests at launch that it stays within the rows of its arrays; if not, a slower copy runs";
    on_loops(after, new_fallbacks(before, after), done)
}

fn new_fallbacks(before: &Kernel, after: &Kernel) -> impl Iterator<Item = LoopId> {
    let fallbacks = |kernel: &Kernel| {
        let mut loops = kernel.loops_inside(None);
        loops.retain(|&id| kernel.loops[id].pragmas.is_fallback);
        loops
    };
    let known: BTreeSet<_> = fallbacks(before).into_iter().map(|id| before.loops[id].span).collect();
    fallbacks(after).into_iter().filter(move |&id| !known.contains(&after.loops[id].span))
}

fn on_loops(kernel: &Kernel, loops: impl Iterator<Item = LoopId>, done: &str) -> Vec<Note> {
    notes(loops.map(|id| (kernel.loops[id].span, done)).collect())
}

fn notes(changes: BTreeSet<(Span, &str)>) -> Vec<Note> {
    let note = |(at, done): (Span, &str)| Note {
        at,
        done: done.into(),
        cost: Some("counted with the loops around it".into()),
        ..Note::default()
    };
    let mut changes = Vec::from_iter(changes);
    changes.dedup_by_key(|(at, done)| (at.file, at.line, *done));
    changes.into_iter().map(note).collect()
}
