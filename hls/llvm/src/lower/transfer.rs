//! `memcpy`, `memmove` and `memset`, as accesses the size of the array's elements.

use weir_ir::{Binary, Compare, Exit, Loop, LoopPragmas, Place, Sign, Value};

use super::Lowering;
use super::access::Site;
use super::pointers::OFFSET_BITS;
use crate::Result;
use crate::ll::{Opcode, Val};
use crate::objects::Transfer;

/// Up to this many accesses stand in line, which lets a small array live in registers.
pub const MAX_IN_LINE: u64 = 64;
const MAX_ACCESS_BYTES: u64 = 512;
/// What the board's memory moves in a cycle.
const WORD_BYTES: u64 = 64;

/// A number that divides the value.
fn known_factor(value: Val) -> u64 {
    let power = |exponent: u64| 1 << exponent.min(WORD_BYTES.ilog2().into());
    let operand = |index| known_factor(value.operand(index));
    match (value.integer(), value.opcode()) {
        (Some(constant), _) => power(constant.trailing_zeros().into()),
        (_, Some(Opcode::LLVMMul)) => operand(0).max(operand(1)),
        (_, Some(Opcode::LLVMShl)) => value.operand(1).integer().map_or(1, power),
        (_, Some(Opcode::LLVMZExt | Opcode::LLVMSExt)) => operand(0),
        _ => 1,
    }
}

/// What a transfer reads.
#[derive(Clone, Copy)]
enum Source {
    Memory(Site),
    Byte(Value),
}

impl Lowering<'_> {
    pub(super) fn transfer(&mut self, call: Val, kind: Transfer) -> Result<()> {
        let (size, ordered) = (call.operand(2), call.operand(3).integer() == Some(1));
        let fills_constant = |object| self.objects.copied_constant(object).is_some();
        if size.integer() == Some(0) || self.objects.id(call.operand(0).uncast()).is_some_and(fills_constant)
        {
            return Ok(());
        }
        let to = self.site(call.operand(0), call.argument_alignment(0), ordered)?;
        let source = match kind {
            Transfer::Fill => Source::Byte(self.scalar(call.operand(1))?),
            _ => Source::Memory(self.site(call.operand(1), call.argument_alignment(1), ordered)?),
        };
        let unit = self.unit(to, source, size)?;

        if let Some(count) = size.integer().map(|size| size / unit).filter(|&count| count <= MAX_IN_LINE) {
            let offsets: Vec<_> =
                (0..count).map(|index| self.emit.constant(index * unit, OFFSET_BITS)).collect();
            // All reads come first, since the two ranges of a move may overlap.
            let parts = offsets.iter().map(|&at| self.part(source, at, unit)).collect::<Result<Vec<_>>>()?;
            for (offset, part) in offsets.into_iter().zip(parts) {
                let to = self.advanced(to, offset, unit);
                self.write(to, self.enable, part)?;
            }
            return Ok(());
        }

        let size = self.scalar(size)?;
        let size = self.emit.resize(size, Sign::Unsigned, OFFSET_BITS);
        let count = self.emit.binary_with(Binary::Divide(Sign::Unsigned), size, unit);
        self.for_each_offset(count, unit, |this, mut offset| {
            if let (Transfer::Move, Source::Memory(from)) = (kind, source) {
                let backwards =
                    this.emit.compare(Compare::Less(Sign::Signed), from.pointer[0], to.pointer[0]);
                let last = this.emit.binary_with(Binary::Sub, size, unit);
                let from_end = this.emit.binary(Binary::Sub, last, offset);
                offset = this.emit.select(backwards, from_end, offset);
            }
            let (part, to) = (this.part(source, offset, unit)?, this.advanced(to, offset, unit));
            this.write(to, this.enable, part)
        })
    }

    /// Makes a loop over the first `count` multiples of `unit`.
    pub(super) fn for_each_offset(
        &mut self,
        count: Value,
        unit: u64,
        body: impl FnOnce(&mut Self, Value) -> Result<()>,
    ) -> Result<()> {
        let (guard, around, counter) = (self.enable, self.emit.open(), self.emit.loop_value(OFFSET_BITS));
        self.enable = self.emit.truth(true);
        let stride = self.emit.constant(unit, OFFSET_BITS);
        let offset = self.emit.multiply(counter, stride);
        body(self, offset)?;
        let whole = Loop {
            span: self.emit.span,
            guard,
            counter,
            exit: Exit::Count(count),
            carried: Vec::new(),
            body: Vec::new(),
            fresh: Vec::new(),
            parallel: false,
            pragmas: LoopPragmas::default(),
        };
        self.emit.close(around, whole);
        self.enable = guard;
        Ok(())
    }

    /// The bytes of each access.
    fn unit(&mut self, to: Site, source: Source, size: Val) -> Result<u64> {
        let mut places = self.places(to.address)?;
        if let Source::Memory(from) = source {
            places.extend(self.places(from.address)?);
        }
        let element_bytes = |(_, place): (usize, Place)| match place {
            Place::OnChip(id) => Some(self.emit.kernel.memories[id].element_bytes),
            Place::Global(_) => None,
        };
        let element = places.into_iter().filter_map(element_bytes).max();
        let Some(bytes) = size.integer() else {
            return Ok(known_factor(size).min(element.map_or(WORD_BYTES, u64::next_power_of_two)));
        };
        let preferred = element.filter(|&element| bytes.is_multiple_of(element)).unwrap_or(bytes);
        Ok(if preferred <= MAX_ACCESS_BYTES { preferred } else { known_factor(size).min(to.align.into()) })
    }

    /// `offset` is a multiple of `unit`.
    fn advanced(&mut self, site: Site, offset: Value, unit: u64) -> Site {
        let zeros = self.emit.known(offset).unwrap_or(unit).trailing_zeros().min(site.align.ilog2());
        let pointer = [self.emit.binary(Binary::Add, site.pointer[0], offset), site.pointer[1]];
        Site { pointer, align: 1 << zeros, ..site }
    }

    fn part(&mut self, source: Source, offset: Value, unit: u64) -> Result<Value> {
        match source {
            Source::Byte(byte) => Ok(self.emit.concat(&vec![byte; unit as usize])),
            Source::Memory(from) => {
                let from = self.advanced(from, offset, unit);
                self.read(from, unit as u32)
            }
        }
    }
}
