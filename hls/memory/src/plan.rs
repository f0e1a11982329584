//! One way to build an array, and what each of its banks then takes of the device.

use weir_boards::{Area, Logic, Target};
use weir_ir::{MemoryAttributes, Storage};
use weir_report::Skew;
use weir_rtl::ram::Style;

use crate::attributes;
use crate::layout::Layout;
use crate::ports::Ports;
use crate::traffic::Demand;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Plan {
    pub layout: Layout,
    pub build: Build,
    /// A bank has no more than it needs.
    pub most_replicas: u32,
    pub copies: u32,
    /// Of each bank, with all copies.
    pub depth: u64,
}

/// What the banks are made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Build {
    /// A ROM of registers is logic.
    pub style: Style,
    pub true_dual_port: bool,
    pub double_pump: bool,
    pub write_ports: u32,
}

/// A part of the device. `area` leaves out the LUTs that serve as RAM.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub area: Area,
    pub lut_rams: u64,
}

/// The cost of the whole of one resource.
pub const WHOLE: u64 = 1_000_000_000;

impl Usage {
    pub fn logic(luts: u64, ffs: u64) -> Self {
        Self { area: Area { luts, ffs, ..Area::default() }, lut_rams: 0 }
    }

    pub fn block_rams(rams: u64) -> Self {
        Self { area: Area { rams, ..Area::default() }, lut_rams: 0 }
    }

    /// The summed shares of the device's LUTs, registers, LUT RAMs and block RAMs, in billionths.
    pub fn cost(self, target: &Target) -> u64 {
        let (device, Area { luts, ffs, rams, .. }) = (&target.device, self.area);
        let all = device.resources;
        let shares =
            [(luts, all.luts), (ffs, all.ffs), (rams, all.rams), (self.lut_rams, device.lut_ram.count)];
        shares.into_iter().map(|(used, all)| used * (WHOLE / all.max(1))).sum()
    }

    pub fn total_area(self, target: &Target) -> Area {
        self.area + target.device.lut_ram.block * self.lut_rams
    }

    pub fn plus(self, other: Self, times: u64) -> Self {
        Self { area: self.area + other.area * times, lut_rams: self.lut_rams + other.lut_rams * times }
    }
}

/// The dimensions of a bank.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    pub depth: u64,
    pub word_bits: u32,
    pub lanes: u32,
    pub is_rom: bool,
}

impl Build {
    /// The ports of a block's side.
    fn phases(self) -> u32 {
        1 + u32::from(self.double_pump)
    }

    pub(crate) fn most_write_ports(self) -> u32 {
        self.phases() * (1 + u32::from(self.true_dual_port))
    }

    pub(crate) fn reads_per_replica(self) -> u32 {
        match self.style {
            Style::Registers => u32::MAX,
            _ if self.true_dual_port => 2 * self.phases() - self.write_ports,
            _ => self.phases(),
        }
    }

    pub(crate) fn ports(self, replicas: u32, most_reads: u32) -> Ports {
        let read_only = self.reads_per_replica().saturating_mul(replicas).min(most_reads);
        Ports { writing: self.write_ports, read_only, writers_read: self.true_dual_port }
    }

    pub(crate) fn replicas(self, sites: &[Demand]) -> u32 {
        let read_only =
            sites[self.write_ports as usize..].iter().filter(|port| port.reads > 0).count() as u32;
        read_only.div_ceil(self.reads_per_replica().max(1)).max(1)
    }

    /// For each replica and each side of its block, the ports in use that it carries.
    pub(crate) fn wiring(self, sites: &[Demand]) -> Vec<Vec<Vec<usize>>> {
        let used = (0..sites.len()).filter(|&port| sites[port] != Demand::default());
        let (writing, reading): (Vec<_>, Vec<_>) = used.partition(|&port| port < self.write_ports as usize);
        let mut groups = reading.chunks(self.reads_per_replica().max(1) as usize);
        let sides =
            |ports: &[usize]| ports.chunks(self.phases() as usize).map(<[_]>::to_vec).collect::<Vec<_>>();
        let replica = |index| {
            let reading = groups.next().unwrap_or_default();
            let writes = |&&port: &&usize| index == 0 || sites[port].writes > 0;
            let writing: Vec<_> = writing.iter().filter(writes).copied().collect();
            match self.true_dual_port {
                true => sides(&[&writing, reading].concat()),
                false => [sides(&writing), sides(reading)].concat(),
            }
        };
        (0..self.replicas(sites)).map(replica).collect()
    }

