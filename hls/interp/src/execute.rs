//! Runs one work-item's instructions.

use std::collections::BTreeMap;

use weir_ir::{
    Binary, ChannelId, Compare, Diagnostic, Float, Kernel, OpKind, Order, PrimaryMap, Sign, Span, eval, word,
};

use crate::channel::Queue;
use crate::code::{Code, General, Instruction, Operands, Region, Site, Slot, Transfer};
use crate::dependence::History;
use crate::memory::{from_word, to_word};
use crate::{GlobalMemory, Launch, printf};

/// A work-item's own state.
#[derive(Clone, Debug)]
pub struct Frame {
    pub next: usize,
    pub registers: Vec<u64>,
    pub private: Vec<u8>,
    /// One for each of `Code::promises`.
    pub histories: Vec<History>,
}

/// One for each place at most, and `None` once it has been given out.
pub type Warnings = BTreeMap<Span, Option<Diagnostic>>;

/// What all kernels share.
pub struct World<'a> {
    pub files: &'a [String],
    pub memory: &'a mut dyn GlobalMemory,
    pub channels: &'a mut PrimaryMap<ChannelId, Queue>,
    pub printed: &'a mut Vec<u8>,
    pub warnings: &'a mut Warnings,
    /// About how many more instructions may run in this turn.
    pub fuel: i64,
}

/// Everything that a work-item reaches but does not own.
pub struct Context<'a, 'w> {
    pub kernel: &'a Kernel,
    pub code: &'a Code,
    pub launch: &'a Launch,
    pub shared: &'a mut [u8],
    pub world: &'a mut World<'w>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    End,
    /// An index into `Code::barriers`.
    Barrier(u32),
    /// An index into `Code::channel_ops`.
    Blocked(u32),
    Paused,
}

