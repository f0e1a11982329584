//! The last passes before scheduling. They keep every effect and loop, but hide much of what
//! analysis could see before them.

mod constants;
mod demand;
mod fit;
mod strength;
mod trees;
mod widths;

use weir_ir::Kernel;

use crate::decide::decide;
use crate::simplify::{Style, simplified};

pub(crate) fn narrow(kernel: &Kernel, global_address_bits: u32) -> Kernel {
    let tidy = |kernel: Kernel| simplified(&kernel, Style::KeepLoops);
    let kernel = tidy(decide(&simplified(kernel, Style::KeepLoops)));
    let kernel = tidy(constants::reduce_divisions(&kernel));
    let kernel = tidy(strength::reduce(&kernel, global_address_bits));
    let kernel = tidy(trees::balance(&constants::reduce_products(&kernel)));
    let kernel = simplified(&widths::cut(&kernel, global_address_bits), Style::Wiring);
    // Masks and shifts have become wires, which shows more bits to be unused.
    simplified(&widths::cut(&kernel, global_address_bits), Style::Wiring)
}
