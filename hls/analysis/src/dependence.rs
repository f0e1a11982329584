//! The order that loads, stores, fences, channel operations and prints must keep.

use std::cell::OnceCell;
use std::collections::HashMap;

use weir_ir::{Access, Kernel, LoopId, OpKind, Order, ParamKind, Place, Space, Stmt, Value};

use crate::condition::Literal;
use crate::overlap::Question;
use crate::{Affine, Analysis, Range};

/// `to` must follow `from`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dependence {
    pub from: Value,
    pub to: Value,
    /// `None`: within one iteration of their innermost common loop. Otherwise `to` is in a later
    /// iteration of this loop, and in the same iteration of the loops around it.
    pub carrier: Option<LoopId>,
    /// At least this many iterations of the carrier later; 0 without one.
    pub distance: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    Forwards,
    Backwards,
}

/// Whether two different arguments may be one buffer that is written.
pub fn may_alias(kernel: &Kernel, a: u32, b: u32) -> bool {
    [a, b].iter().all(|&index| {
        matches!(
            kernel.params[index as usize].kind,
            ParamKind::Buffer { restrict: false, constant: false, .. }
        )
    })
}

struct Effect<'k> {
    value: Value,
    kind: &'k OpKind,
    /// The loops around it, outermost first.
    path: Vec<LoopId>,
    /// What holds whenever it happens.
    literals: Vec<Literal>,
    /// See [`Analysis::edges`].
    edges: OnceCell<Vec<Affine>>,
    /// Its address less its buffer's, and whether that could be told.
    offset: Affine,
    from_base: bool,
    /// The offset with its atoms renamed for a later iteration of each loop of the path.
    later: Vec<Affine>,
}

