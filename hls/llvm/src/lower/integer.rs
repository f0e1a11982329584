//! LLVM's integer intrinsics, from simpler operations.

use weir_ir::{Binary, Compare, OpKind, Sign, Unary, Value, ones};

use super::emit::Emitter;

/// Splits `sadd`, `umin` and the like.
fn signed_name(name: &str) -> Option<(Sign, &str)> {
    let signed = name.strip_prefix('s').map(|rest| (Sign::Signed, rest));
    signed.or_else(|| Some((Sign::Unsigned, name.strip_prefix('u')?)))
}

impl Emitter {
    /// One lane of the intrinsic whose name has these words. Its result has `width` bits.
    pub fn integer_intrinsic(&mut self, words: &[&str], args: &[Value], width: u32) -> Option<Value> {
        Some(match (words, args) {
            (["abs", ..], &[a, _]) => {
                let (zero, negative) = (self.constant(0u8, width), self.top_bit(a));
                let negated = self.binary(Binary::Sub, zero, a);
                self.select(negative, negated, a)
            }
            (["ctpop", ..], &[a]) => self.op(OpKind::Unary(Unary::CountOnes), &[a], width),
            (["ctlz", ..], &[a, _]) => self.op(OpKind::Unary(Unary::LeadingZeros), &[a], width),
            (["cttz", ..], &[a, _]) => {
                let reversed = self.reverse(a, 1);
                self.op(OpKind::Unary(Unary::LeadingZeros), &[reversed], width)
            }
            (["bitreverse", ..], &[a]) => self.reverse(a, 1),
            (["bswap", ..], &[a]) => self.reverse(a, 8),
            ([name @ ("fshl" | "fshr"), ..], &[high, low, distance]) => {
                let both = self.concat(&[low, high]);
                let distance = self.binary_with(Binary::Remainder(Sign::Unsigned), distance, width);
                let (shift, kept) = if *name == "fshl" {
                    (Binary::ShiftLeft, width)
                } else {
                    (Binary::ShiftRight(Sign::Unsigned), 0)
                };
                let shifted = self.binary(shift, both, distance);
                self.extract(shifted, kept, width)
            }
            ([name, rest @ ..], &[a, b]) => match (signed_name(name)?, rest) {
                ((sign, "min"), _) => self.extreme(sign, false, a, b),
                ((sign, "max"), _) => self.extreme(sign, true, a, b),
                ((sign, "cmp"), _) => {
                    let (less, differ) =
                        (self.compare(Compare::Less(sign), a, b), self.compare(Compare::NotEqual, a, b));
                    let order = self.concat(&[differ, less]);
                    self.resize(order, Sign::Signed, width)
                }
                (_, ["sat", ..]) => {
                    let (sign, _) = signed_name(name)?;
                    let (exact, [wrapped, overflows]) = self.checked(name, a, b)?;
                    let negative = if *name == "uadd" { self.truth(false) } else { self.top_bit(exact) };
                    let top = self.constant(ones(width - u32::from(sign == Sign::Signed)), width);
                    let bottom = self.not(top);
                    let limit = self.select(negative, bottom, top);
                    self.select(overflows, limit, wrapped)
                }
                _ => return None,
            },
            _ => return None,
        })
    }

    pub fn extreme(&mut self, sign: Sign, greatest: bool, a: Value, b: Value) -> Value {
        let less = self.compare(Compare::Less(sign), a, b);
        if greatest { self.select(less, b, a) } else { self.select(less, a, b) }
    }

    /// `sadd`, `umul` and the like: the exact result, then the wrapped one and whether they differ.
    pub fn checked(&mut self, name: &str, a: Value, b: Value) -> Option<(Value, [Value; 2])> {
        let ((sign, operation), width) = (signed_name(name)?, self.width(a));
        let exact = if operation == "mul" {
            self.op(OpKind::Multiply(sign), &[a, b], 2 * width)
        } else {
            let op =
                [("add", Binary::Add), ("sub", Binary::Sub)].into_iter().find(|&(is, _)| is == operation)?.1;
            let [a, b] = [a, b].map(|narrow| self.resize(narrow, sign, width + 1));
            self.binary(op, a, b)
        };
        let wrapped = self.extract(exact, 0, width);
        let widened = self.resize(wrapped, sign, self.width(exact));
        Some((exact, [wrapped, self.compare(Compare::NotEqual, exact, widened)]))
    }

    fn reverse(&mut self, a: Value, unit: u32) -> Value {
        let parts: Vec<_> =
            (0..self.width(a) / unit).rev().map(|at| self.extract(a, at * unit, unit)).collect();
        self.concat(&parts)
    }

    /// The option at `index`, through a tree of selects. Past the end it is any of them.
    pub fn choose(&mut self, index: Value, options: &[Value]) -> Value {
        let mut level = options.to_vec();
        for position in 0..self.width(index) {
            if level.len() == 1 {
                break;
            }
            let odd = self.extract(index, position, 1);
            level = level.chunks(2).map(|pair| self.select(odd, pair[pair.len() - 1], pair[0])).collect();
        }
        level[0]
    }
}
