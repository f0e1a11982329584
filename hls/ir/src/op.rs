//! Operations. Each defines one value, of no bits where it has only an effect.

use cranelift_entity::entity_impl;
use num_bigint::BigUint;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::{Access, ChannelId, MemoryId, Span};

/// An operation, and the bit vector that it defines.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Op {
    pub kind: OpKind,
    pub args: SmallVec<[Value; 3]>,
    /// Of the result, in bits.
    pub width: u32,
    pub no_wrap: NoWrap,
    pub span: Span,
    /// The source variable that holds the result.
    pub name: Option<String>,
}

/// What the source promises of an add, subtract, multiply or left shift. Where a promise is
/// broken the result has no bearing on any effect, so a pass may give any value instead.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct NoWrap {
    pub signed: bool,
    pub unsigned: bool,
}

/// The comment on each kind lists its arguments. Every pure operation is total.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum OpKind {
    Const(BigUint),
    /// The kernel's argument of that index.
    Param(u32),
    Launch(Launch),
    /// Only in a kernel that is still `per_work_item`, as are `LocalId`, `GlobalId` and `Barrier`.
    GroupId(u8),
    LocalId(u8),
    /// Includes the offset.
    GlobalId(u8),
    /// A loop's counter, carried value or result. Its loop defines it, and it stands in no body.
    FromLoop,
    /// `a`
    Unary(Unary),
    /// `a, b`, both as wide as the result, but for a shift's `b`, which has any width.
    Binary(Binary),
    /// `a, b`. The result may have any width: it is the low bits of the exact product of `a` and
    /// `b`, which have any widths too.
    Multiply(Sign),
    /// `a, b` of one width; one bit results.
    Compare(Compare),
    /// `condition, if_true, if_false`
    Select,
    /// `a`, narrower than the result.
    Extend(Sign),
    /// `a`: its bits from `low` upwards. Also serves to truncate.
    Extract {
        low: u32,
    },
    /// The parts, least significant first.
    Concat,
    Float(Float),
    /// `index`: that entry, or 0 past the end. A ROM that is built from logic.
    Table(Vec<BigUint>),
    /// `a`, through a register that no pass may remove.
    Register,
    /// `enable, address`. Little-endian, a whole number of bytes. Not enabled, it gives any value.
    Load(Access),
    /// `enable, address, data`. An enable of n bits splits the data into n equal lanes of bytes.
    Store(Access),
    /// Which copy of a memory this iteration uses. It stands in the loop that holds the memory
    /// `fresh`, and only after memories are mapped. Any number below `Memory::copies` is right.
    CopyIndex(MemoryId),
    /// `enable`
    Barrier {
        global: bool,
    },
    /// `enable`. Keeps accesses and channel operations on their side of it.
    Fence,
    /// `enable`. Without `blocking`, one more bit on top says whether there was a value.
    ChannelRead {
        channel: ChannelId,
        blocking: bool,
    },
    /// `enable, data`. Without `blocking`, one bit results: whether there was room.
    ChannelWrite {
        channel: ChannelId,
        blocking: bool,
    },
    /// `enable`, then the values that the `printf` format takes.
    Print {
        format: Vec<u8>,
    },
    /// `enable`. Ends the run with an error.
    Trap,
}

impl OpKind {
    /// Whether the result depends on the arguments alone, so that the operation may be moved,
    /// shared or dropped.
    pub fn is_pure(&self) -> bool {
        !self.takes_enable() && !matches!(self, Self::FromLoop | Self::CopyIndex(_))
    }

    /// Whether the first argument is an enable.
    pub fn takes_enable(&self) -> bool {
        matches!(
            self,
            Self::Load(_)
                | Self::Store(_)
                | Self::Barrier { .. }
                | Self::Fence
                | Self::ChannelRead { .. }
                | Self::ChannelWrite { .. }
                | Self::Print { .. }
                | Self::Trap
        )
    }

    pub fn access(&self) -> Option<&Access> {
        match self {
            Self::Load(access) | Self::Store(access) => Some(access),
            _ => None,
        }
    }
}

/// What the host sets for one launch, by dimension. An offset has 64 bits and the others 32, as
/// group ids and local ids do; a global id has 64.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Launch {
    Dimensions,
    GlobalSize(u8),
    LocalSize(u8),
    Groups(u8),
    Offset(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Sign {
    Unsigned,
    Signed,
}

/// The result is as wide as the argument. Counting zeros in 0 gives the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Unary {
    Not,
    LeadingZeros,
    CountOnes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Binary {
    Add,
    Sub,
    And,
    Or,
    Xor,
    /// A shift by the width or more leaves zeros, or copies of the sign.
    ShiftLeft,
    ShiftRight(Sign),
    /// Rounds towards zero and wraps. By zero, the quotient's magnitude is all ones.
    Divide(Sign),
    /// Has the dividend's sign. By zero, it is the dividend.
    Remainder(Sign),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Compare {
    Equal,
    NotEqual,
    Less(Sign),
    LessOrEqual(Sign),
}

/// IEEE 754 arithmetic in the format that the width names: 16, 32 or 64 bits. It rounds to nearest
/// even. At 32 bits a subnormal operand counts as zero, and a result that is subnormal after
/// rounding becomes zero, both with their sign. Every NaN result is the positive quiet NaN with no
/// payload. Negation, `fabs` and `copysign` are integer operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Float {
    Add,
    Multiply,
    Divide,
    Sqrt,
    /// `a * b + c`, rounded once.
    Fma,
    Compare(FloatCompare),
    /// To another format.
    Resize,
    /// From an integer of any width.
    FromInteger(Sign),
    /// To an integer of any width: rounds towards zero and saturates; NaN gives 0.
    ToInteger(Sign),
}

/// The outcomes for which a comparison is true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FloatCompare {
    pub less: bool,
    pub equal: bool,
    pub greater: bool,
    pub unordered: bool,
}
