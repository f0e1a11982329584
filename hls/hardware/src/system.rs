//! `kernel_system`: the kernels, and the channels, control port and interconnect between them.

use std::collections::BTreeMap;

use cranelift_entity::PrimaryMap;
use weir_boards::{Area, IoChannel, Target};
use weir_ir::{Binary, ChannelId, Diagnostic, Program, Sign};
use weir_report::Report;
use weir_rtl::global::{Unit, interconnect};
use weir_rtl::manifest::{Manifest, Stream};
use weir_rtl::netlist::{Expr, Net, Netlist};

use crate::emit::fifo;
use crate::{Hardware, queues};

const TOP: weir_rtl::netlist::Scope = Netlist::TOP;

pub struct System<'p> {
    program: &'p Program,
    target: &'p Target,
    pub netlist: Netlist,
    pub manifest: Manifest,
    pub reset: Expr,
    pub double_clock: Net,
    pub control: ControlPort,
    pub channels: PrimaryMap<ChannelId, ChannelEnds<'p>>,
    units: Vec<Unit>,
    /// The ports of the units that lead to the interconnect, and whether the units drive them.
    bus: BTreeMap<&'static str, (bool, Vec<Net>)>,
}

pub struct ControlPort {
    /// By the names that each kernel's registers give them.
    pub inputs: Vec<(&'static str, Expr)>,
    /// The data, its valid bit and the interrupt of each kernel.
    pub outputs: Vec<[Net; 3]>,
    pub next_address: u32,
}

pub struct ChannelEnds<'p> {
    pub room: Net,
    pub valid: Net,
    pub data: Net,
    /// At most one of each holds in a cycle.
    pub pushes: Vec<(Expr, Expr)>,
    pub pops: Vec<Expr>,
    pub writer: Option<String>,
    pub reader: Option<String>,
    io: Option<&'p IoChannel>,
}

impl<'p> System<'p> {
    pub fn new(program: &'p Program, target: &'p Target) -> Result<Self, Diagnostic> {
        let summary = format!(
            "The kernels, for board {} at {} MHz. Written by weir.",
            target.board.name, target.clock_mhz
        );
        let mut netlist = Netlist::new("kernel_system", &summary, "clock_reset_clk");
        let double_clock = netlist.input("clock_reset2x_clk", 1);
        let reset_n = netlist.input("clock_reset_reset_reset_n", 1);
        let reset = netlist.wire(TOP, "reset", !Expr::from(reset_n)).into();
        let ports = [
            ("cra_address", 30),
            ("cra_read", 1),
            ("cra_write", 1),
            ("cra_writedata", 64),
            ("cra_byteenable", 8),
        ];
        let inputs =
            ports.map(|(name, width)| (name, netlist.input(&format!("kernel_{name}"), width).into())).into();
        let mut channels = PrimaryMap::new();
        for channel in program.channels.values() {
            let mut net = |part, width| netlist.net(TOP, &format!("{}_{part}", channel.name), width);
            let (room, valid, data) = (net("room", 1), net("valid", 1), net("data", channel.width));
            let io = channel.io.as_ref().map(|id| io_port(id, channel, program, target)).transpose()?;
            channels.push(ChannelEnds {
                room,
                valid,
                data,
                pushes: Vec::new(),
                pops: Vec::new(),
                writer: None,
                reader: None,
                io,
            });
        }
        let control = ControlPort { inputs, outputs: Vec::new(), next_address: 0 };
        let (manifest, units, bus) = Default::default();
        Ok(Self { program, target, netlist, manifest, reset, double_clock, control, channels, units, bus })
    }

    /// The ports that join a unit to the interconnect, with a net for each.
    pub fn attach(&mut self, unit: &Unit, name: &str) -> Vec<(&'static str, Net, bool)> {
        self.units.push(unit.clone());
        let port = |port: &weir_rtl::global::BusPort| {
            let net = self.netlist.net(TOP, &format!("{name}_{}", port.name), port.width);
            self.bus.entry(port.name).or_insert((port.output, Vec::new())).1.push(net);
            (port.name, net, port.output)
        };
        unit.bus.iter().map(port).collect()
    }

    pub fn finish(mut self, kernels: Vec<weir_report::Kernel>) -> Hardware {
        self.netlist.origin = None;
        self.control_port();
        let area = self.banks() + self.channel_queues() + kernels.iter().map(|kernel| kernel.area).sum();
        let device = &self.target.device;
        let channel = |(id, channel): (ChannelId, &weir_ir::Channel)| weir_report::Channel {
            name: channel.name.clone(),
            at: channel.span,
            width_bits: channel.width,
            depth: channel.depth,
            writer: self.channels[id].writer.clone(),
            reader: self.channels[id].reader.clone(),
            area: queues::of_channel(channel).cell(device).area,
        };
        let report = Report {
            format: weir_report::FORMAT,
            board: self.target.board.name.clone(),
            device: device.name.clone(),
            clock_mhz: self.target.clock_mhz,
            area,
            available: self.target.available(),
            files: self.program.files.clone(),
            kernels,
            channels: self.program.channels.iter().map(channel).collect(),
        };
        Hardware { rtl: self.netlist.files(), manifest: self.manifest, report, cycles: Vec::new() }
    }

