//! Single-precision add, multiply and multiply-add in a DSP that has them built in.

use weir_boards::{Area, Target, Timing};
use weir_ir::Float;

use super::Arithmetic;
use crate::cell::fixed_rtl;
use crate::{Cell, Operator};

/// The module that stands for one DSP.
pub const HARD_FLOAT_BLOCK: &str = "weir_hard_float";

pub fn operator(arithmetic: Arithmetic, width: u32, target: &Target) -> Option<Operator> {
    let block = target.device.hard_float.filter(|_| width == 32)?;
    let (file, inner_stages) = match arithmetic {
        Arithmetic::Float(Float::Add) => (fixed_rtl!("arithmetic", "weir_hard_add"), 1),
        Arithmetic::Float(Float::Multiply) => (fixed_rtl!("arithmetic", "weir_hard_multiply"), 1),
        Arithmetic::MultiplyAdd => (fixed_rtl!("arithmetic", "weir_hard_multiply_add"), 2),
        _ => return None,
    };
    // The block's input and output registers are always on.
    let is_pipelined = target.clock_mhz > block.unpipelined_mhz;
    let latency = if is_pipelined { 2 + inner_stages } else { 2 };
    Some(Operator {
        cell: Cell {
            module: file.module.clone(),
            parameters: vec![("LATENCY", latency.into())],
            files: vec![file, fixed_rtl!("arithmetic", "weir_hard_float")],
            area: Area { dsps: 1, ..Area::default() },
        },
        timing: Timing { latency, input: block.route_delay, output: block.route_delay },
    })
}

/// The module `weir_hard_accumulate`, for a device with hard floats.
pub fn accumulator(target: &Target) -> Operator {
    let file = fixed_rtl!("arithmetic", "weir_hard_accumulate");
    let route = target.device.hard_float.map(|block| block.route_delay).unwrap_or_default();
    let choice = target.device.logic(weir_boards::Logic::Mux { inputs: 2 }, 32);
    Operator {
        cell: Cell {
            module: file.module.clone(),
            parameters: Vec::new(),
            files: vec![file, fixed_rtl!("arithmetic", "weir_hard_float")],
            area: choice.area * 2 + Area { ffs: 64, dsps: 1, ..Area::default() },
        },
        timing: Timing { latency: 5, input: choice.delay + route, output: route },
    }
}
