//! One outermost loop with all that is inside it, and what each of its values varies with.

use std::collections::HashMap;

use weir_analysis::{Analysis, Dependence};
use weir_ir::{Exit, Kernel, LoopId, MemoryId, OpKind, Order, Place, SecondaryMap, Stmt, Value};

pub const MOST_DEPTH: usize = 24;

/// Some of the loops around a statement, with one bit for each depth. The root has depth 0.
pub type Depths = u32;

/// How many iterations each loop runs at once.
pub type Widths = SecondaryMap<LoopId, u32>;

/// The widths of the loops around a statement, by depth, and 1 beyond.
#[derive(Clone, Copy)]
pub struct Lanes(pub [u32; MOST_DEPTH]);

impl Lanes {
    pub const ONE: Self = Self([1; MOST_DEPTH]);

    pub fn with(mut self, depth: usize, width: u32) -> Self {
        self.0[depth] = width;
        self
    }

    /// How many copies there are of what varies with these loops.
    pub fn copies(&self, mut depths: Depths) -> u64 {
        let mut copies = 1;
        while depths != 0 {
            copies *= u64::from(self.0[depths.trailing_zeros() as usize]);
            depths &= depths - 1;
        }
        copies
    }
}

/// That depth and all above it.
pub fn down_to(depth: usize) -> Depths {
    (2 << depth) - 1
}

pub struct Nest<'k> {
    pub kernel: &'k Kernel,
    pub analysis: Analysis<'k>,
    pub root: LoopId,
    /// Each before those inside it.
    pub loops: Vec<LoopId>,
    pub dependences: Vec<Dependence>,
    /// The loops in whose iterations a value may differ, all else being equal.
    pub variance: SecondaryMap<Value, Depths>,
    /// The loops around a loop that decide whether and how long it runs.
    pub control: SecondaryMap<LoopId, Depths>,
    /// The loop that holds a memory `fresh`.
    pub holder: SecondaryMap<MemoryId, Option<LoopId>>,
    /// A body is stretches of operations, which have even numbers, with loops between them.
    stretches: HashMap<Stmt, usize>,
}

impl<'k> Nest<'k> {
    pub fn new(kernel: &'k Kernel, root: LoopId) -> Self {
        let analysis = Analysis::new(kernel);
        let dependences = analysis.dependences_within(Some(root));
        let mut nest = Self {
            kernel,
            analysis,
            root,
            loops: kernel.loops_within(root),
            dependences,
            variance: SecondaryMap::new(),
            control: SecondaryMap::new(),
            holder: SecondaryMap::new(),
            stretches: HashMap::new(),
        };
        for &id in &nest.loops {
            kernel.loops[id].fresh.iter().for_each(|&memory| nest.holder[memory] = Some(id));
            let mut passed = 0;
            for &stmt in &kernel.loops[id].body {
                let is_loop = usize::from(matches!(stmt, Stmt::Loop(_)));
                nest.stretches.insert(stmt, passed + is_loop);
                passed += 2 * is_loop;
            }
        }
        for index in 0..nest.dependences.len() {
            let Dependence { from, to, carrier, .. } = nest.dependences[index];
            if nest.kernel.is_store(from) {
                let depth = nest.depth(carrier.unwrap_or_else(|| nest.common_loop(from, to)));
                nest.variance[to] |= down_to(depth);
            }
        }
        while nest.spread_variance(root) {}
        nest
    }

    /// One round towards the fixed point; whether anything changed.
    fn spread_variance(&mut self, id: LoopId) -> bool {
        let (kernel, depth) = (self.kernel, self.depth(id));
        let (this, own) = (&kernel.loops[id], 1 << depth);
        let exit = this.exit.value();
        let mut control = (self.variance[this.guard] | self.variance[exit]) & (own - 1);
        // A lane that an outer loop has switched off may hold any count, so its mask must apply.
        for outer in self.path(id).into_iter().rev().skip(1) {
            if control & (self.control[outer] | 1 << self.depth(outer)) != 0 {
                control |= self.control[outer];
            }
        }
        let mut changed = std::mem::replace(&mut self.control[id], control) != control;
        changed |= self.raise(this.counter, own);
        for carried in &this.carried {
            let sources = self.variance[carried.init] | self.variance[carried.next] | control;
            changed |=
                self.raise(carried.current, sources | own) | self.raise(carried.result, sources & !own);
        }
        for &stmt in &this.body {
            changed |= match stmt {
                Stmt::Loop(inner) => self.spread_variance(inner),
                Stmt::Op(value) => {
                    let op = &kernel.ops[value];
                    let of = |args: &[Value]| args.iter().fold(0, |sum, &arg| sum | self.variance[arg]);
                    let depths = match op.kind {
                        OpKind::Load(_) => of(&op.args[1..]) | self.private_to(value),
                        _ if op.kind.is_pure() => of(&op.args),
                        _ => down_to(depth),
                    };
                    self.raise(value, depths)
                }
            };
        }
        changed
    }

    fn raise(&mut self, value: Value, depths: Depths) -> bool {
        let old = self.variance[value];
        self.variance[value] |= depths;
        self.variance[value] != old
    }

