//! Intervals, and what each operation does to them and to low zero bits.

use std::ops::{Add, Mul, Sub};

use weir_ir::{Binary, Carried, Launch, OpKind, ParamKind, Scalar, Sign, Unary, Value};

use crate::Analysis;

/// Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub min: i128,
    pub max: i128,
}

impl Default for Range {
    fn default() -> Self {
        Self::ANY
    }
}

/// Wider values are data, not numbers to reason about.
pub(crate) const WIDEST: u32 = 64;

impl Range {
    /// No bound is known.
    pub const ANY: Self = Self { min: i128::MIN, max: i128::MAX };

    pub fn only(number: i128) -> Self {
        Self { min: number, max: number }
    }

    pub fn of_width(width: u32, sign: Sign) -> Self {
        match sign {
            _ if width > WIDEST => Self::ANY,
            Sign::Signed if width > 0 => Self { min: -(1 << (width - 1)), max: (1 << (width - 1)) - 1 },
            _ => Self::up_to((1 << width) - 1),
        }
    }

    pub(crate) fn up_to(max: i128) -> Self {
        Self { min: 0, max }
    }

    pub fn constant(self) -> Option<i128> {
        (self.min == self.max).then_some(self.min)
    }

    /// `max - min`
    pub fn spread(self) -> Option<i128> {
        self.max.checked_sub(self.min)
    }

    pub fn contains(self, other: Self) -> bool {
        self != Self::ANY && self.min <= other.min && other.max <= self.max
    }

    /// Where the two share no number the code is dead, and either is right.
    pub(crate) fn intersect(self, other: Self) -> Self {
        let both = Self { min: self.min.max(other.min), max: self.max.min(other.max) };
        if both.min <= both.max { both } else { self }
    }

    fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// The multiple of 2 to the `width` to add so that every number is one of that width and sign.
    pub(crate) fn shift_into(self, width: u32, sign: Sign) -> Option<i128> {
        let all = Self::of_width(width, sign);
        self.spread().filter(|&spread| width <= WIDEST && spread >> width == 0)?;
        let shift = -(self.min.checked_sub(all.min)? >> width << width);
        all.contains(self + Self::only(shift)).then_some(shift)
    }

    /// The numbers that the low `width` bits of these spell.
    pub(crate) fn read_as(self, width: u32, sign: Sign) -> Self {
        self.shift_into(width, sign).map_or(Self::of_width(width, sign), |shift| self + Self::only(shift))
    }

    /// The tighter of the two readings; signed when neither tells anything.
    pub(crate) fn canonical(self, width: u32) -> Self {
        let unsigned = width == 1 || self.shift_into(width, Sign::Unsigned).is_some();
        self.read_as(width, if unsigned { Sign::Unsigned } else { Sign::Signed })
    }

    fn corners(self, other: Self, combine: impl Fn(i128, i128) -> Option<i128>) -> Self {
        if self == Self::ANY || other == Self::ANY {
            return Self::ANY;
        }
        [(self.min, other.min), (self.min, other.max), (self.max, other.min), (self.max, other.max)]
            .into_iter()
            .map(|(a, b)| combine(a, b).map_or(Self::ANY, Self::only))
            .reduce(Self::union)
            .unwrap_or_default()
    }
}

impl Add for Range {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.corners(other, i128::checked_add)
    }
}

impl Sub for Range {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.corners(other, i128::checked_sub)
    }
}

impl Mul for Range {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        self.corners(other, i128::checked_mul)
    }
}

