//! The FIFOs that join everything elastic.

use weir_boards::{Area, Device, Logic};

use crate::cell::fixed_rtl;
use crate::{Cell, RtlFile};

/// The files of `weir_tokens`, `weir_fifo` and `weir_deep_fifo`.
pub fn files() -> Vec<RtlFile> {
    vec![
        fixed_rtl!("flow", "weir_tokens"),
        fixed_rtl!("flow", "weir_fifo"),
        fixed_rtl!("flow", "weir_deep_fifo"),
    ]
}

/// The cycles from a push to `valid`.
pub const REORDER_LATENCY: u32 = 3;

/// A FIFO with `clk`, `reset`, `push`, `room`, `pop` and `valid`, and if it has a width, `push_data`
/// and `pop_data`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Fifo {
    pub width: u32,
    /// The words that it takes before `room` falls.
    pub depth: u32,
    /// The words that it takes after that.
    pub slack: u32,
    /// The words that it holds after reset.
    pub initial: u32,
}

impl Fifo {
    fn address_bits(&self) -> u32 {
        (self.depth + self.slack).next_power_of_two().ilog2().max(1)
    }

    /// The same with all the depth that costs next to nothing more.
    pub fn rounded_up(self, device: &Device) -> Self {
        let least = device.lut_ram.shapes.iter().map(|shape| shape.depth as u32).min().unwrap_or(0);
        Self { depth: (1 << self.address_bits()).max(least) - self.slack, ..self }
    }

    /// Then it has `busy` too, and `valid` comes a cycle later.
    pub fn is_in_block_ram(&self, device: &Device) -> bool {
        needs_block_ram(1 << self.address_bits(), self.width, device)
    }

    pub fn cell(&self, device: &Device) -> Cell {
        let bits = self.address_bits();
        let slack = (1 << bits) - self.depth;
        let mut parameters = vec![("ADDRESS_BITS", bits), ("SLACK", slack), ("INITIAL", self.initial)];
        let mut area = fill_area(bits, device);
        let module = match self.width {
            0 => "weir_tokens",
            width => {
                parameters.insert(0, ("WIDTH", width));
                area += pointers_area(bits, device) + storage(bits, width, device);
                if self.is_in_block_ram(device) { "weir_deep_fifo" } else { "weir_fifo" }
            }
        };
        let needed = |file: &RtlFile| file.module == module || file.module == "weir_tokens";
        // Reversed, so that the FIFO's own file comes before that of the tokens.
        Cell::fixed(files().into_iter().rev().filter(needed).collect(), &parameters, area)
    }
}

/// The module `weir_reorder`, with `1 << address_bits` slots.
pub fn reorder(width: u32, address_bits: u32, device: &Device) -> Cell {
    let area = fill_area(address_bits, device) * 2
        + counter(address_bits, device) * 4
        + device.logic(Logic::Add, address_bits).area * 3
        + device.lut_ram_area(1 << address_bits, 1)
        + storage(address_bits, width, device);
    let files = vec![fixed_rtl!("flow", "weir_reorder"), fixed_rtl!("flow", "weir_tokens")];
    Cell::fixed(files, &[("WIDTH", width), ("ADDRESS_BITS", address_bits)], area)
}

/// The module `weir_delay`.
pub fn delay(width: u32, cycles: u32, device: &Device) -> Cell {
    let bits = cycles.next_power_of_two().ilog2();
    let output = if needs_block_ram(1 << bits, width, device) { 0 } else { width };
    let area = counter(bits, device) * 2
        + storage(bits, width, device)
        + Area { ffs: output.into(), ..Area::default() };
    let parameters = [("WIDTH", width), ("CYCLES", cycles), ("ADDRESS_BITS", bits)];
    Cell::fixed(vec![fixed_rtl!("flow", "weir_delay")], &parameters, area)
}

fn needs_block_ram(depth: u64, width: u32, device: &Device) -> bool {
    /// In blocks of LUT RAM, one behind the other.
    const DEEPEST: u64 = 2;
    width > 0 && device.lut_ram.blocks(depth, 1) > DEEPEST
}

fn storage(address_bits: u32, width: u32, device: &Device) -> Area {
    let depth = 1 << address_bits;
    if needs_block_ram(depth, width, device) {
        device.registered_ram_area(depth, width)
    } else {
        device.lut_ram_area(depth, width)
    }
}

fn counter(bits: u32, device: &Device) -> Area {
    device.logic(Logic::Add, bits).area + Area { ffs: bits.into(), ..Area::default() }
}

/// Of `weir_tokens`: its count, two tests of that, and two flags.
pub(crate) fn fill_area(address_bits: u32, device: &Device) -> Area {
    counter(address_bits, device)
        + device.logic(Logic::Equal, address_bits).area
        + Area { luts: 4, ffs: 2, ..Area::default() }
}

/// What a FIFO needs beside its fill and its RAM.
pub(crate) fn pointers_area(address_bits: u32, device: &Device) -> Area {
    counter(address_bits, device) * 2 + Area { luts: 2, ..Area::default() }
}
