//! Cuts a body at its barriers. A value that a later phase needs is computed again there if that
//! is cheap, and otherwise waits in an array with one entry for each work-item.

use std::collections::HashMap;

use weir_ir::{
    Binary, Builder, Carried, Exit, Kernel, Loop, LoopId, MemoryId, Nesting, OpKind, SecondaryMap, Span,
    Stmt, Value,
};

use super::uniform::varying;
use super::{Grid, nest};
use crate::Copier;

/// The operations that it may take to compute a value again.
const MOST_REPEATED: u32 = 48;

pub(super) struct Phase {
    local: [Value; 3],
    pub slot: Value,
    pub body: Vec<Stmt>,
    copier: Copier,
    /// The loop with a barrier that it stands in.
    pub around: Option<LoopId>,
    /// The innermost loop over its work-items, once it is closed.
    pub item_loop: Option<LoopId>,
    span: Option<Span>,
}

pub(super) struct Phases<'a> {
    pub old: &'a Kernel,
    grid: &'a Grid,
    nesting: Nesting,
    varying: SecondaryMap<Value, bool>,
    is_cheap: SecondaryMap<Value, bool>,
    /// The last one is open.
    pub phases: Vec<Phase>,
    /// A barrier has come since the open phase's last effect.
    must_close: bool,
    home: HashMap<Value, usize>,
    arrays: HashMap<Value, MemoryId>,
    /// Each array for values, with the loop that holds it.
    pub holders: Vec<(MemoryId, Option<LoopId>)>,
}

impl<'a> Phases<'a> {
    pub fn split(b: &mut Builder, old: &'a Kernel, grid: &'a Grid) -> Self {
        let varying = varying(old);
        let mut phases = Self {
            old,
            grid,
            nesting: Nesting::new(old),
            is_cheap: cheap_values(old, &varying),
            varying,
            phases: Vec::new(),
            must_close: false,
            home: HashMap::new(),
            arrays: HashMap::new(),
            holders: Vec::new(),
        };
        phases.open(b, None);
        phases.body(b, None);
        phases.close(b);
        phases
    }

    fn open(&mut self, b: &mut Builder, around: Option<LoopId>) {
        let local = [(); 3].map(|()| b.loop_value(32));
        let (body, slot) = b.nested(|b| self.grid.slot(b, local));
        self.phases.push(Phase {
            local,
            slot,
            body,
            copier: Copier::default(),
            around,
            item_loop: None,
            span: None,
        });
        self.must_close = false;
    }

    fn close(&mut self, b: &mut Builder) -> [LoopId; 3] {
        let open = self.phases.len() - 1;
        // A kernel with one phase has its loops at its own name.
        b.span = self.phases[open].span.filter(|_| open > 0).unwrap_or(self.old.span);
        let loops = nest(b, self.phases[open].local, self.grid.size, Vec::new());
        self.phases[open].item_loop = Some(loops[0]);
        loops
    }

    /// Appends to a phase's body.
    fn within<T>(
        &mut self,
        b: &mut Builder,
        phase: usize,
        fill: impl FnOnce(&mut Self, &mut Builder) -> T,
    ) -> T {
        std::mem::swap(&mut b.body, &mut self.phases[phase].body);
        let made = fill(self, b);
        std::mem::swap(&mut b.body, &mut self.phases[phase].body);
        made
    }

    fn within_open<T>(&mut self, b: &mut Builder, fill: impl FnOnce(&mut Self, &mut Builder) -> T) -> T {
        self.within(b, self.phases.len() - 1, fill)
    }

    fn phase(&mut self) -> &mut Phase {
        let open = self.phases.len() - 1;
        &mut self.phases[open]
    }

    fn body(&mut self, b: &mut Builder, around: Option<LoopId>) {
        for &stmt in self.old.body_of(around) {
            match stmt {
                Stmt::Op(value) => match self.old.ops[value].kind {
                    OpKind::Barrier { .. } => self.must_close = self.phase().span.is_some(),
                    OpKind::GroupId(axis) => b.redefine(value, self.grid.group[usize::from(axis)]),
                    _ if !self.varying[value] => b.body.push(stmt),
                    _ if self.is_cheap[value] => {}
                    _ => self.place(b, stmt, around),
                },
                Stmt::Loop(id) if self.old.has_barrier(Some(id)) => self.shared_loop(b, id, around),
                Stmt::Loop(_) => self.place(b, stmt, around),
            }
        }
    }

    fn place(&mut self, b: &mut Builder, stmt: Stmt, around: Option<LoopId>) {
        let old = self.old;
        let mut needed = old.operands(stmt).into_vec();
        let (defined, span) = match stmt {
            Stmt::Op(value) => {
                (vec![value], Some(old.ops[value].span).filter(|_| !old.ops[value].kind.is_pure()))
            }
            Stmt::Loop(id) => {
                old.walk_within(Some(id), &mut |inner, _| needed.extend(old.operands(inner)));
                needed.retain(|&value| !self.nesting.path(self.nesting.of_value[value]).contains(&id));
                (old.loops[id].carried.iter().map(|c| c.result).collect(), Some(old.loops[id].span))
            }
        };
        if self.must_close && span.is_some() {
            self.close(b);
            self.open(b, around);
        }
        self.phase().span = self.phase().span.or(span);
        self.within_open(b, |this, b| {
            needed.into_iter().for_each(|value| _ = this.fetch(b, value));
            this.phase().copier.body(b, &[stmt]);
        });
        let open = self.phases.len() - 1;
        self.home.extend(defined.into_iter().map(|value| (value, open)));
    }