    /// The loops whose lanes each have their own copy of the memory that an access touches.
    pub fn private_to(&self, access: Value) -> Depths {
        self.kernel.memory_of(access).map_or(0, |memory| self.copied_in(memory))
    }

    pub fn copied_in(&self, memory: MemoryId) -> Depths {
        self.holder[memory].map_or(0, |id| down_to(self.depth(id)))
    }

    pub fn depth(&self, id: LoopId) -> usize {
        self.analysis.depth(Some(id)) - 1
    }

    pub fn parent(&self, id: LoopId) -> Option<LoopId> {
        self.analysis.nesting.of_loop[id]
    }

    /// From the root to the loop itself.
    pub fn path(&self, id: LoopId) -> Vec<LoopId> {
        self.analysis.nesting.path(Some(id))
    }

    /// The loop in whose body an operation of the nest stands.
    pub fn home(&self, value: Value) -> LoopId {
        self.analysis.nesting.of_value[value].unwrap_or(self.root)
    }

    pub fn contains(&self, id: LoopId, value: Value) -> bool {
        self.analysis.is_within(self.analysis.nesting.of_value[value], id)
    }

    pub fn common_loop(&self, a: Value, b: Value) -> LoopId {
        let mut outwards = std::iter::successors(Some(self.home(a)), |&id| self.parent(id));
        outwards.find(|&id| self.contains(id, b)).unwrap_or(self.root)
    }

    /// The statement of a loop's body that is or holds an operation inside that loop.
    pub fn statement_in(&self, id: LoopId, value: Value) -> Stmt {
        self.path(self.home(value))
            .get(self.depth(id) + 1)
            .map_or(Stmt::Op(value), |&inner| Stmt::Loop(inner))
    }

    pub fn stretch(&self, stmt: Stmt) -> usize {
        self.stretches.get(&stmt).copied().unwrap_or(0)
    }

    pub fn same_stretch(&self, a: Value, b: Value) -> bool {
        self.home(a) == self.home(b) && self.stretch(Stmt::Op(a)) == self.stretch(Stmt::Op(b))
    }

    pub fn carried_by(&self, id: LoopId) -> impl Iterator<Item = &Dependence> {
        self.dependences.iter().filter(move |dependence| dependence.carrier == Some(id))
    }

    /// Those that a loop carries from a store to a load.
    pub fn rereads(&self, id: LoopId) -> impl Iterator<Item = &Dependence> {
        self.carried_by(id).filter(|d| self.kernel.is_store(d.from) && !self.kernel.is_store(d.to))
    }

    /// The dependences that lie within one run of a loop.
    pub fn inside(&self, id: LoopId) -> impl Iterator<Item = &Dependence> {
        self.dependences.iter().filter(move |dependence| match dependence.carrier {
            Some(carrier) => self.analysis.is_within(Some(carrier), id),
            None => self.contains(id, dependence.from) && self.contains(id, dependence.to),
        })
    }

    /// The loads and stores anywhere inside a loop, in program order.
    pub fn accesses(&self, id: LoopId) -> Vec<Value> {
        self.kernel.ops_within(id).into_iter().filter(|&value| self.analysis.place(value).is_some()).collect()
    }

    /// An operation inside the loop that others can watch as it happens.
    pub fn observable(&self, id: LoopId) -> Option<Value> {
        self.kernel.ops_within(id).into_iter().find(|&value| match &self.kernel.ops[value].kind {
            OpKind::Load(access) | OpKind::Store(access) => access.order == Order::Volatile,
            OpKind::Trap => false,
            kind => kind.takes_enable(),
        })
    }

    /// The name of the array that an access touches.
    pub fn array_name(&self, access: Value) -> &'k str {
        match self.analysis.place(access) {
            Some(Place::OnChip(memory)) => &self.kernel.memories[*memory].name,
            Some(Place::Global(params)) if !params.is_empty() => &self.kernel.params[params[0] as usize].name,
            _ => "memory",
        }
    }
}

/// Every value that a statement reads, those of the statements inside a loop included.
pub fn operands(kernel: &Kernel, stmt: Stmt) -> Vec<Value> {
    let inside = stmt.inner_loop().into_iter().flat_map(|id| &kernel.loops[id].body);
    kernel.operands(stmt).into_iter().chain(inside.flat_map(|&stmt| operands(kernel, stmt))).collect()
}

/// All that is an operand somewhere.
pub fn used_values(kernel: &Kernel) -> std::collections::HashSet<Value> {
    kernel.body.iter().flat_map(|&stmt| operands(kernel, stmt)).collect()
}

/// The one argument that a loop's count is made of.
pub fn size_of(kernel: &Kernel, id: LoopId) -> Option<Value> {
    let Exit::Count(count) = kernel.loops[id].exit else { return None };
    let mut sources = kernel.pure_cone([count]);
    sources.iter().all(|&value| kernel.ops[value].kind.is_pure()).then_some(())?;
    sources.retain(|&value| kernel.ops[value].args.is_empty() && kernel.constant(value).is_none());
    sources.pop_first().filter(|_| sources.is_empty())
}
