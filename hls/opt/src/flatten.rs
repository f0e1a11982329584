//! Joins a loop with the one inside it, where values are carried through both.
//!
//! A nest already costs no more than its iterations, unless each run of the inner loop needs the
//! results of the last. Joined, such a value stays in its register, and a shift register stays a
//! delay line.

use std::collections::{HashMap, HashSet};

use weir_analysis::{Affine, Analysis};
use weir_ir::{
    Binary, Builder, Carried, Compare, Exit, Ivdep, Kernel, Loop, LoopId, OpKind, Sign, Stmt, Value,
};

use crate::build::{BuildAffine, bits_for};
use crate::simplify::{Style, simplified};
use crate::{masked, rewrite_bodies};

/// With this many values carried through both loops, they are joined without `loop_coalesce`.
const MANY_VALUES: usize = 12;
const COUNT_BITS: u32 = 64;

pub(crate) fn flatten(kernel: &Kernel) -> Option<Kernel> {
    std::iter::successors(round(kernel), |joined| round(&simplified(joined, Style::KeepLoops))).last()
}

fn round(old: &Kernel) -> Option<Kernel> {
    let uses = old.use_counts();
    let pairs: Vec<_> =
        old.loops_inside(None).into_iter().filter_map(|outer| Pair::new(old, outer, &uses)).collect();
    if pairs.is_empty() {
        return None;
    }
    let analysis = Analysis::new(old);
    let pairs: HashMap<_, _> =
        pairs.iter().filter(|pair| pair.is_wanted(&analysis)).map(|pair| (pair.outer, pair)).collect();
    let mut kernel = old.clone();
    rewrite_bodies(&mut kernel, |b, stmt| match stmt {
        Stmt::Loop(id) if pairs.contains_key(&id) => pairs[&id].join(b, &analysis),
        _ => b.body.push(stmt),
    });
    (!pairs.is_empty()).then_some(kernel)
}

struct Pair {
    outer: LoopId,
    inner: LoopId,
    /// The outer and inner loops' counts.
    counts: [Value; 2],
    /// By the inner current value, each outer carried value that only the inner loop uses and sets.
    through: HashMap<Value, Carried>,
    /// Nothing after the inner loop uses those.
    is_unseen_after: bool,
}

impl Pair {
    fn new(kernel: &Kernel, outer: LoopId, uses: &weir_ir::SecondaryMap<Value, u32>) -> Option<Self> {
        let around = &kernel.loops[outer];
        let mut children = kernel.children(Some(outer));
        let inner = children.next().filter(|&id| kernel.is_innermost(id) && children.next().is_none())?;
        let within = &kernel.loops[inner];
        let (Exit::Count(rows), Exit::Count(columns)) = (around.exit, within.exit) else { return None };
        let by_current: HashMap<_, _> = around.carried.iter().map(|c| (c.current, *c)).collect();
        let passes = |c: &Carried| {
            let own = by_current.get(&c.init).filter(|own| own.next == c.result && uses[own.current] == 1)?;
            Some((c.current, *own))
        };
        let through: HashMap<_, _> = within.carried.iter().filter_map(passes).collect();
        let is_unseen_after = through.values().all(|c| uses[c.next] == 1 && uses[c.result] == 0);
        let is_plain =
            |it: &Loop| it.fresh.is_empty() && !it.pragmas.no_pipelining && !it.pragmas.distinct_buffers;
        // A fence between the runs would come to stand between all iterations.
        let has_fence = around
            .body
            .iter()
            .any(|&stmt| matches!(stmt, Stmt::Op(op) if kernel.ops[op].kind == OpKind::Fence));
        (!through.is_empty() && !has_fence && is_plain(around) && is_plain(within)).then_some(Self {
            outer,
            inner,
            counts: [rows, columns],
            through,
            is_unseen_after,
        })
    }

