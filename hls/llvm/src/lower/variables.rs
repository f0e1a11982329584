//! Program-scope variables that kernels write. They outlive a launch, so they lie in one buffer that
//! the host passes as a last, hidden argument.
//!
//! A plain function is the only user of its variables. It keeps them on the chip while it runs, and
//! copies them in at its start and out at its end.

use std::collections::HashMap;

use weir_ir::{Access, Binary, Kernel, OpKind, Order, Param, ParamKind, Place, Value, Variables};

use super::Lowering;
use super::memories::MAX_CONSTANT_BYTES;
use super::pointers::{OFFSET_BITS, Pointer};
use super::transfer::MAX_IN_LINE;
use crate::Result;
use crate::ll::{Kind, Layout, Val};
use crate::objects::{ObjectId, Objects};
use crate::prepare::Prepared;
use crate::sources::Sources;

#[derive(Default)]
pub struct Storage {
    pub variables: Variables,
    offsets: HashMap<Val, u64>,
    are_copied: bool,
}

/// The variables whose addresses a variable starts with.
fn pointees(variable: Val) -> Vec<Val> {
    let (mut found, mut pending) = (Vec::new(), Vec::from_iter(variable.initializer()));
    while let Some(constant) = pending.pop() {
        match constant.kind() {
            Kind::Variable => found.push(constant),
            Kind::Aggregate | Kind::Expression => pending.extend(constant.operands()),
            _ => {}
        }
    }
    found
}

/// Adds what these point to, and what points to them: addresses on the chip differ between kernels,
/// and a table on the chip cannot know the buffer's.
fn add_neighbours(held: &mut Vec<Val>, all: impl Iterator<Item = Val>) {
    let links: Vec<_> = all
        .flat_map(|from| pointees(from).into_iter().flat_map(move |to| [(from, to), (to, from)]))
        .collect();
    while let Some(&(_, next)) = links.iter().find(|(a, b)| held.contains(a) && !held.contains(b)) {
        held.push(next);
    }
}

impl Storage {
    pub fn plan(prepared: &Prepared, objects: &[Objects], sources: &mut Sources) -> Result<Self> {
        let (module, layout) = (&prepared.module, prepared.module.layout());
        let is_written = |variable: Val| match objects {
            [only] => only.id(variable).is_some_and(|id| !only.all[id].writes.is_empty()),
            _ => true,
        };
        let mut held: Vec<_> =
            module.variables().filter(|&it| it.is_writable_global() && is_written(it)).collect();
        let mut storage = Self { are_copied: prepared.is_plain_function, ..Self::default() };
        if !held.is_empty() && !storage.are_copied {
            add_neighbours(&mut held, module.variables());
        }
        let mut end = 0u64;
        for &variable in &held {
            let offset = end.next_multiple_of(variable.alignment().max(16).into());
            end = offset.saturating_add(layout.bytes(variable.value_type()).max(1));
            if end > MAX_CONSTANT_BYTES {
                let message = format!("program-scope variables take over {} MiB", MAX_CONSTANT_BYTES >> 20);
                return Err(sources.error_at(variable, message));
            }
            storage.offsets.insert(variable, offset);
        }
        storage.variables.bytes.resize(end as usize, 0);
        for variable in held.into_iter().filter(|_| !prepared.is_plain_function) {
            let unknown = || format!("weir cannot compute the first value of `{}`", variable.name());
            storage.initialise(variable, layout).ok_or_else(|| sources.error_at(variable, unknown()))?;
        }
        Ok(storage)
    }

    fn initialise(&mut self, variable: Val, layout: Layout) -> Option<()> {
        let (start, mut image) = (self.offsets[&variable], layout.image(variable.initializer()?));
        for relocation in image.relocations {
            let (base, offset) = relocation.value.base_and_offset(layout);
            let target =
                self.offsets.get(&base).filter(|_| layout.bits(relocation.value.ty()) == OFFSET_BITS)?;
            image.bytes[relocation.offset..][..8].copy_from_slice(&target.wrapping_add(offset).to_le_bytes());
            self.variables.pointers.push(start + relocation.offset as u64);
        }
        self.put(start, &image.bytes);
        Some(())
    }

