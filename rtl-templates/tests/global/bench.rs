//! Runs scripted requests through units, interconnect and a model of the banks in Icarus Verilog,
//! which shows undefined values. Every reply and every byte of memory is checked.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use askama::Template;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use weir_boards::{GlobalMemory, Target};
use weir_rtl::global::{self, LoadSpec, StoreSpec, Unit};

pub const BANK_BYTES: u32 = 1 << 18;

#[derive(Clone, Default)]
pub struct Request {
    pub address: u64,
    /// The lanes that are off.
    pub disabled: Vec<u32>,
    /// Fresh for a load, confirm for a store.
    pub flag: bool,
    /// It waits for so many replies to its unit's partner.
    pub after: u32,
}

impl Request {
    pub fn at(address: u64) -> Self {
        Self { address, ..Self::default() }
    }
}

struct Player {
    unit: Unit,
    /// Among the units of its kind.
    position: u32,
    bytes: u32,
    lanes: u32,
    partner: usize,
    /// Each with the data that it writes or expects.
    requests: Vec<(Request, Vec<u8>)>,
}

impl Player {
    fn is_load(&self) -> bool {
        self.unit.cell.module.ends_with("_load")
    }

    fn replies(&self) -> usize {
        self.requests.iter().filter(|(request, _)| self.is_load() || request.flag).count()
    }

    fn script(&self) -> String {
        let line = |(request, data): &(Request, Vec<u8>)| {
            let mut enable = [u8::MAX; 32];
            for lane in &request.disabled {
                enable[*lane as usize / 8] &= !(1 << (lane % 8));
            }
            let Request { address, flag, after, .. } = request;
            format!("{}{after:08x}{}{address:016x}{}\n", u8::from(*flag), hex(&enable), hex(data))
        };
        self.requests.iter().map(line).collect()
    }
}

#[derive(Template)]
#[template(path = "test_global.v", escape = "none")]
struct Top<'a> {
    players: &'a [Player],
    memory: &'a GlobalMemory,
    wires: BTreeMap<String, u32>,
    avalon: [(&'static str, u32); 9],
    address_bits: u32,
    bank_bytes: u32,
    stalls: u8,
}

pub struct Bench {
    pub random: ChaCha8Rng,
    pub target: Target,
    players: Vec<Player>,
    initial: Vec<Vec<u8>>,
    /// The banks after the requests so far, in the order in which they were added.
    expected: Vec<Vec<u8>>,
}

impl Bench {
    pub fn new(target: Target, seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut initial = vec![vec![0; BANK_BYTES as usize]; target.board.memory.banks.len()];
        initial.iter_mut().for_each(|bank| random.fill(&mut bank[..]));
        Self { random, target, players: Vec::new(), expected: initial.clone(), initial }
    }

    pub fn load(&mut self, spec: &LoadSpec) -> usize {
        self.add(global::load(spec, &self.target), spec.bytes, 1)
    }

    pub fn store(&mut self, spec: &StoreSpec) -> usize {
        self.add(global::store(spec, &self.target), spec.bytes, spec.lanes)
    }

    fn add(&mut self, unit: Unit, bytes: u32, lanes: u32) -> usize {
        let position = self.players.iter().filter(|other| other.unit.bus == unit.bus).count() as u32;
        self.players.push(Player { unit, position, bytes, lanes, partner: 0, requests: Vec::new() });
        self.players.len() - 1
    }

    pub fn pair(&mut self, one: usize, other: usize) {
        self.players[one].partner = other;
        self.players[other].partner = one;
    }

    pub fn replies(&self, unit: usize) -> u32 {
        self.players[unit].replies() as u32
    }

    pub fn request(&mut self, unit: usize, request: Request) {
        let player = &mut self.players[unit];
        let is_load = player.is_load();
        let mut data = vec![0; player.bytes as usize];
        for (index, byte) in (0..).zip(&mut data) {
            if !is_load {
                *byte = self.random.random();
            }
            if !request.disabled.contains(&(index / (player.bytes / player.lanes))) {
                let (bank, address) = self.target.board.memory.locate(request.address + u64::from(index));
                let stored = &mut self.expected[bank][address as usize];
                if is_load { *byte = *stored } else { *stored = *byte }
            }
        }
        player.requests.push((request, data));
    }

    /// Returns the cycles until every unit is done.
    pub fn run(&self, stalls: bool) -> u32 {
        let folder = tempfile::tempdir().unwrap();
        let write = |name: String, text: &str| fs::write(folder.path().join(name), text).unwrap();
        let units: Vec<Unit> = self.players.iter().map(|player| player.unit.clone()).collect();
        let interconnect = global::interconnect(&units, &self.target);
        for file in units.iter().flat_map(|unit| &unit.cell.files).chain(&interconnect.files) {
            write(format!("{}.v", file.module), &file.text);
        }
        write("test_bank.v".to_owned(), include_str!("test_bank.v"));
        write("test_player.v".to_owned(), include_str!("test_player.v"));
        write("test_global.v".to_owned(), &self.top(stalls).render().unwrap());
        for (index, player) in self.players.iter().enumerate() {
            write(format!("unit{index}.hex"), &player.script());
        }
        for (index, bank) in self.initial.iter().enumerate() {
            write(format!("bank{index}.hex"), &self.words(bank).join("\n"));
        }

        tool(folder.path(), "iverilog", &["-g2005-sv", "-y.", "-o", "bench", "test_global.v"]);
        let printed = tool(folder.path(), "vvp", &["-n", "bench"]);
        for (index, bank) in self.expected.iter().enumerate() {
            let text = fs::read_to_string(folder.path().join(format!("bank{index}.hex"))).unwrap();
            let found = text.lines().filter(|line| !line.starts_with("//"));
            for (word, (found, expected)) in found.zip(self.words(bank)).enumerate() {
                assert_eq!(found, expected, "word {word} of bank {index}");
            }
        }
        printed.lines().next().and_then(|line| line.parse().ok()).expect(&printed)
    }

    fn words(&self, bytes: &[u8]) -> Vec<String> {
        bytes.chunks(self.target.board.memory.banks[0].beat_bytes() as usize).map(hex).collect()
    }

    fn top(&self, stalls: bool) -> Top<'_> {
        let memory = &self.target.board.memory;
        let bank = &memory.banks[0];
        let avalon = [
            ("address", bank.address_bits()),
            ("read", 1),
            ("write", 1),
            ("writedata", bank.width),
            ("byteenable", bank.beat_bytes()),
            ("burstcount", bank.burstcount_bits()),
            ("readdata", bank.width),
            ("readdatavalid", 1),
            ("waitrequest", 1),
        ];
        let banks = memory.banks.len() as u32;
        let mut wires = BTreeMap::from(avalon.map(|(name, width)| (format!("avalon_{name}"), width * banks)));
        for port in self.players.iter().flat_map(|player| &player.unit.bus) {
            *wires.entry(port.name.to_owned()).or_default() += port.width;
        }
        let address_bits = global::address_bits(&self.target);
        let (players, stalls) = (&self.players, stalls.into());
        Top { players, memory, wires, avalon, address_bits, bank_bytes: BANK_BYTES, stalls }
    }
}

/// Last byte first.
fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().rev().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.map(|digit| char::from(b"0123456789abcdef"[usize::from(digit)])).collect()
}

fn tool(folder: &Path, program: &str, arguments: &[&str]) -> String {
    let output = Command::new(program).args(arguments).current_dir(folder).output().expect(program);
    let printed = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(output.status.success(), "{printed}{}", String::from_utf8_lossy(&output.stderr));
    printed
}
