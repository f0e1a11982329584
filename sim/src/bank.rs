//! One bank's Avalon-MM port, cycle by cycle.
//!
//! The port takes a request as soon as it is free, and then raises `waitrequest` for as long as
//! that request holds it. So its outputs never depend on the same cycle's inputs.

use std::collections::VecDeque;

use weir_boards::{Bank, GlobalMemory};

use crate::jitter::Jitter;
use crate::{Memory, Outside};

/// Time is kept in fractions of a cycle, since bandwidth seldom allows a whole number a beat.
const CYCLE: u64 = 1 << 16;
const JUMP: u64 = 4 * CYCLE;
const TURN: u64 = 4 * CYCLE;

/// What a design drives in one cycle.
#[derive(Clone, Copy, Debug, Default)]
pub struct Request<'a> {
    pub read: bool,
    pub write: bool,
    /// In bytes, within the bank.
    pub address: u64,
    pub burstcount: u64,
    /// A bit for each byte, the first in the low bit.
    pub byteenable: &'a [u8],
    pub writedata: &'a [u8],
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BankFault {
    Protocol(String),
    Outside(Outside),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Traffic {
    pub read_beats: u64,
    pub write_beats: u64,
    pub bursts: u64,
}

pub struct BankModel {
    index: usize,
    bank: Bank,
    beat_time: u64,
    jitter: Option<[Jitter; 2]>,
    cycle: u64,
    free_at: u64,
    /// The earliest end of the burst in hand.
    held_until: u64,
    next_address: Option<u64>,
    last_was_write: Option<bool>,
    write_beats_left: u64,
    /// What was asked while the port waited, which has to be asked again.
    refused: Vec<u8>,
    asked: Vec<u8>,
    /// For each beat that was read, its cycle; their data lies in a row in `reply_data`.
    reply_cycles: VecDeque<u64>,
    reply_data: VecDeque<u8>,
    readdata: Vec<u8>,
    readdatavalid: bool,
    waitrequest: bool,
    traffic: Traffic,
}

impl BankModel {
    pub fn new(layout: &GlobalMemory, index: usize, clock_mhz: u32, stall_seed: Option<u64>) -> Self {
        let bank = layout.banks[index].clone();
        let wanted_bandwidth =
            u64::from(bank.beat_bytes()) * u64::from(clock_mhz) * layout.banks.len() as u64;
        Self {
            index,
            beat_time: (wanted_bandwidth * CYCLE).div_ceil(layout.max_bandwidth).max(CYCLE),
            jitter: stall_seed.map(|seed| [0, 1].map(|stream| Jitter::new(seed, 2 * index as u64 + stream))),
            cycle: 0,
            free_at: 0,
            held_until: 0,
            next_address: None,
            last_was_write: None,
            write_beats_left: 0,
            refused: Vec::new(),
            asked: Vec::new(),
            reply_cycles: VecDeque::new(),
            reply_data: VecDeque::new(),
            readdata: vec![0; bank.beat_bytes() as usize],
            readdatavalid: false,
            waitrequest: false,
            traffic: Traffic::default(),
            bank,
        }
    }

    /// In the present cycle.
    pub fn waitrequest(&self) -> bool {
        self.waitrequest
    }

    /// In the present cycle, if `readdatavalid` is high.
    pub fn readdata(&self) -> Option<&[u8]> {
        self.readdatavalid.then_some(&self.readdata)
    }

    /// Whether it is still at work on something that it accepted.
    pub fn is_busy(&self) -> bool {
        !self.reply_cycles.is_empty() || self.free_at >= self.cycle * CYCLE
    }

    pub fn traffic(&self) -> Traffic {
        self.traffic
    }

    /// Ends the present cycle, in which the design drove `request`.
    #[inline]
    pub fn clock(&mut self, request: Request, memory: &mut Memory) -> Result<(), BankFault> {
        if self.waitrequest || !self.refused.is_empty() {
            self.check_held(request)?;
        }
        if (request.read || request.write) && !self.waitrequest {
            self.accept(request, memory)?;
        }
        self.cycle += 1;

        let [stalls, pauses] =
            self.jitter.as_mut().map_or([false; 2], |both| both.each_mut().map(Jitter::stalls));
        self.waitrequest = stalls || self.free_at / CYCLE > self.cycle;
        self.readdatavalid = !pauses && self.reply_cycles.pop_front_if(|due| *due <= self.cycle).is_some();
        if self.readdatavalid {
            std::io::Read::read_exact(&mut self.reply_data, &mut self.readdata)
                .expect("each beat has its data");
        }
        Ok(())
    }

    fn check_held(&mut self, request: Request) -> Result<(), BankFault> {
        self.asked.clear();
        if request.read || request.write {
            self.asked.extend([u8::from(request.read), u8::from(request.write)]);
            if self.write_beats_left == 0 {
                self.asked.extend_from_slice(&request.address.to_le_bytes());
                self.asked.extend_from_slice(&request.burstcount.to_le_bytes());
            }
            if request.write {
                self.asked.extend_from_slice(request.byteenable);
                self.asked.extend_from_slice(request.writedata);
            }
        }
        if !self.refused.is_empty() && self.refused != self.asked {
            return Err(self.violation("a request changed while `waitrequest` was high"));
        }
        std::mem::swap(&mut self.refused, &mut self.asked);
        if !self.waitrequest {
            self.refused.clear();
        }
        Ok(())
    }

    fn accept(&mut self, request: Request, memory: &mut Memory) -> Result<(), BankFault> {
        if request.read && (request.write || self.write_beats_left > 0) {
            return Err(self.violation("a read came in the middle of a write"));
        }
        self.free_at = self.free_at.max(self.cycle * CYCLE);
        if self.write_beats_left == 0 {
            self.begin_burst(request)?;
        }
        if request.write {
            self.write_beat(request, memory)?;
        } else {
            self.read_burst(request.burstcount, memory);
        }
        if self.write_beats_left == 0 {
            self.free_at = self.free_at.max(self.held_until);
        }
        Ok(())
    }

    fn begin_burst(&mut self, request: Request) -> Result<(), BankFault> {
        let Request { address, burstcount, write, .. } = request;
        if !(1..=u64::from(self.bank.max_burst)).contains(&burstcount) {
            return Err(self.violation(&format!("a burst has {burstcount} beats")));
        }
        if !address.is_multiple_of(self.bank.beat_bytes().into()) {
            return Err(self.violation(&format!("the address {address:#x} is not that of a whole beat")));
        }
        if !self.bank.fixed_latency {
            self.free_at += if self.last_was_write == Some(!write) { TURN } else { 0 };
            self.held_until = self.free_at + if self.next_address == Some(address) { 0 } else { JUMP };
        }
        self.last_was_write = Some(write);
        self.next_address = Some(address);
        self.write_beats_left = if write { burstcount } else { 0 };
        self.traffic.bursts += 1;
        Ok(())
    }

    /// Spends the time of the burst's next beat, and gives the kernel's address for it.
    fn next_beat(&mut self, memory: &Memory) -> u64 {
        let address = self.next_address.expect("a burst has begun");
        self.next_address = Some(address + u64::from(self.bank.beat_bytes()));
        self.free_at += self.beat_time;
        memory.address_of(self.index, address)
    }

    fn read_burst(&mut self, beats: u64, memory: &Memory) {
        let latency =
            u64::from(self.bank.latency) + self.jitter.as_mut().map_or(0, |[_, replies]| replies.delay());
        for _ in 0..beats {
            self.reply_cycles.push_back(self.free_at / CYCLE + latency);
            memory.read(self.next_beat(memory), &mut self.readdata);
            self.reply_data.extend(&self.readdata);
        }
        self.traffic.read_beats += beats;
    }

    fn write_beat(&mut self, request: Request, memory: &mut Memory) -> Result<(), BankFault> {
        let address = self.next_beat(memory);
        let tail = memory.tail_mut(address);
        let data = &request.writedata[..self.readdata.len()];
        // Most beats are whole, and a loop over their bytes would cost as much as a small design does.
        let is_whole =
            data.len() >= 8 && request.byteenable[..data.len() / 8].iter().all(|&enables| enables == 0xff);
        if let Some(place) = tail.get_mut(..data.len()).filter(|_| is_whole) {
            place.copy_from_slice(data);
        } else {
            let enabled = |&offset: &usize| request.byteenable[offset / 8] >> (offset % 8) & 1 == 1;
            for offset in (0..data.len()).filter(enabled) {
                *tail.get_mut(offset).ok_or(BankFault::Outside(Outside(address + offset as u64)))? =
                    data[offset];
            }
        }
        self.write_beats_left -= 1;
        self.traffic.write_beats += 1;
        Ok(())
    }

    fn violation(&self, what: &str) -> BankFault {
        BankFault::Protocol(format!("on the memory port `{}`, {what}", self.bank.port))
    }
}

#[cfg(test)]
mod tests {
    use weir_boards::Board;

    use super::*;

    struct Rig {
        bank: BankModel,
        memory: Memory,
        start: u64,
        /// The cycle and first byte of each beat that came back.
        replies: Vec<(u64, u8)>,
    }

    impl Rig {
        fn new(board: &str, clock_mhz: u32) -> Self {
            let mut memory = Memory::new(Board::find(board).unwrap().memory);
            let start = memory.allocate("b", 1 << 17, None).unwrap();
            Self {
                bank: BankModel::new(memory.layout(), 0, clock_mhz, None),
                memory,
                start,
                replies: Vec::new(),
            }
        }

        fn clock(&mut self, request: Request) -> Result<(), BankFault> {
            self.replies.extend(self.bank.readdata().map(|data| (self.bank.cycle, data[0])));
            self.bank.clock(request, &mut self.memory)
        }

        /// Holds a request until it is taken, and gives that cycle.
        fn ask(&mut self, write: Option<u8>, offset: u64, burstcount: u64) -> u64 {
            let request = Request {
                read: write.is_none(),
                write: write.is_some(),
                address: self.start + offset,
                burstcount,
                byteenable: &[0xff; 8],
                writedata: &[write.unwrap_or(0); 64],
            };
            while self.bank.waitrequest() {
                self.clock(request).unwrap();
            }
            self.clock(request).unwrap();
            self.bank.cycle - 1
        }
    }

    #[test]
    fn a_jump_holds_the_port_four_cycles_and_a_turn_four_more() {
        let mut rig = Rig::new("a10gx", 240);
        let asked = [(None, 0), (None, 64), (None, 128), (Some(1), 4096), (Some(1), 4160), (Some(1), 4224)];
        assert_eq!(asked.map(|(write, offset)| rig.ask(write, offset, 1)), [0, 4, 5, 6, 14, 15]);
    }

    #[test]
    fn sram_pays_for_neither() {
        let mut rig = Rig::new("ecp5_sram", 100);
        let asked = [(None, 0), (Some(1), 512), (None, 64)];
        assert_eq!(asked.map(|(write, offset)| rig.ask(write, offset, 1)), [0, 1, 2]);
        assert_eq!(rig.replies, [(2, 0)]);
    }

    #[test]
    fn a_read_returns_memory_as_of_its_acceptance() {
        let mut rig = Rig::new("a10gx", 240);
        rig.memory.write(rig.start + 64, &[7]).unwrap();
        rig.ask(None, 0, 2);
        rig.ask(Some(9), 64, 1);
        (0..300).for_each(|_| rig.clock(Request::default()).unwrap());
        assert_eq!((&rig.replies[..], rig.memory.tail(rig.start + 64)[0]), (&[(240, 0), (241, 7)][..], 9));
    }

    #[test]
    fn bandwidth_limits_a_fast_clock() {
        // 64 bytes at 400 MHz would be 25,600 MB/s, a third more than the bank has.
        let mut rig = Rig::new("a10gx", 400);
        assert_eq!((0..=75).map(|burst| rig.ask(None, burst * 1024, 16)).last(), Some(1600));
    }

    #[test]
    fn misuse_of_the_port_is_refused() {
        let read = Request { read: true, address: 4096, burstcount: 1, ..Request::default() };
        for (requests, cause) in [
            (&[Request { burstcount: 17, ..read }][..], "17 beats"),
            (&[Request { address: 4100, ..read }], "whole beat"),
            (&[Request { write: true, ..read }], "middle of a write"),
            (&[read, read, Request::default()], "changed while"),
        ] {
            let mut rig = Rig::new("a10gx", 240);
            let fault = requests.iter().try_for_each(|&request| rig.clock(request)).unwrap_err();
            assert!(matches!(&fault, BankFault::Protocol(text) if text.contains(cause)), "{fault:?}");
        }
    }
}
