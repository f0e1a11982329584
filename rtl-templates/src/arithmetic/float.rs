//! Floating-point operators in plain logic and integer multipliers.

use weir_ir::{Float, FloatCompare, Sign};

use super::bits::{Bits, bits_for};
use super::datapath::Datapath;
use super::float_format::{Format, Number};

/// Guard, round and sticky: what an aligned addend keeps below the other's last digit.
const GUARD_BITS: usize = 3;

impl Datapath<'_> {
    pub fn float(&mut self, float: Float, operands: &[Bits], width: usize) -> Bits {
        let a = &operands[0];
        let format = || Format::of_width(width);
        match float {
            Float::Add => self.float_add(a, &operands[1], format()),
            Float::Multiply => {
                let product = self.exact_product(a, &operands[1], format());
                let product = self.shift_up_once(product, format());
                self.round(product, format())
            }
            Float::Divide => self.float_divide(a, &operands[1], format()),
            Float::Sqrt => self.float_sqrt(a, format()),
            Float::Fma => self.fma(a, &operands[1], &operands[2], format()),
            Float::Compare(outcomes) => self.float_compare(outcomes, a, &operands[1]),
            Float::Resize => self.resize(a, format()),
            Float::FromInteger(sign) => self.integer_to_float(a, sign, format()),
            Float::ToInteger(sign) => self.float_to_integer(a, sign, width),
        }
    }

    fn float_add(&mut self, a: &Bits, b: &Bits, format: Format) -> Bits {
        let swap = self.less("swap", &a.without_top_bit(), &b.without_top_bit(), Sign::Unsigned);
        let (x, y) = (self.unpack(a), self.unpack(b));
        let (sum, mut zeros) = self.aligned_sum(&x, &y, &swap, format.exponent);
        if format.has_subnormals {
            // A subnormal sum stops short of being normalised, at exponent 1.
            let room = self.add_constant("room", &sum.exponent.low(format.exponent + 1), -1);
            let is_short = self.less("is_short", &room, &zeros.zero_extend(room.width()), Sign::Unsigned);
            zeros = self.select("places", &is_short, &room.low(zeros.width()), &zeros);
        }
        let sum = self.shift_up(sum, &zeros);
        self.round_in_place(sum, format)
    }

    /// The sum before it is normalised, and its leading zeros. `swap` says that `y` has the larger
    /// magnitude, and the difference of the exponents fits `distance_bits`.
    fn aligned_sum(&mut self, x: &Number, y: &Number, swap: &Bits, distance_bits: usize) -> (Number, Bits) {
        let (x_exponent, y_exponent) = (x.exponent.low(distance_bits), y.exponent.low(distance_bits));
        let x_lead = self.subtract("lead", &x_exponent, &y_exponent);
        let y_lead = self.subtract("lead", &y_exponent, &x_exponent);
        let distance = self.select("distance", swap, &y_lead, &x_lead);
        let exponent = self.select("exponent", swap, &y.exponent, &x.exponent);
        let larger = self.select("larger", swap, &y.significand, &x.significand);
        let has_zero = self.gate("has_zero", "#0 | #1", &[&x.is_zero, &y.is_zero]);
        let smaller = self.gate(
            "smaller",
            "(#0 & #1 | ~#0 & #2) & ~#3",
            &[swap, &x.significand, &y.significand, &has_zero],
        );

        let width = larger.width() + GUARD_BITS + 1;
        let aligned = self.shift_right_sticky("aligned", &smaller.shifted_up(GUARD_BITS), &distance);
        let opposed = self.gate("opposed", "#0 ^ #1", &[&x.sign, &y.sign]);
        let addend = self.gate("addend", "#0 ^ #1", &[&aligned.zero_extend(width), &opposed]);
        let larger = larger.shifted_up(GUARD_BITS).zero_extend(width);
        let significand = self.add_with_carry("sum", &larger, &addend, &opposed);
        let zeros = self.leading_zeros(&significand);

        let both_zero = self.gate("both_zero", "#0 & #1", &[&x.is_zero, &y.is_zero]);
        let is_zero = self.gate("is_zero", "#0 | #1", &[&zeros.all, &both_zero]);
        let sign = self.select("sign", swap, &y.sign, &x.sign);
        let undefined = self.gate("undefined", "#0 & #1 & #2", &[&x.is_infinite, &y.is_infinite, &opposed]);
        let is_infinite = self.gate("is_infinite", "#0 | #1", &[&x.is_infinite, &y.is_infinite]);
        let sum = Number {
            sign: self.gate("sign", "#0 & ~(#1 & #2 & ~#3)", &[&sign, &is_zero, &opposed, &is_infinite]),
            exponent: self.add_constant("exponent", &exponent, 1),
            significand,
            is_zero,
            is_infinite,
            is_nan: self.gate("is_nan", "#0 | #1 | #2", &[&x.is_nan, &y.is_nan, &undefined]),
        };
        (sum, zeros.count)
    }

    /// It has at most one leading zero.
    fn exact_product(&mut self, a: &Bits, b: &Bits, format: Format) -> Number {
        let (x, y) = (self.unpack_normalised(a), self.unpack_normalised(b));
        let exponents = self.add("exponents", &x.exponent, &y.exponent);
        let is_zero = self.gate("is_zero", "#0 | #1", &[&x.is_zero, &y.is_zero]);
        let is_infinite = self.gate("is_infinite", "#0 | #1", &[&x.is_infinite, &y.is_infinite]);
        Number {
            sign: self.gate("sign", "#0 ^ #1", &[&x.sign, &y.sign]),
            exponent: self.add_constant("exponent", &exponents, 1 - format.bias()),
            significand: self.multiply(
                &x.significand,
                &y.significand,
                Sign::Unsigned,
                2 * (format.fraction + 1),
            ),
            is_nan: self.gate("is_nan", "#0 | #1 | #2 & #3", &[&x.is_nan, &y.is_nan, &is_zero, &is_infinite]),
            is_zero,
            is_infinite,
        }
    }

    fn fma(&mut self, a: &Bits, b: &Bits, c: &Bits, format: Format) -> Bits {
        let product = self.exact_product(a, b, format);
        let is_low = self.gate("is_low", "~#0", &[&product.significand.top_bit()]);
        let product = self.shift_up(product, &is_low);
        let mut addend = self.unpack_normalised(c);
        addend.significand = addend.significand.top(product.significand.width());

        let [product_key, addend_key] = [&product, &addend].map(|number| {
            let is_positive = self.gate("is_positive", "~#0", &[&number.exponent.top_bit()]);
            let counts = self.gate("counts", "~#0", &[&number.is_zero]);
            let exponent = number.exponent.without_top_bit();
            Bits::join([&number.significand, &exponent, &is_positive, &counts, &number.is_infinite])
        });
        let swap = self.less("swap", &product_key, &addend_key, Sign::Unsigned);
        let (sum, zeros) = self.aligned_sum(&product, &addend, &swap, format.wide_exponent());
        let sum = self.shift_up(sum, &zeros);
        self.round(sum, format)
    }

    fn float_divide(&mut self, a: &Bits, b: &Bits, format: Format) -> Bits {
        let (x, y) = (self.unpack_normalised(a), self.unpack_normalised(b));
        let division = self.divide_fractions(&x.significand, &y.significand, format.fraction + 3);
        let is_inexact = self.any("is_inexact", &division.remainder);
        let lead = self.subtract("lead", &x.exponent, &y.exponent);
        let is_zero = self.gate("is_zero", "#0 | #1", &[&x.is_zero, &y.is_infinite]);
        let is_infinite = self.gate("is_infinite", "#0 | #1", &[&x.is_infinite, &y.is_zero]);
        let quotient = Number {
            sign: self.gate("sign", "#0 ^ #1", &[&x.sign, &y.sign]),
            exponent: self.add_constant("exponent", &lead, format.bias()),
            significand: Bits::join([&is_inexact, &division.quotient]),
            is_nan: self.gate("is_nan", "#0 | #1 | #2 & #3", &[&x.is_nan, &y.is_nan, &is_zero, &is_infinite]),
            is_zero,
            is_infinite,
        };
        let quotient = self.shift_up_once(quotient, format);
        self.round(quotient, format)
    }

    fn float_sqrt(&mut self, a: &Bits, format: Format) -> Bits {
        let x = self.unpack_normalised(a);
        let doubled = self.add_constant("exponent", &x.exponent, format.bias());
        let digits = x.significand.width();
        let (odd, even) = (x.significand.shifted_up(1), x.significand.zero_extend(digits + 1));
        let radicand = self.select("radicand", &doubled.bit(0), &odd, &even);
        let root = self.square_root(&radicand.top(2 * (digits + 1)));
        let is_inexact = self.any("is_inexact", &root.remainder);
        let root = Number {
            exponent: doubled.above(1).zero_extend(format.wide_exponent()),
            significand: Bits::join([&is_inexact, &root.quotient]),
            is_nan: self.gate("is_nan", "#0 | #1 & ~#2", &[&x.is_nan, &x.sign, &x.is_zero]),
            ..x
        };
        self.round_in_place(root, format)
    }

    fn float_compare(&mut self, outcomes: FloatCompare, a: &Bits, b: &Bits) -> Bits {
        let (x, y) = (self.unpack(a), self.unpack(b));
        let is_nearer = self.less("is_nearer", &a.without_top_bit(), &b.without_top_bit(), Sign::Unsigned);
        let is_same = self.equal("is_same", a, b);
        let is_equal = self.gate("is_equal", "#0 | #1 & #2", &[&is_same, &x.is_zero, &y.is_zero]);
        let is_less = self.gate("is_less", "#0 != #1 ? #0 : #0 ^ #2", &[&x.sign, &y.sign, &is_nearer]);
        let [unordered, equal, less, greater] =
            [outcomes.unordered, outcomes.equal, outcomes.less, outcomes.greater].map(u8::from);
        let expression =
            format!("#0 | #1 ? 1'b{unordered} : #2 ? 1'b{equal} : #3 ? 1'b{less} : 1'b{greater}");
        self.gate("holds", &expression, &[&x.is_nan, &y.is_nan, &is_equal, &is_less])
    }

    fn resize(&mut self, a: &Bits, to: Format) -> Bits {
        let from = Format::of_width(a.width());
        let mut number = self.unpack_normalised(a);
        let width = from.wide_exponent().max(to.wide_exponent());
        number.exponent = self.rebias(&number.exponent, to.bias() - from.bias(), width);
        if to.exponent > from.exponent { self.round_in_place(number, to) } else { self.round(number, to) }
    }

    fn integer_to_float(&mut self, a: &Bits, sign: Sign, format: Format) -> Bits {
        let magnitude = self.negate_if("magnitude", a, &a.fill(sign));
        let zeros = self.leading_zeros(&magnitude);
        let exponent_bits = format.exponent.max(bits_for(a.width())) + 2;
        let number = Number {
            sign: a.fill(sign),
            exponent: Bits::constant(format.bias() + a.width() as i64 - 1, exponent_bits),
            significand: magnitude,
            is_zero: zeros.all,
            is_infinite: Bits::zeros(1),
            is_nan: Bits::zeros(1),
        };
        let number = self.shift_up(number, &zeros.count);
        self.round_in_place(number, format)
    }

    fn float_to_integer(&mut self, a: &Bits, sign: Sign, width: usize) -> Bits {
        let format = Format::of_width(a.width());
        let x = self.unpack(a);
        let digits = width - usize::from(sign == Sign::Signed);
        let exponent_bits = format.exponent.max(bits_for(width)) + 2;
        let largest = Bits::constant(format.bias() + digits as i64 - 1, exponent_bits);
        let places = self.subtract("places", &largest, &x.exponent.zero_extend(exponent_bits));
        let magnitude = if digits == 0 {
            Bits::default()
        } else {
            self.shift_right(
                "magnitude",
                &x.significand.top(digits),
                &places.without_top_bit(),
                Sign::Unsigned,
            )
        };
        let saturates = self.gate("saturates", "#0 | #1", &[&places.top_bit(), &x.is_infinite]);
        if sign == Sign::Unsigned {
            return self.gate(
                "integer",
                "(#0 | #1) & ~(#2 | #3)",
                &[&magnitude, &saturates, &x.sign, &x.is_nan],
            );
        }
        // Inverted but not incremented, the largest magnitude is the least integer.
        let flip = self.gate("flip", "#0 & ~#1", &[&x.sign, &x.is_nan]);
        let carry = self.gate("carry", "#0 & ~#1", &[&x.sign, &saturates]);
        let limit = Bits::join([&saturates.repeat(digits), &Bits::zeros(1)]);
        let operands = [&magnitude.zero_extend(width), &limit, &x.is_nan, &flip];
        let inverted = self.gate("inverted", "(#0 | #1) & ~#2 ^ #3", &operands);
        self.increment_if("integer", &inverted, &carry)
    }
}
