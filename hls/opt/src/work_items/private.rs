//! Gives each work-item its own part of whatever outlives a phase, and each memory the loop that
//! holds it.

use std::collections::HashMap;

use weir_ir::{
    Access, Binary, Builder, Kernel, LoopId, Memory, MemoryAttributes, MemoryId, OpKind, Order, Place,
    SecondaryMap, Sign, Space, Stmt, Value,
};

use super::DEFAULT_GROUP_SIZE;
use super::phases::Phases;
use crate::build::effects_within;
use crate::rewrite_bodies;

/// Settles the limit, if the kernel states none.
fn most_work_items(kernel: &mut Kernel) -> u64 {
    match kernel.attributes.required_group_size {
        Some(size) => size.into_iter().map(u64::from).fold(1, u64::saturating_mul),
        None => (*kernel.attributes.max_group_size.get_or_insert(DEFAULT_GROUP_SIZE)).into(),
    }
}

pub(super) fn new_array(kernel: &mut Kernel, value: Value) -> MemoryId {
    let items = most_work_items(kernel);
    let op = &kernel.ops[value];
    let element_bytes = u64::from(op.width.div_ceil(8).next_power_of_two());
    let name = op.name.clone().unwrap_or_else(|| format!("value of line {}", op.span.line));
    kernel.memories.push(Memory {
        name,
        span: op.span,
        space: Space::Private,
        bytes: items.saturating_mul(element_bytes),
        element_bytes,
        shape: vec![items],
        contents: None,
        copies: 1,
        attributes: MemoryAttributes::default(),
    })
}

fn entry(b: &mut Builder, array: MemoryId, slot: Value) -> (Access, [Value; 2]) {
    let align = b.kernel.memories[array].element_bytes as u32;
    let args = [b.number(1, 1), b.with_number(Binary::ShiftLeft, slot, align.ilog2().into())];
    (Access { place: Place::OnChip(array), align, order: Order::Plain }, args)
}

pub(super) fn read(b: &mut Builder, array: MemoryId, slot: Value, width: u32) -> Value {
    let (access, args) = entry(b, array, slot);
    let bits = access.align * 8;
    let loaded = b.op(OpKind::Load(access), &args, bits);
    b.extract(loaded, 0, width)
}

pub(super) fn write(b: &mut Builder, array: MemoryId, slot: Value, data: Value) {
    let (access, [enable, address]) = entry(b, array, slot);
    let data = b.resize(data, Sign::Unsigned, access.align * 8);
    b.op(OpKind::Store(access), &[enable, address, data], 0);
}

impl Phases<'_> {
    pub(super) fn finish(&mut self, kernel: &mut Kernel, group_loop: LoopId) {
        let mut users = SecondaryMap::<MemoryId, Vec<(usize, Value)>>::new();
        for (index, phase) in self.phases.iter_mut().enumerate() {
            let Some(id) = phase.item_loop else { continue };
            kernel.loops[id].body = std::mem::take(&mut phase.body);
            for access in effects_within(kernel, Some(id)) {
                kernel.memory_of(access).into_iter().for_each(|memory| users[memory].push((index, access)));
            }
        }
        let mut holders = SecondaryMap::new();
        for id in self.old.loops_inside(None) {
            self.old.loops[id].fresh.iter().for_each(|&memory| holders[memory] = Some(id));
        }
        let mut parts = HashMap::new();
        for (memory, declared) in &self.old.memories {
            let Some(&(first, _)) = users[memory].first().filter(|_| declared.space != Space::Constant)
            else {
                continue;
            };
            let (mut holder, phase) = (holders[memory], &self.phases[first]);
            holder.into_iter().for_each(|id| kernel.loops[id].fresh.retain(|&held| held != memory));
            if declared.space == Space::Private {
                if phase.around == holder && users[memory].iter().all(|&(index, _)| index == first) {
                    holder = phase.item_loop;
                } else {
                    let size = replicate(kernel, memory, &users[memory]);
                    parts.extend(
                        users[memory]
                            .iter()
                            .map(|&(index, access)| (access, (self.phases[index].slot, size))),
                    );
                }
            }
            self.holders.push((memory, holder));
        }
        for &(memory, holder) in &self.holders {
            kernel.loops[holder.unwrap_or(group_loop)].fresh.push(memory);
        }
        rewrite_bodies(kernel, |b, stmt| {
            if let Stmt::Op(access) = stmt
                && let Some(&(slot, size)) = parts.get(&access)
            {
                let [slot, offset] =
                    [slot, b.kernel.ops[access].args[1]].map(|it| b.resize(it, Sign::Unsigned, 64));
                let size = b.number(size.into(), 64);
                b.kernel.ops[access].args[1] = super::scaled_sum(b, slot, size, offset);
            }
            b.body.push(stmt);
        });
    }
}

/// Gives the bytes of one work-item's part.
fn replicate(kernel: &mut Kernel, memory: MemoryId, users: &[(usize, Value)]) -> u64 {
    let items = most_work_items(kernel);
    let aligns = users.iter().filter_map(|&(_, access)| Some(kernel.ops[access].kind.access()?.align));
    let align = u64::from(aligns.max().unwrap_or(1));
    let memory = &mut kernel.memories[memory];
    let size = memory.bytes.next_multiple_of(align);
    if size != memory.bytes {
        memory.shape = vec![size.div_ceil(memory.element_bytes.max(1))];
    }
    memory.shape.insert(0, items);
    memory.bytes = size.saturating_mul(items);
    // What suits one work-item's array does not suit a group's.
    memory.attributes = MemoryAttributes::default();
    size
}