impl Context<'_, '_> {
    pub fn execute(&mut self, frame: &mut Frame) -> Result<Stop, Diagnostic> {
        let code = self.code;
        let Frame { registers, private, histories, .. } = frame;
        let (r, instructions) = (&mut registers[..], &code.instructions[..]);
        let mut next = frame.next;
        let stop = loop {
            let instruction = &instructions[next];
            next += 1;
            match *instruction {
                Instruction::Copy { to, from } => r[to as usize] = r[from as usize],
                Instruction::Add(it) => binary(r, Binary::Add, it),
                Instruction::Sub(it) => binary(r, Binary::Sub, it),
                Instruction::And(it) => binary(r, Binary::And, it),
                Instruction::Or(it) => binary(r, Binary::Or, it),
                Instruction::Xor(it) => binary(r, Binary::Xor, it),
                Instruction::ShiftLeft(it) => binary(r, Binary::ShiftLeft, it),
                Instruction::Binary(op, it) => binary(r, op, it),
                Instruction::Multiply(it) => apply(r, it, |a, b| a.wrapping_mul(b) & word::mask(it.width)),
                Instruction::Equal(it) => compare(r, Compare::Equal, it),
                Instruction::LessSigned(it) => compare(r, Compare::Less(Sign::Signed), it),
                Instruction::LessUnsigned(it) => compare(r, Compare::Less(Sign::Unsigned), it),
                Instruction::Compare(op, it) => compare(r, op, it),
                Instruction::AddSingles(it) => {
                    apply(r, it, |a, b| word::float(Float::Add, [a, b, 0], 32, 32))
                }
                Instruction::MultiplySingles(it) => {
                    apply(r, it, |a, b| word::float(Float::Multiply, [a, b, 0], 32, 32));
                }
                Instruction::Unary(op, it) => apply(r, it, |a, _| word::unary(op, a, it.width)),
                Instruction::Join(it) => apply(r, it, |a, b| a | b << it.width),
                Instruction::Float { op, to, args: [a, b, c], from, width } => {
                    let args = [r[a as usize], r[b as usize], r[c as usize]];
                    r[to as usize] = word::float(op, args, from.into(), width.into());
                }
                Instruction::Select { to, condition, if_true, if_false } => {
                    r[to as usize] = r[if is_set(r, condition) { if_true } else { if_false } as usize];
                }
                Instruction::SignExtend { to, a, from, width } => {
                    r[to as usize] = word::signed(r[a as usize], from) as u64 & word::mask(width);
                }
                Instruction::Field { to, a, low, width } => {
                    r[to as usize] = r[a as usize] >> low & word::mask(width)
                }
                Instruction::General(index) => self.general(&code.general[index as usize], r),
                Instruction::CheckWrap(index) => self.check_wrap(&code.general[index as usize], r),

                Instruction::LoadGlobal(it) => {
                    let (site, address) = self.locate(it, r);
                    let bytes = if is_set(r, it.enable) { self.world.memory.tail(address) } else { &mut [] };
                    r[it.data as usize] = match bytes.get(..site.bytes) {
                        Some(bytes) => to_word(bytes),
                        None => self.partly_junk(site, is_set(r, it.enable).then_some(address), private),
                    };
                }
                Instruction::StoreGlobal(it) if is_set(r, it.enable) => {
                    let (site, address) = self.locate(it, r);
                    match self.world.memory.tail(address).get_mut(..site.bytes) {
                        Some(bytes) => from_word(r[it.data as usize], bytes),
                        None => return Err(self.outside_buffers(site, address)),
                    }
                }
                Instruction::LoadOnChip(it) => {
                    let (site, address) = self.locate(it, r);
                    let bytes =
                        if is_set(r, it.enable) { self.tail(site, address, private) } else { &mut [] };
                    r[it.data as usize] = match bytes.get(..site.bytes) {
                        Some(bytes) => to_word(bytes),
                        None => {
                            if is_set(r, it.enable) && !self.is_speculative(site) {
                                return Err(self.out_of_bounds(site, address));
                            }
                            self.partly_junk(site, is_set(r, it.enable).then_some(address), private)
                        }
                    };
                }
                Instruction::StoreOnChip(it) if is_set(r, it.enable) => {
                    let (site, address) = self.locate(it, r);
                    match self.tail(site, address, private).get_mut(..site.bytes) {
                        Some(bytes) => from_word(r[it.data as usize], bytes),
                        None => return Err(self.out_of_bounds(site, address)),
                    }
                }
                Instruction::Inspect(it) if is_set(r, it.enable) => {
                    self.inspect(it, r, private, histories)?
                }
                Instruction::StoreGlobal(_) | Instruction::StoreOnChip(_) | Instruction::Inspect(_) => {}
                Instruction::Spoil(region) => self.bytes_of(region, private).fill(code.junk as u8),
                Instruction::Rotate { to, copies } => {
                    r[to as usize] = (r[to as usize] + 1) % u64::from(copies)
                }

                Instruction::Enter { guard, counter, count, end } => {
                    r[counter as usize] = 0;
                    if !is_set(r, guard) || !is_set(r, count) {
                        next = end as usize;
                    }
                }
                Instruction::NextCounted { counter, count, top } => {
                    r[counter as usize] += 1;
                    if r[counter as usize] < r[count as usize] && self.jump_back(&mut next, top) {
                        break Stop::Paused;
                    }
                }
                Instruction::NextWhile { counter, width, again, top } => {
                    r[counter as usize] = word::binary(Binary::Add, r[counter as usize], 1, width);
                    if is_set(r, again) && self.jump_back(&mut next, top) {
                        break Stop::Paused;
                    }
                }
                Instruction::ForgetAccesses(index) => histories[index as usize] = History::default(),
                Instruction::BeginIteration(index) => histories[index as usize].begin_iteration(),

                Instruction::Barrier { enable, index } if is_set(r, enable) => break Stop::Barrier(index),
                Instruction::Channel { enable, index } => {
                    let op = &code.channel_ops[index as usize];
                    let enabled = is_set(r, enable);
                    let succeeded = enabled && self.world.channels[op.channel].attempt(op, r);
                    match op.success {
                        Some(success) => r[success as usize] = succeeded.into(),
                        None if enabled && !succeeded => {
                            next -= 1;
                            break Stop::Blocked(index);
                        }
                        None => {}
                    }
                    if enabled && !succeeded {
                        // A kernel that polls waits for another, so its turn ends early.
                        self.world.fuel -= POLL_COST;
                    }
                }
                Instruction::Print { enable, index } if is_set(r, enable) => {
                    let print = &code.prints[index as usize];
                    let args: Vec<_> = print.args.iter().map(|arg| (arg.read(r), arg.width)).collect();
                    self.world.printed.extend(printf(&print.format, &args));
                }
                Instruction::Trap { enable, span } if is_set(r, enable) => {
                    return Err(self.error(span, "reached a trap".into()));
                }
                Instruction::Barrier { .. } | Instruction::Print { .. } | Instruction::Trap { .. } => {}
                Instruction::End => break Stop::End,
            }
        };
        frame.next = next;
        Ok(stop)
    }

    /// Says whether the turn is over.
    #[inline(always)]
    fn jump_back(&mut self, next: &mut usize, top: u32) -> bool {
        self.world.fuel -= *next as i64 - i64::from(top);
        *next = top as usize;
        self.world.fuel <= 0
    }