    /// A value as the open phase has it. The builder is at that phase's end.
    fn fetch(&mut self, b: &mut Builder, value: Value) -> Value {
        if !self.varying[value] || self.phase().copier.values.contains_key(&value) {
            return self.phase().copier.get(value);
        }
        let op = &self.old.ops[value];
        b.span = op.span;
        let fetched = match op.kind {
            OpKind::LocalId(axis) => self.phase().local[usize::from(axis)],
            OpKind::GlobalId(axis) => {
                let local = self.phase().local[usize::from(axis)];
                self.grid.global_id(b, axis.into(), local)
            }
            _ if self.is_cheap[value] => {
                op.args.iter().for_each(|&arg| _ = self.fetch(b, arg));
                self.phase().copier.op(b, value)
            }
            _ => {
                let array = self.arrays.get(&value).copied().unwrap_or_else(|| self.save(b, value));
                super::private::read(b, array, self.phase().slot, op.width)
            }
        };
        self.phase().copier.set(value, fetched);
        fetched
    }

    /// Makes the closed phase that defines a value store it.
    fn save(&mut self, b: &mut Builder, value: Value) -> MemoryId {
        let home = self.home[&value];
        let array = self.array(b, value, self.phases[home].around);
        let (slot, data) = (self.phases[home].slot, self.phases[home].copier.get(value));
        self.within(b, home, |_, b| super::private::write(b, array, slot, data));
        array
    }

    fn array(&mut self, b: &mut Builder, value: Value, holder: Option<LoopId>) -> MemoryId {
        let array = super::private::new_array(b.kernel, value);
        self.arrays.insert(value, array);
        self.holders.push((array, holder));
        array
    }

    /// Sets the arrays of carried values in the open phase, all at once.
    fn assign(&mut self, b: &mut Builder, carried: &[Carried], source: fn(&Carried) -> Value) {
        self.within_open(b, |this, b| {
            let values: Vec<_> = carried.iter().map(|c| this.fetch(b, source(c))).collect();
            for (c, value) in carried.iter().zip(values) {
                super::private::write(b, this.arrays[&c.current], this.phase().slot, value);
            }
        });
    }

    fn shared_loop(&mut self, b: &mut Builder, id: LoopId, around: Option<LoopId>) {
        let it = &self.old.loops[id];
        let (own, shared): (Vec<Carried>, _) = it.carried.iter().partition(|c| self.varying[c.current]);
        for c in &own {
            let array = self.array(b, c.current, around);
            self.arrays.insert(c.result, array);
        }
        b.span = it.span;
        self.assign(b, &own, |c| c.init);
        self.close(b);
        let (body, exit) = b.nested(|b| {
            self.open(b, Some(id));
            self.body(b, Some(id));
            let vote = match it.exit {
                Exit::While(again) if self.varying[again] => {
                    Some(self.within_open(b, |this, b| this.fetch(b, again)))
                }
                _ => None,
            };
            self.assign(b, &own, |c| c.next);
            let nobody = b.number(0, 1);
            let loops = self.close(b);
            vote.map_or(it.exit, |vote| Exit::While(self.anybody(b, loops, nobody, vote)))
        });
        b.kernel.loops[id] = Loop { body, exit, carried: shared, ..it.clone() };
        b.body.push(Stmt::Loop(id));
        self.open(b, around);
    }

    /// Whether a bit of the phase just closed is set for any work-item.
    fn anybody(&mut self, b: &mut Builder, loops: [LoopId; 3], nobody: Value, vote: Value) -> Value {
        let outer = b.carried(nobody);
        let middle = b.carried(outer.current);
        let inner = b.carried(middle.current);
        let next = self.within_open(b, |_, b| b.binary(Binary::Or, inner.current, vote));
        for (id, (c, next)) in
            loops.into_iter().zip([(inner, next), (middle, inner.result), (outer, middle.result)])
        {
            b.kernel.loops[id].carried.push(Carried { next, ..c });
        }
        outer.result
    }
}

/// Integer arithmetic on ids and shared values, and extensions of anything.
fn cheap_values(kernel: &Kernel, varying: &SecondaryMap<Value, bool>) -> SecondaryMap<Value, bool> {
    let mut costs = SecondaryMap::with_default(u32::MAX);
    let mut is_cheap = SecondaryMap::new();
    for value in kernel.ops_within(None) {
        let op = &kernel.ops[value];
        let is_costly = matches!(
            op.kind,
            OpKind::Float(_) | OpKind::Table(_) | OpKind::Binary(Binary::Divide(_) | Binary::Remainder(_))
        );
        if op.kind.is_pure() && !is_costly {
            costs[value] = op
                .args
                .iter()
                .filter(|&&arg| varying[arg])
                .fold(1u32, |sum, &arg| sum.saturating_add(costs[arg]));
        }
        is_cheap[value] = costs[value] <= MOST_REPEATED || matches!(op.kind, OpKind::Extend(_));
    }
    is_cheap
}
