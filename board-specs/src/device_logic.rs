//! The delay and area of plain logic, between the points of a device's table.

use serde::Deserialize;

use crate::{Area, Picoseconds};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Logic {
    /// One LUT a bit.
    Bitwise,
    /// Also a subtraction.
    Add,
    /// Less, or less or equal.
    Compare,
    Equal,
    Mux {
        inputs: u32,
    },
    /// By an amount that varies.
    Shift,
    /// Constants that an index picks from.
    Table {
        address_bits: u32,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    pub delay: Picoseconds,
    pub area: Area,
}

/// Points of size, picoseconds and LUTs, by rising size. The last two give the slope beyond.
#[derive(Clone, Debug, PartialEq, Deserialize)]
struct Curve(Vec<(u32, f64, f64)>);

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LogicTable {
    bitwise: Curve,
    add: Curve,
    compare: Curve,
    equal: Curve,
    shift: Curve,
    /// Of two inputs, by width: the delay grows with the fan-out of the condition.
    select: Curve,
    /// One bit, by the number of inputs.
    mux: Curve,
    /// One bit, by the number of entries.
    table: Curve,
}

impl Curve {
    /// Picoseconds and LUTs.
    fn at(&self, size: u32) -> (f64, f64) {
        let above = self.0.partition_point(|point| point.0 < size).clamp(1, self.0.len() - 1);
        let (low, high) = (self.0[above - 1], self.0[above]);
        let share = f64::from(size.saturating_sub(low.0)) / f64::from(high.0 - low.0);
        (low.1 + share * (high.1 - low.1), low.2 + share * (high.2 - low.2))
    }
}

impl LogicTable {
    pub(crate) fn cost(&self, logic: Logic, width: u32) -> Cost {
        let each_bit = |curve: &Curve, size| {
            let (delay, luts) = curve.at(size);
            let fan_out = self.select.at(width).0 - self.select.at(1).0;
            (delay + fan_out, luts * f64::from(width))
        };
        let (delay, luts) = match logic {
            _ if width == 0 => (0.0, 0.0),
            Logic::Mux { inputs: 0 | 1 } | Logic::Table { address_bits: 0 } => (0.0, 0.0),
            Logic::Bitwise => self.bitwise.at(width),
            Logic::Add => self.add.at(width),
            Logic::Compare => self.compare.at(width),
            Logic::Equal => self.equal.at(width),
            Logic::Shift => self.shift.at(width),
            Logic::Mux { inputs } => each_bit(&self.mux, inputs),
            Logic::Table { address_bits } => each_bit(&self.table, 1 << address_bits.min(24)),
        };
        Cost { delay: Picoseconds(delay as u32), area: Area { luts: luts.ceil() as u64, ..Area::default() } }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_curve_is_linear_between_and_beyond_its_points() {
        let curve = Curve(vec![(2, 100.0, 1.0), (4, 200.0, 3.0), (8, 240.0, 7.0)]);
        assert_eq!(curve.at(1), (100.0, 1.0));
        assert_eq!(curve.at(3), (150.0, 2.0));
        assert_eq!(curve.at(4), (200.0, 3.0));
        assert_eq!(curve.at(16), (320.0, 15.0));
    }
}
