//! The report in a few lines of text.

use std::fmt::{self, Write};

use weir_boards::Area;

use crate::{Kernel, Loop, Memory, MemoryKind, Report};

impl Report {
    pub fn summary(&self) -> String {
        let mut text = String::new();
        self.write_summary(&mut text).expect("a string takes any text");
        text
    }

    fn write_summary(&self, out: &mut String) -> fmt::Result {
        for kernel in &self.kernels {
            write_kernel(kernel, out)?;
        }
        let Area { luts, ffs, rams, dsps } = self.area;
        let share = |used: u64, all: u64| 100.0 * used as f64 / all.max(1) as f64;
        let all = self.available;
        writeln!(out, "estimated area on {} at {} MHz:", self.board, self.clock_mhz)?;
        write!(out, "  {luts} LUTs ({:.1}%), ", share(luts, all.luts))?;
        write!(out, "{ffs} registers ({:.1}%), ", share(ffs, all.ffs))?;
        writeln!(
            out,
            "{rams} RAMs ({:.1}%), {dsps} DSPs ({:.1}%)",
            share(rams, all.rams),
            share(dsps, all.dsps)
        )
    }
}

fn write_kernel(kernel: &Kernel, out: &mut String) -> fmt::Result {
    writeln!(out, "kernel {}", kernel.name)?;
    for each in &kernel.loops {
        let depth = std::iter::successors(each.parent, |&parent| kernel.loops[parent].parent).count();
        writeln!(out, "  {:indent$}{}", "", describe_loop(each), indent = 2 * depth)?;
    }
    for note in &kernel.parallelism {
        write!(out, "  line {}: {}", note.at.line, note.done)?;
        note.limit.iter().try_for_each(|limit| write!(out, "; the limit: {limit}"))?;
        note.advice.iter().try_for_each(|advice| write!(out, "; {advice}"))?;
        writeln!(out)?;
    }
    kernel.memories.iter().try_for_each(|memory| writeln!(out, "  {}", describe_memory(memory)))
}

fn describe_loop(each: &Loop) -> String {
    let mut text = format!("loop at line {}: II {}", each.at.line, each.ii);
    if each.interleaved_runs > 1 {
        text += &format!(", with {} runs interleaved", each.interleaved_runs);
    }
    if let Some(cause) = &each.limited_by {
        text += &format!(", limited by {cause}");
    }
    text
}

fn describe_memory(memory: &Memory) -> String {
    let Memory { name, banks, bank_width_bytes, replicas, rams, .. } = memory;
    let kind = match memory.kind {
        MemoryKind::Registers => return format!("memory {name}: registers"),
        MemoryKind::ShiftRegister => return format!("memory {name}: shift register"),
        MemoryKind::Ram => "RAM",
        MemoryKind::Rom => "ROM",
    };
    let conflicts = if memory.conflict_free { "conflict free" } else { "accesses may collide" };
    format!(
        "memory {name}: {kind}, {banks} x {bank_width_bytes} bytes wide, {replicas} x replicated, {rams} blocks, {conflicts}"
    )
}
