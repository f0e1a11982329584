//! All that the planner knows of one array: its accesses, the bodies that they stand in, and which
//! of those may run at once.

use std::collections::{BTreeMap, HashSet};

use weir_analysis::{Analysis, Dependence};
use weir_boards::Target;
use weir_ir::{Diagnostic, LoopId, Memory, MemoryId, SecondaryMap, Stmt, Value};

use crate::address::addresses;
use crate::algebra::{Algebra, Expr};
use crate::attributes::Constraints;
use crate::copies::{self, Copies};
use crate::profile::{BodyId, Profile};

use crate::sequence::Waits;

pub struct Array<'a> {
    pub id: MemoryId,
    pub memory: &'a Memory,
    pub constraints: Constraints,
    pub uses: Vec<Use>,
    /// Busiest first.
    pub bodies: Vec<Body>,
    /// As this array's own dependences leave them, and as those of the whole kernel do.
    overlaps: Vec<Vec<[Overlap; 2]>>,
    /// Of [`Array::uses`], unless they stand in one body.
    pub waits: Option<Waits>,
    pub fresh_in: Option<LoopId>,
    pub copies: Vec<Copies>,
    /// The iterations of the kernel's busiest body.
    pub hottest: f64,
}

/// A load or a store.
pub struct Use {
    pub access: Value,
    pub writes: bool,
    pub bytes: u64,
    /// Those that one bit of its enable covers.
    pub lane_bytes: u64,
    pub address: Expr,
    pub stage: usize,
    /// Into [`Array::bodies`].
    pub body: usize,
}

pub struct Body {
    pub id: BodyId,
    pub runs: f64,
    pub least_ii: u32,
    /// A loop's, with no loop inside.
    pub is_innermost: bool,
}

/// When two bodies may want the array in the same cycle.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Overlap {
    Never,
    WithCopies,
    Always,
}

impl Overlap {
    fn holds(self, copies: u32) -> bool {
        self > if copies > 1 { Self::Never } else { Self::WithCopies }
    }
}

/// What is known of the whole kernel.
pub struct Context<'a> {
    pub analysis: &'a Analysis<'a>,
    pub dependences: &'a [Dependence],
    pub stages: &'a SecondaryMap<Value, usize>,
    pub spaced_loops: &'a [LoopId],
    pub files: &'a [String],
    pub target: &'a Target,
}

impl<'a> Context<'a> {
    /// Those that something accesses.
    pub fn arrays(&self, algebra: &mut Algebra) -> Result<Vec<Array<'a>>, Diagnostic> {
        let kernel = self.analysis.kernel;
        let mut accesses: BTreeMap<MemoryId, Vec<Value>> = BTreeMap::new();
        let mut fresh_in = SecondaryMap::new();
        kernel.walk(|stmt, _| match stmt {
            Stmt::Op(value) => {
                if let Some(id) = kernel.memory_of(value) {
                    accesses.entry(id).or_default().push(value);
                }
            }
            Stmt::Loop(id) => kernel.loops[id].fresh.iter().for_each(|&memory| fresh_in[memory] = Some(id)),
        });
        let profile = Profile::new(self.analysis, self.dependences, self.spaced_loops);
        let order = Order::new(self.analysis, self.dependences);
        let array = |(id, accesses): (MemoryId, Vec<Value>)| {
            let memory = &kernel.memories[id];
            let constraints = Constraints::new(memory, self.files, self.target)?;
            let body_of = |access: Value| self.analysis.nesting.of_value[access];
            let mut ids: Vec<_> = accesses.iter().map(|&access| body_of(access)).collect();
            ids.sort_by(|&a, &b| profile.runs(b).total_cmp(&profile.runs(a)).then(a.cmp(&b)));
            ids.dedup();
            let to_use = |(&access, address): (&Value, Expr)| {
                let bytes = self.analysis.bytes(access);
                let lane_bytes = bytes / u64::from(kernel.width(kernel.ops[access].args[0]));
                let body = ids.iter().position(|&id| id == body_of(access)).unwrap_or(0);
                let (writes, stage) = (kernel.is_store(access), self.stages[access]);
                Use { access, writes, bytes, lane_bytes, address, stage, body }
            };
            let uses = accesses.iter().zip(addresses(algebra, &accesses, memory.bytes)).map(to_use).collect();
            let overlap = |a, b| [Some(id), None].map(|through| order.overlap(a, b, fresh_in[id], through));
            let body = |&id: &BodyId| Body {
                id,
                runs: profile.runs(id),
                least_ii: profile.least_ii(id),
                is_innermost: id.is_some() && self.analysis.kernel.children(id).next().is_none(),
            };
            Ok(Array {
                id,
                memory,
                constraints,
                uses,
                bodies: ids.iter().map(body).collect(),
                overlaps: ids.iter().map(|&a| ids.iter().map(|&b| overlap(a, b)).collect()).collect(),
                waits: (ids.len() > 1)
                    .then(|| Waits::new(self.analysis, self.dependences, &accesses, fresh_in[id])),
                fresh_in: fresh_in[id],
                copies: copies::choices(memory, fresh_in[id], self.analysis, &profile, self.target),
                hottest: profile.hottest,
            })
        };
        accesses.into_iter().map(array).collect()
    }
}