    /// What holds the bits of one replica.
    pub(crate) fn storage(self, Shape { depth, word_bits, lanes, is_rom }: Shape, target: &Target) -> Usage {
        let device = &target.device;
        let ram = if self.style == Style::LutRam { &device.lut_ram } else { &device.block_ram };
        let blocks = |width| match self.true_dual_port {
            true => ram.true_dual_port_blocks(depth, width).unwrap_or(u32::MAX.into()),
            false => ram.blocks(depth, width),
        };
        // A block's byte enables cover its spare bits too, so those are lost where lanes are written apart.
        let widest = ram.shapes.iter().map(|shape| shape.width).max().unwrap_or(1);
        let by_bytes = widest.checked_div(widest / 8).map_or(u64::MAX, |bits| blocks(word_bits / 8 * bits));
        let blocks = by_bytes.min(u64::from(lanes) * blocks(word_bits / lanes));
        match self.style {
            Style::Registers if is_rom => Usage::default(),
            Style::Registers => Usage::logic(0, depth * u64::from(word_bits)),
            Style::LutRam => Usage { lut_rams: blocks, ..Usage::default() },
            Style::BlockRam => Usage::block_rams(blocks),
        }
    }

    /// A whole bank, given the sites of each port.
    pub(crate) fn usage(self, shape: Shape, sites: &[Demand], target: &Target) -> Usage {
        let device = &target.device;
        let (depth, bits) = (shape.depth, u64::from(shape.word_bits));
        let row_bits = depth.next_power_of_two().ilog2();
        let mux = |inputs: u64, width| device.logic(Logic::Mux { inputs: inputs as u32 }, width).area.luts;
        if self.style == Style::Registers && shape.is_rom {
            let table = device.logic(Logic::Table { address_bits: row_bits }, shape.word_bits).area.luts;
            return Usage::logic(sites.iter().map(|port| u64::from(port.reads) * table).sum(), 0);
        }
        let replicas = u64::from(self.replicas(sites));
        // Each further replica needs the stores' rows and data registered again, for their fan-out.
        let fan_out = (replicas - 1) * u64::from(self.write_ports) * (bits + u64::from(row_bits));
        let (mut luts, mut ffs) = (0, fan_out);
        let deepest = device.lut_ram.shapes.iter().map(|shape| shape.depth).max().unwrap_or(1);
        for (port, &Demand { reads, writes }) in
            sites.iter().enumerate().filter(|(_, p)| **p != Demand::default())
        {
            luts += 1
                + mux((reads + writes).into(), row_bits)
                + mux(writes.into(), shape.word_bits + shape.lanes);
            let (reads, writes) = (u64::from(reads > 0), u64::from(writes > 0));
            match self.style {
                Style::Registers => {
                    let per_word = u64::from(shape.lanes) + if port > 0 { bits } else { 0 };
                    luts += reads * mux(depth, shape.word_bits) + writes * depth * per_word;
                    ffs += reads * bits;
                }
                Style::LutRam => {
                    luts += reads * mux(depth.div_ceil(deepest), shape.word_bits);
                    ffs += reads * bits;
                }
                Style::BlockRam if self.double_pump => {
                    luts += (u64::from(row_bits) + writes * bits) / 2;
                    ffs += u64::from(row_bits) + (writes + 2 * reads) * bits;
                }
                Style::BlockRam => {}
            }
        }
        Usage::logic(luts, ffs).plus(self.storage(shape, target), replicas)
    }
}

impl Plan {
    /// Attributes that leave the planner no other choice.
    pub fn attributes(&self) -> MemoryAttributes {
        let Self { layout, build, .. } = self;
        let mut own = Vec::new();
        let bits = layout.bank_bits();
        let cyclic = bits.as_ref().is_some_and(|bits| bits.iter().copied().eq(0..bits.len() as u64));
        if bits.is_none() {
            let axes = layout.banking.axes.iter().filter(|axis| axis.banks > 1);
            own.extend(axes.map(|axis| (attributes::BANK, vec![axis.stride, axis.banks])));
            own.extend(layout.banking.skew.map(|Skew { stride, factor }| match factor {
                Some(factor) => (attributes::SKEW, vec![stride, factor]),
                None => (attributes::XOR, vec![stride]),
            }));
        }
        own.extend(build.true_dual_port.then(|| (attributes::TRUE_DUAL_PORT, Vec::new())));
        let is_block = build.style == Style::BlockRam;
        MemoryAttributes {
            storage: Some(match build.style {
                Style::Registers => Storage::Registers,
                Style::LutRam => Storage::LutRam,
                Style::BlockRam => Storage::BlockRam,
            }),
            banks: cyclic.then(|| layout.banks()),
            bank_width_bytes: Some(layout.word_bytes),
            bank_bits: bits.filter(|_| !cyclic).map(|bits| bits.into_iter().rev().collect()),
            double_pump: is_block.then_some(build.double_pump),
            simple_dual_port: is_block && !build.true_dual_port,
            write_ports: (build.write_ports > 0
                && (build.most_write_ports() > 1 || build.style == Style::Registers))
                .then_some(build.write_ports.into()),
            max_replicates: (build.style != Style::Registers).then_some(self.most_replicas.into()),
            private_copies: Some(self.copies.into()),
            force_pow2_depth: (self.depth != layout.rows() * u64::from(self.copies)).then_some(true),
            own: own.into_iter().map(|(name, numbers)| (name.to_owned(), numbers)).collect(),
            ..MemoryAttributes::default()
        }
    }
}