    fn is_wanted(&self, analysis: &Analysis) -> bool {
        let kernel = analysis.kernel;
        let path = analysis.nesting.path(Some(self.outer));
        let asks = |(above, &id): (usize, &LoopId)| {
            kernel.loops[id].pragmas.coalesce.is_some_and(|levels| levels as usize >= above + 2)
        };
        let is_steady = |value| !analysis.is_within(analysis.nesting.of_value[value], self.outer);
        (self.through.len() >= MANY_VALUES || path.iter().rev().enumerate().any(asks))
            && is_steady(self.counts[1])
            && is_steady(kernel.loops[self.inner].guard)
            && (self.through.len() >= MANY_VALUES || self.is_independent(analysis))
    }

    /// Whether no iteration depends on another through memory, which is hard to see afterwards.
    fn is_independent(&self, analysis: &Analysis) -> bool {
        let dependences = analysis.dependences_within(Some(self.outer));
        dependences.iter().filter(|it| analysis.place(it.from).is_some()).all(|it| {
            let is_in_inner = |access| analysis.nesting.of_value[access] == Some(self.inner);
            match it.carrier {
                Some(id) => id != self.outer && id != self.inner,
                None => is_in_inner(it.from) && is_in_inner(it.to),
            }
        })
    }

    /// The joined loop keeps the inner one's id.
    fn join(&self, b: &mut Builder, analysis: &Analysis) {
        let [outer, inner] = [self.outer, self.inner].map(|id| &analysis.kernel.loops[id]);
        let (one, runs) = (b.number(1, COUNT_BITS), b.runs(self.inner));
        let [rows, columns] = self.counts.map(|count| b.resize(count, Sign::Unsigned, COUNT_BITS));
        // An inner loop with no iteration takes one that does nothing.
        let columns = b.select(runs, columns, one);
        let (count, last_column) = (b.times(rows, columns), b.binary(Binary::Sub, columns, one));
        let mut joiner = Joiner {
            analysis,
            pair: self,
            counter: b.loop_value(COUNT_BITS),
            carried: Vec::new(),
            prologue: Vec::new(),
        };
        let (body, ()) = b.nested(|b| joiner.body(b, runs, last_column));
        b.body.extend(joiner.prologue);
        let mut pragmas = inner.pragmas.clone();
        pragmas.written_once.clone_from(&outer.pragmas.written_once);
        pragmas.ivdep = Vec::from_iter(self.is_independent(analysis).then(Ivdep::default));
        let (guard, counter, exit, carried) =
            (outer.guard, joiner.counter, Exit::Count(count), joiner.carried);
        b.kernel.loops[self.inner] =
            Loop { guard, counter, exit, carried, body, parallel: false, pragmas, ..inner.clone() };
        b.body.push(Stmt::Loop(self.inner));
    }
}

struct Joiner<'a> {
    analysis: &'a Analysis<'a>,
    pair: &'a Pair,
    counter: Value,
    carried: Vec<Carried>,
    /// What stands before the joined loop.
    prologue: Vec<Stmt>,
}

