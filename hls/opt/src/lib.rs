//! The passes that every kernel goes through.
//!
//! Most take a simplified kernel, build naively, and give `None` if they find nothing to do.

mod accesses;
mod atomics;
mod bounds;
mod build;
mod channels;
mod copy;
mod dead;
mod decide;
mod flatten;
mod fold;
mod induction;
mod narrow;
mod partial_sums;
mod promises;
mod registers;
mod scalars;
mod scratch;
mod simplify;
mod simulate;
mod speculate;
mod swaps;
mod trips;
mod unroll;
mod work_items;

pub use accesses::reuse_data;
pub use atomics::relax_atomics;
pub use copy::{Copier, masked, rewrite_bodies, substitute};
pub use decide::decide;
pub use promises::withdraw_promises;
pub use scalars::unroll_short_loops;
use simplify::{Style, compacted, simplified};
pub use swaps::unswap_buffers;
use weir_ir::{Diagnostic, Kernel, Program, Unroll};

/// Turns the front end's kernels into ones that do a whole launch, with counted loops and with
/// their pragmas applied. Values stay as wide as the source has them.
pub fn normalise(program: &Program) -> Result<Program, Diagnostic> {
    let kernels = program.kernels.iter().map(|kernel| normalise_kernel(kernel, &program.files));
    let mut program = Program {
        kernels: kernels.collect::<Result<_, _>>()?,
        files: program.files.clone(),
        channels: program.channels.clone(),
        variables: program.variables.clone(),
    };
    weir_ir::check_channel_ends(&program)?;
    channels::widen_channels(&mut program);
    Ok(program)
}

fn normalise_kernel(source: &Kernel, files: &[String]) -> Result<Kernel, Diagnostic> {
    let mut kernel = induction::count_loops(compacted(source));
    kernel = unroll::unroll(kernel, files)?;
    kernel = registers::promote_arrays(kernel, files)?;
    if let Some(reused) = reuse_data(&kernel) {
        kernel = induction::count_loops(compacted(&reused));
    }
    if kernel.per_work_item {
        kernel = compacted(&work_items::lower(&kernel));
    }
    for pass in [decide::decide, bounds::tighten, scratch::privatise] {
        kernel = pass(&kernel).map_or(kernel, |changed| compacted(&changed));
    }
    Ok(kernel)
}

/// What the pragmas of a normalised program asked for in vain.
pub fn warnings(program: &Program) -> Vec<Diagnostic> {
    let loops = program
        .kernels
        .iter()
        .flat_map(|kernel| kernel.loops_inside(None).into_iter().map(|id| &kernel.loops[id]));
    let mut spans: Vec<_> =
        loops.filter(|it| it.pragmas.unroll == Some(Unroll::Full)).map(|it| it.span).collect();
    spans.sort_unstable();
    spans.dedup();
    let warn = |span: weir_ir::Span| {
        Diagnostic::warning(
            span.position(&program.files),
            "this loop is not unrolled: its trip count is not a constant",
        )
        .with_help("give a factor, as in `#pragma unroll 4`")
    };
    spans.into_iter().map(warn).collect()
}

/// Folds, shares, hoists and drops what it can. Effects keep their values and their order, and
/// loops and memories their ids; every other value is numbered anew.
pub fn simplify(kernel: &Kernel) -> Kernel {
    simplified(kernel, Style::KeepEffects)
}

/// Keeps the pipelines full, once the order and width of the loops are settled: stored data is carried,
/// neighbouring accesses merge, nests that carry values join, sums spread, loads that an exit waits for run
/// ahead, and stores that may collide share a unit. Memories and innermost loops keep their ids.
pub fn stream(kernel: &Kernel) -> Kernel {
    let tidy = |kernel: &Kernel| simplified(kernel, Style::KeepLoops);
    let mut kernel = tidy(kernel);
    let passes = [
        accesses::carry_stores,
        accesses::merge_loads,
        accesses::merge_stores,
        flatten::flatten,
        partial_sums::spread_sums,
        speculate::speculate,
        accesses::serialise_stores,
    ];
    for pass in passes {
        kernel = pass(&kernel).map_or(kernel, |changed| tidy(&changed));
    }
    kernel
}

/// Gives each value the bits that it needs, and each operation the form that suits hardware. It
/// keeps what [`simplify`] keeps, so strides and dependences, which are hard to see afterwards, can
/// be taken from its argument.
pub fn narrow(kernel: &Kernel, global_address_bits: u32) -> Kernel {
    narrow::narrow(kernel, global_address_bits)
}
