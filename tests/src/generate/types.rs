//! The types of generated values.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub kind: Kind,
    pub bits: u32,
    pub lanes: u32,
}

pub const UCHAR: Type = Type::scalar(Kind::Unsigned, 8);
pub const USHORT: Type = Type::scalar(Kind::Unsigned, 16);
pub const UINT: Type = Type::scalar(Kind::Unsigned, 32);
pub const ULONG: Type = Type::scalar(Kind::Unsigned, 64);
pub const INT: Type = UINT.signed();
pub const FLOAT: Type = Type::scalar(Kind::Float, 32);
pub const DOUBLE: Type = Type::scalar(Kind::Float, 64);

impl Type {
    const fn scalar(kind: Kind, bits: u32) -> Self {
        Self { kind, bits, lanes: 1 }
    }

    pub const fn signed(self) -> Self {
        Self { kind: Kind::Signed, ..self }
    }

    pub const fn with_lanes(self, lanes: u32) -> Self {
        Self { lanes, ..self }
    }

    /// The unsigned type in which C's arithmetic on this one wraps instead of overflowing.
    pub fn wrapping(self) -> Self {
        if self.bits == 64 { ULONG } else { UINT }
    }

    pub fn is_float(self) -> bool {
        self.kind == Kind::Float
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match (self.kind, self.bits) {
            (Kind::Float, 32) => "float",
            (Kind::Float, _) => "double",
            (_, 8) => "char",
            (_, 16) => "short",
            (_, 32) => "int",
            _ => "long",
        };
        write!(f, "{}{name}", if self.kind == Kind::Unsigned { "u" } else { "" })?;
        if self.lanes > 1 { write!(f, "{}", self.lanes) } else { Ok(()) }
    }
}

/// What an array holds. Neither aggregate has padding, whose bytes would be unspecified.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    Plain(Type),
    Record,
    Overlay,
}

pub const RECORD: &str = "typedef struct { uint a; short b; uchar c; char d; ushort e[2]; } record;\n";
pub const OVERLAY: &str =
    "typedef union { ulong whole; int words[2]; ushort halves[4]; uchar bytes[8]; } overlay;\n";

impl Element {
    /// What may follow an element, and the type that results.
    pub fn members(self) -> Vec<(&'static str, Type)> {
        match self {
            Self::Plain(ty) => vec![("", ty)],
            Self::Record => vec![
                (".a", UINT),
                (".b", USHORT.signed()),
                (".c", UCHAR),
                (".d", UCHAR.signed()),
                (".e[0]", USHORT),
                (".e[1]", USHORT),
            ],
            Self::Overlay => vec![
                (".whole", ULONG),
                (".words[0]", INT),
                (".words[1]", INT),
                (".halves[1]", USHORT),
                (".bytes[2]", UCHAR),
                (".bytes[7]", UCHAR),
            ],
        }
    }

    /// A scalar type, and how many of it make one element.
    pub fn layout(self) -> (Type, u32) {
        match self {
            Self::Plain(ty) => (ty.with_lanes(1), ty.lanes),
            Self::Record => (UINT, 3),
            Self::Overlay => (UINT, 2),
        }
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plain(ty) => ty.fmt(f),
            Self::Record => f.write_str("record"),
            Self::Overlay => f.write_str("overlay"),
        }
    }
}
