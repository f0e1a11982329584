//! Unrolls and jams every loop of a nest at once.
//!
//! A statement gets a copy for each combination of the lanes that it varies with. The lanes take
//! each stretch of operations one after another, and go through each inner loop together, with
//! those masked off that have left it.

mod accesses;
mod carried;

use std::collections::{HashMap, HashSet};

use weir_ir::{
    Binary, Builder, Carried, Compare, Exit, Ivdep, Kernel, Loop, LoopId, MemoryId, NoWrap, OpKind, Place,
    Sign, Stmt, Value,
};

use crate::emit::{self, Emit};
use crate::nest::{Depths, Lanes, MOST_DEPTH, Nest, Widths, down_to, used_values};
use crate::promise;
use crate::scan::{Prefix, Scan};

/// By depth, which of the iterations that run at once.
type Lane = [u8; MOST_DEPTH];
const FIRST: Lane = [0; MOST_DEPTH];

fn project(mut lane: Lane, depths: Depths) -> Lane {
    lane.iter_mut()
        .enumerate()
        .filter(|(depth, _)| depths >> depth & 1 == 0)
        .for_each(|(_, index)| *index = 0);
    lane
}

/// The widths must be within what [`Nest::obstacle`] allows. It also gives the new root.
pub fn widen(nest: &Nest, widths: &Widths) -> (Kernel, LoopId) {
    let mut kernel = nest.kernel.clone();
    let mut widener = Widener {
        nest,
        widths,
        lanes: Lanes::ONE,
        levels: Vec::new(),
        values: HashMap::new(),
        memories: HashMap::new(),
        partials: Vec::new(),
        used: used_values(nest.kernel),
        scans: HashMap::new(),
        prefixes: HashMap::new(),
    };
    let root = emit::replace(&mut kernel, None, Stmt::Loop(nest.root), |b| {
        let root = widener.whole_loop(b, nest.root);
        for carried in &nest.kernel.loops[nest.root].carried {
            b.redefine(carried.result, widener.get(carried.result, FIRST));
        }
        root
    });
    (kernel, root)
}

/// A loop that is being built.
struct Level {
    id: LoopId,
    counter: Value,
    /// Whether each lane has an iteration here. Empty if all have.
    masks: HashMap<Lane, Value>,
    masks_vary: Depths,
}

struct Widener<'a> {
    nest: &'a Nest<'a>,
    widths: &'a Widths,
    lanes: Lanes,
    levels: Vec<Level>,
    values: HashMap<(Value, Lane), Value>,
    memories: HashMap<(MemoryId, Lane), MemoryId>,
    /// Partial results of reductions, which may wrap where the source's running total did not.
    partials: Vec<Value>,
    used: HashSet<Value>,
    /// By carried value.
    scans: HashMap<Value, Scan>,
    prefixes: HashMap<(Value, Lane), Prefix>,
}

/// For each lane around a loop that may differ, whether it enters and how long it stays.
struct Entry {
    guard: Value,
    /// Empty where all lanes agree.
    entered: Vec<(Lane, Value)>,
    ends_differ: bool,
}

