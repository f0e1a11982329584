//! LLVM's float intrinsics. Those that only move bits are integer logic, which is far smaller.

use weir_ir::{Binary, Compare, Float, FloatCompare, OpKind, Sign, Value, ones};

use super::emit::Emitter;

const LESS: u32 = 0b0100;
const UNORDERED: u32 = 0b1000;

/// The bits of a format's fraction.
fn fraction_bits(width: u32) -> u32 {
    match width {
        16 => 10,
        32 => 23,
        _ => 52,
    }
}

fn infinity(width: u32) -> u64 {
    (1u64 << (width - 1)) - (1 << fraction_bits(width))
}

/// The magnitude of 2 to the power of `exponent`.
fn power_of_two(exponent: i32, width: u32) -> u64 {
    let bias = (infinity(width) >> fraction_bits(width)) / 2;
    bias.wrapping_add_signed(exponent.into()) << fraction_bits(width)
}

impl Emitter {
    /// One lane of the intrinsic whose name has these words. Its result has `width` bits.
    pub fn float_intrinsic(&mut self, words: &[&str], args: &[Value], width: u32) -> Option<Value> {
        Some(match (words, args) {
            (["sqrt", ..], [_]) => self.float(Float::Sqrt, args),
            (["fma", ..], [_, _, _]) => self.float(Float::Fma, args),
            (["fabs", ..], &[a]) => self.binary_with(Binary::And, a, ones(width - 1)),
            (["canonicalize", ..], &[a]) => a,
            (["copysign", ..], &[a, b]) => {
                let parts = [self.magnitude(a), self.top_bit(b)];
                self.concat(&parts)
            }
            ([name @ ("minnum" | "maxnum" | "minimum" | "maximum"), ..], &[a, b]) => {
                let (low, high) = if name.starts_with("min") { (b, a) } else { (a, b) };
                let b_is_better = self.compare_floats(LESS, low, high);
                let decisive = if name.ends_with("num") { a } else { b };
                let is_nan = self.is_nan(decisive);
                let take_b = self.or(b_is_better, is_nan);
                self.select(take_b, b, a)
            }
            (
                [name @ ("floor" | "ceil" | "trunc" | "round" | "rint" | "nearbyint" | "roundeven"), ..],
                &[a],
            ) => self.round(name, a),
            ([name @ ("lround" | "llround" | "lrint" | "llrint"), ..], &[a]) => {
                let whole = self.round(name.trim_start_matches('l'), a);
                self.op(OpKind::Float(Float::ToInteger(Sign::Signed)), &[whole], width)
            }
            (["fptosi", "sat", ..], [_]) => {
                self.op(OpKind::Float(Float::ToInteger(Sign::Signed)), args, width)
            }
            (["fptoui", "sat", ..], [_]) => {
                self.op(OpKind::Float(Float::ToInteger(Sign::Unsigned)), args, width)
            }
            (["convert", "to" | "from", "fp16", ..], [_]) => {
                self.op(OpKind::Float(Float::Resize), args, width)
            }
            (["is", "fpclass", ..], &[a, classes]) => self.is_in_classes(a, self.known(classes)?),
            (["powi", ..], &[a, exponent]) => self.integer_power(a, self.known(exponent)? as i32),
            _ => return None,
        })
    }

    /// By LLVM's predicate.
    pub fn compare_floats(&mut self, predicate: u32, a: Value, b: Value) -> Value {
        let [equal, greater, less, unordered] = [0, 1, 2, 3].map(|bit| predicate >> bit & 1 == 1);
        self.float(Float::Compare(FloatCompare { less, equal, greater, unordered }), &[a, b])
    }

    pub fn negate_float(&mut self, a: Value) -> Value {
        self.binary_with(Binary::Xor, a, 1u64 << (self.width(a) - 1))
    }

    fn magnitude(&mut self, a: Value) -> Value {
        self.extract(a, 0, self.width(a) - 1)
    }

    fn is_nan(&mut self, a: Value) -> Value {
        self.compare_floats(UNORDERED, a, a)
    }

