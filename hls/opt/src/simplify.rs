//! Rebuilds a kernel through the [`Folder`], and simplifies its effects and loops on the way.

use num_bigint::BigUint;
use rustc_hash::FxHashMap;
use weir_ir::{
    Binary, Carried, Compare, EntityRef, Exit, Kernel, Loop, LoopId, MemoryId, Op, OpKind, Order, PrimaryMap,
    SecondaryMap, Stmt, Value,
};

use crate::dead::drop_dead_code;
use crate::fold::{Facts, Folder};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    /// Effects are numbered anew too, which shrinks the table after many of them have gone.
    Compact,
    KeepEffects,
    /// As `KeepEffects`, and a loop of one iteration stays a loop.
    KeepLoops,
    /// As `KeepLoops`, for the back end: wires are spelled out.
    Wiring,
}

pub(crate) fn compacted(kernel: &Kernel) -> Kernel {
    simplified(kernel, Style::Compact)
}

pub(crate) fn simplified(kernel: &Kernel, style: Style) -> Kernel {
    const MOST_ROUNDS: usize = 8;
    // A dead operation would still take the promises of a live one that it is shared with.
    let mut kernel = kernel.clone();
    drop_dead_code(&mut kernel);
    kernel = rebuild(&kernel, style);
    for _ in 1..MOST_ROUNDS {
        let uses = kernel.use_counts();
        let mut loops = kernel.loops_inside(None).into_iter();
        if loops.all(|id| roles(&kernel.loops[id], &uses).iter().all(|&role| role == Role::Needed)) {
            break;
        }
        kernel = rebuild(&kernel, style);
    }
    kernel
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Needed,
    /// It keeps its first value.
    Unchanged,
    /// The carried value of that index has the same `next`, and the body cannot tell them apart.
    Follows(usize),
}

fn roles(it: &Loop, uses: &SecondaryMap<Value, u32>) -> Vec<Role> {
    let mut roles = vec![Role::Needed; it.carried.len()];
    let mut order: Vec<_> = (0..it.carried.len()).collect();
    order.sort_by_key(|&index| uses[it.carried[index].current] == 0);
    let mut leaders = FxHashMap::default();
    for index in order {
        let c = it.carried[index];
        let key = (c.next, (uses[c.current] > 0).then_some(c.init));
        if c.next == c.current || c.next == c.init {
            roles[index] = Role::Unchanged;
        } else if let Some(&leader) = leaders.get(&key) {
            roles[index] = Role::Follows(leader);
        } else {
            leaders.extend([(key, index), ((c.next, None), index)]);
        }
    }
    roles
}

fn rebuild(old: &Kernel, style: Style) -> Kernel {
    let mut kept = SecondaryMap::new();
    let mut table = 0;
    old.walk(|stmt, _| match stmt {
        Stmt::Op(value) if style != Style::Compact && !old.ops[value].kind.is_pure() => {
            kept[value] = true;
            table = table.max(value.index() + 1);
        }
        _ => {}
    });
    let (args, no_wrap) = Default::default();
    let blank = Op { kind: OpKind::FromLoop, args, width: 0, no_wrap, span: old.span, name: None };
    let ops: PrimaryMap<_, _> = std::iter::repeat_n(blank, table).collect();
    let vacant = ops.keys().rev().filter(|&value| !kept[value]).collect();
    let emptied = |it: &Loop| Loop { body: Vec::new(), carried: Vec::new(), fresh: Vec::new(), ..it.clone() };
    let shell = Kernel {
        name: old.name.clone(),
        params: old.params.clone(),
        attributes: old.attributes.clone(),
        memories: old.memories.clone(),
        loops: old.loops.values().map(emptied).collect(),
        ops,
        body: Vec::new(),
        ..*old
    };
    let mut rebuild = Rebuild {
        old,
        style,
        uses: old.use_counts(),
        new: Folder::new(shell, vacant, style == Style::Wiring),
        values: SecondaryMap::with_default(Value::new(0)),
        facts: Facts::new(),
        fresh: Vec::new(),
        unless_skipped: FxHashMap::default(),
    };
    rebuild.body(&old.body);
    let body = rebuild.new.close_body();
    let mut kernel = Kernel { body, ..rebuild.new.kernel };
    drop_dead_code(&mut kernel);
    kernel
}

