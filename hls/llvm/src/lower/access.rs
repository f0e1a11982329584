//! Loads, stores and atomics: one operation for each memory that the pointer may reach.

use weir_ir::{Access, Binary, Compare, Float, OpKind, Order, ParamKind, Place, Sign, Space, Value};

use super::Lowering;
use super::pointers::Pointer;
use crate::Result;
use crate::ll::{AtomicOp, Opcode, Val};
use crate::prepare::LIBRARY_TABLE;

/// Where an access goes.
#[derive(Clone, Copy)]
pub struct Site {
    /// For what it may point to.
    pub address: Val,
    pub pointer: Pointer,
    pub align: u32,
    pub order: Order,
}

impl Lowering<'_> {
    pub(super) fn site(&mut self, address: Val, align: u32, ordered: bool) -> Result<Site> {
        let order = if ordered { Order::Volatile } else { Order::Plain };
        Ok(Site { address, pointer: self.pointer(address)?, align, order })
    }

    /// Each access that a site stands for, with whether the tag chooses it.
    fn accesses(&mut self, site: Site, alone: bool) -> Result<Vec<(Value, Access)>> {
        let places = self.places(site.address)?;
        let alone = alone && places.len() == 1;
        let access = |(tag, place)| {
            let chosen = match alone {
                true => self.emit.truth(true),
                false => self.emit.compare_with(Compare::Equal, site.pointer[1], tag),
            };
            // Nobody else can see a private or constant memory.
            let order = match place {
                // libclc reads whole words past the end of a table.
                Place::OnChip(id) if self.emit.kernel.memories[id].name.starts_with(LIBRARY_TABLE) => {
                    Order::Speculative
                }
                Place::OnChip(id) if self.emit.kernel.memories[id].space != Space::Local => Order::Plain,
                _ => site.order,
            };
            (chosen, Access { place, align: site.align, order })
        };
        Ok(places.into_iter().map(access).collect())
    }

    pub(super) fn read(&mut self, site: Site, bytes: u32) -> Result<Value> {
        let [offset, tag] = site.pointer;
        let mut choices = Vec::new();
        for object in self.objects.of(site.address) {
            if let Some((index, &ParamKind::Bytes(size))) = self.argument(object) {
                let whole = self.emit.source(OpKind::Param(index), 8 * size);
                let low = self.emit.binary_with(Binary::ShiftLeft, offset, 3u8);
                let part = match self.emit.known(low).filter(|&low| low / 8 + u64::from(bytes) <= size.into())
                {
                    Some(low) => self.emit.extract(whole, low as u32, 8 * bytes),
                    None => {
                        let shifted = self.emit.binary(Binary::ShiftRight(Sign::Unsigned), whole, low);
                        self.emit.resize(shifted, Sign::Unsigned, 8 * bytes)
                    }
                };
                choices.push((self.emit.compare_with(Compare::Equal, tag, object), part));
            }
        }
        for (chosen, access) in self.accesses(site, choices.is_empty())? {
            let enable = self.emit.and(self.enable, chosen);
            choices.push((chosen, self.emit.op(OpKind::Load(access), &[enable, offset], 8 * bytes)));
        }
        let (_, last) =
            choices.pop().ok_or_else(|| self.refuse("this pointer points into no buffer or array"))?;
        Ok(choices.into_iter().fold(last, |other, (chosen, value)| self.emit.select(chosen, value, other)))
    }

    pub(super) fn write(&mut self, site: Site, enable: Value, data: Value) -> Result<()> {
        let accesses = self.accesses(site, true)?;
        if accesses.is_empty() {
            return Err(self.refuse("this pointer points into no buffer or array"));
        }
        for (chosen, access) in accesses {
            if !matches!(access.place, Place::OnChip(id) if self.emit.kernel.memories[id].space == Space::Constant)
            {
                let enable = self.emit.and(enable, chosen);
                self.emit.op(OpKind::Store(access), &[enable, site.pointer[0], data], 0);
            }
        }
        Ok(())
    }

    pub(super) fn load(&mut self, at: Val) -> Result<Vec<Value>> {
        let site = self.site(at.operand(0), at.alignment(), at.is_ordered())?;
        let bytes = self.layout.stored_bytes(at.ty());
        if bytes == 0 {
            return Ok(Vec::new());
        }
        let bits = self.read(site, bytes)?;
        Ok(self.unpacked(bits, at))
    }

    pub(super) fn store(&mut self, at: Val) -> Result<Vec<Value>> {
        let (data, site) = (at.operand(0), self.site(at.operand(1), at.alignment(), at.is_ordered())?);
        let bytes = self.layout.stored_bytes(data.ty());
        if bytes > 0 {
            let bits = self.packed(data)?;
            let bits = self.emit.resize(bits, Sign::Unsigned, 8 * bytes);
            self.write(site, self.enable, bits)?;
        }
        Ok(Vec::new())
    }

    pub(super) fn atomic(&mut self, at: Val) -> Result<Vec<Value>> {
        use AtomicOp::*;
        self.note_counted_effect();
        let site = self.site(at.operand(0), at.alignment(), true)?;
        let operand = self.packed(at.operand(1))?;
        let old = self.read(site, self.emit.width(operand) / 8)?;
        if at.is(Opcode::LLVMAtomicCmpXchg) {
            let (matches, new) =
                (self.emit.compare(Compare::Equal, old, operand), self.packed(at.operand(2))?);
            let enable = self.emit.and(self.enable, matches);
            self.write(site, enable, new)?;
            return Ok(vec![old, matches]);
        }
        let emit = &mut self.emit;
        let new = match at.atomic_op() {
            LLVMAtomicRMWBinOpXchg => operand,
            LLVMAtomicRMWBinOpAdd => emit.binary(Binary::Add, old, operand),
            LLVMAtomicRMWBinOpSub => emit.binary(Binary::Sub, old, operand),
            LLVMAtomicRMWBinOpAnd => emit.and(old, operand),
            LLVMAtomicRMWBinOpOr => emit.or(old, operand),
            LLVMAtomicRMWBinOpXor => emit.binary(Binary::Xor, old, operand),
            LLVMAtomicRMWBinOpMax => emit.extreme(Sign::Signed, true, old, operand),
            LLVMAtomicRMWBinOpMin => emit.extreme(Sign::Signed, false, old, operand),
            LLVMAtomicRMWBinOpUMax => emit.extreme(Sign::Unsigned, true, old, operand),
            LLVMAtomicRMWBinOpUMin => emit.extreme(Sign::Unsigned, false, old, operand),
            LLVMAtomicRMWBinOpFAdd => emit.float(Float::Add, &[old, operand]),
            LLVMAtomicRMWBinOpFSub => {
                let negated = emit.negate_float(operand);
                emit.float(Float::Add, &[old, negated])
            }
            LLVMAtomicRMWBinOpNand => {
                let both = emit.and(old, operand);
                emit.not(both)
            }
            _ => return Err(self.refuse(format!("weir has no hardware for `{}`", at.text().trim()))),
        };
        self.write(site, self.enable, new)?;
        Ok(self.unpacked(old, at))
    }
}
