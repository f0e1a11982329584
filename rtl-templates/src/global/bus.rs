//! The shape of the traffic between units and banks, which both sides derive from the target.

use weir_boards::{Area, Bank, Device, Logic, Target};

use crate::fifo::{fill_area, pointers_area};

/// DRAM is held this long by a read of any length, so a line of so many words costs no more.
const LINE_BEATS: u64 = 4;
const LONGEST_BURST: u64 = 16;
/// The deepest `weir_queue` in LUT RAM, as address bits.
pub(super) const SHALLOW_QUEUE_BITS: u32 = 5;

/// A port of a unit that leads to the interconnect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BusPort {
    pub name: &'static str,
    pub width: u32,
    /// As the unit sees it.
    pub output: bool,
}

/// The width of `request_address`.
pub fn address_bits(target: &Target) -> u32 {
    // Even on a tiny memory, an address has more bits than any cache's index.
    let memory = &target.board.memory;
    memory.address_bits().max(memory.banks[0].beat_bytes().ilog2() + 18)
}

pub(super) struct Bus<'a> {
    pub device: &'a Device,
    pub bank: &'a Bank,
    pub banks: u32,
    pub address_bits: u32,
    pub word_bytes: u32,
    /// A read is one line of `1 << beat_bits` words.
    pub beat_bits: u32,
    /// A write is up to `1 << burst_bits` words.
    pub burst_bits: u32,
    /// A stripe is `1 << stripe_bits` words.
    pub stripe_bits: u32,
    /// Of the slowest bank.
    pub latency: u32,
}

impl<'a> Bus<'a> {
    pub fn new(target: &'a Target) -> Self {
        let memory = &target.board.memory;
        let bank = &memory.banks[0];
        let stripe_bits = (memory.interleaved_bytes / u64::from(bank.beat_bytes())).ilog2();
        let longest = if bank.fixed_latency { 1 } else { LONGEST_BURST.min(bank.max_burst.into()) };
        let burst_bits = longest.ilog2().min(if memory.banks.len() > 1 { stripe_bits } else { u32::MAX });
        Self {
            device: &target.device,
            bank,
            banks: memory.banks.len() as u32,
            address_bits: address_bits(target),
            word_bytes: bank.beat_bytes(),
            beat_bits: burst_bits.min(LINE_BEATS.ilog2()),
            burst_bits,
            stripe_bits,
            latency: memory.banks.iter().map(|bank| bank.latency).max().unwrap_or(bank.latency),
        }
    }

    pub fn width(&self) -> u32 {
        8 * self.word_bytes
    }

    pub fn line_bytes(&self) -> u32 {
        self.word_bytes << self.beat_bits
    }

    /// The width of a word's address.
    pub fn word_bits(&self) -> u32 {
        self.address_bits - self.word_bytes.ilog2()
    }

    pub fn line_bits(&self) -> u32 {
        self.word_bits() - self.beat_bits
    }

    /// A stream asks for `1 << group_bits` lines together: a stripe, where it is short.
    pub fn group_bits(&self) -> u32 {
        if self.banks > 1 { (self.stripe_bits - self.beat_bits).min(4) } else { 0 }
    }

    /// Cycles from a line's leaving a load unit to the arrival of its last word.
    pub fn round_trip(&self) -> u32 {
        self.latency + (1 << self.beat_bits) + if self.banks > 1 { 5 } else { 2 }
    }

    /// The alignment that matters: a power of two, up to a word.
    pub fn align(&self, align: u32) -> u32 {
        1 << (align | self.word_bytes).trailing_zeros()
    }

    /// The most words that an access touches.
    pub fn span(&self, bytes: u32, align: u32) -> u32 {
        (self.word_bytes - self.align(align) + bytes).div_ceil(self.word_bytes)
    }

    pub fn read_ports(&self) -> Vec<BusPort> {
        ports([
            ("read_valid", 1, true),
            ("read_ready", 1, false),
            ("read_line", self.line_bits(), true),
            ("read_data_valid", 1, false),
            ("read_data", self.width(), false),
        ])
    }

    pub fn write_ports(&self) -> Vec<BusPort> {
        ports([
            ("write_valid", 1, true),
            ("write_ready", 1, false),
            ("write_word", self.word_bits(), true),
            ("write_beats", self.burst_bits + 1, true),
            ("write_last", 1, true),
            ("write_data", self.width(), true),
            ("write_enable", self.word_bytes, true),
            ("write_held", 1, false),
        ])
    }

    /// A RAM, in LUTs if it is shallow.
    pub fn ram_area(&self, address_bits: u32, width: u32) -> Area {
        if address_bits <= SHALLOW_QUEUE_BITS {
            self.device.lut_ram_area(1 << address_bits, width)
        } else {
            self.device.registered_ram_area(1 << address_bits, width)
        }
    }

    pub fn queue_area(&self, address_bits: u32, width: u32) -> Area {
        self.ram_area(address_bits, width)
            + fill_area(address_bits, self.device)
            + pointers_area(address_bits, self.device)
    }

    pub fn mux_area(&self, inputs: u32, width: u32) -> Area {
        self.device.logic(Logic::Mux { inputs }, width).area
    }

    /// Picks `width` bits at one of `offsets` multiples of `step`, in stages of four inputs.
    pub fn shift_area(&self, offsets: u32, step: u32, width: u32) -> Area {
        if offsets == 1 {
            return Area::default();
        }
        let (inputs, rest) = (offsets.min(4), offsets.div_ceil(4));
        self.mux_area(inputs, width + (rest - 1) * step) + self.shift_area(rest, step, width)
    }
}

pub(super) fn logic(luts: u32, ffs: u32) -> Area {
    Area { luts: luts.into(), ffs: ffs.into(), ..Area::default() }
}

/// The address bits of the smallest power of two that holds `count`.
pub(super) fn bits_for(count: u32) -> u32 {
    count.next_power_of_two().ilog2()
}

fn ports<const N: usize>(ports: [(&'static str, u32, bool); N]) -> Vec<BusPort> {
    ports.into_iter().map(|(name, width, output)| BusPort { name, width, output }).collect()
}
