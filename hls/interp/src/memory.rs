//! The board's memory, as kernels see it.

pub trait GlobalMemory {
    /// From an address to the end of its buffer; empty outside every buffer.
    fn tail(&mut self, address: u64) -> &mut [u8];

    /// Completes "writes outside every buffer, ...", naming the nearest.
    fn describe(&self, address: u64) -> String;
}

/// The simplest memory: buffers that lie far apart.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Buffers(pub Vec<Vec<u8>>);

const SPACING: u64 = 1 << 24;

impl Buffers {
    /// Gives the address of the new buffer, which is to be smaller than 16 MiB.
    pub fn add(&mut self, bytes: impl Into<Vec<u8>>) -> u64 {
        self.0.push(bytes.into());
        self.0.len() as u64 * SPACING
    }
}

impl GlobalMemory for Buffers {
    fn tail(&mut self, address: u64) -> &mut [u8] {
        let buffer = self.0.get_mut((address / SPACING).wrapping_sub(1) as usize);
        buffer.and_then(|bytes| bytes.get_mut((address % SPACING) as usize..)).unwrap_or_default()
    }

    fn describe(&self, address: u64) -> String {
        let nearest = (address.saturating_add(SPACING / 2) / SPACING).min(self.0.len() as u64).max(1);
        format!("at byte {} of buffer {}", address.wrapping_sub(nearest * SPACING) as i64, nearest - 1)
    }
}

/// At most a word, little-endian. The common sizes are spelt out so that none calls `memcpy`.
#[inline(always)]
pub(crate) fn to_word(bytes: &[u8]) -> u64 {
    match *bytes {
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        [a, b, c, d, e, f, g, h] => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
        _ => bytes.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte)),
    }
}

#[inline(always)]
pub(crate) fn from_word(word: u64, bytes: &mut [u8]) {
    match bytes.len() {
        1 => bytes[0] = word as u8,
        4 => bytes.copy_from_slice(&(word as u32).to_le_bytes()),
        length => bytes.copy_from_slice(&word.to_le_bytes()[..length]),
    }
}
