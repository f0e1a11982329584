//! Makes a memory of each object on the chip, when the kernel first touches it.

use weir_frontend::markers;
use weir_ir::{Memory, MemoryId, ParamKind, Place, Space};

use super::{Lowering, attributes};
use crate::Result;
use crate::cfg::BlockId;
use crate::ll::{Kind, Opcode, Shape, Type, Val};
use crate::objects::{ObjectId, UNKNOWN};

/// A table's bytes travel as text, and no device holds nearly as many.
pub const MAX_CONSTANT_BYTES: u64 = 64 << 20;

impl Lowering<'_> {
    /// The argument that an object is, if it is one.
    pub(super) fn argument(&self, object: ObjectId) -> Option<(u32, &ParamKind)> {
        let origin = self.objects.all[object].origin.filter(|origin| origin.kind() == Kind::Argument)?;
        let index = self.function.parameters().iter().position(|&parameter| parameter == origin)?;
        Some((index as u32, &self.emit.kernel.params[index].kind))
    }

    pub(super) fn is_off_chip(&self, object: ObjectId) -> bool {
        object == UNKNOWN
            || self.offset_in_buffer(object).is_some()
            || matches!(self.argument(object), Some((_, ParamKind::Buffer { .. })))
    }

    /// The memories that a pointer may reach, each with the tag that chooses it. A struct argument
    /// is not among them.
    pub(super) fn places(&mut self, address: Val) -> Result<Vec<(usize, Place)>> {
        let mut targets = self.objects.of(address);
        if targets.iter().all(|&object| object == UNKNOWN) {
            targets = (0..self.objects.all.len()).filter(|&object| self.is_off_chip(object)).collect();
        }
        let (mut places, mut buffers) = (Vec::new(), Vec::new());
        for object in targets.into_iter().filter(|&object| object != UNKNOWN) {
            match self.argument(object) {
                Some((index, ParamKind::Buffer { .. })) => buffers.push(index),
                Some((_, ParamKind::Bytes(_))) => {}
                _ if self.is_off_chip(object) => buffers.push(self.variables_parameter()),
                _ => places.push((object, Place::OnChip(self.memory(object)?))),
            }
        }
        buffers.sort_unstable();
        buffers.dedup();
        if !buffers.is_empty() {
            places.push((0, Place::Global(buffers)));
        }
        Ok(places)
    }

    pub(super) fn memory(&mut self, object: ObjectId) -> Result<MemoryId> {
        if let Some(&known) = self.memories.get(&object) {
            return Ok(known);
        }
        let origin = self.objects.all[object].origin.expect("an object on the chip is declared");
        let (name, declared_at) = self.declaration(origin);
        let span =
            declared_at.or(self.argument(object).map(|_| self.emit.kernel.span)).unwrap_or(self.emit.span);
        let mut annotations = self.annotations.of(origin);
        let (mut initial, mut bytes) = (None, None);
        let (ty, space) = match self.argument(object) {
            Some((index, &ParamKind::Local { bytes: limit })) => {
                annotations = self.annotations.of_parameter(self.function, index as usize);
                let element = self.element_type(object);
                bytes = Some(limit);
                (element.array(limit / self.layout.bytes(element).max(1)), Space::Local)
            }
            _ if origin.is(Opcode::LLVMAlloca) => {
                initial = self.objects.copied_constant(object);
                let ty = match origin.operand(0).integer() {
                    Some(1) => self.retyped(object, origin.allocated_type()),
                    Some(count) => origin.allocated_type().array(count),
                    None => {
                        return Err(self
                            .sources
                            .error(span, format!("the size of `{name}` is not a constant")));
                    }
                };
                (ty, if initial.is_some() { Space::Constant } else { Space::Private })
            }
            _ if origin.ty().is_local_pointer() => (origin.value_type(), Space::Local),
            _ if self.storage.holds(origin) => (origin.value_type(), Space::Private),
            _ => {
                let elsewhere = || self.refuse(format!("the variable `{name}` is defined in another file"));
                initial = Some(origin.initializer().ok_or_else(elsewhere)?);
                (origin.value_type(), Space::Constant)
            }
        };
        let (element, shape) = array_shape(ty);
        let bytes = bytes.unwrap_or(self.layout.bytes(ty)).max(1);
        if initial.is_some() && bytes > MAX_CONSTANT_BYTES {
            return Err(self
                .sources
                .error(span, format!("the table `{name}` has {bytes} bytes, more than any chip")));
        }
        let contents = initial.map(|initial| self.image(initial, bytes)).transpose()?;
        let attributes =
            attributes::of_memory(annotations).map_err(|cause| self.sources.error(span, cause))?;
        let element_bytes = self.layout.bytes(element).max(1);
        let memory =
            Memory { name, span, space, bytes, element_bytes, shape, contents, copies: 1, attributes };
        let id = self.emit.kernel.memories.push(memory);
        self.memories.insert(object, id);
        Ok(id)
    }

    pub(super) fn declaration(&mut self, origin: Val) -> (String, Option<weir_ir::Span>) {
        // What describes a variable of the module within a function is a pointer to it.
        let described = self.names.get(&origin).filter(|_| origin.kind() != Kind::Variable);
        let declared = described.cloned().unwrap_or_else(|| {
            let name = (origin.kind() == Kind::Variable).then(|| origin.declared_name()).flatten();
            (name.unwrap_or_else(|| origin.name()), self.sources.span_of(origin))
        });
        match declared {
            (name, span) if name.is_empty() => ("unnamed".to_owned(), span),
            (name, span) => (name.trim_start_matches(markers::PIPE).to_owned(), span),
        }
    }

    /// rustc declares each variable as bytes.
    fn retyped(&self, object: ObjectId, declared: Type) -> Type {
        let (element, bytes) = (self.element_type(object), self.layout.bytes(declared));
        let size = self.layout.bytes(element).max(1);
        let is_untyped = !self.request.is_opencl && declared == declared.byte().array(bytes);
        if is_untyped && bytes.is_multiple_of(size) { element.array(bytes / size) } else { declared }
    }

    /// A pointer has no type, but what is read through it has.
    fn element_type(&self, object: ObjectId) -> Type {
        let moved = |&access: &Val| match access.opcode() {
            Some(Opcode::LLVMLoad | Opcode::LLVMAtomicRMW) => Some(access.ty()),
            Some(Opcode::LLVMStore) => Some(access.operand(0).ty()),
            _ => None,
        };
        let found = self.objects.all[object].accesses.iter().find_map(moved);
        found.unwrap_or_else(|| self.function.ty().byte())
    }

    pub(super) fn image(&mut self, constant: Val, bytes: u64) -> Result<Vec<u8>> {
        let mut image = self.layout.image(constant);
        for relocation in image.relocations {
            let word = self.packed(relocation.value)?;
            let word = self.emit.kernel.constant(word).cloned().unwrap_or_default().to_bytes_le();
            image.bytes[relocation.offset..][..word.len()].copy_from_slice(&word);
        }
        image.bytes.resize(bytes as usize, 0);
        Ok(image.bytes)
    }

    pub(super) fn mark_fresh_memories(&mut self) {
        for (&object, &memory) in &self.memories {
            if self.emit.kernel.memories[memory].space == Space::Private
                && let Some(header) = self.fresh_in(object)
            {
                self.emit.kernel.loops[self.loops[&header]].fresh.push(memory);
            }
        }
    }

    /// The innermost loop in which each iteration begins the object's life before it touches it.
    fn fresh_in(&self, object: ObjectId) -> Option<BlockId> {
        let (cfg, object) = (self.cfg, &self.objects.all[object]);
        let precedes = |start: Val, access: Val| {
            if start.block() == access.block() {
                start.block().instructions().find(|&at| at == start || at == access) == Some(start)
            } else {
                cfg.dominates(cfg.id(start.block()), cfg.id(access.block()))
            }
        };
        let starts = &object.lifetime_starts;
        if !object.accesses.iter().all(|&access| starts.iter().any(|&start| precedes(start, access))) {
            return None;
        }
        let around = cfg.loops_around(cfg.id(starts.first()?.block()));
        around
            .into_iter()
            .find(|&header| starts.iter().chain(&object.accesses).all(|&at| cfg.contains(header, at)))
    }
}

/// The innermost element of an array, and its extents from the outermost.
pub fn array_shape(mut ty: Type) -> (Type, Vec<u64>) {
    let mut shape = Vec::new();
    while let Shape::Array(element, count) = ty.shape() {
        shape.push(count);
        ty = element;
    }
    (ty, shape)
}
