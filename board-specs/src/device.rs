//! What an FPGA holds, and what each kind of logic costs on it. The figures are in `devices/`.

use serde::Deserialize;

use crate::device_logic::{Cost, Logic, LogicTable};
use crate::{Area, Picoseconds};

/// Each device's data sheet figures, then its logic table.
const TABLES: [[&str; 2]; 2] = [
    [include_str!("../devices/arria10.toml"), include_str!("../devices/arria10_logic.toml")],
    [include_str!("../devices/ecp5.toml"), include_str!("../devices/ecp5_logic.toml")],
];

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Device {
    pub name: String,
    pub family: Family,
    /// The order number that the vendor's tools take.
    pub part: String,
    /// How the `device_model` of a board with this device starts, in lower case.
    prefixes: Vec<String>,
    pub resources: Area,
    /// Clock to output, the first route and setup. A cycle has the period less this for logic.
    pub register_overhead: Picoseconds,
    pub block_ram: Ram,
    pub lut_ram: Ram,
    /// Left to itself, synthesis takes a block RAM only in place of at least so many LUT RAMs.
    lut_rams_for_a_block: u64,
    pub dsp: Dsp,
    /// Single-precision add, multiply and multiply-add in one DSP, where the device has them.
    pub hard_float: Option<HardFloat>,
    logic: LogicTable,
}

/// Decides which tools synthesise a design.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Arria10,
    Ecp5,
}

/// A kind of RAM block.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ram {
    pub name: String,
    /// With one read port and one write port.
    pub shapes: Vec<RamShape>,
    /// The widest shape in which both ports read and write; 0 where there is none.
    pub true_dual_port_width: u32,
    /// From the registered address to the data, on top of `Device::register_overhead`.
    pub read_delay: Picoseconds,
    /// The route to the block's inputs and their setup, on top of the same.
    pub input_delay: Picoseconds,
    /// The fastest kernel clock that the block can follow at twice the rate; 0 where none.
    pub double_pump_mhz: u32,
    /// How many blocks the device has.
    pub count: u64,
    /// Of one block.
    pub block: Area,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RamShape {
    pub depth: u64,
    pub width: u32,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dsp {
    pub shapes: Vec<DspShape>,
    /// Through a multiplier, with the routes in and out.
    pub delay: Picoseconds,
}

/// A multiplier of `a` by `b` bits, of which a block holds `per_block`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DspShape {
    pub a: u32,
    pub b: u32,
    pub per_block: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HardFloat {
    /// The route to the block's input registers, and that from its output register.
    pub route_delay: Picoseconds,
    /// The fastest clock at which the block needs no register between those two.
    pub unpipelined_mhz: u32,
}

impl Device {
    /// The device that a board file's `device_model` names.
    pub fn for_part(model: &str) -> Option<Self> {
        let model = model.trim().to_ascii_lowercase();
        Self::all().find(|device| device.prefixes.iter().any(|prefix| model.starts_with(prefix)))
    }

    pub fn arria10() -> Self {
        Self::parse(TABLES[0])
    }

    pub fn ecp5() -> Self {
        Self::parse(TABLES[1])
    }

    pub fn all() -> impl Iterator<Item = Self> {
        TABLES.into_iter().map(Self::parse)
    }

    fn parse(files: [&str; 2]) -> Self {
        toml::from_str(&files.concat()).expect("the built-in device tables are well formed")
    }

    /// The cost of `logic` on operands of `width` bits. The delay includes the route onwards.
    pub fn logic(&self, logic: Logic, width: u32) -> Cost {
        self.logic.cost(logic, width)
    }

    /// Of LUT RAM, with the multiplexer that joins its blocks in depth.
    pub fn lut_ram_area(&self, depth: u64, width: u32) -> Area {
        let inputs = self.lut_ram.blocks(depth, 1) as u32;
        self.lut_ram.area(depth, width) + self.logic(Logic::Mux { inputs }, width).area
    }

    /// Of a RAM whose output is a register, and which synthesis may build of either kind.
    pub fn registered_ram_area(&self, depth: u64, width: u32) -> Area {
        if self.lut_ram.blocks(depth, width)
            >= self.lut_rams_for_a_block * self.block_ram.blocks(depth, width)
        {
            return self.block_ram.area(depth, width);
        }
        self.lut_ram_area(depth, width) + Area { ffs: width.into(), ..Area::default() }
    }

    /// What is left of a clock period for logic.
    pub fn logic_time(&self, period: Picoseconds) -> Picoseconds {
        Picoseconds(period.0.saturating_sub(self.register_overhead.0))
    }
}

impl Ram {
    /// The blocks that hold `depth` words of `width` bits, with one read and one write port.
    pub fn blocks(&self, depth: u64, width: u32) -> u64 {
        self.blocks_up_to(u32::MAX, depth, width).unwrap_or(0)
    }

    /// The same where both ports read and write, if the block can.
    pub fn true_dual_port_blocks(&self, depth: u64, width: u32) -> Option<u64> {
        self.blocks_up_to(self.true_dual_port_width, depth, width)
    }

    /// The area of `blocks`, without the multiplexer that joins blocks in depth.
    pub fn area(&self, depth: u64, width: u32) -> Area {
        self.block * self.blocks(depth, width)
    }

    pub fn can_double_pump(&self, clock_mhz: impl Into<f64>) -> bool {
        clock_mhz.into() <= f64::from(self.double_pump_mhz)
    }

    fn blocks_up_to(&self, widest: u32, depth: u64, width: u32) -> Option<u64> {
        let shapes = self.shapes.iter().filter(|shape| shape.width <= widest);
        shapes
            .map(|shape| depth.div_ceil(shape.depth).saturating_mul(width.div_ceil(shape.width).into()))
            .min()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_match_by_prefix_in_any_case() {
        assert_eq!(Device::for_part("10AX115S2F45I1SG_dm.xml"), Some(Device::arria10()));
        assert_eq!(Device::for_part("lfe5u-85f-8bg756c"), Some(Device::ecp5()));
        assert_eq!(Device::for_part("5csxfc6d6f31c8es_dm.xml"), None);
    }

    #[test]
    fn a_ram_takes_its_cheapest_shape() {
        let ram = Device::arria10().block_ram;
        assert_eq!(ram.blocks(512, 32), 1);
        assert_eq!(ram.blocks(4096, 8), 2);
        assert_eq!(ram.true_dual_port_blocks(512, 32), Some(2));
        assert_eq!(Device::arria10().lut_ram.true_dual_port_blocks(32, 8), None);
    }

    #[test]
    fn add_compare_and_select_just_fit_a_cycle_of_arria_10() {
        let device = Device::arria10();
        let delay = |logic| device.logic(logic, 32).delay;
        let chain = delay(Logic::Add) + delay(Logic::Compare) + delay(Logic::Mux { inputs: 2 });
        let time = device.logic_time(Picoseconds(4166));
        assert!(chain <= time && chain + delay(Logic::Bitwise) > time);
    }
}
