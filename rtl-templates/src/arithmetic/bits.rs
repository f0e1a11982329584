//! Bit vectors as wiring: slicing, joining and extending them costs nothing.

use std::ops::Range;

use weir_ir::Sign;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Bit {
    Constant(bool),
    Of { step: usize, index: usize },
}

pub const ZERO: Bit = Bit::Constant(false);

/// Least significant first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bits(pub Vec<Bit>);

/// How many bits the unsigned `value` needs.
pub fn bits_for(value: usize) -> usize {
    (usize::BITS - value.leading_zeros()) as usize
}

impl Bits {
    /// In two's complement.
    pub fn constant(value: i64, width: usize) -> Self {
        Self((0..width).map(|index| Bit::Constant(value >> index.min(63) & 1 == 1)).collect())
    }

    pub fn zeros(width: usize) -> Self {
        Self::constant(0, width)
    }

    pub fn ones(width: usize) -> Self {
        Self::constant(-1, width)
    }

    /// Least significant part first.
    pub fn join<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        Self(parts.into_iter().flat_map(|part| part.0.iter().copied()).collect())
    }

    pub fn width(&self) -> usize {
        self.0.len()
    }

    pub fn is_zero(&self) -> bool {
        self.0.iter().all(|&bit| bit == ZERO)
    }

    /// As much of `range` as there is.
    pub fn slice(&self, range: Range<usize>) -> Self {
        Self(self.0.iter().take(range.end).skip(range.start).copied().collect())
    }

    pub fn bit(&self, index: usize) -> Self {
        Self(vec![self.0[index]])
    }

    pub fn low(&self, width: usize) -> Self {
        self.slice(0..width)
    }

    pub fn above(&self, dropped: usize) -> Self {
        self.slice(dropped..self.width())
    }

    /// The highest `width` bits, with zeros below where there are too few.
    pub fn top(&self, width: usize) -> Self {
        self.shifted_up(width).above(self.width())
    }

    pub fn top_bit(&self) -> Self {
        self.top(1)
    }

    pub fn without_top_bit(&self) -> Self {
        self.low(self.width() - 1)
    }

    /// Wider by `places` zeros at the bottom.
    pub fn shifted_up(&self, places: usize) -> Self {
        Self::join([&Self::zeros(places), self])
    }

    pub fn repeat(&self, times: usize) -> Self {
        Self(self.0.repeat(times))
    }

    pub fn reversed(&self) -> Self {
        Self(self.0.iter().rev().copied().collect())
    }

    /// Also truncates.
    pub fn extend(&self, sign: Sign, width: usize) -> Self {
        let mut bits = self.0.clone();
        bits.resize(width, self.fill(sign).0[0]);
        Self(bits)
    }

    pub fn zero_extend(&self, width: usize) -> Self {
        self.extend(Sign::Unsigned, width)
    }

    /// The bit that extension repeats.
    pub fn fill(&self, sign: Sign) -> Self {
        match sign {
            Sign::Signed => self.top_bit(),
            Sign::Unsigned => Self::zeros(1),
        }
    }

    /// The width without the constant zeros on top.
    pub fn significant_width(&self) -> usize {
        self.0.iter().rposition(|&bit| bit != ZERO).map_or(0, |index| index + 1)
    }

    /// How many constant zeros are at the bottom.
    pub fn low_zeros(&self) -> usize {
        self.0.iter().take_while(|&&bit| bit == ZERO).count()
    }

    /// The step and index of each bit that is no constant.
    pub fn sources(&self) -> impl Iterator<Item = (usize, usize)> + '_ {
        self.0.iter().filter_map(|bit| match *bit {
            Bit::Of { step, index } => Some((step, index)),
            Bit::Constant(_) => None,
        })
    }
}