    fn general(&self, general: &General, registers: &mut [u64]) {
        let op = &self.kernel.ops[general.op];
        if let (OpKind::Table(entries), [index]) = (&op.kind, &general.args[0].slots[..]) {
            let entry = entries.get(registers[*index as usize] as usize);
            return general
                .result
                .write(registers, entry.into_iter().flat_map(|bits| bits.iter_u64_digits()));
        }
        let values: Vec<_> = general.args.iter().map(|arg| arg.read(registers)).collect();
        let args: Vec<_> = values.iter().zip(&general.args).map(|(bits, arg)| (bits, arg.width)).collect();
        general.result.write(registers, eval(&op.kind, &args, op.width).iter_u64_digits());
    }

    /// A load that is not enabled, or of which only some bytes lie in bounds.
    fn partly_junk(&mut self, site: &Site, address: Option<u64>, private: &mut [u8]) -> u64 {
        let mut bytes = self.code.junk.to_le_bytes();
        if let Some(address) = address {
            for (at, byte) in (0..).zip(&mut bytes[..site.bytes]) {
                let tail = self.tail(site, address.wrapping_add(at) & site.address_mask, private);
                *byte = tail.first().copied().unwrap_or(*byte);
            }
        }
        to_word(&bytes[..site.bytes])
    }

    fn is_speculative(&self, site: &Site) -> bool {
        self.kernel.ops[site.op].kind.access().is_some_and(|access| access.order == Order::Speculative)
    }

    #[inline(always)]
    fn bytes_of<'m>(&'m mut self, region: Region, private: &'m mut [u8]) -> &'m mut [u8] {
        let all = if region.shared { &mut *self.shared } else { private };
        &mut all[region.start as usize..][..region.bytes as usize]
    }

    /// From an address to the end of its memory or buffer.
    #[inline(always)]
    pub fn tail<'m>(&'m mut self, site: &Site, address: u64, private: &'m mut [u8]) -> &'m mut [u8] {
        match site.region {
            Some(region) => self.bytes_of(region, private).get_mut(address as usize..).unwrap_or_default(),
            None => self.world.memory.tail(address),
        }
    }

    /// `what` follows the kernel's name.
    pub fn error(&self, span: Span, what: String) -> Diagnostic {
        Diagnostic::error(span.position(self.world.files), format!("kernel `{}` {what}", self.kernel.name))
    }

    #[cold]
    fn outside_buffers(&mut self, site: &Site, address: u64) -> Diagnostic {
        let first_outside = address.wrapping_add(self.world.memory.tail(address).len() as u64);
        let what = format!("writes outside every buffer, {}", self.world.memory.describe(first_outside));
        self.error(self.kernel.ops[site.op].span, what)
    }

    #[cold]
    fn out_of_bounds(&self, site: &Site, address: u64) -> Diagnostic {
        let op = &self.kernel.ops[site.op];
        let memory = &self.kernel.memories[site.region.expect("the access is on chip").memory];
        let verb = if matches!(op.kind, OpKind::Load(_)) { "reads" } else { "writes" };
        let address_width = self.kernel.width(op.args[1]);
        let byte = if matches!(address_width, 32 | 64) {
            word::signed(address, address_width)
        } else {
            address as i64
        };
        let element = byte.div_euclid(memory.element_bytes.max(1) as i64);
        let elements = memory.bytes / memory.element_bytes.max(1);
        let what = format!("{verb} `{}` out of bounds, at element {element} of {elements}", memory.name);
        self.error(op.span, what)
    }
}

impl<'a> Context<'a, '_> {
    #[inline(always)]
    pub fn locate(&self, transfer: Transfer, registers: &[u64]) -> (&'a Site, u64) {
        let site = &self.code.sites[transfer.site as usize];
        (site, registers[transfer.address as usize].wrapping_add(site.offset) & site.address_mask)
    }
}

const POLL_COST: i64 = 256;

#[inline(always)]
fn is_set(registers: &[u64], slot: Slot) -> bool {
    registers[slot as usize] != 0
}

#[inline(always)]
fn apply(registers: &mut [u64], it: Operands, function: impl FnOnce(u64, u64) -> u64) {
    registers[it.to as usize] = function(registers[it.a as usize], registers[it.b as usize]);
}

#[inline(always)]
fn binary(registers: &mut [u64], op: Binary, it: Operands) {
    registers[it.to as usize] =
        word::binary(op, registers[it.a as usize], registers[it.b as usize], it.width);
}

#[inline(always)]
fn compare(registers: &mut [u64], op: Compare, it: Operands) {
    let holds = word::compare(op, registers[it.a as usize], registers[it.b as usize], it.width);
    registers[it.to as usize] = holds.into();
}
