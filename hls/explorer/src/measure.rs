//! Runs one choice of attributes in Verilator.

use serde::Serialize;
use weir_ir::MemoryAttributes;
use weir_runtime::{Hardware, Simulator, file_error};
use weir_sim::StallCount;

use crate::{Array, Design, Result};

/// A run that takes this many times its prediction, and more than the least, is given up.
const PATIENCE: u64 = 100;
const LEAST_CYCLE_LIMIT: u64 = 50_000_000;

#[derive(Clone, Debug, Serialize)]
pub struct Measurement {
    pub cycles: u64,
    /// The cycles in which a loop waited for a port of the array.
    pub stalls: u64,
    /// The buffers that are not as the job expects.
    pub mismatches: Vec<weir_ir::Diagnostic>,
}

impl Design {
    pub fn measure(&self, array: &Array, attributes: &MemoryAttributes) -> Result<Measurement> {
        let no_job = || file_error(&self.source, "there is no job to run").with_help("name one with --job");
        let (plan, target) = (self.job.as_ref().ok_or_else(no_job)?, &self.options.target);
        let limit = self.evaluate(array, attributes)?.figures.cycles.saturating_mul(PATIENCE);
        let options =
            weir_sim::Options { max_cycles: Some(limit.max(LEAST_CYCLE_LIMIT)), ..Default::default() };
        let design = weir_compiler::compile_loaded(self.loaded_with(array, attributes), &self.options)?;
        let hardware = Hardware { rtl: design.rtl, manifest: design.manifest, report: design.report };
        let mut simulator = Simulator::new(&design.source, &hardware, target, &options)?;
        let outcome =
            plan.run(&mut simulator, &target.board.memory, &mut |engine| drop(engine.take_printed()))?;

        let memory = array.plan_in(&hardware.report);
        let is_own = |stall: &&StallCount| {
            stall.kernel == array.kernel
                && memory.is_some_and(|it| it.name == stall.name && it.at.line == stall.line)
        };
        Ok(Measurement {
            cycles: outcome.record.cycles.unwrap_or(0),
            stalls: outcome.record.stalls.iter().filter(is_own).map(|stall| stall.cycles).sum(),
            mismatches: plan.mismatches(&outcome),
        })
    }
}
