//! Moves tiles onto the chip: a loop fills each before its scope, and one drains it after.
//!
//! A tile is `fresh` in the loop around its scope, so one can be moved while another is in use.

use std::collections::BTreeSet;

use weir_analysis::{Affine, OFFSET_BITS};
use weir_ir::{
    Access, Binary, Builder, Compare, Exit, Ivdep, Kernel, LoopId, Memory, MemoryAttributes, MemoryId,
    NoWrap, OpKind, Order, Place, Sign, Space, Stmt, Value,
};

use super::{Room, Tile, block_length, block_start};
use crate::emit::{self, Emit};
use crate::nest::{Nest, Widths};
use crate::{promise, spread};

/// A tile with what the plan chose for it.
pub struct Placed<'a> {
    pub tile: &'a Tile,
    pub room: Room,
    /// The iterations in a block of its scope.
    pub block: u32,
    /// The units that its transfers move in a cycle.
    pub lanes: u32,
}

/// Sets the widths of the loops that it adds. The tiles are right where none of the forms that it
/// returns is negative.
pub fn stage(nest: &Nest, kernel: &mut Kernel, tiles: &[Placed], widths: &mut Widths) -> BTreeSet<Affine> {
    let mut around = nest.analysis.nesting.of_loop.clone();
    let mut in_block = Vec::new();
    for &id in &nest.loops {
        if let Some(placed) = tiles.iter().find(|placed| placed.tile.scope == id && placed.tile.blocked) {
            in_block.push((id, strip_mine(kernel, around[id], id, placed.block)));
        }
    }
    // Whole runs first, since their transfers go around the loop over blocks.
    for blocked in [false, true] {
        for &id in &nest.loops {
            let block = in_block.iter().find(|(scope, _)| *scope == id).map(|(_, block)| block);
            let statement = match block {
                Some(block) if !blocked => block.blocks,
                _ => id,
            };
            around[id] = block.filter(|_| blocked).map_or(around[id], |block| Some(block.blocks));
            let here =
                tiles.iter().filter(|placed| (placed.tile.scope, placed.tile.blocked) == (id, blocked));
            let movers: Vec<_> =
                here.map(|placed| Mover::new(nest, kernel, placed, block, around[id])).collect();
            movers.iter().for_each(|mover| mover.redirect(kernel, statement));
            emit::replace(kernel, around[id], Stmt::Loop(statement), |b| {
                movers.iter().for_each(|mover| mover.fill(b, widths));
                b.body.push(Stmt::Loop(statement));
                movers.iter().filter(|mover| mover.tile.written).for_each(|mover| mover.drain(b, widths));
            });
        }
    }
    let mut spare = BTreeSet::new();
    for Placed { tile, room, block, .. } in tiles {
        for (dimension, &units) in tile.dimensions.iter().zip(&room.extents) {
            spare.extend(dimension.limits(*block).map(|limit| &limit * -1 + units.into()));
        }
        spare.extend(tile.spare_bytes(*block));
    }
    spare
}

/// A loop that has been cut into blocks.
struct Block {
    blocks: LoopId,
    start: Value,
    length: Value,
    /// From the block's start.
    counter: Value,
}

/// The loop keeps its id and runs one block. Its old counter is computed in its body.
fn strip_mine(kernel: &mut Kernel, around: Option<LoopId>, id: LoopId, size: u32) -> Block {
    let old = kernel.loops[id].clone();
    let count = old.exit.value();
    let bits = kernel.width(count);
    emit::replace(kernel, around, Stmt::Loop(id), |b| {
        let (total, counter) = (b.divide_up(count, size), b.loop_value(bits));
        let (mut start, mut length) = (count, count);
        let blocks = b.repeat(old.guard, total, |b, block| {
            start = b.scaled(block, size.into());
            length = b.number(size.into(), bits);
            if b.kernel.constant(count).is_none_or(|count| count % size != 0u8.into()) {
                let left = b.binary(Binary::Sub, count, start);
                let is_last = b.compare(Compare::Less(Sign::Unsigned), left, length);
                length = b.select(is_last, left, length);
            }
            b.kernel.loops[id].guard = b.number(1, 1);
            b.body.push(Stmt::Loop(id));
        });
        emit::carry_through(b, blocks, id, |_| true);
        b.kernel.loops[blocks].parallel = old.parallel;
        b.kernel.loops[blocks].pragmas.ivdep =
            promise::coarsen(&old.pragmas.ivdep, size).filter(|it| !it.of_loads).collect();

        let op = &mut b.kernel.ops[old.counter];
        (op.kind, op.args) = (OpKind::Binary(Binary::Add), [start, counter].as_slice().into());
        op.no_wrap = NoWrap { signed: false, unsigned: true };
        let this = &mut b.kernel.loops[id];
        (this.counter, this.exit) = (counter, Exit::Count(length));
        this.body.insert(0, Stmt::Op(old.counter));
        Block { blocks, start, length, counter }
    })
}