    fn put(&mut self, start: u64, bytes: &[u8]) {
        self.variables.bytes[start as usize..][..bytes.len()].copy_from_slice(bytes);
    }

    pub fn holds(&self, variable: Val) -> bool {
        self.offsets.contains_key(&variable)
    }

    pub fn add_parameter(&self, kernel: &mut Kernel, objects: &Objects, sources: &Sources) -> Result<()> {
        if !objects.all.iter().filter_map(|object| object.origin).any(|origin| self.holds(origin)) {
            return Ok(());
        }
        if kernel.attributes.autorun {
            return Err(sources.error(kernel.span, "an autorun kernel cannot reach program-scope variables"));
        }
        kernel.attributes.takes_variables = true;
        let kind = ParamKind::Buffer { restrict: true, constant: false, location: None };
        kernel.params.push(Param { name: Variables::NAME.to_owned(), type_name: "void*".to_owned(), kind });
        Ok(())
    }
}

impl Lowering<'_> {
    /// Of an object that the kernel reaches in the buffer itself.
    pub(super) fn offset_in_buffer(&self, object: ObjectId) -> Option<u64> {
        self.storage
            .offsets
            .get(&self.objects.all[object].origin?)
            .copied()
            .filter(|_| !self.storage.are_copied)
    }

    pub(super) fn variables_parameter(&self) -> u32 {
        self.emit.kernel.params.len() as u32 - 1
    }

    pub(super) fn in_variables_buffer(&mut self, offset: u64) -> Pointer {
        let base = self.emit.source(OpKind::Param(self.variables_parameter()), OFFSET_BITS);
        [self.emit.binary_with(Binary::Add, base, offset), self.null()[1]]
    }

    pub(super) fn move_variables(&mut self, inwards: bool) -> Result<()> {
        (self.enable, self.emit.span) = (self.emit.truth(true), self.emit.kernel.span);
        for (object, found) in self.objects.all.iter().enumerate().filter(|_| self.prepared.is_plain_function)
        {
            let Some(variable) = found.origin.filter(|&origin| self.storage.holds(origin)) else { continue };
            if self.emit.kernel.per_work_item {
                return Err(self.refuse(
                    "this function has work-items that share static variables; mark it as a kernel",
                ));
            }
            let (id, start) = (self.memory(object)?, self.storage.offsets[&variable]);
            let (bytes, unit) =
                (self.emit.kernel.memories[id].bytes, self.emit.kernel.memories[id].element_bytes);
            let unit = if unit <= 64 { unit } else { 1 << unit.trailing_zeros().min(3) };
            if inwards && let Some(initial) = variable.initializer() {
                let image = self.image(initial, bytes)?;
                self.storage.put(start, &image);
            }
            let [address, _] = self.in_variables_buffer(start);
            let copy = |this: &mut Self, offset: Value| {
                let outside = (
                    Place::Global(vec![this.variables_parameter()]),
                    this.emit.binary(Binary::Add, address, offset),
                );
                let inside = (Place::OnChip(id), offset);
                let (from, to) = if inwards { (outside, inside) } else { (inside, outside) };
                let access =
                    |place| Access { place, align: 1 << unit.trailing_zeros().min(4), order: Order::Plain };
                let data = this.effect(OpKind::Load(access(from.0)), &[from.1], 8 * unit as u32);
                this.effect(OpKind::Store(access(to.0)), &[to.1, data], 0);
                Ok(())
            };
            if bytes / unit > MAX_IN_LINE {
                let count = self.emit.constant(bytes / unit, OFFSET_BITS);
                self.for_each_offset(count, unit, copy)?;
                continue;
            }
            for index in 0..bytes / unit {
                let offset = self.emit.constant(index * unit, OFFSET_BITS);
                copy(self, offset)?;
            }
        }
        Ok(())
    }
}
