//! The words that stand for operations and other choices.

use crate::Sign::{Signed, Unsigned};
use crate::{Binary, Compare, Float, OpKind, Order, Space, Unary};

/// The kinds that have nothing to say beyond their name.
pub const PLAIN_KINDS: &[(&str, OpKind)] = &[
    ("dimensions", OpKind::Launch(crate::Launch::Dimensions)),
    ("from_loop", OpKind::FromLoop),
    ("not", OpKind::Unary(Unary::Not)),
    ("clz", OpKind::Unary(Unary::LeadingZeros)),
    ("popcount", OpKind::Unary(Unary::CountOnes)),
    ("add", OpKind::Binary(Binary::Add)),
    ("sub", OpKind::Binary(Binary::Sub)),
    ("and", OpKind::Binary(Binary::And)),
    ("or", OpKind::Binary(Binary::Or)),
    ("xor", OpKind::Binary(Binary::Xor)),
    ("shl", OpKind::Binary(Binary::ShiftLeft)),
    ("ushr", OpKind::Binary(Binary::ShiftRight(Unsigned))),
    ("sshr", OpKind::Binary(Binary::ShiftRight(Signed))),
    ("udiv", OpKind::Binary(Binary::Divide(Unsigned))),
    ("sdiv", OpKind::Binary(Binary::Divide(Signed))),
    ("urem", OpKind::Binary(Binary::Remainder(Unsigned))),
    ("srem", OpKind::Binary(Binary::Remainder(Signed))),
    ("umul", OpKind::Multiply(Unsigned)),
    ("smul", OpKind::Multiply(Signed)),
    ("eq", OpKind::Compare(Compare::Equal)),
    ("ne", OpKind::Compare(Compare::NotEqual)),
    ("ult", OpKind::Compare(Compare::Less(Unsigned))),
    ("slt", OpKind::Compare(Compare::Less(Signed))),
    ("ule", OpKind::Compare(Compare::LessOrEqual(Unsigned))),
    ("sle", OpKind::Compare(Compare::LessOrEqual(Signed))),
    ("select", OpKind::Select),
    ("zext", OpKind::Extend(Unsigned)),
    ("sext", OpKind::Extend(Signed)),
    ("concat", OpKind::Concat),
    ("fadd", OpKind::Float(Float::Add)),
    ("fmul", OpKind::Float(Float::Multiply)),
    ("fdiv", OpKind::Float(Float::Divide)),
    ("fsqrt", OpKind::Float(Float::Sqrt)),
    ("fma", OpKind::Float(Float::Fma)),
    ("fresize", OpKind::Float(Float::Resize)),
    ("utof", OpKind::Float(Float::FromInteger(Unsigned))),
    ("stof", OpKind::Float(Float::FromInteger(Signed))),
    ("ftou", OpKind::Float(Float::ToInteger(Unsigned))),
    ("ftos", OpKind::Float(Float::ToInteger(Signed))),
    ("register", OpKind::Register),
    ("barrier", OpKind::Barrier { global: false }),
    ("global_barrier", OpKind::Barrier { global: true }),
    ("fence", OpKind::Fence),
    ("trap", OpKind::Trap),
];

pub const ORDERS: &[(&str, Order)] = &[("speculative", Order::Speculative), ("volatile", Order::Volatile)];

pub const SPACES: &[(&str, Space)] =
    &[("private", Space::Private), ("local", Space::Local), ("constant", Space::Constant)];

/// The outcomes of a float comparison, in the order of their fields.
pub const OUTCOMES: [&str; 4] = ["less", "equal", "greater", "unordered"];

pub fn name_in<T: PartialEq>(names: &[(&'static str, T)], choice: &T) -> Option<&'static str> {
    names.iter().find(|(_, named)| named == choice).map(|&(name, _)| name)
}
