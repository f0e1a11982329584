//! What `weir synth` prints.

use std::fmt::{self, Display};

use crate::Synthesis;

impl Display for Synthesis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:<18} {:>8} {:>9} {:>6} {:>6}", "", "LUTs", "registers", "RAMs", "DSPs")?;
        for (name, area) in [("estimated", self.estimate), (self.measured_by, self.area)] {
            writeln!(f, "{name:<18} {:>8} {:>9} {:>6} {:>6}", area.luts, area.ffs, area.rams, area.dsps)?;
        }
        let Some(fmax_mhz) = self.fmax_mhz else {
            return writeln!(f, "Not routed, so the clock of {} MHz is unchecked.", self.clock_mhz);
        };
        let verdict = if self.misses_clock() { "misses" } else { "meets" };
        writeln!(f, "Routed at {fmax_mhz:.1} MHz, which {verdict} the clock of {} MHz.", self.clock_mhz)?;
        if !self.critical_path.is_empty() {
            writeln!(f, "The critical path:")?;
        }
        for step in &self.critical_path {
            let source = step.source.as_ref().map(|source| format!("  ({source})")).unwrap_or_default();
            writeln!(f, "{:>7.2} ns  {}{source}", step.arrival_ns, step.signal)?;
        }
        Ok(())
    }
}