struct Mover<'a> {
    nest: &'a Nest<'a>,
    tile: &'a Tile,
    placed: &'a Placed<'a>,
    block: Option<&'a Block>,
    memory: MemoryId,
    /// A byte for each unit, set where it was stored.
    dirty: Option<MemoryId>,
}

impl<'a> Mover<'a> {
    fn new(
        nest: &'a Nest,
        kernel: &mut Kernel,
        placed: &'a Placed,
        block: Option<&'a Block>,
        around: Option<LoopId>,
    ) -> Self {
        let tile = placed.tile;
        let mut shape: Vec<u64> = placed.room.extents.iter().rev().copied().collect();
        if let [units] = &mut shape[..] {
            *units = units.next_multiple_of(placed.lanes.into());
        }
        let mut declare = |role: &str, element_bytes: u64| {
            let memory = kernel.memories.push(Memory {
                name: format!("{}_{role}", kernel.params[tile.param as usize].name),
                span: kernel.ops[tile.accesses[0]].span,
                space: Space::Private,
                bytes: element_bytes * shape.iter().product::<u64>(),
                element_bytes,
                shape: shape.clone(),
                contents: None,
                copies: 1,
                attributes: MemoryAttributes::default(),
            });
            if let Some(holder) = around.filter(|&id| id != nest.root) {
                kernel.loops[holder].fresh.push(memory);
            }
            memory
        };
        let memory = declare("tile", tile.unit);
        let dirty = (tile.written && !tile.filled).then(|| declare("stored", 1));
        Self { nest, tile, placed, block: block.filter(|_| tile.blocked), memory, dirty }
    }

    fn evaluate(&self, b: &mut Builder, form: &Affine, width: u32) -> Value {
        let form = self.block.map_or(form.clone(), |block| {
            let start = Affine::atom(block.start);
            form.substitute(
                self.nest.kernel.loops[self.tile.scope].counter,
                &(&start + &Affine::atom(block.counter)),
            )
            .substitute(block_start(), &start)
            .substitute(block_length(), &Affine::atom(block.length))
        });
        emit::evaluate(b, &self.nest.analysis, &form, width)
    }

    fn on_chip(
        &self,
        b: &mut Builder,
        memory: MemoryId,
        indices: &[Affine],
        order: Order,
    ) -> (Access, Value) {
        let unit = b.kernel.memories[memory].element_bytes;
        let dimensions = indices.iter().zip(&self.placed.room.extents).rev();
        let units = dimensions
            .fold(Affine::default(), |above, (index, &units)| &(&above * i128::from(units)) + index);
        let address = self.evaluate(b, &(&units * i128::from(unit)), OFFSET_BITS);
        (Access { place: Place::OnChip(memory), align: unit as u32, order }, address)
    }

    fn in_buffer(&self, b: &mut Builder, indices: &[Affine], order: Order) -> (Access, Value) {
        let dimensions = indices.iter().zip(&self.tile.dimensions);
        let offset = dimensions.fold(self.tile.origin.clone(), |sum, (index, d)| &sum + &(index * &d.pitch));
        let (place, offset) = (Place::Global(vec![self.tile.param]), self.evaluate(b, &offset, OFFSET_BITS));
        let aligns =
            self.tile.accesses.iter().filter_map(|&access| self.nest.kernel.ops[access].kind.access());
        let align = aligns.fold(self.tile.unit as u32, |least, access| least.min(access.align));
        let address = b.address(&place, offset);
        (Access { place, align, order }, address)
    }

