//! Time and area.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Mul};

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Picoseconds(pub u32);

impl Add for Picoseconds {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

/// LUT RAM counts as the LUTs that it takes; `rams` are block RAMs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Area {
    pub luts: u64,
    pub ffs: u64,
    pub rams: u64,
    pub dsps: u64,
}

impl Area {
    /// LUTs, registers, RAMs and DSPs.
    pub fn to_array(self) -> [u64; 4] {
        [self.luts, self.ffs, self.rams, self.dsps]
    }

    pub fn from_array([luts, ffs, rams, dsps]: [u64; 4]) -> Self {
        Self { luts, ffs, rams, dsps }
    }

    pub fn saturating_sub(self, taken: Self) -> Self {
        Self::from_array(std::array::from_fn(|index| {
            self.to_array()[index].saturating_sub(taken.to_array()[index])
        }))
    }

    pub fn scaled(self, factor: f64) -> Self {
        Self::from_array(self.to_array().map(|amount| (amount as f64 * factor) as u64))
    }

    /// In the order of [`Area::to_array`].
    pub fn shares_of(self, whole: Self) -> [f64; 4] {
        std::array::from_fn(|index| self.to_array()[index] as f64 / whole.to_array()[index].max(1) as f64)
    }
}

impl Add for Area {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            luts: self.luts + other.luts,
            ffs: self.ffs + other.ffs,
            rams: self.rams + other.rams,
            dsps: self.dsps + other.dsps,
        }
    }
}

impl AddAssign for Area {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Mul<u64> for Area {
    type Output = Self;

    fn mul(self, times: u64) -> Self {
        Self {
            luts: self.luts * times,
            ffs: self.ffs * times,
            rams: self.rams * times,
            dsps: self.dsps * times,
        }
    }
}

impl Sum for Area {
    fn sum<I: Iterator<Item = Self>>(areas: I) -> Self {
        areas.fold(Self::default(), Add::add)
    }
}

/// When an operator's result is there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Timing {
    /// Registers between operands and result.
    pub latency: u32,
    /// The logic before the first register, or all of it where there is none.
    pub input: Picoseconds,
    /// The logic after the last register.
    pub output: Picoseconds,
}
