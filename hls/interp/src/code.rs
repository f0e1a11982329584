//! A kernel as instructions on a file of 64-bit registers.

use weir_ir::{BigUint, Binary, ChannelId, Compare, Float, MemoryId, OpKind, Span, Unary, Value};

/// An index into the registers.
pub type Slot = u32;

/// The registers that each work-item is given, by dimension.
pub const GROUP_ID: Slot = 0;
pub const LOCAL_ID: Slot = 3;
pub const GLOBAL_ID: Slot = 6;
pub const ID_SLOTS: usize = 9;

/// Where a value lies, least significant word first. Bits above its width are zero.
#[derive(Clone, Debug, Default)]
pub struct Words {
    pub slots: Vec<Slot>,
    pub width: u32,
}

impl Words {
    pub fn read(&self, registers: &[u64]) -> BigUint {
        let words = self.slots.iter().map(|&slot| registers[slot as usize]);
        BigUint::new(words.flat_map(|word| [word as u32, (word >> 32) as u32]).collect())
    }

    /// Missing words are zero.
    pub fn write(&self, registers: &mut [u64], words: impl IntoIterator<Item = u64>) {
        let words = words.into_iter().chain(std::iter::repeat(0));
        for ((&slot, word), width) in self.slots.iter().zip(words).zip(word_widths(self.width)) {
            registers[slot as usize] = word & weir_ir::word::mask(width);
        }
    }
}

pub fn word_widths(width: u32) -> impl Iterator<Item = u32> {
    (0..width).step_by(64).map(move |low| (width - low).min(64))
}

#[derive(Clone, Copy, Debug)]
pub struct Operands {
    pub to: Slot,
    pub a: Slot,
    pub b: Slot,
    /// Of the result, or of a comparison's arguments.
    pub width: u32,
}

/// One word's part of a load or store.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    pub enable: Slot,
    pub address: Slot,
    pub data: Slot,
    /// An index into `Code::sites`.
    pub site: u32,
}

/// The commonest operations have instructions of their own, to save a second dispatch.
#[derive(Clone, Copy, Debug)]
#[repr(u8)]
pub enum Instruction {
    Copy {
        to: Slot,
        from: Slot,
    },
    Add(Operands),
    Sub(Operands),
    And(Operands),
    Or(Operands),
    Xor(Operands),
    ShiftLeft(Operands),
    Multiply(Operands),
    Equal(Operands),
    LessSigned(Operands),
    LessUnsigned(Operands),
    AddSingles(Operands),
    MultiplySingles(Operands),
    Unary(Unary, Operands),
    Binary(Binary, Operands),
    Compare(Compare, Operands),
    Float {
        op: Float,
        to: Slot,
        args: [Slot; 3],
        from: u8,
        width: u8,
    },
    Select {
        to: Slot,
        condition: Slot,
        if_true: Slot,
        if_false: Slot,
    },
    SignExtend {
        to: Slot,
        a: Slot,
        from: u32,
        width: u32,
    },
    /// `width` bits of `a`, from `low` upwards.
    Field {
        to: Slot,
        a: Slot,
        low: u32,
        width: u32,
    },
    /// `a`, with `b` above its `width` bits.
    Join(Operands),
    /// An index into `Code::general`.
    General(u32),
    /// Spoils the result of that entry of `Code::general` if it broke its promise not to wrap.
    CheckWrap(u32),
    LoadGlobal(Transfer),
    StoreGlobal(Transfer),
    LoadOnChip(Transfer),
    StoreOnChip(Transfer),
    /// Checks the promises that bear on the access that follows.
    Inspect(Transfer),
    /// Fills a memory with junk.
    Spoil(Region),
    Rotate {
        to: Slot,
        copies: u32,
    },
    /// Jumps to `end` if the guard or the count is 0.
    Enter {
        guard: Slot,
        counter: Slot,
        count: Slot,
        end: u32,
    },
    NextCounted {
        counter: Slot,
        count: Slot,
        top: u32,
    },
    NextWhile {
        counter: Slot,
        width: u32,
        again: Slot,
        top: u32,
    },
    /// These two take an index into `Code::promises`.
    ForgetAccesses(u32),
    BeginIteration(u32),
    /// These take an index into the table of their kind.
    Barrier {
        enable: Slot,
        index: u32,
    },
    Channel {
        enable: Slot,
        index: u32,
    },
    Print {
        enable: Slot,
        index: u32,
    },
    Trap {
        enable: Slot,
        span: Span,
    },
    End,
}

/// The bytes of an on-chip memory, among a work-item's own or among those that its group shares.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub memory: MemoryId,
    pub shared: bool,
    pub start: u32,
    pub bytes: u32,
}

#[derive(Clone, Debug)]
pub struct Site {
    /// The load or store.
    pub op: Value,
    /// From the operation's address.
    pub offset: u64,
    /// The bits in which the offset is added: a wide access may start before its memory.
    pub address_mask: u64,
    pub bytes: usize,
    pub region: Option<Region>,
    /// Indices into `Code::promises`.
    pub promises: Vec<u32>,
}

#[derive(Clone, Debug)]
pub struct Promise {
    /// Of the loop.
    pub span: Span,
    pub claim: Claim,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    /// By the source: no dependence through memory spans fewer iterations. See [`weir_ir::Ivdep`].
    Ivdep {
        distance: u64,
        of_loads: bool,
    },
    /// By a pass, as is the next.
    Parallel,
    WrittenOnce,
}

/// Any pure operation, by way of unbounded integers.
#[derive(Clone, Debug)]
pub struct General {
    pub op: Value,
    pub args: Vec<Words>,
    pub result: Words,
}

#[derive(Clone, Debug)]
pub struct Barrier {
    pub span: Span,
    /// Of the loops around it.
    pub counters: Vec<Slot>,
}

#[derive(Clone, Debug)]
pub struct ChannelOp {
    pub span: Span,
    pub channel: ChannelId,
    pub writes: bool,
    pub data: Words,
    /// Says whether it succeeded. Without one, it blocks.
    pub success: Option<Slot>,
}

#[derive(Clone, Debug)]
pub struct Print {
    pub format: Vec<u8>,
    pub args: Vec<Words>,
}

#[derive(Clone, Debug, Default)]
pub struct Code {
    pub instructions: Vec<Instruction>,
    /// As a launch finds them, with the constants in place.
    pub registers: Vec<u64>,
    /// The arguments and launch settings.
    pub inputs: Vec<(OpKind, Words)>,
    pub regions: Vec<Region>,
    pub private_bytes: usize,
    pub shared_bytes: usize,
    pub sites: Vec<Site>,
    pub promises: Vec<Promise>,
    pub general: Vec<General>,
    pub barriers: Vec<Barrier>,
    pub channel_ops: Vec<ChannelOp>,
    pub prints: Vec<Print>,
    /// Whether passes' promises are checked.
    pub audit: bool,
    /// What stands for "any value".
    pub junk: u64,
}

/// Appends, and gives the index.
pub fn push<T>(table: &mut Vec<T>, entry: T) -> u32 {
    table.push(entry);
    table.len() as u32 - 1
}
