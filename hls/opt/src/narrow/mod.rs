//! The last passes before scheduling. They keep every effect and loop, but hide much of what
//! analysis could see before them.

mod constants;
mod counter_division;
mod counters;
mod demand;
mod fit;
mod limits;
mod parity;
mod strength;
mod trees;
mod widths;

use weir_ir::Kernel;

pub(crate) use trees::{Operator, reduction};

use crate::decide::decide;
use crate::simplify::{Style, simplified};

type Pass<'a> = &'a dyn Fn(&Kernel) -> Option<Kernel>;

pub(crate) fn narrow(kernel: &Kernel, global_address_bits: u32) -> Kernel {
    let passes: [Pass; 13] = [
        &decide,
        &counters::wrap_without_dividing,
        &counters::test_before_stepping,
        &limits::solve_for_counters,
        &counter_division::spare_dividers,
        &constants::reduce_divisions,
        &|kernel| strength::reduce(kernel, global_address_bits),
        &constants::reduce_products,
        &trees::choose_terms,
        &trees::restart_reductions,
        &trees::balance,
        &limits::step_once,
        &limits::test_before_choosing,
    ];
    let mut kernel = simplified(kernel, Style::KeepLoops);
    for pass in passes {
        kernel = pass(&kernel).map_or(kernel, |changed| simplified(&changed, Style::KeepLoops));
    }
    let kernel = simplified(&widths::cut(&kernel, global_address_bits), Style::Wiring);
    let kernel =
        parity::flatten_parities(&kernel).map_or(kernel, |changed| simplified(&changed, Style::Wiring));
    // Masks and shifts have become wires, which shows more bits to be unused.
    simplified(&widths::cut(&kernel, global_address_bits), Style::Wiring)
}
