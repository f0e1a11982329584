//! One bank of an on-chip memory: its replicas, and the multiplexers that join sites to its ports.

use askama::Template;
use num_bigint::BigUint;
use weir_boards::{Family, Logic, Picoseconds, Target, Timing};

use crate::RtlFile;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Style {
    Registers,
    LutRam,
    BlockRam,
}

/// A site's address counts bytes, and names a whole word.
#[derive(Clone, Debug, PartialEq)]
pub struct Ram {
    pub style: Style,
    /// A power of two.
    pub word_bytes: u32,
    /// The bits of a store's enable.
    pub lanes: u32,
    pub depth: u64,
    pub double_pump: bool,
    /// A ROM's words.
    pub contents: Option<Vec<u8>>,
    pub sites: Vec<RamSite>,
    /// For each replica and each side of its block, the port that it carries, or the two under
    /// double pumping. A port that writes stands in every replica, and reads from the first.
    pub replicas: Vec<Vec<Vec<usize>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RamSite {
    pub writes: bool,
    /// At most one site of a port may be enabled in a cycle.
    pub port: usize,
    /// In the source.
    pub line: u32,
}

/// The logic on either side of the register that a read passes through.
pub fn delays(style: Style, depth: u64, target: &Target) -> (Picoseconds, Picoseconds) {
    let device = &target.device;
    let choice = |inputs: u64| device.logic(Logic::Mux { inputs: inputs.min(1 << 20) as u32 }, 1).delay;
    let deepest = |ram: &weir_boards::Ram| ram.shapes.iter().map(|shape| shape.depth).max().unwrap_or(1);
    match style {
        Style::Registers => (choice(depth), Picoseconds(0)),
        Style::LutRam => {
            (device.lut_ram.read_delay + choice(depth.div_ceil(deepest(&device.lut_ram))), Picoseconds(0))
        }
        Style::BlockRam => {
            let ram = &device.block_ram;
            (ram.input_delay, ram.read_delay + choice(depth.div_ceil(deepest(ram))))
        }
    }
}

impl Ram {
    pub fn address_bits(&self) -> u32 {
        (self.word_bytes.ilog2() + self.row_bits()).max(1)
    }

    pub fn word_bits(&self) -> u32 {
        self.word_bytes * 8
    }

    /// The same for every site, but that a store has no result to wait for.
    pub fn load_timing(&self, target: &Target) -> Timing {
        let (before, after) = delays(self.style, self.depth, target);
        let sharing = self.sharing_delay(target);
        let (input_stage, output_stage) = self.stages(target);
        Timing {
            latency: 1 + u32::from(input_stage) + u32::from(output_stage),
            input: if input_stage { sharing } else { sharing + before },
            output: if output_stage { Picoseconds(0) } else { after },
        }
    }

    pub fn file(&self, module: &str, target: &Target) -> RtlFile {
        let (input_stage, output_stage) = self.stages(target);
        let layout = Module { name: module, ram: self, target, input_stage, output_stage };
        let text = layout.render().expect("the template writes only text");
        RtlFile { module: module.to_owned(), text: text + "\n" }
    }

    /// Whether there is a register between the sites and the blocks, on the way in and on the way out.
    fn stages(&self, target: &Target) -> (bool, bool) {
        let (before, after) = delays(self.style, self.depth, target);
        let time = target.device.logic_time(target.period());
        (self.double_pump || self.sharing_delay(target) + before > time, self.double_pump || after > time)
    }

    fn sharing_delay(&self, target: &Target) -> Picoseconds {
        let inputs = (0..self.ports()).map(|port| self.sites_of(port).len()).max().unwrap_or(0) as u32;
        target.device.logic(Logic::Mux { inputs }, self.word_bits()).delay
    }

    fn ports(&self) -> usize {
        self.sites.iter().map(|site| site.port + 1).max().unwrap_or(0)
    }

    fn sites_of(&self, port: usize) -> Vec<usize> {
        (0..self.sites.len()).filter(|&site| self.sites[site].port == port).collect()
    }

    fn sites_that(&self, writes: bool, port: usize) -> Vec<usize> {
        self.sites_of(port).into_iter().filter(|&site| self.sites[site].writes == writes).collect()
    }

    fn row_bits(&self) -> u32 {
        self.depth.next_power_of_two().ilog2()
    }
}

#[derive(Template)]
#[template(path = "ram.v", escape = "none")]
struct Module<'a> {
    name: &'a str,
    ram: &'a Ram,
    target: &'a Target,
    input_stage: bool,
    output_stage: bool,
}

/// A signal of a port, and what drives it.
struct Signal {
    name: String,
    width: u32,
    driver: String,
}

/// A side of one block.
struct Side {
    name: String,
    /// Under double pumping, the multiplexers between its two ports.
    phased: Vec<Signal>,
    row: String,
    /// The block's word that it names.
    word: String,
    /// Its lanes' enables, and the data.
    write: Option<(String, String)>,
    read_enable: Option<String>,
    /// The ports that it reads for, each with whether it has the first half of a cycle.
    reads: Vec<(usize, bool)>,
}