impl Widener<'_> {
    fn get(&self, value: Value, lane: Lane) -> Value {
        self.values.get(&(value, project(lane, self.nest.variance[value]))).copied().unwrap_or(value)
    }

    fn has(&self, value: Value, lane: Lane) -> bool {
        self.values.contains_key(&(value, project(lane, self.nest.variance[value])))
    }

    fn set(&mut self, value: Value, lane: Lane, copy: Value) {
        self.values.insert((value, project(lane, self.nest.variance[value])), copy);
    }

    /// The lanes of those loops, in the order of the iterations that they run.
    fn each(&self, depths: Depths) -> Vec<Lane> {
        let widened = (0..MOST_DEPTH).filter(|&depth| depths >> depth & 1 == 1 && self.lanes.0[depth] > 1);
        widened.fold(vec![FIRST], |outer, depth| {
            let spread = |lane: Lane| (0..self.lanes.0[depth]).map(move |index| at(lane, depth, index));
            outer.into_iter().flat_map(spread).collect()
        })
    }

    /// The masks of a lane that vary with no other loops than these.
    fn masks(&self, lane: Lane, depths: Depths) -> Vec<Value> {
        let known = self.levels.iter().filter(|level| self.lanes.copies(level.masks_vary & !depths) == 1);
        known.filter_map(|level| level.masks.get(&project(lane, level.masks_vary)).copied()).collect()
    }

    fn enter(&self, b: &mut Builder, id: LoopId) -> Entry {
        let (old, control) = (&self.nest.kernel.loops[id], self.nest.control[id]);
        if self.lanes.copies(control) == 1 {
            return Entry { guard: self.get(old.guard, FIRST), entered: Vec::new(), ends_differ: false };
        }
        let enters =
            |lane| (lane, b.all(&[self.masks(lane, control), vec![self.get(old.guard, lane)]].concat()));
        let entered: Vec<_> = self.each(control).into_iter().map(enters).collect();
        let exit = old.exit.value();
        Entry {
            guard: b.any(&entered.iter().map(|&(_, enters)| enters).collect::<Vec<_>>()),
            ends_differ: matches!(old.exit, Exit::While(_))
                || self.lanes.copies(self.nest.variance[exit]) > 1,
            entered,
        }
    }

    /// The count of each lane, or the one that all share.
    fn counts(&self, b: &mut Builder, count: Value, entry: &Entry) -> Vec<(Lane, Value)> {
        if !entry.ends_differ {
            return vec![(FIRST, self.get(count, FIRST))];
        }
        let zero = b.number(0, b.width(count));
        entry
            .entered
            .iter()
            .map(|&(lane, enters)| (lane, b.select(enters, self.get(count, lane), zero)))
            .collect()
    }

    fn whole_loop(&mut self, b: &mut Builder, id: LoopId) -> LoopId {
        let (old, depth, width) = (&self.nest.kernel.loops[id], self.nest.depth(id), self.widths[id]);
        b.span = old.span;
        let mut entry = self.enter(b, id);
        let (mut counts, mut exit) = (Vec::new(), None);
        if let Exit::Count(count) = old.exit {
            counts = self.counts(b, count, &entry);
            let all: Vec<_> = counts.iter().map(|&(_, count)| count).collect();
            let longest = b.tree(&all, |b, x, y| b.greater(Sign::Unsigned, x, y));
            let once = width > 1 && !self.nest.analysis.trips(id).may_exceed(width.into());
            if once {
                let any = b.compare_to(Compare::NotEqual, longest, 0);
                entry.guard = b.all(&[entry.guard, any]);
            }
            exit = Some(Exit::Count(if once {
                b.number(1, b.width(count))
            } else {
                b.divide_up(longest, width)
            }));
        }

        let outside = std::mem::take(&mut b.body);
        self.lanes.0[depth] = width;
        let counter = b.kernel.ops.push(self.nest.kernel.ops[old.counter].clone());
        let first = self.count_lanes(b, id, counter);
        let running = match old.exit {
            Exit::Count(_) => self.within_count(b, id, first, &counts, entry.ends_differ),
            Exit::While(_) => entry.entered.iter().map(|&(lane, _)| (lane, b.loop_value(1))).collect(),
        };
        self.push_level(b, id, counter, &entry, &running);
        let fresh = self.copy_memories(b.kernel, id);
        let registers = self.registers(b, id);
        let running = Level {
            id,
            counter,
            masks: running,
            masks_vary: if entry.ends_differ { self.nest.control[id] } else { 0 } | 1 << depth,
        };
        self.body(b, id, &running);
        b.span = old.span;
        let mut carried: Vec<_> =
            registers.iter().map(|register| self.close(b, register, &running)).collect();
        let exit = exit.unwrap_or_else(|| self.while_any(b, id, &entry, &running, &mut carried));
        let body = std::mem::replace(&mut b.body, outside);

        let mut pragmas = old.pragmas.clone();
        pragmas.ivdep = promise::coarsen(&pragmas.ivdep, width).flat_map(|p| self.copy_promise(p)).collect();
        // One new run holds those of the lanes around it.
        let widened = self.nest.path(id).into_iter().find(|&outer| self.widths[outer] > 1).unwrap_or(id);
        pragmas.written_once = promise::written_once(self.nest, widened, self.nest.inside(widened));
        let results: Vec<_> = carried.iter().map(|c| (c.init, c.result)).collect();
        let (span, guard, parallel) = (old.span, entry.guard, old.parallel);
        let new =
            b.kernel.loops.push(Loop { span, guard, counter, exit, carried, body, fresh, parallel, pragmas });
        b.body.push(Stmt::Loop(new));
        self.levels.pop();
        self.lanes.0[depth] = 1;
        let entered: HashMap<_, _> = entry.entered.into_iter().collect();
        for (register, (init, result)) in registers.iter().zip(results) {
            let enters =
                entered.get(&project(register.lane, self.nest.control[id])).filter(|_| !entry.ends_differ);
            let result = enters.map_or(result, |&enters| b.select(enters, result, init));
            self.set(register.old.result, register.lane, result);
        }
        new
    }

    /// Gives each lane its value of the old counter, and returns the first lane's.
    fn count_lanes(&mut self, b: &mut Builder, id: LoopId, counter: Value) -> Value {
        let (old, depth) = (self.nest.kernel.loops[id].counter, self.nest.depth(id));
        let no_wrap = NoWrap { signed: self.nest.analysis.range(old, Sign::Signed).min >= 0, unsigned: true };
        let first = b.scaled(counter, self.widths[id].into());
        for lane in self.each(1 << depth) {
            let value = b.plus(first, lane[depth].into());
            if value != counter {
                b.kernel.ops[value].no_wrap = no_wrap;
            }
            self.set(old, lane, value);
        }
        first
    }

    fn within_count(
        &self,
        b: &mut Builder,
        id: LoopId,
        first: Value,
        counts: &[(Lane, Value)],
        ends_differ: bool,
    ) -> HashMap<Lane, Value> {
        let (depth, width) = (self.nest.depth(id), self.widths[id]);
        let whole = |count: Value| b.kernel.constant(count).is_some_and(|count| count % width == 0u8.into());
        if !ends_differ && (width == 1 || whole(counts[0].1)) {
            return HashMap::new();
        }
        let bits = b.width(first) + 1;
        let first = b.resize(first, Sign::Unsigned, bits);
        let mut running = HashMap::new();
        for &(lane, count) in counts {
            let count = b.resize(count, Sign::Unsigned, bits);
            let left = b.binary(Binary::Sub, count, first);
            // With one count, the first lane of every iteration is within it.
            for index in u32::from(!ends_differ)..width {
                let number = b.number(index.into(), bits);
                running.insert(at(lane, depth, index), b.compare(Compare::Less(Sign::Signed), number, left));
            }
        }
        running
    }

    fn push_level(
        &mut self,
        b: &mut Builder,
        id: LoopId,
        counter: Value,
        entry: &Entry,
        running: &HashMap<Lane, Value>,
    ) {
        let depth = self.nest.depth(id);
        let own = if running.is_empty() { 0 } else { 1 << depth };
        let masks_vary = own | if entry.entered.is_empty() { 0 } else { self.nest.control[id] };
        let mut masks = running.clone();
        if !entry.ends_differ && !entry.entered.is_empty() {
            for &(lane, enters) in &entry.entered {
                for index in 0..self.widths[id] {
                    let within = running.get(&at(FIRST, depth, index));
                    masks.insert(
                        at(lane, depth, index),
                        within.map_or(enters, |&within| b.all(&[enters, within])),
                    );
                }
            }
        }
        self.levels.push(Level { id, counter, masks, masks_vary });
    }

    fn copy_memories(&mut self, kernel: &mut Kernel, id: LoopId) -> Vec<MemoryId> {
        let mut fresh = Vec::new();
        for &memory in &self.nest.kernel.loops[id].fresh {
            for lane in self.each(self.nest.copied_in(memory)) {
                let copy = if lane == FIRST {
                    memory
                } else {
                    kernel.memories.push(kernel.memories[memory].clone())
                };
                self.memories.insert((memory, lane), copy);
                fresh.push(copy);
            }
        }
        fresh
    }

    fn place(&self, place: &Place, lane: Lane) -> Place {
        let Place::OnChip(memory) = *place else { return place.clone() };
        let copy = self.memories.get(&(memory, project(lane, self.nest.copied_in(memory))));
        Place::OnChip(copy.copied().unwrap_or(memory))
    }

    fn copy_promise(&self, promise: Ivdep) -> Vec<Ivdep> {
        let Some(place @ Place::OnChip(memory)) = &promise.array else { return vec![promise] };
        let lanes = self.each(self.nest.copied_in(*memory)).into_iter();
        lanes.map(|lane| Ivdep { array: Some(self.place(place, lane)), ..promise }).collect()
    }

    fn while_any(
        &self,
        b: &mut Builder,
        id: LoopId,
        entry: &Entry,
        running: &Level,
        carried: &mut Vec<Carried>,
    ) -> Exit {
        let (Exit::While(again) | Exit::Count(again)) = self.nest.kernel.loops[id].exit;
        if entry.entered.is_empty() {
            return Exit::While(self.get(again, FIRST));
        }
        let mut stays = Vec::new();
        for &(lane, init) in &entry.entered {
            let current = running.masks[&lane];
            let next = b.all(&[current, self.get(again, lane)]);
            carried.push(Carried { current, init, next, result: b.loop_value(1) });
            stays.push(next);
        }
        Exit::While(b.any(&stays))
    }

    fn body(&mut self, b: &mut Builder, id: LoopId, running: &Level) {
        let (nest, depth) = (self.nest, self.nest.depth(id));
        let bundles = nest.bundles(id);
        let chained = nest.chained(id);
        let handover = nest.handover(id, &chained);
        let body = &nest.kernel.loops[id].body;
        let mut inner = nest.kernel.children(Some(id));
        for (index, stretch) in body.split(|stmt| matches!(stmt, Stmt::Loop(_))).enumerate() {
            let mut pending = accesses::Pending::new(&bundles, &self.lanes);
            for lane in self.each(down_to(depth)) {
                if 2 * index == handover && lane[depth] > 0 {
                    let before = at(lane, depth, u32::from(lane[depth]) - 1);
                    for carried in &chained {
                        if !self.has(carried.current, lane) {
                            let value = self.handed_on(b, carried, before, running);
                            self.set(carried.current, lane, value);
                        }
                    }
                }
                for &stmt in stretch {
                    if let Stmt::Op(value) = stmt
                        && !self.has(value, lane)
                    {
                        b.span = nest.kernel.ops[value].span;
                        let copy = self
                            .access(b, value, lane, &mut pending)
                            .unwrap_or_else(|| self.op(b, value, lane));
                        self.set(value, lane, copy);
                    }
                }
            }
            self.flush(b, pending);
            if let Some(inner) = inner.next() {
                self.whole_loop(b, inner);
            }
        }
    }

    fn op(&self, b: &mut Builder, value: Value, lane: Lane) -> Value {
        let mut op = self.nest.kernel.ops[value].clone();
        op.args.iter_mut().for_each(|arg| *arg = self.get(*arg, lane));
        if self.partials.contains(&value) {
            op.no_wrap = NoWrap::default();
        }
        if let OpKind::Load(access) = &mut op.kind {
            (op.args[0], *access) = self.shared_load(b, &[value], lane, self.nest.variance[value]);
        } else if op.kind.takes_enable() {
            op.args[0] = self.enable(b, value, lane);
        }
        if let OpKind::Store(access) = &mut op.kind {
            access.place = self.place(&access.place, lane);
        }
        let copy = b.kernel.ops.push(op);
        b.body.push(Stmt::Op(copy));
        copy
    }

    /// The enable of an effect that one lane has for itself.
    fn enable(&self, b: &mut Builder, effect: Value, lane: Lane) -> Value {
        let enable = self.get(self.nest.kernel.ops[effect].args[0], lane);
        let mask = b.all(&self.masks(lane, Depths::MAX));
        if b.width(enable) == 1 { b.all(&[mask, enable]) } else { weir_opt::masked(b, enable, mask) }
    }
}

fn at(mut lane: Lane, depth: usize, index: u32) -> Lane {
    lane[depth] = index as u8;
    lane
}
