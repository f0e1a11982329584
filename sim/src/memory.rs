//! The contents of a board's memory: the host's buffers, and nothing between them.

use std::ops::Range;
use std::ptr::NonNull;

use weir_boards::GlobalMemory;

/// Buffers start on multiples of this, and as much lies free around each.
pub const BUFFER_ALIGNMENT: u64 = 4096;

pub struct Memory {
    layout: GlobalMemory,
    /// By address.
    buffers: Vec<Buffer>,
}

pub struct Buffer {
    pub name: String,
    pub address: u64,
    bytes: NonNull<[u8]>,
    /// What `bytes` points into, unless the host has lent them.
    owned: Vec<u8>,
    /// The addresses that it keeps from others in every bank.
    rows: Range<u64>,
}

// SAFETY: the bytes are owned, or lent for use on any thread.
unsafe impl Send for Buffer {}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AllocationError {
    #[error("there is no bank {bank}: the board's last is {}", banks - 1)]
    NoSuchBank { bank: usize, banks: usize },
    #[error("{0} bytes do not fit in what is left of the board's memory")]
    BoardFull(u64),
    #[error("this machine cannot spare {0} bytes")]
    HostFull(u64),
}

/// A write to an address that no buffer holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outside(pub u64);

impl Memory {
    pub fn new(layout: GlobalMemory) -> Self {
        Self { layout, buffers: Vec::new() }
    }

    pub fn layout(&self) -> &GlobalMemory {
        &self.layout
    }

    /// The address of a new buffer of zeros, in one bank or else interleaved.
    pub fn allocate(&mut self, name: &str, size: u64, bank: Option<usize>) -> Result<u64, AllocationError> {
        let rows = self.find_room(size, bank)?;
        let mut owned = Vec::new();
        owned.try_reserve_exact(size as usize).map_err(|_| AllocationError::HostFull(size))?;
        owned.resize(size as usize, 0);
        Ok(self.insert(name, bank, rows, NonNull::from(&mut owned[..]), owned))
    }

    /// As [`Memory::allocate`], for bytes that stay the caller's.
    ///
    /// # Safety
    /// They have to live until they are freed here, and not be used during a call of this memory.
    pub unsafe fn lend(
        &mut self,
        name: &str,
        bytes: NonNull<[u8]>,
        bank: Option<usize>,
    ) -> Result<u64, AllocationError> {
        let rows = self.find_room(bytes.len() as u64, bank)?;
        Ok(self.insert(name, bank, rows, bytes, Vec::new()))
    }

    fn find_room(&self, size: u64, bank: Option<usize>) -> Result<Range<u64>, AllocationError> {
        let banks = self.layout.banks.len();
        if let Some(bank) = bank.filter(|&bank| bank >= banks) {
            return Err(AllocationError::NoSuchBank { bank, banks });
        }
        let spread = if bank.is_some() { 1 } else { self.layout.interleaved_banks() };
        let step = BUFFER_ALIGNMENT.max(self.layout.interleaved_bytes);
        let length = (size.div_ceil(spread).div_ceil(step) + 1).saturating_mul(step);

        let mut taken: Vec<_> = self.buffers.iter().map(|buffer| buffer.rows.clone()).collect();
        taken.sort_by_key(|rows| rows.start);
        let first_fit = |start: u64, rows: &Range<u64>| {
            if start.saturating_add(length) <= rows.start { start } else { rows.end }
        };
        let start = taken.iter().fold(step, first_fit);
        if start.saturating_add(length) > self.layout.banks[0].size {
            return Err(AllocationError::BoardFull(size));
        }
        Ok(start..start + length)
    }

    fn insert(
        &mut self,
        name: &str,
        bank: Option<usize>,
        rows: Range<u64>,
        bytes: NonNull<[u8]>,
        owned: Vec<u8>,
    ) -> u64 {
        let interleaved = rows.start * self.layout.interleaved_banks();
        let address = bank.map_or(interleaved, |bank| self.layout.direct_address(bank, rows.start));
        let place = self.buffers.partition_point(|buffer| buffer.address < address);
        self.buffers.insert(place, Buffer { name: name.to_owned(), address, bytes, owned, rows });
        address
    }

    /// Gives the buffer's bytes, unless they were lent.
    pub fn free(&mut self, address: u64) -> Vec<u8> {
        let index = self.buffers.iter().position(|buffer| buffer.address == address);
        index.map(|index| self.buffers.remove(index).owned).unwrap_or_default()
    }

    /// The buffer that holds an address.
    #[inline]
    fn index(&self, address: u64) -> Option<usize> {
        let index = self.buffers.partition_point(|buffer| buffer.address <= address).checked_sub(1)?;
        let buffer = &self.buffers[index];
        (address - buffer.address < buffer.bytes.len() as u64).then_some(index)
    }