    fn below(&mut self, magnitude: Value, limit: u64) -> Value {
        self.compare_with(Compare::Less(Sign::Unsigned), magnitude, limit)
    }

    /// To a whole number, the way that C's function of that name does.
    fn round(&mut self, name: &str, a: Value) -> Value {
        let (width, fraction) = (self.width(a), fraction_bits(self.width(a)));
        let (magnitude, negative) = (self.magnitude(a), self.top_bit(a));
        let (one, half) = (power_of_two(0, width), power_of_two(-1, width));

        // From 1 upwards, a carry out of the fraction's bits lands in the exponent as it should.
        let exponent = self.extract(a, fraction, width - 1 - fraction);
        let whole_bits = self.binary_with(Binary::Sub, exponent, one >> fraction);
        let all = self.constant(ones(fraction), width - 1);
        let dropped = self.binary(Binary::ShiftRight(Sign::Unsigned), all, whole_bits);
        let under_half = self.binary_with(Binary::ShiftRight(Sign::Unsigned), dropped, 1u8);
        let (kept, zero) = (self.not(dropped), self.constant(0u8, width - 1));
        let (addend, small_limit, away) = match name {
            "floor" | "ceil" => {
                let away = if name == "floor" { negative } else { self.not(negative) };
                let least = if width == 32 { 1 << fraction } else { 1 };
                (self.select(away, dropped, zero), least, away)
            }
            "trunc" => (zero, one, self.truth(false)),
            "round" => (self.binary(Binary::Xor, dropped, under_half), half, self.truth(true)),
            _ => {
                let unit = self.binary_with(Binary::Add, dropped, 1u8);
                let last = self.and(magnitude, unit);
                let odd = self.compare(Compare::NotEqual, last, zero);
                let exactly_half = self.binary(Binary::Xor, dropped, under_half);
                (self.select(odd, exactly_half, under_half), half + 1, self.truth(true))
            }
        };
        let raised = self.binary(Binary::Add, magnitude, addend);
        let large = self.and(raised, kept);

        let (tiny, is_small, one) =
            (self.below(magnitude, small_limit), self.below(magnitude, one), self.constant(one, width - 1));
        let not_tiny = self.not(tiny);
        let becomes_one = self.and(away, not_tiny);
        let small = self.select(becomes_one, one, zero);
        let rounded = self.select(is_small, small, large);
        self.concat(&[rounded, negative])
    }

    /// The classes, from bit 0: signalling and quiet NaN, then negative infinity, normal, subnormal
    /// and zero, then the positive ones in reverse.
    fn is_in_classes(&mut self, a: Value, classes: u64) -> Value {
        let (width, magnitude, negative) = (self.width(a), self.magnitude(a), self.top_bit(a));
        let (normal, infinite) = (1 << fraction_bits(width), infinity(width));
        let bit = |this: &mut Self, position: u32| this.truth(classes >> position & 1 == 1);
        let mut found = bit(self, 1);
        let ranges = [
            (infinite + normal / 2, 0, 0),
            (infinite + 1, 2, 9),
            (infinite, 3, 8),
            (normal, 4, 7),
            (1, 5, 6),
        ];
        for (limit, if_negative, if_positive) in ranges {
            let (if_negative, if_positive) = (bit(self, if_negative), bit(self, if_positive));
            let (within, listed) =
                (self.below(magnitude, limit), self.select(negative, if_negative, if_positive));
            found = self.select(within, listed, found);
        }
        found
    }

    fn integer_power(&mut self, a: Value, exponent: i32) -> Value {
        let one = self.constant(power_of_two(0, self.width(a)), self.width(a));
        let mut power = if exponent == 0 { one } else { a };
        for position in (0..exponent.unsigned_abs().checked_ilog2().unwrap_or(0)).rev() {
            power = self.float(Float::Multiply, &[power, power]);
            if exponent.unsigned_abs() >> position & 1 == 1 {
                power = self.float(Float::Multiply, &[power, a]);
            }
        }
        if exponent < 0 { self.float(Float::Divide, &[one, power]) } else { power }
    }
}
