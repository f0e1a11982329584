//! Floats taken apart, and put together again with rounding.

use weir_ir::Sign;

use super::bits::Bits;
use super::datapath::Datapath;

#[derive(Clone, Copy)]
pub struct Format {
    pub exponent: usize,
    pub fraction: usize,
    /// Where not, they count as zero.
    pub has_subnormals: bool,
}

impl Format {
    pub fn of_width(width: usize) -> Self {
        let exponent = match width {
            16 => 5,
            32 => 8,
            _ => 11,
        };
        Self { exponent, fraction: width - 1 - exponent, has_subnormals: width != 32 }
    }

    pub fn bias(self) -> i64 {
        (1 << (self.exponent - 1)) - 1
    }

    /// Holds, with a sign, the exponent of any product or quotient.
    pub fn wide_exponent(self) -> usize {
        self.exponent + 2
    }
}

/// `is_nan` overrides `is_infinite`, that overrides `is_zero`, and each overrides the digits.
#[derive(Clone)]
pub struct Number {
    pub sign: Bits,
    /// That of the significand's top bit: biased, in two's complement.
    pub exponent: Bits,
    pub significand: Bits,
    pub is_zero: Bits,
    pub is_infinite: Bits,
    pub is_nan: Bits,
}

impl Datapath<'_> {
    /// A subnormal that counts as zero keeps its fraction, so heed `is_zero`.
    pub fn unpack(&mut self, bits: &Bits) -> Number {
        let format = Format::of_width(bits.width());
        let fraction = bits.low(format.fraction);
        let mut exponent = bits.without_top_bit().above(format.fraction);
        let is_normal = self.any("is_normal", &exponent);
        let is_infinite = self.all("is_special", &exponent);
        let has_fraction = self.any("has_fraction", &fraction);
        let is_nan = self.gate("is_nan", "#0 & #1", &[&is_infinite, &has_fraction]);
        let (hidden, is_zero) = if format.has_subnormals {
            exponent.0[0] = self.gate("exponent", "#0 | ~#1", &[&exponent.bit(0), &is_normal]).0[0];
            (is_normal.clone(), self.gate("is_zero", "~(#0 | #1)", &[&is_normal, &has_fraction]))
        } else {
            (Bits::ones(1), self.gate("is_zero", "~#0", &[&is_normal]))
        };
        Number {
            sign: bits.top_bit(),
            exponent: exponent.zero_extend(format.wide_exponent()),
            significand: Bits::join([&fraction, &hidden]),
            is_zero,
            is_infinite,
            is_nan,
        }
    }

    /// With the significand's top bit set, unless it is zero.
    pub fn unpack_normalised(&mut self, bits: &Bits) -> Number {
        let number = self.unpack(bits);
        if !Format::of_width(bits.width()).has_subnormals {
            return number;
        }
        let zeros = self.leading_zeros(&number.significand).count;
        self.shift_up(number, &zeros)
    }

    /// The same value with its digits `places` higher.
    pub fn shift_up(&mut self, number: Number, places: &Bits) -> Number {
        let significand = self.shift_left("normalised", &number.significand, places);
        let exponent =
            self.subtract("exponent", &number.exponent, &places.zero_extend(number.exponent.width()));
        Number { exponent, significand, ..number }
    }

    /// Normalises a number that has at most one leading zero, and keeps what `format` rounds by.
    pub fn shift_up_once(&mut self, number: Number, format: Format) -> Number {
        let digits = self.shorten(&number.significand, format.fraction + 4);
        let lower = self.add_constant("exponent", &number.exponent, -1);
        let exponent = self.select("exponent", &digits.top_bit(), &number.exponent, &lower);
        let doubled = digits.without_top_bit().shifted_up(1);
        let significand = self.select("normalised", &digits.top_bit(), &digits, &doubled);
        Number { exponent, significand, ..number }
    }

    /// The top `width` bits, the lowest of which also stands for all below it.
    fn shorten(&mut self, digits: &Bits, width: usize) -> Bits {
        let sticky = self.any("sticky", &digits.low((digits.width() + 1).saturating_sub(width)));
        Bits::join([&sticky, &digits.top(width - 1)])
    }

    /// Rounds a normalised number of any size.
    pub fn round(&mut self, number: Number, format: Format) -> Bits {
        if !format.has_subnormals {
            return self.round_in_place(number, format);
        }
        let digits = self.shorten(&number.significand, format.fraction + 3);
        let deficit = self.subtract("deficit", &Bits::constant(1, number.exponent.width()), &number.exponent);
        let places = self.gate("places", "#0 & ~#1", &[&deficit.without_top_bit(), &deficit.top_bit()]);
        let significand = self.shift_right_sticky("subnormal", &digits, &places);
        self.round_in_place(Number { significand, ..number }, format)
    }

    /// Rounds a number that is normalised or, in a format that has them, already a subnormal.
    pub fn round_in_place(&mut self, number: Number, format: Format) -> Bits {
        let Number { sign, exponent, is_zero, is_infinite, is_nan, .. } = &number;
        let digits = self.shorten(&number.significand, format.fraction + 3);
        let is_negative = exponent.top_bit();
        let mut field = exponent.low(format.exponent);
        let is_largest = self.all("is_largest", &field);
        let is_beyond = self.any("is_beyond", &exponent.without_top_bit().above(format.exponent));
        let overflows = self.gate("overflows", "(#0 | #1) & ~#2", &[&is_largest, &is_beyond, &is_negative]);

        // Where subnormals are flushed, a number in the binade below the least normal one reaches
        // that only if all its digits are set: rounding up regardless and dropping the fraction does it.
        let (vanishes, is_in_range) = if format.has_subnormals {
            field = self.gate("field", "#0 & #1", &[&field, &digits.top_bit()]);
            (is_zero.clone(), Bits::ones(1))
        } else {
            (self.gate("vanishes", "#0 | #1", &[is_zero, &is_negative]), self.any("is_in_range", &field))
        };
        let (sticky, half, odd) = (digits.bit(0), digits.bit(1), digits.bit(2));
        let up = self.gate("up", "#0 & (#1 | #2) | ~#3", &[&half, &sticky, &odd, &is_in_range]);
        let truncated = Bits::join([&digits.without_top_bit().above(2), &field]);
        let rounded = self.increment_if("rounded", &truncated, &up);

        let is_special =
            self.gate("is_special", "#0 | #1 | #2 & ~#3", &[is_nan, is_infinite, &overflows, is_zero]);
        let is_plain = self.gate("is_plain", "~(#0 | #1) & #2", &[&is_special, &vanishes, &is_in_range]);
        let fraction = self.gate("fraction", "#0 & #1", &[&rounded.low(format.fraction - 1), &is_plain]);
        let quiet =
            self.gate("quiet", "#0 & #1 | #2", &[&rounded.bit(format.fraction - 1), &is_plain, is_nan]);
        let field =
            self.gate("field", "#0 & ~#1 | #2", &[&rounded.above(format.fraction), &vanishes, &is_special]);
        let sign = self.gate("sign", "#0 & ~#1", &[sign, is_nan]);
        Bits::join([&fraction, &quiet, &field, &sign])
    }

    /// `exponent` plus `offset`, in `width` bits.
    pub fn rebias(&mut self, exponent: &Bits, offset: i64, width: usize) -> Bits {
        self.add_constant("exponent", &exponent.extend(Sign::Signed, width), offset)
    }
}
