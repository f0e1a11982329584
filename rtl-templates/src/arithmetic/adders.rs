//! Carry chains, cut into pieces where one would miss the clock.

use weir_boards::Logic;
use weir_ir::{Compare, Sign};

use super::bits::{Bit, Bits, ZERO, bits_for};
use super::datapath::Datapath;

impl Datapath<'_> {
    /// Wraps, as all here do: operands and result have one width.
    pub fn add(&mut self, name: &'static str, a: &Bits, b: &Bits) -> Bits {
        let width = a.width();
        // Below the lowest bit of either there is nothing to add, and above both only a carry.
        let low = a.low_zeros().max(b.low_zeros());
        let high = width.min(a.significant_width().max(b.significant_width()) + 1).max(low);
        let untouched = if a.low_zeros() == low { b.low(low) } else { a.low(low) };
        let sum = self.chain(name, "#0 + #1", &a.slice(low..high), &b.slice(low..high), &Bits::zeros(1));
        Bits::join([&untouched, &sum]).zero_extend(width)
    }

    pub fn add_with_carry(&mut self, name: &'static str, a: &Bits, b: &Bits, carry: &Bits) -> Bits {
        self.chain(name, "#0 + #1", a, b, carry)
    }

    pub fn add_constant(&mut self, name: &'static str, a: &Bits, constant: i64) -> Bits {
        self.add(name, a, &Bits::constant(constant, a.width()))
    }

    pub fn increment_if(&mut self, name: &'static str, a: &Bits, condition: &Bits) -> Bits {
        self.add(name, a, &condition.zero_extend(a.width()))
    }

    pub fn subtract(&mut self, name: &'static str, a: &Bits, b: &Bits) -> Bits {
        self.chain(name, "#0 - #1", a, b, &Bits::zeros(1))
    }

    pub fn negate_if(&mut self, name: &'static str, a: &Bits, condition: &Bits) -> Bits {
        if condition.is_zero() {
            return a.clone();
        }
        let inverted = self.gate("inverted", "#0 ^ #1", &[a, condition]);
        self.increment_if(name, &inverted, condition)
    }

    /// `carry` is a borrow where `expression` subtracts.
    fn chain(&mut self, name: &'static str, expression: &str, a: &Bits, b: &Bits, carry: &Bits) -> Bits {
        let width = a.width();
        let pieces = (1..width).find(|&pieces| self.fits(Logic::Add, width.div_ceil(pieces))).unwrap_or(1);
        let piece = width.div_ceil(pieces).max(1);
        let mut carry = carry.clone();
        let mut result = Bits::default();
        for low in (0..width).step_by(piece) {
            let (a, b) = (a.slice(low..low + piece), b.slice(low..low + piece));
            // A carry enters through one more position below, so that this stays a single adder.
            let entry = if carry.is_zero() { Bits::default() } else { carry };
            let beside = if expression.contains('+') { entry.clone() } else { Bits::zeros(entry.width()) };
            let total = entry.width() + a.width() + usize::from(low + piece < width);
            let left = Bits::join([&beside, &a]).zero_extend(total);
            let right = Bits::join([&entry, &b]).zero_extend(total);
            let sum = self.step(name, total, expression, &[&left, &right], self.cost(Logic::Add, a.width()));
            result.0.extend(sum.above(entry.width()).low(a.width()).0);
            carry = sum.top_bit();
        }
        result
    }

    /// The sum of `terms`, all of one width, as a tree.
    pub fn sum(&mut self, terms: Vec<Bits>) -> Bits {
        let mut rows: Vec<Bits> = Vec::new();
        for term in terms {
            let is_apart = |row: &&mut Bits| row.0.iter().zip(&term.0).all(|(&a, &b)| a == ZERO || b == ZERO);
            match rows.iter_mut().find(is_apart) {
                Some(row) => {
                    row.0.iter_mut().zip(term.0).filter(|(bit, _)| **bit == ZERO).for_each(|(a, b)| *a = b)
                }
                None => rows.push(term),
            }
        }
        // Neighbours overlap most, which keeps the adders short.
        rows.sort_by_key(|row| std::cmp::Reverse(row.low_zeros()));
        while rows.len() > 1 {
            let add_pair = |pair: &[Bits]| match pair {
                [a, b] => self.add("sum", a, b),
                _ => pair[0].clone(),
            };
            rows = rows.chunks(2).map(add_pair).collect();
        }
        rows.swap_remove(0)
    }

    pub fn count_ones(&mut self, a: &Bits) -> Bits {
        match a.width() {
            1 => a.clone(),
            2 | 3 => {
                let [x, y, z] = [0, 1, 2].map(|index| a.zero_extend(3).bit(index));
                let odd = self.gate("odd", "#0 ^ #1 ^ #2", &[&x, &y, &z]);
                let two = self.gate("two", "#0 & #1 | #2 & (#0 | #1)", &[&x, &y, &z]);
                Bits::join([&odd, &two])
            }
            width => {
                // One bit enters as the carry.
                let rest = a.above(1);
                let low = self.count_ones(&rest.low(width / 2)).zero_extend(bits_for(width));
                let high = self.count_ones(&rest.above(width / 2)).zero_extend(bits_for(width));
                self.add_with_carry("ones", &low, &high, &a.bit(0))
            }
        }
    }

    pub fn compare(&mut self, compare: Compare, a: &Bits, b: &Bits) -> Bits {
        let opposite = match compare {
            Compare::Equal => return self.equal("equal", a, b),
            Compare::Less(sign) => return self.less("less", a, b, sign),
            Compare::NotEqual => self.equal("equal", a, b),
            Compare::LessOrEqual(sign) => self.less("greater", b, a, sign),
        };
        self.gate("holds", "~#0", &[&opposite])
    }

    pub fn equal(&mut self, name: &'static str, a: &Bits, b: &Bits) -> Bits {
        if self.fits(Logic::Equal, a.width()) {
            return self.step(name, 1, "#0 == #1", &[a, b], self.cost(Logic::Equal, a.width()));
        }
        let quarter = a.width().div_ceil(4);
        let piece = |bits: &[Bit]| Bits(bits.to_vec());
        let pairs = a.0.chunks(quarter).zip(b.0.chunks(quarter));
        let parts: Vec<Bits> = pairs.map(|(a, b)| self.equal(name, &piece(a), &piece(b))).collect();
        self.all(name, &Bits::join(&parts))
    }

    pub fn less(&mut self, name: &'static str, a: &Bits, b: &Bits, sign: Sign) -> Bits {
        let width = a.width();
        if self.fits(Logic::Add, width) {
            // The borrow of a subtraction: synthesis builds `<` with an equality test beside it.
            let operands = [&a.extend(sign, width + 1), &b.extend(sign, width + 1)];
            return self.step(name, width + 1, "#0 - #1", &operands, self.cost(Logic::Add, width)).top_bit();
        }
        let half = width / 2;
        let low = self.less(name, &a.low(half), &b.low(half), Sign::Unsigned);
        let high = self.less(name, &a.above(half), &b.above(half), sign);
        let tie = self.equal("tie", &a.above(half), &b.above(half));
        self.select(name, &tie, &low, &high)
    }
}