impl Joiner<'_> {
    fn carried_from_zero(&mut self, b: &mut Builder, width: u32) -> Carried {
        let (stmts, zero) = b.nested(|b| b.number(0, width));
        self.prologue.extend(stmts);
        b.carried(zero)
    }

    fn old_counter(&mut self, b: &mut Builder, id: LoopId) -> Carried {
        let (old, trips) = (self.analysis.kernel.loops[id].counter, self.analysis.trips(id));
        let carried = self.carried_from_zero(b, trips.at_most.map_or(COUNT_BITS, bits_for));
        let wide = b.resize(carried.current, Sign::Unsigned, b.width(old));
        b.redefine(old, wide);
        carried
    }

    fn body(&mut self, b: &mut Builder, runs: Value, last_column: Value) {
        let Pair { outer, inner, through, .. } = self.pair;
        let [mut row, mut column] = [*outer, *inner].map(|id| self.old_counter(b, id));
        let last_column = b.extract(last_column, 0, b.width(column.current));
        let [is_first, is_last] =
            [column.init, last_column].map(|end| b.compare(Compare::Equal, column.current, end));
        let mut parts = self.analysis.kernel.loops[*outer].body.split(|&stmt| stmt == Stmt::Loop(*inner));
        let [before, after] = [(); 2].map(|()| parts.next().unwrap_or_default());
        let [outer, inner] = [*outer, *inner].map(|id| &self.analysis.kernel.loops[id]);

        for &stmt in before {
            self.place(b, stmt, is_first);
            if let Stmt::Op(value) = stmt
                && b.kernel.ops[value].kind.takes_enable()
                && b.width(value) > 0
            {
                let moved = b.kernel.ops.push(b.kernel.ops[value].clone());
                b.body.splice(b.body.len() - 1.., [Stmt::Op(moved)]);
                let held = self.restarted(b, value, moved, is_first);
                self.carried.push(Carried { next: value, ..held });
            }
        }
        let renew = |c: &Carried| match through.get(&c.current) {
            Some(around) => Carried { init: around.init, result: around.result, ..*c },
            None => self.restarted(b, c.current, c.init, is_first),
        };
        let renewed: Vec<_> = inner.carried.iter().map(renew).collect();
        inner.body.iter().for_each(|&stmt| self.place(b, stmt, runs));
        for (c, renewed) in inner.carried.iter().zip(renewed) {
            // A shift register must stay free of choices.
            let is_bare = through.contains_key(&c.current) && self.pair.is_unseen_after;
            let last = if is_bare { c.next } else { b.select(runs, c.next, c.current) };
            b.redefine(c.result, last);
            self.carried.push(Carried { next: last, ..renewed });
        }
        after.iter().for_each(|&stmt| self.place(b, stmt, is_last));

        let passed: HashSet<_> = through.values().map(|c| c.current).collect();
        for c in outer.carried.iter().filter(|c| !passed.contains(&c.current)) {
            self.carried.push(Carried { next: b.select(is_last, c.next, c.current), ..*c });
        }
        let [next_row, next_column] = [row, column].map(|c| b.with_number(Binary::Add, c.current, 1));
        (row.next, column.next) =
            (b.select(is_last, next_row, row.current), b.select(is_last, column.init, next_column));
        self.carried.extend([row, column]);
    }

    /// Defines a value as `start` at the beginning of a row, and otherwise as what is carried.
    fn restarted(&mut self, b: &mut Builder, value: Value, start: Value, is_first: Value) -> Carried {
        let kept = self.carried_from_zero(b, b.width(value));
        let chosen = b.select(is_first, start, kept.current);
        b.redefine(value, chosen);
        kept
    }

    fn place(&self, b: &mut Builder, stmt: Stmt, mask: Value) {
        if let Stmt::Op(value) = stmt
            && b.kernel.ops[value].kind.takes_enable()
        {
            b.kernel.ops[value].args[0] = masked(b, b.kernel.ops[value].args[0], mask);
            if let Some(offset) = self.on_joined_counter(value) {
                b.kernel.ops[value].args[1] = b.address(self.analysis, value, &offset);
            }
        }
        b.body.push(stmt);
    }

    /// The offset of an access whose rows follow each other, which thus keeps its stride.
    fn on_joined_counter(&self, access: Value) -> Option<Affine> {
        let analysis = self.analysis;
        let [row, column] = [self.pair.outer, self.pair.inner].map(|id| analysis.kernel.loops[id].counter);
        let before = &Affine::atom(row) * analysis.count(self.pair.inner)?;
        let offset = analysis.offset(access)?.substitute(column, &(&Affine::atom(self.counter) - &before));
        let is_joined =
            offset.atoms().all(|atom| atom != row) && offset.atoms().any(|atom| atom == self.counter);
        is_joined.then_some(offset)
    }
}