impl Effect<'_> {
    fn common_loops(&self, other: &Self) -> usize {
        self.path.iter().zip(&other.path).take_while(|(a, b)| a == b).count()
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Tie {
    /// Even between the iterations of a parallel loop.
    Always,
    WithinWorkItem,
    WhereOverlapping,
}

impl<'k> Analysis<'k> {
    /// One entry for each `from`, `to` and `carrier`.
    pub fn dependences(&self) -> Vec<Dependence> {
        self.dependences_within(None)
    }

    /// Those among the operations inside one loop, whichever loop carries them.
    pub fn dependences_within(&self, body: Option<LoopId>) -> Vec<Dependence> {
        let mut effects = Vec::new();
        self.kernel.walk_within(body, &mut |stmt, _| match stmt {
            Stmt::Op(value) if self.kernel.ops[value].kind.takes_enable() => {
                effects.push(self.effect(value));
            }
            _ => {}
        });
        let mut answers = HashMap::new();
        let mut found = Vec::new();
        for (first, from) in effects.iter().enumerate() {
            for (second, to) in effects.iter().enumerate() {
                let common = from.common_loops(to);
                let Some(tie) = self.tie(from, to, common) else { continue };
                let levels = (first < second).then_some(None).into_iter().chain((0..common).map(Some));
                found.extend(levels.filter_map(|level| {
                    let distance = self.distance(from, to, tie, level, None, &mut answers)?;
                    let carrier = level.map(|level| from.path[level]);
                    Some(Dependence { from: from.value, to: to.value, carrier, distance })
                }));
            }
        }
        found
    }

    /// Whether `to` may be in a later, or an earlier, iteration of `inner` than `from` is, where
    /// `inner` is inside the carrier and around both.
    pub fn may_run(&self, dependence: &Dependence, direction: Direction, inner: LoopId) -> bool {
        let [from, to] = [dependence.from, dependence.to].map(|value| self.effect(value));
        let level = from.path.iter().position(|&id| Some(id) == dependence.carrier);
        let tie = self.tie(&from, &to, from.common_loops(&to));
        level.is_some()
            && tie
                .and_then(|tie| {
                    self.distance(&from, &to, tie, level, Some((inner, direction)), &mut HashMap::new())
                })
                .is_some()
    }

    /// An address less that of its buffer, for an access that names one argument or a memory.
    pub fn offset(&self, access: Value) -> Option<Affine> {
        let (place, address) = (self.place(access)?, self.address(access));
        let Place::Global(params) = place else { return Some(address.clone()) };
        let &[param] = params.as_slice() else { return None };
        let base = address.atoms().find(|&atom| self.kernel.ops[atom].kind == OpKind::Param(param))?;
        let (times, offset) = address.divide_by_atom(base);
        (times.as_constant() == Some(1)).then_some(offset)
    }

    /// The one-bit values whose levels are known whenever an effect happens.
    pub fn literals_at(&self, effect: Value) -> Vec<Literal> {
        let (kernel, path) = (self.kernel, self.nesting.path(self.nesting.of_value[effect]));
        let conditions = path.iter().map(|&id| kernel.loops[id].guard).chain([kernel.ops[effect].args[0]]);
        conditions
            .filter(|&condition| kernel.width(condition) == 1 && kernel.constant(condition).is_none())
            .flat_map(|condition| self.implied(condition, true))
            .collect()
    }

    fn effect(&self, value: Value) -> Effect<'k> {
        let op = &self.kernel.ops[value];
        let path = self.nesting.path(self.nesting.of_value[value]);
        let literals = self.literals_at(value);
        let known = self.offset(value);
        let from_base = known.is_some();
        let offset =
            known.or_else(|| op.kind.access().map(|_| self.address(value).clone())).unwrap_or_default();
        let later = path.iter().map(|&id| self.later(&offset, Some(id))).collect();
        Effect { value, kind: &op.kind, path, literals, edges: OnceCell::new(), offset, from_base, later }
    }

    fn tie(&self, a: &Effect, b: &Effect, common: usize) -> Option<Tie> {
        use OpKind::{ChannelRead, ChannelWrite, Fence, Load, Print, Store};
        match (a.kind, b.kind) {
            (Load(x) | Store(x), Load(y) | Store(y)) if x.order == Order::Volatile && y.order == x.order => {
                let is_input = |effect: &Effect| self.is_volatile_input(effect.value);
                let is_free = a.path == b.path
                    && a.value != b.value
                    && (is_input(a) || is_input(b))
                    && [x, y].iter().all(|access| self.is_restricted(&access.place));
                (!is_free).then_some(Tie::Always)
            }
            (Store(x), Load(y) | Store(y)) | (Load(x), Store(y)) => {
                let distinct =
                    a.path[..common].iter().any(|&id| self.kernel.loops[id].pragmas.distinct_buffers);
                self.share_memory(&x.place, &y.place, distinct).then_some(Tie::WhereOverlapping)
            }
            (
                ChannelRead { channel: x, .. } | ChannelWrite { channel: x, .. },
                ChannelRead { channel: y, .. } | ChannelWrite { channel: y, .. },
            ) => (x == y).then_some(Tie::Always),
            (Print { .. }, Print { .. }) => Some(Tie::Always),
            (Fence, other) | (other, Fence) => match other {
                Load(access) | Store(access) => self.is_shared(access).then_some(Tie::WithinWorkItem),
                ChannelRead { .. } | ChannelWrite { .. } => Some(Tie::WithinWorkItem),
                _ => None,
            },
            _ => None,
        }
    }

    /// Whether a load is volatile and reads a `restrict` buffer that the kernel never writes. That is
    /// how aoc's users ask for no cache, and within one body it keeps no order with accesses to
    /// other `restrict` buffers or with its like.
    pub fn is_volatile_input(&self, access: Value) -> bool {
        match &self.kernel.ops[access].kind {
            OpKind::Load(Access { place: place @ Place::Global(params), order: Order::Volatile, .. }) => {
                self.is_restricted(place) && !params.iter().any(|param| self.written.contains(param))
            }
            _ => false,
        }
    }

    /// Whether a place is global, and every buffer of it `restrict`.
    pub fn is_restricted(&self, place: &Place) -> bool {
        let is_restrict = |&index: &u32| {
            matches!(self.kernel.params[index as usize].kind, ParamKind::Buffer { restrict: true, .. })
        };
        matches!(place, Place::Global(params) if params.iter().all(is_restrict))
    }

    /// Whether another work-item or kernel could see or change what the access touches.
    fn is_shared(&self, access: &Access) -> bool {
        match access.place {
            Place::OnChip(memory) => self.kernel.memories[memory].space == Space::Local,
            Place::Global(_) => true,
        }
    }

    fn share_memory(&self, a: &Place, b: &Place, distinct: bool) -> bool {
        match (a, b) {
            (Place::Global(a), Place::Global(b)) => {
                a.iter().any(|&x| b.iter().any(|&y| x == y || !distinct && may_alias(self.kernel, x, y)))
            }
            _ => a == b,
        }
    }

    /// `level` is the carrier's place in both paths.
    fn distance(
        &self,
        from: &Effect,
        to: &Effect,
        tie: Tie,
        level: Option<usize>,
        crossing: Option<(LoopId, Direction)>,
        answers: &mut HashMap<Question, Option<u64>>,
    ) -> Option<u64> {
        let carrier = level.map(|level| from.path[level]);
        let once = |id| !self.trips(id).may_exceed(1);
        let parallel = |id: LoopId| tie != Tie::Always && self.kernel.loops[id].parallel;
        if carrier.is_some_and(|id| parallel(id) || once(id)) || self.exclude(from, to, carrier) {
            return None;
        }
        if tie != Tie::WhereOverlapping {
            return Some(carrier.is_some().into());
        }
        let around = &from.path[..level.map_or(from.common_loops(to), |level| level + 1)];
        if self.are_written_once(from.value, to.value, around) {
            return None;
        }
        let least = match level {
            Some(level) => self.promised_distance(from, to, level)?,
            None => 0,
        };
        let difference = &from.offset - level.map_or(&to.offset, |level| &to.later[level]);
        let bytes = [from, to].map(|effect| self.bytes(effect.value));
        if from.from_base != to.from_base || !self.cannot_wrap(from, to, &difference, bytes[0].max(bytes[1]))
        {
            return Some(least);
        }
        let bodies = [from, to].map(|effect| effect.path.last().copied());
        let mut ask = |edges| {
            let question =
                Question { difference: difference.clone(), bytes, bodies, edges, carrier, crossing };
            *answers.entry(question).or_insert_with_key(|question| self.least_distance(question))
        };
        // Unrolled copies share the first question, and most pairs need no other.
        let plain = ask(Default::default())?;
        let edges = [from, to].map(|effect| effect.edges.get_or_init(|| self.edges(effect.value)).clone());
        let has_edges = edges.iter().any(|it| !it.is_empty());
        Some(if has_edges { ask(edges)? } else { plain }.max(plain).max(least))
    }

    fn are_written_once(&self, a: Value, b: Value, around: &[LoopId]) -> bool {
        let stored = |access| self.place(access).filter(|_| self.kernel.is_store(access));
        let is_promised =
            |place| around.iter().any(|&id| self.kernel.loops[id].pragmas.written_once.contains(place));
        stored(a).is_some_and(|place| is_promised(place) && stored(b) == Some(place))
    }

    fn exclude(&self, a: &Effect, b: &Effect, carrier: Option<LoopId>) -> bool {
        let steady = |(value, _): &&Literal| carrier.is_none_or(|id| !self.varies_in(*value, id));
        a.literals.iter().filter(steady).any(|&x| b.literals.iter().any(|&y| self.contradict(x, y)))
    }

    /// What `fresh` and `ivdep` leave: the least distance, or `None` for no dependence at all.
    fn promised_distance(&self, from: &Effect, to: &Effect, level: usize) -> Option<u64> {
        let places = [from, to].map(|effect| self.place(effect.value));
        if let Some(Place::OnChip(memory)) = places[0]
            && from.path[level..].iter().any(|&id| self.kernel.loops[id].fresh.contains(memory))
        {
            return None;
        }
        let promises = self.kernel.loops[from.path[level]].pragmas.ivdep.iter();
        let is_reread = matches!((from.kind, to.kind), (OpKind::Store(_), OpKind::Load(_)));
        promises
            .filter(|ivdep| is_reread || !ivdep.of_loads)
            .filter(|ivdep| ivdep.array.is_none() || places.contains(&ivdep.array.as_ref()))
            .try_fold(1, |least, ivdep| Some(ivdep.safelen?.max(least)))
    }

    /// Whether addresses overlap only where their forms do as integers.
    fn cannot_wrap(&self, from: &Effect, to: &Effect, difference: &Affine, bytes: u64) -> bool {
        let [a, b] = [from, to].map(|effect| &self.low_forms[self.kernel.ops[effect.value].args[1]]);
        let limit = (1 << a.bits.min(b.bits).min(64)) - i128::from(bytes);
        let safe = Range { min: -limit, max: limit };
        safe.contains(a.range - b.range) || safe.contains(self.range_across_iterations(difference))
    }
}
