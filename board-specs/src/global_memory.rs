//! A board's memory, and the map from a kernel's addresses to its banks.
//!
//! With one bank an address is the address in the bank. With several there are two views of the
//! same bytes, and [`GlobalMemory::direct_bit`] chooses between them:
//!
//! ```text
//! interleaved   0 | stripe in bank | bank | byte in stripe
//! direct        1 | bank | byte in bank
//! ```
//!
//! Stripes go round a power of two of banks, so that the map needs no divider.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GlobalMemory {
    pub name: String,
    /// At least one, and all alike in width, burst and size.
    pub banks: Vec<Bank>,
    /// A power of two, and a whole number of beats.
    pub interleaved_bytes: u64,
    /// In MB/s, over all banks.
    pub max_bandwidth: u64,
}

/// One Avalon-MM port.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bank {
    /// What the names of its signals start with; a Verilog identifier.
    pub port: String,
    /// In bits; a power of two.
    pub width: u32,
    /// In beats.
    pub max_burst: u32,
    /// In cycles, from a read's acceptance to its first beat.
    pub latency: u32,
    /// In bytes.
    pub size: u64,
    /// SRAM: neither a jump in address nor a turn between reads and writes costs time.
    pub fixed_latency: bool,
}

impl Bank {
    pub fn beat_bytes(&self) -> u32 {
        self.width / 8
    }

    /// The width of its byte address.
    pub fn address_bits(&self) -> u32 {
        self.size.next_power_of_two().ilog2()
    }

    pub fn burstcount_bits(&self) -> u32 {
        self.max_burst.ilog2() + 1
    }
}

impl GlobalMemory {
    /// The low bits of a pointer that mean something.
    pub fn address_bits(&self) -> u32 {
        self.direct_bit().map_or(self.banks[0].address_bits(), |bit| bit + 1)
    }

    /// The address bit that turns interleaving off, where there are several banks.
    pub fn direct_bit(&self) -> Option<u32> {
        let bank_bits = self.banks.len().next_power_of_two().ilog2();
        (bank_bits > 0).then(|| self.banks[0].address_bits() + bank_bits)
    }

    /// How many banks, from the first, the stripes go round.
    pub fn interleaved_banks(&self) -> u64 {
        1 << self.banks.len().ilog2()
    }

    /// The bank and the address in it. The bank may not exist if their number is no power of two.
    pub fn locate(&self, address: u64) -> (usize, u64) {
        let address = address % (1 << self.address_bits());
        match self.direct_bit() {
            Some(bit) if address >> bit == 1 => {
                let (offset, bits) = (address - (1 << bit), self.banks[0].address_bits());
                ((offset >> bits) as usize, offset % (1 << bits))
            }
            _ => {
                let (stripe, byte) = (address / self.interleaved_bytes, address % self.interleaved_bytes);
                let banks = self.interleaved_banks();
                ((stripe % banks) as usize, stripe / banks * self.interleaved_bytes + byte)
            }
        }
    }

    /// The address at which the interleaved view shows a byte of a bank, if it does.
    pub fn interleaved_address(&self, bank: usize, address: u64) -> Option<u64> {
        let (stripe, byte) = (address / self.interleaved_bytes, address % self.interleaved_bytes);
        let (bank, banks) = (bank as u64, self.interleaved_banks());
        (bank < banks).then(|| (stripe * banks + bank) * self.interleaved_bytes + byte)
    }

    /// The address at which the direct view shows a byte of a bank.
    pub fn direct_address(&self, bank: usize, address: u64) -> u64 {
        let view = self.direct_bit().map_or(0, |bit| 1 << bit);
        view + ((bank as u64) << self.banks[0].address_bits()) + address
    }
}

#[cfg(test)]
mod tests {
    use crate::Board;

    #[test]
    fn stripes_alternate_between_two_banks() {
        let memory = Board::find("pac_a10").unwrap().memory;
        let places = [1023, 1024, 2048, 3077].map(|address| memory.locate(address));
        assert_eq!(places, [(0, 1023), (1, 0), (0, 1024), (1, 1029)]);
        assert_eq!(memory.interleaved_address(1, 1029), Some(3077));
    }

    #[test]
    fn the_direct_view_stays_in_one_bank() {
        let memory = Board::find("pac_a10").unwrap().memory;
        assert_eq!(memory.address_bits(), 34);
        assert_eq!(memory.locate(memory.direct_address(1, 0) + 5000), (1, 5000));
    }

    #[test]
    fn one_bank_needs_no_map() {
        let memory = Board::find("a10gx").unwrap().memory;
        assert_eq!((memory.address_bits(), memory.direct_bit(), memory.locate(5000)), (31, None, (0, 5000)));
    }
}
