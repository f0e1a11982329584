//! From the loop IR to hardware: static inside, elastic between.
//!
//! A kernel is lowered to dataflow, and each body divided into clusters that never stall. Links join
//! the clusters; each cluster is modulo scheduled; and each link is sized for the full rate.

mod cluster;
mod costs;
mod emit;
mod forecast;
mod gates;
mod graph;
mod interleave;
mod links;
mod lower;
mod pace;
mod plan;
mod precedence;
mod queues;
mod report;
mod sharing;
mod system;
mod timetable;
mod units;

use weir_analysis::Analysis;
use weir_boards::Target;
use weir_ir::{Diagnostic, Kernel, Program};
use weir_memory::Mapped;
use weir_report::Report;
use weir_rtl::RtlFile;
use weir_rtl::manifest::Manifest;

use crate::costs::Operators;
pub use crate::forecast::Workload;
use crate::plan::Plan;
use crate::system::System;

pub struct Hardware {
    pub rtl: Vec<RtlFile>,
    pub manifest: Manifest,
    pub report: Report,
    /// An estimate for each workload.
    pub cycles: Vec<u64>,
}

struct Input<'k> {
    /// What is built.
    kernel: &'k Kernel,
    mapped: &'k Mapped,
    /// Of the mapped kernel, whose addresses are still plain to see.
    analysis: Analysis<'k>,
    files: &'k [String],
    target: &'k Target,
    turns: u32,
}

/// Each of the program's kernels is the narrowed form of the mapped one in the same place. So many `turns` are
/// taken on each costly operator, whatever that does to a loop's speed.
pub fn build(
    program: &Program,
    mapped: &[Mapped],
    target: &Target,
    turns: u32,
    workloads: &[Workload],
) -> Result<Hardware, Diagnostic> {
    let operators = Operators::new(target);
    let mut system = System::new(program, target)?;
    let mut reports = Vec::new();
    let mut cycles = vec![0; workloads.len()];
    for (index, (kernel, mapped)) in program.kernels.iter().zip(mapped).enumerate() {
        let input = Input {
            kernel,
            mapped,
            analysis: Analysis::new(&mapped.kernel),
            files: &program.files,
            target,
            turns,
        };
        let plan = Plan::best(&input, &operators, &program.channels)?;
        let loops = report::loops(&plan)?;
        for (workload, cycles) in workloads.iter().zip(&mut cycles).filter(|(it, _)| it.kernel == index) {
            *cycles = forecast::cycles(&plan, workload);
        }
        let ledger = emit::kernel(&plan, &operators, &mut system);
        reports.push(report::kernel(&plan, loops, &ledger));
    }
    Ok(Hardware { cycles, ..system.finish(reports) })
}