impl Module<'_> {
    fn attributes(&self) -> String {
        let device = &self.target.device;
        let (style, block) = match self.ram.style {
            Style::Registers => ("logic", "logic"),
            Style::LutRam => ("distributed", device.lut_ram.name.as_str()),
            Style::BlockRam => ("block", device.block_ram.name.as_str()),
        };
        // A read may meet a write to other bytes of its word, and must then see its own unharmed.
        let unchecked = if self.ram.lanes == 1 { ", no_rw_check" } else { "" };
        match device.family {
            Family::Arria10 => format!("(* ramstyle = \"{block}{unchecked}\"{unchecked} *)"),
            Family::Ecp5 => format!("(* ram_style = \"{style}\"{unchecked} *)"),
        }
    }

    fn latency(&self) -> u32 {
        self.ram.load_timing(self.target).latency
    }

    fn enable_bits(&self, site: &RamSite) -> u32 {
        if site.writes { self.ram.lanes } else { 1 }
    }

    fn port_signals(&self) -> Vec<Signal> {
        let ram = self.ram;
        let mut signals = Vec::new();
        for port in 0..ram.ports() {
            let mut add = |field: &str, sites: &[usize], source: &str, width: u32| {
                let term = |site: &usize| match sites.len() == 1 || source == "enable" {
                    true => format!("site{site}_{source}"),
                    false => format!("{{{width}{{|site{site}_enable}}}} & site{site}_{source}"),
                };
                if !sites.is_empty() && width > 0 {
                    let driver = sites.iter().map(term).collect::<Vec<_>>().join("\n      | ");
                    signals.push(Signal { name: format!("port{port}_{field}"), width, driver });
                }
            };
            let row = format!("address[{}+:{}]", ram.word_bytes.ilog2(), ram.row_bits());
            add("row", &ram.sites_of(port), &row, ram.row_bits());
            add("read", &ram.sites_that(false, port), "enable", 1);
            add("write", &ram.sites_that(true, port), "enable", ram.lanes);
            add("data", &ram.sites_that(true, port), "data", ram.word_bits());
        }
        signals
    }

    fn sides(&self, replica: &usize) -> Vec<Side> {
        let sides = self.ram.replicas[*replica].iter().enumerate();
        sides.map(|(side, ports)| self.side(*replica, side, ports)).collect()
    }

    fn side(&self, replica: usize, side: usize, ports: &[usize]) -> Side {
        let ram = self.ram;
        let name = format!("replica{replica}_side{side}");
        let writes = |port: usize| !ram.sites_that(true, port).is_empty();
        let reads = |port: usize| !ram.sites_that(false, port).is_empty() && (replica == 0 || !writes(port));
        let mut phased = Vec::new();
        let mut signal = |field: &str, width: u32, has: &dyn Fn(usize) -> bool| {
            let of = |half: usize| {
                ports.get(half).filter(|&&port| has(port)).map(|port| format!("port{port}_{field}"))
            };
            let is_enable = field == "write" || field == "read";
            let driver = match (of(0), of(1)) {
                (None, None) => return None,
                (only, None) | (None, only) if !(ram.double_pump && is_enable) => return only,
                halves => {
                    let [first, second] =
                        [halves.0, halves.1].map(|half| half.unwrap_or_else(|| format!("{width}'d0")));
                    format!("first_half ? {first} : {second}")
                }
            };
            phased.push(Signal { name: format!("{name}_{field}"), width, driver });
            Some(format!("{name}_{field}"))
        };
        let row = signal("row", ram.row_bits(), &|_| ram.depth > 1).unwrap_or_default();
        let word =
            if ram.depth > 1 { format!("replica{replica}[{row}]") } else { format!("replica{replica}") };
        let write = signal("write", ram.lanes, &writes).zip(signal("data", ram.word_bits(), &writes));
        let read_enable = signal("read", 1, &reads);
        let halves = ports.iter().enumerate().filter(|(_, port)| reads(**port));
        let reads = halves.map(|(half, &port)| (port, half == 0)).collect();
        Side { name, phased, row, word, write, read_enable, reads }
    }

    /// The part of a word that each bit of a store's enable covers.
    fn lanes(&self) -> Vec<String> {
        let bits = self.ram.word_bits() / self.ram.lanes;
        match self.ram.lanes {
            1 => vec![String::new()],
            lanes => (0..lanes).map(|lane| format!("[{}+:{bits}]", lane * bits)).collect(),
        }
    }

    fn contents(&self) -> Vec<String> {
        let words = self.ram.contents.iter().flat_map(|bytes| bytes.chunks(self.ram.word_bytes as usize));
        words.map(|word| format!("{}'h{:x}", self.ram.word_bits(), BigUint::from_bytes_le(word))).collect()
    }
}
