//! The lanes that `num_simd_work_items` and `num_compute_units` ask for.

use weir_ir::{Kernel, LoopId, Program};

use crate::kernels::is_tractable;
use crate::model::MOST_LANES;
use crate::nest::{Nest, Widths};
use crate::{promise, version, widen};

/// Takes a normalised program, whose parallel loops are those over groups and work-items.
pub fn obey_attributes(program: &Program) -> Program {
    Program { kernels: program.kernels.iter().map(obey).collect(), ..program.clone() }
}

fn obey(source: &Kernel) -> Kernel {
    let simd = source.attributes.simd_work_items.unwrap_or(1);
    let units =
        source.attributes.compute_units.map_or(1, |units| units.into_iter().fold(1, u32::saturating_mul));
    let mut kernel = source.clone();
    for outermost in source.children(None).filter(|&id| simd.max(units) > 1 && source.loops[id].parallel) {
        if kernel.is_outermost(outermost) && is_tractable(&kernel, outermost) {
            kernel = widened(kernel, outermost, simd, units);
        }
    }
    kernel
}

fn widened(mut kernel: Kernel, outermost: LoopId, simd: u32, units: u32) -> Kernel {
    let root = version::enclose(&mut kernel, outermost);
    let nest = Nest::new(&kernel, root);
    let mut widths = Widths::with_default(1);
    for &id in nest.loops[1..].iter().filter(|&&id| kernel.loops[id].parallel) {
        let is_innermost = kernel.loops_within(id)[1..].iter().all(|&inner| !kernel.loops[inner].parallel);
        let asked = u64::from(if is_innermost { simd } else { 1 })
            * u64::from(if id == outermost { units } else { 1 });
        if nest.obstacle_of_order(id).is_none() {
            widths[id] = asked.min(MOST_LANES) as u32;
        }
    }
    let mut promised = kernel.clone();
    promise::record(&nest, &mut promised);
    let (mut kernel, root) = widen::widen(&Nest::new(&promised, root), &widths);
    version::release(&mut kernel, root);
    weir_opt::simplify(&kernel)
}
