//! The simulation's top module, `weir_harness`.
//!
//! Beside `clk`, `clk2x`, `watch` (probes work while it is high) and `inspect`, its ports are
//! `reset_n`, `irq`, `cra_*`, `bankN_*`, `streamN_*`, and for kernel K:
//!
//! | Port | Tells |
//! |---|---|
//! | `progress_K` | whether the kernel got on in the last cycle |
//! | `trap_K` | the first trap that held in the last cycle, counting from 1 |
//! | `wait_K_N` | whether a wait held when `inspect` was last high |
//! | `stall_K_N` | the cycles of a stall |
//! | `print_K_N`, `print_K_N_V` | whether a `printf` ran in the last cycle, and its values |

use askama::Template;
use weir_boards::Board;

use crate::RtlFile;
use crate::manifest::{Condition, Manifest};

pub struct Harness {
    pub file: RtlFile,
    pub ports: Vec<String>,
}

/// A port of `kernel_system`, under a name that does not depend on the board.
pub(crate) struct Port {
    name: String,
    pub wire: String,
    pub width: u32,
    pub input: bool,
}

struct Probe {
    name: String,
    width: u32,
    sample: Sample,
}

enum Sample {
    Always(String),
    Count(String),
    Inspected(String),
    First(Vec<String>),
}

#[derive(Template)]
#[template(path = "harness.v", escape = "none")]
struct Text<'a> {
    ports: &'a [Port],
    probes: &'a [Probe],
    double_clock: bool,
}

pub fn harness(manifest: &Manifest, board: &Board) -> Harness {
    let (ports, probes) = (ports(manifest, board), probes(manifest));
    let text = Text { ports: &ports, probes: &probes, double_clock: manifest.double_clock }.to_string();
    let own = ["clk", "clk2x", "watch", "inspect"].map(str::to_owned);
    let names = ports.into_iter().map(|port| port.name).chain(probes.into_iter().map(|probe| probe.name));
    Harness { file: RtlFile { module: "weir_harness".to_owned(), text }, ports: names.chain(own).collect() }
}

pub(crate) fn ports(manifest: &Manifest, board: &Board) -> Vec<Port> {
    let bit = |name: &str, wire: &str, input| Port { name: name.into(), wire: wire.into(), width: 1, input };
    let mut ports =
        vec![bit("reset_n", "clock_reset_reset_reset_n", true), bit("irq", "kernel_irq_irq", false)];
    let mut avalon = |name: &str, wire: &str, agent: bool, [address, data, burstcount]: [u32; 3]| {
        let requests = [
            ("address", address),
            ("read", 1),
            ("write", 1),
            ("writedata", data),
            ("byteenable", data / 8),
            ("burstcount", burstcount),
        ];
        let replies = [("readdata", data), ("readdatavalid", 1), ("waitrequest", 1)];
        for (signals, input) in [(&requests[..], agent), (&replies[..], !agent)] {
            for &(signal, width) in signals.iter().filter(|(_, width)| *width > 0) {
                ports.push(Port {
                    name: format!("{name}_{signal}"),
                    wire: format!("{wire}_{signal}"),
                    width,
                    input,
                });
            }
        }
    };
    avalon("cra", "kernel_cra", true, [30, 64, 0]);
    for (index, bank) in board.memory.banks.iter().enumerate() {
        avalon(
            &format!("bank{index}"),
            &bank.port,
            false,
            [bank.address_bits(), bank.width, bank.burstcount_bits()],
        );
    }
    for (index, stream) in manifest.streams.iter().enumerate() {
        let signals =
            [("data", stream.width, stream.input), ("valid", 1, stream.input), ("ready", 1, !stream.input)];
        for (signal, width, input) in signals {
            let (name, wire) = (format!("stream{index}_{signal}"), format!("{}_{signal}", stream.port));
            ports.push(Port { name, wire, width, input });
        }
    }
    ports
}

fn probes(manifest: &Manifest) -> Vec<Probe> {
    let mut probes = Vec::new();
    let mut add = |name, width, sample| probes.push(Probe { name, width, sample });
    for (k, kernel) in manifest.kernels.iter().enumerate() {
        add(format!("progress_{k}"), 1, Sample::Always(any(&kernel.progress)));
        add(
            format!("trap_{k}"),
            32,
            Sample::First(kernel.traps.iter().map(|trap| all(&trap.when)).collect()),
        );
        for (n, wait) in kernel.waits.iter().enumerate() {
            add(format!("wait_{k}_{n}"), 1, Sample::Inspected(all(&wait.when)));
        }
        for (n, stall) in kernel.stalls.iter().enumerate() {
            add(format!("stall_{k}_{n}"), 64, Sample::Count(any(&stall.when)));
        }
        for (n, print) in kernel.prints.iter().enumerate() {
            add(format!("print_{k}_{n}"), 1, Sample::Always(all(&print.when)));
            for (v, value) in print.values.iter().enumerate() {
                add(format!("print_{k}_{n}_{v}"), value.width, Sample::Always(format!("dut.{}", value.path)));
            }
        }
    }
    probes
}

fn all(condition: &Condition) -> String {
    let high = condition.high.iter().map(|path| format!(" && dut.{path}"));
    let low = condition.low.iter().map(|path| format!(" && !dut.{path}"));
    format!("(1'b1{})", high.chain(low).collect::<String>())
}

fn any(conditions: &[Condition]) -> String {
    let terms = conditions.iter().map(|condition| format!("\n          || {}", all(condition)));
    format!("1'b0{}", terms.collect::<String>())
}