impl Analysis<'_> {
    pub(crate) fn derive_range(&self, value: Value) -> Range {
        let op = &self.kernel.ops[value];
        let width = op.width;
        if width > WIDEST || op.args.iter().any(|&arg| self.kernel.width(arg) > WIDEST) {
            return Range::ANY.canonical(width);
        }
        let arg = |index: usize, sign| self.range(op.args[index], sign);
        let unsigned = |index| arg(index, Sign::Unsigned);
        let number = |index: usize| self.ranges[op.args[index]];
        let range = match &op.kind {
            OpKind::Const(bits) => i128::try_from(bits).map_or(Range::ANY, Range::only),
            OpKind::Param(index) => match self.kernel.params[*index as usize].kind {
                ParamKind::Buffer { .. } => Range::up_to((1 << 48) - 1),
                ParamKind::Number { scalar: Scalar::Unsigned { .. }, .. } => {
                    Range::of_width(width, Sign::Unsigned)
                }
                _ => Range::ANY,
            },
            OpKind::Launch(Launch::Dimensions) => Range { min: 1, max: 3 },
            OpKind::Launch(Launch::LocalSize(_)) => Range { min: 1, max: self.largest_group() },
            OpKind::LocalId(_) => Range::up_to(self.largest_group() - 1),
            OpKind::Launch(_) | OpKind::GroupId(_) | OpKind::GlobalId(_) => {
                Range::of_width(width, Sign::Unsigned)
            }
            OpKind::CopyIndex(memory) => Range::up_to(i128::from(self.kernel.memories[*memory].copies) - 1),
            OpKind::Unary(Unary::Not) => Range::only(-1) - number(0),
            OpKind::Unary(_) => Range::up_to(width.into()),
            OpKind::Binary(Binary::Add) => number(0) + number(1),
            OpKind::Binary(Binary::Sub) => number(0) - number(1),
            OpKind::Binary(Binary::And) => Range::up_to(unsigned(0).max.min(unsigned(1).max)),
            OpKind::Binary(Binary::Or | Binary::Xor) => {
                let bits = 128 - unsigned(0).max.max(unsigned(1).max).leading_zeros();
                Range::of_width(bits, Sign::Unsigned)
            }
            OpKind::Binary(Binary::ShiftLeft) => {
                number(0).corners(unsigned(1), |a, by| a.checked_mul((by < 64).then(|| 1 << by)?))
            }
            OpKind::Binary(Binary::ShiftRight(sign)) => {
                arg(0, *sign).corners(unsigned(1), |a, by| Some(a >> by.min(127)))
            }
            OpKind::Binary(Binary::Divide(sign)) if arg(1, *sign).min > 0 => {
                arg(0, *sign).corners(arg(1, *sign), i128::checked_div)
            }
            OpKind::Binary(Binary::Remainder(sign)) => {
                let (dividend, divisor) = (arg(0, *sign).union(Range::only(0)), arg(1, *sign));
                let below = Range { min: 1 - divisor.max, max: divisor.max - 1 };
                if divisor.min > 0 { dividend.intersect(below) } else { dividend }
            }
            OpKind::Multiply(sign) => arg(0, *sign) * arg(1, *sign),
            OpKind::Select => {
                let side = |index: usize, holds| self.range_given(op.args[index], op.args[0], holds);
                side(1, true).union(side(2, false))
            }
            OpKind::Extend(sign) => arg(0, *sign),
            OpKind::Extract { low } => number(0).corners(Range::only(0), |a, _| Some(a >> low)),
            OpKind::Concat => (0..op.args.len()).rev().fold(Range::only(0), |high, index| {
                high * Range::only(1 << self.kernel.width(op.args[index])) + unsigned(index)
            }),
            OpKind::Table(entries) => {
                entries.iter().max().and_then(|max| max.try_into().ok()).map_or(Range::ANY, Range::up_to)
            }
            OpKind::Register => number(0),
            _ => Range::ANY,
        };
        let uninformative = range == Range::of_width(width, Sign::Unsigned) && !op.args.is_empty();
        if uninformative { Range::ANY } else { range }.canonical(width)
    }

    /// Where the last step of each iteration bounds the value, as with a state that is looked up or masked.
    pub(crate) fn carried_range(&self, carried: &Carried) -> Option<Range> {
        let next = Some(&self.kernel.ops[carried.next]).filter(|next| next.width <= WIDEST)?;
        let later = match next.kind {
            OpKind::Extend(sign) => Range::of_width(self.kernel.width(next.args[0]), sign),
            OpKind::Binary(Binary::And) => Range::up_to(self.kernel.constant(next.args[1])?.try_into().ok()?),
            _ => return None,
        };
        Some(later.union(self.ranges[carried.init]).canonical(next.width))
    }

    fn largest_group(&self) -> i128 {
        let attributes = &self.kernel.attributes;
        let required = attributes.required_group_size.and_then(|size| size.into_iter().max());
        required.or(attributes.max_group_size).map_or(i32::MAX.into(), i128::from)
    }

    pub(crate) fn derive_low_zeros(&self, value: Value) -> u32 {
        let op = &self.kernel.ops[value];
        let zeros = |index: usize| self.low_zeros[op.args[index]];
        let count = match &op.kind {
            OpKind::Const(bits) => bits.trailing_zeros().map_or(op.width, |zeros| zeros as u32),
            OpKind::Binary(Binary::Add | Binary::Sub | Binary::Or | Binary::Xor) => zeros(0).min(zeros(1)),
            OpKind::Binary(Binary::And) => zeros(0).max(zeros(1)),
            OpKind::Binary(Binary::ShiftLeft) => {
                zeros(0) + self.range(op.args[1], Sign::Unsigned).min.clamp(0, op.width.into()) as u32
            }
            OpKind::Binary(Binary::ShiftRight(_)) => {
                zeros(0) - self.range(op.args[1], Sign::Unsigned).max.min(zeros(0).into()) as u32
            }
            OpKind::Multiply(_) => zeros(0) + zeros(1),
            OpKind::Select => zeros(1).min(zeros(2)),
            OpKind::Extend(_) | OpKind::Register => zeros(0),
            OpKind::Extract { low } => zeros(0).saturating_sub(*low),
            OpKind::Concat => op.args.iter().rev().fold(0, |above, &part| {
                let zeros = self.low_zeros[part];
                if zeros == self.kernel.width(part) { zeros + above } else { zeros }
            }),
            _ => 0,
        };
        count.min(op.width)
    }
}