    /// Turns the tile's accesses to the chip. They keep their ids, and so their dependences.
    fn redirect(&self, kernel: &mut Kernel, statement: LoopId) {
        let updates = spread::updates(&self.nest.analysis, self.nest.root);
        for (&value, indices) in self.tile.accesses.iter().zip(&self.tile.indices) {
            emit::replace(kernel, Some(self.nest.home(value)), Stmt::Op(value), |b| {
                let order = b.kernel.ops[value].kind.access().map_or(Order::Plain, |access| access.order);
                let (access, address) = self.on_chip(b, self.memory, indices, order);
                let op = &mut b.kernel.ops[value];
                op.kind = if self.nest.kernel.is_store(value) {
                    OpKind::Store(access)
                } else {
                    OpKind::Load(access)
                };
                op.args[1] = address;
                b.body.push(Stmt::Op(value));
                if let Some(dirty) = self.dirty.filter(|_| self.nest.kernel.is_store(value)) {
                    let (access, address) = self.on_chip(b, dirty, indices, Order::Plain);
                    let units = (self.nest.analysis.bytes(value) / self.tile.unit) as usize;
                    let set = b.number(1, 8);
                    let mut set = b.concat(&vec![set; units]);
                    // As an update, the flag too can have a copy for each lane.
                    if updates.iter().any(|update| update.store == value) {
                        let old = b.load(access.clone(), b.kernel.ops[value].args[0], address, b.width(set));
                        set = b.binary(Binary::Or, old, set);
                    }
                    b.store(access, b.kernel.ops[value].args[0], address, set);
                }
            });
        }
        let buffer = Some(Place::Global(vec![self.tile.param]));
        for id in kernel.loops_within(statement) {
            let promises = &mut kernel.loops[id].pragmas.ivdep;
            let kept: Vec<_> = promises.iter().filter(|p| p.array == buffer).cloned().collect();
            for memory in [self.memory].into_iter().chain(self.dirty) {
                promises.extend(kept.iter().map(|old| Ivdep { array: Some(Place::OnChip(memory)), ..*old }));
            }
        }
    }

    fn fill(&self, b: &mut Builder, widths: &mut Widths) {
        if !self.tile.read && self.dirty.is_none() {
            return;
        }
        let guard = b.runs_anew(&self.nest.kernel.loops[self.tile.scope]);
        self.sweep(b, guard, Vec::new(), widths, &|b, indices| {
            let always = b.number(1, 1);
            if self.tile.read {
                let (access, address) = self.in_buffer(b, indices, Order::Speculative);
                let data = b.load(access, always, address, 8 * self.tile.unit as u32);
                let (access, address) = self.on_chip(b, self.memory, indices, Order::Plain);
                b.store(access, always, address, data);
            }
            if let Some(dirty) = self.dirty {
                let ((access, address), clean) =
                    (self.on_chip(b, dirty, indices, Order::Plain), b.number(0, 8));
                b.store(access, always, address, clean);
            }
        });
    }

    fn drain(&self, b: &mut Builder, widths: &mut Widths) {
        let mut guard = b.runs_anew(&self.nest.kernel.loops[self.tile.scope]);
        if self.tile.filled {
            let stores = self.tile.accesses.iter().filter(|&&access| self.nest.kernel.is_store(access));
            let happen: Vec<_> = stores.map(|&store| self.happens(b, store)).collect();
            let any = b.any(&happen);
            guard = b.all(&[guard, any]);
        }
        self.sweep(b, guard, Vec::new(), widths, &|b, indices| {
            let always = b.number(1, 1);
            let enable = self.dirty.map_or(always, |dirty| {
                let (access, address) = self.on_chip(b, dirty, indices, Order::Plain);
                let flag = b.load(access, always, address, 8);
                b.extract(flag, 0, 1)
            });
            let (access, address) = self.on_chip(b, self.memory, indices, Order::Plain);
            let data = b.load(access, always, address, 8 * self.tile.unit as u32);
            let (access, address) = self.in_buffer(b, indices, Order::Plain);
            b.store(access, enable, address, data);
        });
    }

    /// Whether a store that fills the tile happens at all, given that the scope runs.
    fn happens(&self, b: &mut Builder, store: Value) -> Value {
        let mut conditions = vec![b.recompute(self.nest.kernel.ops[store].args[0])];
        for &id in &self.nest.path(self.nest.home(store))[self.nest.depth(self.tile.scope) + 1..] {
            conditions.push(b.runs_anew(&self.nest.kernel.loops[id]));
        }
        b.all(&conditions)
    }

    /// Loops over the box. `outer` has the indices of the dimensions that have their loop already.
    fn sweep(
        &self,
        b: &mut Builder,
        guard: Value,
        outer: Vec<Affine>,
        widths: &mut Widths,
        visit: &dyn Fn(&mut Builder, &[Affine]),
    ) {
        let Some(axis) = self.tile.dimensions.len().checked_sub(outer.len() + 1) else {
            return visit(b, &outer);
        };
        let mut count = b.number(0, OFFSET_BITS);
        for extent in &self.tile.dimensions[axis].extents {
            let extent = self.evaluate(b, extent, OFFSET_BITS);
            count = b.greater(Sign::Signed, count, extent);
        }
        // The tests keep the extent within its room, so its upper bits are 0.
        let count =
            b.extract(count, 0, self.placed.room.extents[axis].max(self.placed.lanes.into()).ilog2() + 1);
        let id = b.repeat(guard, count, |b, counter| {
            let always = b.number(1, 1);
            self.sweep(b, always, [vec![Affine::atom(counter)], outer].concat(), widths, visit);
        });
        widths[id] = if axis == 0 { self.placed.lanes } else { 1 };
    }
}
