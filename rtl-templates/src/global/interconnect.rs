//! The module between all units and all banks.

use askama::Template;
use weir_boards::{Area, Target};

use super::Unit;
use super::bus::{Bus, BusPort, bits_for, logic};
use crate::cell::fixed_rtl;
use crate::{Cell, RtlFile, fifo};

/// How long reads or writes wait for the other kind on DRAM, where a turn costs time.
const PATIENCE: u32 = 128;

#[derive(Template)]
#[template(path = "interconnect.v", escape = "none")]
struct Interconnect<'a> {
    bus: Bus<'a>,
    loads: u32,
    stores: u32,
    /// Each as wide as those of all units together.
    read_ports: Vec<BusPort>,
    write_ports: Vec<BusPort>,
}

/// The module `weir_interconnect`. It has `clk`, `reset`, each [`BusPort`] of the units (those of
/// one name concatenated, first unit lowest), and `avalon_*` (concatenated over the banks).
pub fn interconnect(units: &[Unit], target: &Target) -> Cell {
    let bus = Bus::new(target);
    let gather = |ports: Vec<BusPort>| {
        let count = units.iter().filter(|unit| unit.bus == ports).count() as u32;
        let joined = ports.into_iter().map(|port| BusPort { width: port.width * count, ..port });
        (count, joined.filter(|port| port.width > 0).collect())
    };
    let ((loads, read_ports), (stores, write_ports)) = (gather(bus.read_ports()), gather(bus.write_ports()));
    let interconnect = Interconnect { bus, loads, stores, read_ports, write_ports };
    let module = "weir_interconnect".to_owned();
    let text = interconnect.render().expect("the template only prints numbers and names") + "\n";
    let mut files = vec![
        RtlFile { module: module.clone(), text },
        fixed_rtl!("global", "weir_bank_port"),
        fixed_rtl!("global", "weir_bank_map"),
        fixed_rtl!("global", "weir_arbiter"),
        fixed_rtl!("global", "weir_read_router"),
        fixed_rtl!("global", "weir_write_router"),
        fixed_rtl!("global", "weir_queue"),
    ];
    files.extend(fifo::files());
    Cell { module, parameters: Vec::new(), files, area: interconnect.area() }
}

impl Interconnect<'_> {
    /// The width of a word's address in a bank.
    fn local_bits(&self) -> u32 {
        self.bus.bank.address_bits() - self.bus.word_bytes.ilog2()
    }

    fn flight_bits(&self) -> u32 {
        let trip = self.bus.round_trip();
        bits_for((trip + trip / 4).div_ceil(1 << self.bus.beat_bits))
    }

    fn patience(&self) -> u32 {
        if self.bus.bank.fixed_latency { 0 } else { PATIENCE }
    }

    fn area(&self) -> Area {
        let Self { bus, loads, stores, .. } = self;
        let (width, address) = (bus.width(), self.local_bits());
        let mut bank = logic(address + 20 + 6 * (loads + stores), address + 16 + loads);
        if *stores > 0 {
            let beat = width + bus.word_bytes;
            bank += bus.mux_area(*stores, beat + address + bus.burst_bits) + logic(0, beat);
        }
        if *loads == 0 {
            return bank * bus.banks.into();
        }
        bank += bus.mux_area(*loads, address) + logic(0, width);
        if bus.banks == 1 {
            return bank + bus.queue_area(self.flight_bits(), bits_for(*loads));
        }
        let ticket = self.flight_bits() + bits_for(bus.banks) + 1;
        bank += bus.queue_area(self.flight_bits(), bits_for(*loads) + ticket)
            + bus.queue_area(self.flight_bits() + bus.beat_bits, width)
            + bus.queue_area(5, address)
            + bus.mux_area(*loads, 2 * ticket);
        let load = bus.mux_area(bus.banks, width) + logic(address + 2 * ticket, 2 * ticket);
        bank * bus.banks.into() + load * (*loads).into()
    }
}
