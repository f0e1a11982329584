//! Copies statements, and replaces values, within one kernel.

use std::collections::HashMap;

use weir_ir::{Builder, Carried, Exit, Kernel, Loop, LoopId, MemoryId, Op, OpKind, Place, Stmt, Value};

/// Copies statements to the end of a builder's body, and remembers each value's copy. A value or
/// memory with no entry stands for itself.
#[derive(Clone, Debug, Default)]
pub struct Copier {
    pub values: HashMap<Value, Value>,
    pub memories: HashMap<MemoryId, MemoryId>,
    /// One bit that is added to each enable and guard of the outermost statements.
    pub mask: Option<Value>,
}

impl Copier {
    pub fn get(&self, value: Value) -> Value {
        self.values.get(&value).copied().unwrap_or(value)
    }

    pub fn set(&mut self, old: Value, new: Value) {
        self.values.insert(old, new);
    }

    pub fn body(&mut self, b: &mut Builder, body: &[Stmt]) {
        for &stmt in body {
            match stmt {
                Stmt::Op(value) => _ = self.op(b, value),
                Stmt::Loop(id) => _ = self.whole_loop(b, id),
            }
        }
    }

    pub fn op(&mut self, b: &mut Builder, value: Value) -> Value {
        let mut op = b.kernel.ops[value].clone();
        op.args.iter_mut().for_each(|arg| *arg = self.get(*arg));
        if let Some(mask) = self.mask.filter(|_| op.kind.takes_enable()) {
            op.args[0] = masked(b, op.args[0], mask);
        }
        if let Some(memory) = memory_mut(&mut op) {
            *memory = self.memory(*memory);
        }
        let copy = b.kernel.ops.push(op);
        b.body.push(Stmt::Op(copy));
        self.set(value, copy);
        copy
    }

    /// The copy gets its own copy of each memory that the loop holds `fresh`.
    pub fn whole_loop(&mut self, b: &mut Builder, id: LoopId) -> LoopId {
        let old = b.kernel.loops[id].clone();
        let mask = self.mask.take();
        let guard = mask.map_or(self.get(old.guard), |mask| masked(b, self.get(old.guard), mask));
        let fresh = self.renew_memories(b.kernel, &old.fresh);
        let counter = self.loop_value(b.kernel, old.counter);
        let mut carried: Vec<_> =
            old.carried.iter().map(|c| Carried { init: self.get(c.init), ..*c }).collect();
        carried.iter_mut().for_each(|c| c.current = self.loop_value(b.kernel, c.current));

        let outside = std::mem::take(&mut b.body);
        self.body(b, &old.body);
        let body = std::mem::replace(&mut b.body, outside);

        for c in &mut carried {
            (c.next, c.result) = (self.get(c.next), self.loop_value(b.kernel, c.result));
        }
        let exit = match old.exit {
            Exit::Count(count) => Exit::Count(self.get(count)),
            Exit::While(again) => Exit::While(self.get(again)),
        };
        let mut pragmas = old.pragmas;
        for array in pragmas.ivdep.iter_mut().filter_map(|ivdep| ivdep.array.as_mut()) {
            if let Place::OnChip(memory) = array {
                *memory = self.memory(*memory);
            }
        }
        let copy = b.kernel.loops.push(Loop { guard, counter, exit, carried, body, fresh, pragmas, ..old });
        b.body.push(Stmt::Loop(copy));
        self.mask = mask;
        copy
    }

    /// Makes later copies use new memories in place of these, and returns the new ones.
    pub fn renew_memories(&mut self, kernel: &mut Kernel, memories: &[MemoryId]) -> Vec<MemoryId> {
        let renew = |&old: &MemoryId| {
            let new = kernel.memories.push(kernel.memories[old].clone());
            self.memories.insert(old, new);
            new
        };
        memories.iter().map(renew).collect()
    }

    fn memory(&self, memory: MemoryId) -> MemoryId {
        self.memories.get(&memory).copied().unwrap_or(memory)
    }

    fn loop_value(&mut self, kernel: &mut Kernel, value: Value) -> Value {
        let copy = kernel.ops.push(kernel.ops[value].clone());
        self.set(value, copy);
        copy
    }
}

/// An enable of any number of lanes, all of them off where the one bit of `mask` is.
pub fn masked(b: &mut Builder, enable: Value, mask: Value) -> Value {
    let mask = b.resize(mask, weir_ir::Sign::Signed, b.width(enable));
    b.binary(weir_ir::Binary::And, mask, enable)
}

fn memory_mut(op: &mut Op) -> Option<&mut MemoryId> {
    match &mut op.kind {
        OpKind::Load(access) | OpKind::Store(access) => match &mut access.place {
            Place::OnChip(memory) => Some(memory),
            Place::Global(_) => None,
        },
        OpKind::CopyIndex(memory) => Some(memory),
        _ => None,
    }
}

/// Replaces every use of each key by its value, which may itself be a key. It visits the whole
/// kernel, so collect replacements and call it once.
pub fn substitute(kernel: &mut Kernel, replacements: &HashMap<Value, Value>) {
    let mut last = replacements.clone();
    let mut replace = |value: &mut Value| {
        let mut chain = Vec::new();
        while let Some(&next) = last.get(value) {
            chain.push(std::mem::replace(value, next));
        }
        last.extend(chain.into_iter().map(|link| (link, *value)));
    };
    kernel.ops.values_mut().flat_map(|op| &mut op.args).for_each(&mut replace);
    for l in kernel.loops.values_mut() {
        let (Exit::Count(exit) | Exit::While(exit)) = &mut l.exit;
        let carried = l.carried.iter_mut().flat_map(|c| [&mut c.init, &mut c.next]);
        carried.chain([exit, &mut l.guard]).for_each(&mut replace);
    }
}

/// Rebuilds every body, inner ones first. `rewrite` gets each statement with a builder for the
/// body that it stands in, and appends what is to stand in its place: to keep it, the statement.
pub fn rewrite_bodies(kernel: &mut Kernel, mut rewrite: impl FnMut(&mut Builder, Stmt)) {
    fn within(
        kernel: &mut Kernel,
        old: Vec<Stmt>,
        rewrite: &mut impl FnMut(&mut Builder, Stmt),
    ) -> Vec<Stmt> {
        let mut b = Builder::new(kernel);
        for stmt in old {
            b.span = match stmt {
                Stmt::Op(value) => b.kernel.ops[value].span,
                Stmt::Loop(id) => {
                    let body = std::mem::take(&mut b.kernel.loops[id].body);
                    b.kernel.loops[id].body = within(b.kernel, body, rewrite);
                    b.kernel.loops[id].span
                }
            };
            rewrite(&mut b, stmt);
        }
        b.body
    }
    let body = std::mem::take(&mut kernel.body);
    kernel.body = within(kernel, body, &mut rewrite);
}
