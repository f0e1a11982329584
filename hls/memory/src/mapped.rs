//! What the back end gets: a kernel whose every on-chip memory is one physical RAM or ROM.

use weir_analysis::Dependence;
use weir_boards::{Area, Target, Timing};
use weir_ir::{Diagnostic, Kernel, LoopId, MemoryId, Value};
use weir_rtl::Cell;
use weir_rtl::ram::Ram;

#[derive(Clone, Debug)]
pub struct Mapped {
    pub kernel: Kernel,
    /// All of them, for the new kernel. Its addresses no longer tell what the old ones did.
    pub dependences: Vec<Dependence>,
    /// The distances of the dependences that these carry count on from one run to the next.
    pub spaced_loops: Vec<LoopId>,
    /// Those that something accesses.
    pub memories: Vec<MappedMemory>,
    /// One for each array of the source.
    pub reports: Vec<weir_report::Memory>,
    pub warnings: Vec<Diagnostic>,
}

/// One bank, with its replicas.
#[derive(Clone, Debug)]
pub struct MappedMemory {
    pub id: MemoryId,
    /// The place of its array in [`Mapped::reports`].
    pub report: usize,
    pub sites: Vec<Site>,
    pub(crate) ram: Ram,
    pub(crate) area: Area,
    pub(crate) target: Target,
}

/// A load or store of one whole word. Its enable and data are as wide as the operation's.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub access: Value,
    /// The sites of one port must not be enabled in the same cycle.
    pub port: usize,
    /// Counts the sites of one port in one body, from 0. Each takes a cycle of the initiation interval.
    pub turn: u32,
    pub timing: Timing,
    /// The cell takes this many low bits of the operation's byte address.
    pub address_bits: u32,
}

impl MappedMemory {
    /// Its ports are `clk`, `clk2x` if it is double pumped, and `site{n}_enable`, `site{n}_address`
    /// and `site{n}_data` for each of [`MappedMemory::sites`].
    pub fn cell(&self, name: &str) -> Cell {
        let files = vec![self.ram.file(name, &self.target)];
        Cell { module: name.to_owned(), parameters: Vec::new(), files, area: self.area }
    }

    pub fn is_double_pumped(&self) -> bool {
        self.ram.double_pump
    }
}