impl Array<'_> {
    /// Where only another array orders two bodies, the later one may run ahead on this one.
    pub fn may_overlap(&self, a: usize, b: usize, copies: u32) -> bool {
        self.overlaps[a][b][0].holds(copies)
    }

    pub fn may_overlap_for_long(&self, a: usize, b: usize, copies: u32) -> bool {
        self.overlaps[a][b][1].holds(copies)
    }

    pub fn is_rom(&self) -> bool {
        self.memory.contents.is_some() && self.uses.iter().all(|access| !access.writes)
    }
}

/// Which bodies wait for which.
struct Order<'a> {
    analysis: &'a Analysis<'a>,
    /// From, to, the loop that carries it, and the array that it goes through, or `None` for any.
    waits: HashSet<(BodyId, BodyId, Option<LoopId>, Option<MemoryId>)>,
}

impl<'a> Order<'a> {
    fn new(analysis: &'a Analysis<'a>, dependences: &[Dependence]) -> Self {
        let body = |value: Value| analysis.nesting.of_value[value];
        let immediate = dependences.iter().filter(|dependence| dependence.distance <= 1);
        let entries = |d: &Dependence| {
            [analysis.kernel.memory_of(d.to), None]
                .map(|through| (body(d.from), body(d.to), d.carrier, through))
        };
        Self { analysis, waits: immediate.flat_map(entries).collect() }
    }

    fn overlap(&self, a: BodyId, b: BodyId, fresh_in: Option<LoopId>, through: Option<MemoryId>) -> Overlap {
        let waits = |from, to, carrier| self.waits.contains(&(from, to, carrier, through));
        if a == b {
            return Overlap::Never;
        }
        if !waits(a, b, None) && !waits(b, a, None) {
            return Overlap::Always;
        }
        let [first, second] = [a, b].map(|body| self.analysis.nesting.path(body));
        let common = first.iter().zip(&second).take_while(|(x, y)| x == y).map(|(&id, _)| id);
        let across_iterations = |id: LoopId| match self.analysis.trips(id).at_most {
            Some(0 | 1) => Overlap::Never,
            _ if fresh_in.is_some_and(|fresh| self.analysis.is_within(Some(fresh), id)) => {
                Overlap::WithCopies
            }
            _ if waits(a, b, Some(id)) && waits(b, a, Some(id)) => Overlap::Never,
            _ => Overlap::Always,
        };
        common.map(across_iterations).max().unwrap_or(Overlap::Never)
    }
}