struct Rebuild<'k> {
    old: &'k Kernel,
    style: Style,
    uses: SecondaryMap<Value, u32>,
    new: Folder,
    values: SecondaryMap<Value, Value>,
    /// What the guards of the open loops say.
    facts: Facts,
    /// The memories of the innermost open loop.
    fresh: Vec<MemoryId>,
    /// For a new result, its loop's guard and its initial value.
    unless_skipped: FxHashMap<Value, (Value, Value)>,
}

impl Rebuild<'_> {
    fn get(&mut self, old: Value) -> Value {
        let value = self.values[old];
        if self.facts.is_empty() { value } else { self.new.given(value, &self.facts) }
    }

    fn body(&mut self, body: &[Stmt]) {
        for &stmt in body {
            match stmt {
                Stmt::Op(value) => self.op(value),
                Stmt::Loop(id) => self.whole_loop(id),
            }
        }
    }

    fn op(&mut self, value: Value) {
        let op = &self.old.ops[value];
        let args: crate::fold::Args = op.args.iter().map(|&arg| self.get(arg)).collect();
        self.new.span = op.span;
        if !op.kind.is_pure() {
            return self.effect(value, Op { args, ..op.clone() });
        }
        let mut new = self.new.promised(op.kind.clone(), &args, op.width, op.no_wrap);
        if let Some(result) = self.result_chosen(new) {
            new = result;
        }
        if self.new.kernel.ops[new].name.is_none() && self.new.bits(new).is_none() {
            self.new.kernel.ops[new].name.clone_from(&op.name);
        }
        self.values[value] = new;
    }

    /// A skipped loop gives its initial values with no select to choose them.
    fn result_chosen(&self, value: Value) -> Option<Value> {
        let op = &self.new.kernel.ops[value];
        let (OpKind::Select, &[condition, a, b]) = (&op.kind, op.args.as_slice()) else { return None };
        [(a, b, true), (b, a, false)].into_iter().find_map(|(result, other, level)| {
            let &(guard, init) = self.unless_skipped.get(&result)?;
            (other == init && self.new.facts(guard, true).contains(&(condition, level))).then_some(result)
        })
    }

    fn effect(&mut self, value: Value, mut op: Op) {
        if let Some(&enable) = op.args.first() {
            let known =
                if self.new.is_zero(enable) { Some(BigUint::ZERO) } else { self.constant_read(value, &op) };
            if let Some(bits) = known {
                self.values[value] = self.new.constant(bits, op.width.max(1));
                return;
            }
            if self.new.width(enable) == 1 && self.new.bits(enable).is_none() {
                let facts = self.new.facts(enable, true);
                op.args[1..].iter_mut().for_each(|arg| *arg = self.new.given(*arg, &facts));
            }
        }
        self.values[value] = self.new.define(op, (self.style != Style::Compact).then_some(value));
        self.new.append(Stmt::Op(self.values[value]));
    }

    fn constant_read(&self, load: Value, op: &Op) -> Option<BigUint> {
        op.kind.access().filter(|access| access.order != Order::Volatile)?;
        let contents = self.old.memories[self.old.memory_of(load)?].contents.as_ref()?;
        let start = usize::try_from(self.new.bits(op.args[1])?).ok()?;
        Some(BigUint::from_bytes_le(contents.get(start..)?.get(..op.width as usize / 8)?))
    }

    fn whole_loop(&mut self, id: LoopId) {
        let old = &self.old.loops[id];
        let guard = self.get(old.guard);
        let inits: Vec<_> = old.carried.iter().map(|c| self.get(c.init)).collect();
        self.new.span = old.span;
        let outer_facts = self.facts.len();
        if self.new.bits(guard).is_none() {
            self.facts.extend(self.new.facts(guard, true));
        }
        let count = if let Exit::Count(count) = old.exit { Some(self.get(count)) } else { None };
        let runs = count.map_or(guard, |count| {
            let zero = self.new.constant(0u8, self.new.width(count));
            let some = self.new.compare(Compare::NotEqual, count, zero);
            self.new.binary(Binary::And, guard, some)
        });
        let once = count.and_then(|count| self.new.bits(count)).is_some_and(|count| count.bits() == 1);
        let results = if self.new.is_zero(runs) {
            inits
        } else if once && self.new.is_ones(guard) && self.may_dissolve(old) {
            self.inline(old, &inits)
        } else {
            self.keep(id, Entry { guard, count, runs }, &inits)
        };
        self.facts.truncate(outer_facts);
        old.carried.iter().zip(results).for_each(|(c, result)| self.values[c.result] = result);
    }

    fn may_dissolve(&self, it: &Loop) -> bool {
        matches!(self.style, Style::Compact | Style::KeepEffects)
            && !it.pragmas.distinct_buffers
            && it.fresh.iter().all(|&memory| self.old.memories[memory].copies == 1)
            && !it.body.iter().any(|&stmt| {
                matches!(stmt, Stmt::Op(value) if matches!(self.old.ops[value].kind, OpKind::CopyIndex(_)))
            })
    }

    fn inline(&mut self, old: &Loop, inits: &[Value]) -> Vec<Value> {
        self.values[old.counter] = self.new.constant(0u8, self.old.width(old.counter));
        old.carried.iter().zip(inits).for_each(|(c, &init)| self.values[c.current] = init);
        self.fresh.extend(&old.fresh);
        self.body(&old.body);
        old.carried.iter().map(|c| self.get(c.next)).collect()
    }

    fn loop_value(&mut self, old: Value) -> Value {
        self.new.define(self.old.ops[old].clone(), None)
    }

    /// Gives the results.
    fn keep(&mut self, id: LoopId, entry: Entry, inits: &[Value]) -> Vec<Value> {
        let old = &self.old.loops[id];
        let roles = roles(old, &self.uses);
        let outer_fresh = std::mem::replace(&mut self.fresh, old.fresh.clone());
        self.new.open_body();
        let counter = self.loop_value(old.counter);
        self.values[old.counter] = counter;
        let mut currents = inits.to_vec();
        for index in (0..roles.len()).filter(|&index| roles[index] == Role::Needed) {
            currents[index] = self.loop_value(old.carried[index].current);
        }
        for (index, c) in old.carried.iter().enumerate() {
            self.values[c.current] =
                currents[if let Role::Follows(leader) = roles[index] { leader } else { index }];
        }
        self.body(&old.body);
        let nexts: Vec<_> = old.carried.iter().map(|c| self.get(c.next)).collect();
        let steady: Vec<_> = nexts.iter().map(|&next| self.new.is_invariant(next)).collect();
        let mut exit = match entry.count {
            Some(count) => Exit::Count(count),
            None => Exit::While(self.get(old.exit.value())),
        };
        if matches!(exit, Exit::While(again) if self.new.is_zero(again)) {
            exit = Exit::Count(self.new.constant(1u8, self.new.width(counter)));
        }
        let body = self.new.close_body();
        self.new.append(Stmt::Loop(id));

        let (mut results, mut carried) = (inits.to_vec(), Vec::new());
        for index in (0..roles.len()).filter(|&index| roles[index] == Role::Needed) {
            let (init, next, result) =
                (inits[index], nexts[index], self.loop_value(old.carried[index].result));
            carried.push(Carried { current: currents[index], init, next, result });
            self.unless_skipped.insert(result, (entry.guard, init));
            results[index] = if steady[index] { self.new.select(entry.runs, next, init) } else { result };
        }
        for (index, &role) in roles.iter().enumerate() {
            if let Role::Follows(leader) = role {
                let runs =
                    if inits[index] == inits[leader] { self.new.constant(true, 1) } else { entry.runs };
                results[index] = self.new.select(runs, results[leader], inits[index]);
            }
        }
        let fresh = std::mem::replace(&mut self.fresh, outer_fresh);
        let pragmas = old.pragmas.clone();
        self.new.kernel.loops[id] =
            Loop { guard: entry.guard, counter, exit, carried, body, fresh, pragmas, ..*old };
        results
    }
}

#[derive(Clone, Copy)]
struct Entry {
    guard: Value,
    count: Option<Value>,
    /// Whether there is an iteration.
    runs: Value,
}
