//! Small questions about a kernel's operations and bodies. A body of `None` is the kernel's own.

use std::collections::BTreeSet;

use num_bigint::BigUint;
use smallvec::SmallVec;

use crate::{
    Binary, Exit, Kernel, LoopId, MemoryId, Nesting, OpKind, Order, Place, SecondaryMap, Stmt, Unary, Value,
};

/// The roots, and all that `behind` leads to from them.
pub fn cone<I: IntoIterator<Item = Value>>(
    roots: impl IntoIterator<Item = Value>,
    behind: impl Fn(Value) -> I,
) -> BTreeSet<Value> {
    let (mut pending, mut cone) = (Vec::from_iter(roots), BTreeSet::new());
    while let Some(value) = pending.pop() {
        if cone.insert(value) {
            pending.extend(behind(value));
        }
    }
    cone
}

impl Kernel {
    pub fn width(&self, value: Value) -> u32 {
        self.ops[value].width
    }

    pub fn constant(&self, value: Value) -> Option<&BigUint> {
        match &self.ops[value].kind {
            OpKind::Const(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn small_constant(&self, value: Value) -> Option<u64> {
        self.constant(value)?.try_into().ok()
    }

    pub fn is_true(&self, value: Value) -> bool {
        self.width(value) == 1 && self.small_constant(value) == Some(1)
    }

    pub fn is_store(&self, value: Value) -> bool {
        matches!(self.ops[value].kind, OpKind::Store(_))
    }

    pub fn is_volatile(&self, value: Value) -> bool {
        self.ops[value].kind.access().is_some_and(|access| access.order == Order::Volatile)
    }

    /// Whether an access is half of an update whose other half is among `others`, in loops that are sure to end.
    /// Without channels, the kernel then cannot be waiting to hear from another.
    pub fn is_closed_atomic(&self, nesting: &Nesting, others: &[Value], access: Value) -> bool {
        let is_other_half = |&other: &Value| {
            self.ops[other].kind.access() == self.ops[access].kind.access()
                && self.is_store(other) != self.is_store(access)
                && self.ops[other].args[1] == self.ops[access].args[1]
        };
        let mut loops = nesting.path(nesting.of_value[access]).into_iter();
        loops.all(|id| matches!(self.loops[id].exit, Exit::Count(_))) && others.iter().any(is_other_half)
    }

    /// The on-chip memory that an operation reads or writes.
    pub fn memory_of(&self, value: Value) -> Option<MemoryId> {
        match self.ops[value].kind.access()?.place {
            Place::OnChip(memory) => Some(memory),
            Place::Global(_) => None,
        }
    }

    /// The bits that a load or store moves.
    pub fn data_width(&self, access: Value) -> u32 {
        self.width(if self.is_store(access) { self.ops[access].args[2] } else { access })
    }

    /// The values that a statement itself uses, leaving out a loop's body.
    pub fn operands(&self, stmt: Stmt) -> SmallVec<[Value; 3]> {
        match stmt {
            Stmt::Op(value) => self.ops[value].args.clone(),
            Stmt::Loop(id) => {
                let it = &self.loops[id];
                it.carried.iter().flat_map(|c| [c.init, c.next]).chain([it.guard, it.exit.value()]).collect()
            }
        }
    }

    /// The roots and what they are computed from, back to the first values that are not pure.
    pub fn pure_cone(&self, roots: impl IntoIterator<Item = Value>) -> BTreeSet<Value> {
        cone(roots, |value| {
            let op = &self.ops[value];
            op.args.iter().copied().filter(|_| op.kind.is_pure())
        })
    }

    /// How many operations and loops use each value.
    pub fn use_counts(&self) -> SecondaryMap<Value, u32> {
        let mut uses = SecondaryMap::new();
        self.walk(|stmt, _| self.operands(stmt).into_iter().for_each(|value| uses[value] += 1));
        uses
    }

    /// One-bit values with the level that each must have for `condition` to have the level `holds`.
    /// Conditions are shared, so a full expansion could take exponential time: it stops at `most`.
    pub fn implied(&self, condition: Value, holds: bool, most: usize) -> SmallVec<[(Value, bool); 8]> {
        let (mut facts, mut next) = (SmallVec::<[_; 8]>::from_slice(&[(condition, holds)]), 0);
        while let Some(&(value, level)) = facts.get(next).filter(|_| facts.len() < most) {
            let op = &self.ops[value];
            match (&op.kind, level) {
                (OpKind::Unary(Unary::Not), _) => facts.push((op.args[0], !level)),
                (OpKind::Binary(Binary::And), true) | (OpKind::Binary(Binary::Or), false) => {
                    facts.extend(op.args.iter().map(|&arg| (arg, level)));
                }
                _ => {}
            }
            next += 1;
        }
        facts
    }

    pub fn has_barrier(&self, body: Option<LoopId>) -> bool {
        self.ops_within(body).into_iter().any(|value| matches!(self.ops[value].kind, OpKind::Barrier { .. }))
    }

    pub fn body_of(&self, body: Option<LoopId>) -> &[Stmt] {
        body.map_or(&self.body, |id| &self.loops[id].body)
    }

    /// Visits every statement in program order with the loop around it, a loop before its body.
    pub fn walk(&self, mut visit: impl FnMut(Stmt, Option<LoopId>)) {
        self.walk_within(None, &mut visit);
    }

    /// As [`Kernel::walk`], for the statements inside one body.
    pub fn walk_within(&self, body: Option<LoopId>, visit: &mut impl FnMut(Stmt, Option<LoopId>)) {
        for &stmt in self.body_of(body) {
            visit(stmt, body);
            if let Stmt::Loop(inner) = stmt {
                self.walk_within(Some(inner), visit);
            }
        }
    }

    /// The operations that stand in a body itself.
    pub fn own_ops(&self, body: impl Into<Option<LoopId>>) -> impl Iterator<Item = Value> {
        self.body_of(body.into()).iter().filter_map(|stmt| stmt.op())
    }

    /// The loops that stand in a body itself.
    pub fn children(&self, body: Option<LoopId>) -> impl Iterator<Item = LoopId> {
        self.body_of(body).iter().filter_map(|stmt| stmt.inner_loop())
    }

    /// False too for a loop that a pass has dropped.
    pub fn is_outermost(&self, id: LoopId) -> bool {
        self.body.contains(&Stmt::Loop(id))
    }

    pub fn is_innermost(&self, id: LoopId) -> bool {
        self.children(Some(id)).next().is_none()
    }

    /// In program order, those of inner loops too.
    pub fn ops_within(&self, body: impl Into<Option<LoopId>>) -> Vec<Value> {
        let mut ops = Vec::new();
        self.walk_within(body.into(), &mut |stmt, _| ops.extend(stmt.op()));
        ops
    }

    /// The kernel's own body, and that of each loop.
    pub fn bodies(&self) -> impl Iterator<Item = Option<LoopId>> + use<> {
        std::iter::once(None).chain(self.loops_inside(None).into_iter().map(Some))
    }

    /// The loop itself, and then those inside it.
    pub fn loops_within(&self, id: LoopId) -> Vec<LoopId> {
        [vec![id], self.loops_inside(Some(id))].concat()
    }

    /// In program order, a loop before those inside it.
    pub fn loops_inside(&self, body: Option<LoopId>) -> Vec<LoopId> {
        let mut loops = Vec::new();
        self.walk_within(body, &mut |stmt, _| loops.extend(stmt.inner_loop()));
        loops
    }
}

impl Stmt {
    pub fn op(self) -> Option<Value> {
        if let Self::Op(value) = self { Some(value) } else { None }
    }

    pub fn inner_loop(self) -> Option<LoopId> {
        if let Self::Loop(id) = self { Some(id) } else { None }
    }
}
