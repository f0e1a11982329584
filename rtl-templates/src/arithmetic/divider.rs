//! Division and square root, one bit of the result at a time.

use weir_ir::Sign;

use super::bits::Bits;
use super::datapath::Datapath;

pub struct Division {
    pub quotient: Bits,
    pub remainder: Bits,
}

impl Datapath<'_> {
    pub fn divide(&mut self, a: &Bits, b: &Bits, sign: Sign) -> Division {
        let width = a.width();
        let dividend = self.negate_if("dividend", a, &a.fill(sign));
        let divisor = self.negate_if("divisor", b, &b.fill(sign));

        // Early remainders are short, so of the divisor's upper bits it only matters whether one is set.
        let mut set_from = vec![Bits::zeros(1); width + 1];
        for low in (1..width).rev() {
            let high = width.min(low + (1 << low.trailing_zeros()));
            set_from[low] = self.any("upper", &Bits::join([&divisor.slice(low..high), &set_from[high]]));
        }

        let mut division = Division { quotient: Bits::default(), remainder: Bits::default() };
        for (length, has_upper) in set_from.iter().enumerate().skip(1) {
            let partial = Bits::join([&dividend.bit(width - length), &division.remainder]);
            let shortened = Bits::join([&divisor.low(length), has_upper]);
            division = self.next_digit(&division.quotient, &partial, &shortened);
        }
        if sign == Sign::Signed {
            let is_negative = self.gate("is_negative", "#0 ^ #1", &[&a.top_bit(), &b.top_bit()]);
            division.quotient = self.negate_if("quotient", &division.quotient, &is_negative);
            division.remainder = self.negate_if("remainder", &division.remainder, &a.top_bit());
        }
        division
    }

    /// The first `digits` bits of `a / b`, from the units down. The top bits of both are set.
    pub fn divide_fractions(&mut self, a: &Bits, b: &Bits, digits: usize) -> Division {
        let mut division = self.next_digit(&Bits::default(), a, b);
        for _ in 1..digits {
            division = self.next_digit(&division.quotient, &division.remainder.shifted_up(1), b);
            division.remainder = division.remainder.low(b.width());
        }
        division
    }

    /// The root as the quotient. The width of `a` is even.
    pub fn square_root(&mut self, a: &Bits) -> Division {
        let mut root = Division { quotient: Bits::default(), remainder: Bits::default() };
        for low in (0..a.width()).step_by(2).rev() {
            let partial = Bits::join([&a.slice(low..low + 2), &root.remainder]);
            let trial = Bits::join([&Bits::constant(1, 2), &root.quotient]);
            root = self.next_digit(&root.quotient, &partial, &trial);
            root.remainder = root.remainder.low(root.quotient.width() + 1);
        }
        root
    }

    /// Takes `amount` from `partial` if it fits, and appends to `quotient` whether it did.
    fn next_digit(&mut self, quotient: &Bits, partial: &Bits, amount: &Bits) -> Division {
        let width = partial.width().max(amount.significant_width()) + 1;
        let difference = self.subtract("trial", &partial.zero_extend(width), &amount.zero_extend(width));
        let borrow = difference.top_bit();
        let digit = self.gate("digit", "~#0", &[&borrow]);
        Division {
            quotient: Bits::join([&digit, quotient]),
            remainder: self.select("remainder", &borrow, partial, &difference.low(partial.width())),
        }
    }
}
