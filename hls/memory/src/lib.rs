//! The planner of on-chip memory.
//!
//! It reads each array's addresses as expressions, scores the layouts and builds that they and the
//! attributes allow, and picks one plan for each array. It then rewrites the kernel so that each
//! bank is a memory of its own, with the crossbars around the banks as plain operations.

mod address;
mod algebra;
mod align;
mod array;
mod attributes;
mod candidates;
mod check;
mod choose;
mod copies;
mod crossbar;
mod dropped;
mod explore;
mod forward;
mod layout;
mod mapped;
mod merge;
mod plan;
mod planner;
mod ports;
mod profile;
mod promoted;
mod report;
mod rewrite;
mod rings;
mod search;
mod sequence;
mod spacing;
mod stages;
#[cfg(test)]
mod tests;
mod traffic;
mod wires;
mod wiring;

use algebra::Algebra;
pub use attributes::spell;
pub use explore::{Candidate, locate, plan, sweep};
pub use layout::Layout;
pub use mapped::{Mapped, MappedMemory, Site};
use planner::{Planner, Prepared};
pub use promoted::array_of;
use rewrite::Rewritten;
use weir_analysis::Analysis;
use weir_boards::Target;
use weir_ir::{Diagnostic, Kernel};
use wiring::Wiring;

/// Plans each array, and rewrites the kernel so that each memory is one physical RAM or ROM.
pub fn map(kernel: &Kernel, files: &[String], target: &Target) -> Result<Mapped, Diagnostic> {
    let prepared = Prepared::new(kernel, target);
    let analysis = Analysis::new(&prepared.kernel);
    let mut algebra = Algebra::new(&analysis);
    let planner = Planner::new(&prepared, &mut algebra, files, target)?;
    let mut wirings = Vec::new();
    for (array, scored) in planner.arrays.iter().zip(planner.choose(&mut algebra)?) {
        let wiring = Wiring::new(&mut algebra, array, scored, target);
        let wrong =
            |fault| Diagnostic::bug(format!("the plan for `{}` is wrong: {fault}", array.memory.name));
        check::check(&analysis, &wiring).map_err(wrong)?;
        wirings.push(wiring);
    }
    let Rewritten { kernel, dependences, memories } =
        rewrite::rewrite(&algebra, &wirings, &prepared.dependences, target);
    let mut reports: Vec<_> = wirings.iter().map(|wiring| planner.describe(wiring)).collect();
    reports.extend(promoted::describe(&prepared.kernel, &reports));
    let (spaced_loops, warnings) = (prepared.spaced_loops.clone(), planner.warnings());
    Ok(Mapped { kernel, dependences, spaced_loops, memories, reports, warnings })
}