    /// From an address to the end of its buffer; empty outside every buffer.
    #[inline]
    pub fn tail(&self, address: u64) -> &[u8] {
        let Some(index) = self.index(address) else { return &[] };
        let buffer = &self.buffers[index];
        // SAFETY: the bytes are owned, or `lend` has vouched for them.
        let bytes = unsafe { buffer.bytes.as_ref() };
        &bytes[(address - buffer.address) as usize..]
    }

    #[inline]
    pub fn tail_mut(&mut self, address: u64) -> &mut [u8] {
        let Some(index) = self.index(address) else { return &mut [] };
        let buffer = &mut self.buffers[index];
        // SAFETY: as in `tail`.
        let bytes = unsafe { buffer.bytes.as_mut() };
        &mut bytes[(address - buffer.address) as usize..]
    }

    /// What lies outside every buffer reads as junk.
    #[inline]
    pub fn read(&self, address: u64, into: &mut [u8]) {
        match self.tail(address).get(..into.len()) {
            Some(bytes) => into.copy_from_slice(bytes),
            None => {
                for (offset, byte) in into.iter_mut().enumerate() {
                    let at = address.wrapping_add(offset as u64);
                    *byte = self.tail(at).first().copied().unwrap_or(0xa5 ^ at as u8);
                }
            }
        }
    }

    #[inline]
    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Outside> {
        let tail = self.tail_mut(address);
        let outside = Outside(address.wrapping_add(tail.len() as u64));
        tail.get_mut(..bytes.len()).ok_or(outside)?.copy_from_slice(bytes);
        Ok(())
    }

    /// The address by which kernels know a byte of a bank: of the two views, that with the nearer buffer.
    #[inline]
    pub fn address_of(&self, bank: usize, address: u64) -> u64 {
        let direct = self.layout.direct_address(bank, address);
        let interleaved =
            self.layout.direct_bit().and_then(|_| self.layout.interleaved_address(bank, address));
        let distance = |address| self.nearest(address).map(|buffer| buffer.distance(address));
        match interleaved {
            Some(address) if self.index(address).is_some() || distance(address) <= distance(direct) => {
                address
            }
            _ => direct,
        }
    }

    pub fn nearest(&self, address: u64) -> Option<&Buffer> {
        self.buffers.iter().min_by_key(|buffer| buffer.distance(address))
    }

    /// Says where an address outside every buffer lies.
    pub fn describe(&self, Outside(address): Outside) -> String {
        match self.nearest(address) {
            None => format!("at address {address:#x}"),
            Some(buffer) => format!(
                "at byte {} of the nearest, `{}`, which has {} bytes",
                address.wrapping_sub(buffer.address) as i64,
                buffer.name,
                buffer.bytes.len()
            ),
        }
    }
}

impl Buffer {
    fn distance(&self, address: u64) -> u64 {
        address.abs_diff(address.clamp(self.address, self.address + self.bytes.len() as u64))
    }
}

#[cfg(test)]
mod tests {
    use weir_boards::Board;

    use super::*;

    fn memory(board: &str) -> Memory {
        Memory::new(Board::find(board).unwrap().memory)
    }

    #[test]
    fn each_byte_of_a_bank_leads_back_to_its_buffer() {
        let mut memory = memory("pac_a10");
        for bank in [None, Some(1), None, Some(0)] {
            let start = memory.allocate("b", 9000, bank).unwrap();
            for address in (start..start + 9000).step_by(500) {
                let (in_bank, offset) = memory.layout().locate(address);
                assert_eq!((memory.address_of(in_bank, offset), in_bank), (address, bank.unwrap_or(in_bank)));
            }
        }
    }

    #[test]
    fn freed_room_is_used_again_and_a_full_board_says_so() {
        let mut memory = memory("ecp5_sram");
        let first = memory.allocate("a", 100, None).unwrap();
        memory.allocate("b", 100, None).unwrap();
        memory.free(first);
        assert_eq!(memory.allocate("c", 50, None), Ok(first));
        assert_eq!(memory.allocate("d", u64::MAX, None), Err(AllocationError::BoardFull(u64::MAX)));
    }

    #[test]
    fn a_write_past_the_end_names_the_buffer() {
        let mut memory = memory("a10gx");
        let start = memory.allocate("out", 10, None).unwrap();
        let outside = memory.write(start + 8, &[1; 4]).unwrap_err();
        assert_eq!(memory.describe(outside), "at byte 10 of the nearest, `out`, which has 10 bytes");
    }
}
