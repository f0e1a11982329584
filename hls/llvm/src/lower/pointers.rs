//! A pointer is an offset and a tag. The tag is 0 for the board's memory, where the offset is the
//! address, and otherwise the number of an object on the chip.
//!
//! Most pointers have one object, so the tag is a constant and the offset is plain arithmetic. Only
//! a pointer that becomes an integer or goes into memory is joined into one word, tag on top.

use weir_ir::{Binary, Compare, NoWrap, OpKind, Place, Sign, Space, Value};

use super::Lowering;
use super::memories::array_shape;
use crate::Result;
use crate::ll::{Opcode, Shape, Val};
use crate::objects::{ObjectId, UNKNOWN};

pub const OFFSET_BITS: u32 = 64;
const TAG_BITS: u32 = 16;

/// The offset, then the tag.
pub type Pointer = [Value; 2];

/// How many bits of a joined pointer hold the offset.
fn offset_part(width: u32) -> u32 {
    width - width / 4
}

impl Lowering<'_> {
    pub(super) fn pointer(&mut self, value: Val) -> Result<Pointer> {
        self.leaves(value)?.try_into().map_err(|_| self.refuse("a pointer is missing here"))
    }

    pub(super) fn null(&mut self) -> Pointer {
        [self.emit.constant(0u8, OFFSET_BITS), self.emit.constant(0u8, TAG_BITS)]
    }

    pub(super) fn tag(&self, object: ObjectId) -> usize {
        if self.is_off_chip(object) { 0 } else { object }
    }

    pub(super) fn address_of(&mut self, origin: Val) -> Pointer {
        let object = self.objects.id(origin).unwrap_or(UNKNOWN);
        if let Some(offset) = self.offset_in_buffer(object) {
            return self.in_variables_buffer(offset);
        }
        let tag = self.tag(object);
        [self.emit.constant(0u8, OFFSET_BITS), self.emit.constant(tag, TAG_BITS)]
    }

    /// The tag of a pointer that can have only one.
    pub(super) fn fixed_tag(&mut self, value: Val) -> Option<Value> {
        let targets = value.ty().is_pointer().then(|| self.objects.of(value))?;
        let first = self.tag(*targets.first()?);
        targets.iter().all(|&object| self.tag(object) == first).then(|| self.emit.constant(first, TAG_BITS))
    }

    pub(super) fn element_address(&mut self, at: Val) -> Result<Vec<Value>> {
        let [mut offset, tag] = self.pointer(at.operand(0))?;
        let (terms, constant) = self.layout.offset_terms(at);
        let promise = NoWrap { signed: at.is_in_bounds(), unsigned: false };
        let add = OpKind::Binary(Binary::Add);
        for (index, stride) in terms {
            let mut index = self.scalar(index)?;
            if let Some(extent) = self.register_extent(at) {
                index = self.emit.binary_with(Binary::And, index, extent.next_power_of_two() - 1);
            }
            let factors =
                [self.emit.resize(index, Sign::Signed, OFFSET_BITS), self.emit.constant(stride, OFFSET_BITS)];
            let term = self.emit.promising(OpKind::Multiply(Sign::Unsigned), &factors, OFFSET_BITS, promise);
            offset = self.emit.promising(add.clone(), &[offset, term], OFFSET_BITS, promise);
        }
        let constant = self.emit.constant(constant, OFFSET_BITS);
        offset = self.emit.promising(add, &[offset, constant], OFFSET_BITS, promise);
        if at.operand(0).kind() == crate::ll::Kind::Zero {
            return Ok(self.loaded_leaves(vec![offset], at));
        }
        Ok(vec![offset, tag])
    }

    /// The extent that bounds the last subscript of an access to an array of rows of registers.
    /// Knowing that it stays in its row spares a multiplexer over all the others.
    fn register_extent(&self, address: Val) -> Option<u64> {
        let (Shape::Array(_, extent), &[row, whole, _]) =
            (address.indexed_type().shape(), &address.operands()[..])
        else {
            return None;
        };
        let is_access = |user: &Val| {
            user.is(Opcode::LLVMLoad) || user.is(Opcode::LLVMStore) && user.operand(0) != address
        };
        let is_rows_of_registers = |object: ObjectId| {
            self.objects.all[object].origin.is_some_and(|origin| {
                self.annotations.of(origin).iter().any(|found| found.name == "register")
                    && origin.is(Opcode::LLVMAlloca)
                    && array_shape(origin.allocated_type()).1.len() > 1
            })
        };
        let objects = self.objects.of(row);
        (!objects.is_empty()
            && objects.into_iter().all(is_rows_of_registers)
            && whole.integer() == Some(0)
            && address.users().iter().all(is_access))
        .then_some(extent)
    }

    /// `to_global`, `to_local` and `to_private`: the pointer if it is in that space, and else null.
    pub(super) fn narrow_space(&mut self, pointer: Val, wanted: Option<Space>) -> Result<Vec<Value>> {
        let ([offset, tag], null) = (self.pointer(pointer)?, self.null());
        let mut matches = Vec::new();
        for (chosen, place) in self.places(pointer)? {
            let space =
                if let Place::OnChip(id) = place { Some(self.emit.kernel.memories[id].space) } else { None };
            if wanted == space.filter(|&space| space != Space::Constant) {
                matches.push(self.emit.compare_with(Compare::Equal, tag, chosen));
            }
        }
        let is_there = self.emit.any(matches);
        Ok(vec![self.emit.select(is_there, offset, null[0]), self.emit.select(is_there, tag, null[1])])
    }

    pub(super) fn compare_pointers(&mut self, at: Val) -> Result<Vec<Value>> {
        let (a, b) = (self.pointer(at.operand(0))?, self.pointer(at.operand(1))?);
        let [a, b] =
            if a[1] == b[1] { [a[0], b[0]] } else { [a, b].map(|pointer| self.join(pointer, OFFSET_BITS)) };
        // Loops that count down step to before an array, where the offset is negative.
        Ok(vec![self.compare_integers(at.int_predicate(), a, b, Some(Sign::Signed))])
    }

    fn join(&mut self, [offset, tag]: Pointer, width: u32) -> Value {
        let tag = self.emit.resize(tag, Sign::Unsigned, width);
        let base = self.emit.binary_with(Binary::ShiftLeft, tag, offset_part(width));
        let offset = self.emit.resize(offset, Sign::Signed, width);
        self.emit.binary(Binary::Add, base, offset)
    }

    /// The leaves of a value, with a pointer as one word.
    pub(super) fn stored_leaves(&mut self, value: Val) -> Result<Vec<Value>> {
        if !value.ty().is_pointer() {
            return self.leaves(value);
        }
        let pointer = self.pointer(value)?;
        Ok(vec![self.join(pointer, self.layout.bits(value.ty()))])
    }

    /// The reverse of `stored_leaves`.
    pub(super) fn loaded_leaves(&mut self, leaves: Vec<Value>, value: Val) -> Vec<Value> {
        if !value.ty().is_pointer() {
            return leaves;
        }
        let word = leaves[0];
        if self.objects.of(value).into_iter().all(|object| self.is_off_chip(object)) {
            return vec![self.emit.resize(word, Sign::Unsigned, OFFSET_BITS), self.null()[1]];
        }
        let (width, split) = (self.emit.width(word), offset_part(self.emit.width(word)));
        let offset = self.emit.extract(word, 0, split);
        // A negative offset has borrowed from the tag.
        let restored = self.emit.binary_with(Binary::Add, word, 1u64 << (split - 1));
        let tag = self.emit.extract(restored, split, width - split);
        vec![
            self.emit.resize(offset, Sign::Signed, OFFSET_BITS),
            self.emit.resize(tag, Sign::Unsigned, TAG_BITS),
        ]
    }
}
