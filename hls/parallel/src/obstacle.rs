//! What keeps the iterations of a loop from running side by side.

use weir_analysis::{Dependence, Direction};
use weir_ir::{Carried, Exit, LoopId, MemoryAttributes, OpKind, Stmt, Value};

use crate::nest::{Nest, operands};
use crate::reduction::Reduction;
use crate::spread;

const MOST_HELD: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Pragma,
    /// An access to a memory whose ports the source has set.
    Attributes(Value),
    /// A channel operation, print, fence or volatile access.
    Observable(Value),
    UnknownCount,
    /// A value that an inner loop needs from the iteration before.
    Carried(Value),
    Dependence(Dependence),
}

impl Nest<'_> {
    /// What holds whatever the dependences are, against any change to the order of iterations.
    pub fn fixed_order(&self, id: LoopId) -> Option<Obstacle> {
        let this = &self.kernel.loops[id];
        if this.pragmas.is_tuned() {
            Some(Obstacle::Pragma)
        } else if matches!(this.exit, Exit::While(_)) {
            Some(Obstacle::UnknownCount)
        } else {
            self.observable(id).map(Obstacle::Observable)
        }
    }

    /// The obstacle to widening that allows the fewest lanes, and how many that is.
    pub fn obstacle(&self, id: LoopId) -> Option<(Obstacle, u64)> {
        let has_attributes = |&access: &Value| {
            self.kernel
                .memory_of(access)
                .is_some_and(|m| self.kernel.memories[m].attributes != MemoryAttributes::default())
        };
        let fixed_ports = self.accesses(id).into_iter().find(has_attributes);
        fixed_ports.map(|access| (Obstacle::Attributes(access), 1)).or_else(|| self.obstacle_of_order(id))
    }

    /// The same where the source asks for lanes, and so answers for the ports of its arrays.
    pub fn obstacle_of_order(&self, id: LoopId) -> Option<(Obstacle, u64)> {
        let promises_rate = |&inner: &LoopId| {
            self.analysis.is_within(Some(inner), id) && self.kernel.loops[inner].pragmas.ii.is_some()
        };
        let absolute = self
            .fixed_order(id)
            .or_else(|| self.loops.iter().any(promises_rate).then_some(Obstacle::Pragma))
            .or_else(|| self.used_too_early(id).or_else(|| self.held_array(id)).map(Obstacle::Carried));
        absolute.map(|obstacle| (obstacle, 1)).or_else(|| {
            let mut broken: Vec<_> =
                self.carried_by(id).filter(|dependence| !self.survives_jam(id, dependence)).collect();
            if !broken.is_empty() {
                let free = spread::commuting(self, id);
                broken.retain(|d| !(free.contains(&d.from) && free.contains(&d.to)));
            }
            broken
                .into_iter()
                .min_by_key(|dependence| dependence.distance)
                .map(|&d| (Obstacle::Dependence(d), d.distance))
        })
    }

    /// Lanes take each stretch in turn, and go through inner loops in step.
    fn survives_jam(&self, id: LoopId, dependence: &Dependence) -> bool {
        let common = self.common_loop(dependence.from, dependence.to);
        let stretch = |value| self.stretch(self.statement_in(common, value));
        stretch(dependence.from) <= stretch(dependence.to)
            && self.path(common)[self.depth(id) + 1..].iter().all(|&inner| {
                let ways = [Direction::Forwards, Direction::Backwards];
                !ways.into_iter().any(|way| self.analysis.may_run(dependence, way, inner))
            })
    }

    /// The carried values that go from lane to lane.
    pub fn chained(&self, id: LoopId) -> Vec<Carried> {
        let carried = self.kernel.loops[id].carried.iter();
        carried.filter(|carried| Reduction::of(self.kernel, id, carried).is_none()).copied().collect()
    }

    /// The stretch in which a lane has all that it hands to the next.
    pub fn handover(&self, id: LoopId, chained: &[Carried]) -> usize {
        let ready = |next: Value| {
            let gives = |&inner: &LoopId| self.kernel.loops[inner].carried.iter().any(|c| c.result == next);
            match self.kernel.children(Some(id)).find(gives) {
                Some(inner) => self.stretch(Stmt::Loop(inner)) + 1,
                None if self.contains(id, next) => self.stretch(Stmt::Op(next)),
                None => 0,
            }
        };
        chained.iter().map(|carried| ready(carried.next)).max().unwrap_or(0)
    }

    /// Lanes would put a multiplexer on every element of a shift register that moves under a condition.
    fn held_array(&self, id: LoopId) -> Option<Value> {
        let carried = &self.kernel.loops[id].carried;
        let is_held = |link: &&Carried| {
            let next = &self.kernel.ops[link.next];
            let is_link = |&arg: &Value| self.kernel.ops[arg].kind == OpKind::FromLoop;
            next.kind == OpKind::Select
                && next.args.contains(&link.current)
                && next.args[1..].iter().all(is_link)
        };
        carried.iter().filter(is_held).nth(MOST_HELD).map(|link| link.current)
    }

    fn used_too_early(&self, id: LoopId) -> Option<Value> {
        let chained = self.chained(id);
        let handover = self.handover(id, &chained);
        let early = self.kernel.loops[id].body.iter().filter(|&&stmt| self.stretch(stmt) < handover);
        early
            .flat_map(|&stmt| operands(self.kernel, stmt))
            .find(|&used| chained.iter().any(|c| c.current == used))
    }
}