    fn control_port(&mut self) {
        let outputs = [("kernel_cra_readdata", 64), ("kernel_cra_readdatavalid", 1), ("kernel_irq_irq", 1)];
        for (place, (name, width)) in outputs.into_iter().enumerate() {
            let parts = self.control.outputs.iter().map(|nets| Expr::from(nets[place]));
            let any = parts.reduce(|a, b| Expr::binary(Binary::Or, a, b));
            self.netlist.output(name, any.unwrap_or(Expr::constant(0u8, width)));
        }
        self.netlist.output("kernel_cra_waitrequest", false.into());
    }

    fn banks(&mut self) -> Area {
        let (cell, banks) = (interconnect(&self.units, self.target), &self.target.board.memory.banks);
        let netlist = &mut self.netlist;
        netlist.comment(TOP, "Global memory");
        let mut inputs =
            vec![("clk".to_owned(), netlist.clock.into()), ("reset".to_owned(), self.reset.clone())];
        let mut outputs = Vec::new();
        for (name, (from_units, nets)) in std::mem::take(&mut self.bus) {
            if from_units {
                inputs.push((name.to_owned(), Expr::concat(nets.into_iter().map(Expr::from))));
                continue;
            }
            let width = nets[0].width;
            let all = netlist.net(TOP, name, width * nets.len() as u32);
            nets.into_iter()
                .zip(0..)
                .for_each(|(net, place)| netlist.assign(net, Expr::from(all).slice(place * width, width)));
            outputs.push((name.to_owned(), all));
        }
        let bank = &banks[0];
        for (name, width) in [("readdata", bank.width), ("readdatavalid", 1), ("waitrequest", 1)] {
            let ports =
                banks.iter().map(|bank| netlist.input(&format!("{}_{name}", bank.port), width).into());
            inputs.push((format!("avalon_{name}"), Expr::concat(ports)));
        }
        let requests = [
            ("address", bank.address_bits()),
            ("read", 1),
            ("write", 1),
            ("writedata", bank.width),
            ("byteenable", bank.beat_bytes()),
            ("burstcount", bank.burstcount_bits()),
        ];
        for (name, width) in requests {
            let all = netlist.net(TOP, &format!("banks_{name}"), width * banks.len() as u32);
            for (bank, place) in banks.iter().zip(0..) {
                netlist.output(&format!("{}_{name}", bank.port), Expr::from(all).slice(place * width, width));
            }
            outputs.push((format!("avalon_{name}"), all));
        }
        netlist.instance(TOP, &cell, "interconnect", inputs, outputs);
        cell.area
    }

    fn channel_queues(&mut self) -> Area {
        let mut area = Area::default();
        for (id, channel) in self.program.channels.iter() {
            let (netlist, ends) = (&mut self.netlist, &mut self.channels[id]);
            netlist.comment(TOP, &format!("Channel {}", channel.name));
            if let Some(IoChannel { id, port, width, input }) = ends.io.cloned() {
                let [data, valid, ready] = ["data", "valid", "ready"].map(|part| format!("{port}_{part}"));
                if input {
                    let word = Expr::from(netlist.input(&data, width)).slice(0, channel.width);
                    ends.pushes.push((Expr::all([netlist.input(&valid, 1).into(), ends.room.into()]), word));
                    netlist.output(&ready, ends.room.into());
                } else {
                    ends.pops.push(Expr::all([netlist.input(&ready, 1).into(), ends.valid.into()]));
                    netlist.output(&data, Expr::from(ends.data).resize(Sign::Unsigned, width));
                    netlist.output(&valid, ends.valid.into());
                }
                self.manifest.streams.push(Stream { id, port, width, input });
            }
            let push = Expr::any(ends.pushes.iter().map(|(push, _)| push.clone()));
            let word = match std::mem::take(&mut ends.pushes) {
                none if none.is_empty() => Expr::constant(0u8, channel.width),
                pushes => Expr::one_of(pushes),
            };
            let ports = fifo::Ports {
                push,
                word,
                pop: Expr::any(ends.pops.drain(..)),
                room: ends.room,
                valid: ends.valid,
                data: Some(ends.data),
            };
            let queue = queues::of_channel(channel);
            area +=
                fifo::place(netlist, TOP, &channel.name, queue, ports, &self.reset, &self.target.device).area;
        }
        area
    }
}

fn io_port<'p>(
    id: &str,
    channel: &weir_ir::Channel,
    program: &Program,
    target: &'p Target,
) -> Result<&'p IoChannel, Diagnostic> {
    let refuse = |cause: String| Diagnostic::error(channel.span.position(&program.files), cause);
    let (board, ports) = (&target.board.name, &target.board.io_channels);
    let Some(port) = ports.iter().find(|port| port.id == id) else {
        let ids: Vec<_> = ports.iter().map(|port| format!("`{}`", port.id)).collect();
        let help = if ids.is_empty() {
            "it has no I/O channels".to_owned()
        } else {
            format!("it has {}", ids.join(", "))
        };
        return Err(refuse(format!("board `{board}` has no I/O channel `{id}`")).with_help(help));
    };
    if channel.width > port.width {
        return Err(refuse(format!(
            "`{}` has {} bits, but I/O channel `{id}` has {}",
            channel.name, channel.width, port.width
        )));
    }
    if program.channels.values().filter(|other| other.io == channel.io).count() > 1 {
        return Err(refuse(format!("more than one channel uses I/O channel `{id}`")));
    }
    Ok(port)
}
