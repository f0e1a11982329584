//! Interchange, fusion and distribution: the other orders in which a nest's iterations may run.

use std::collections::{BTreeSet, HashMap};

use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;
use weir_analysis::{Analysis, Dependence, Direction};
use weir_ir::{Exit, Kernel, LoopId, Nesting, Span, Stmt, Value};
use weir_opt::Copier;

use crate::emit::{self, Emit};
use crate::nest::{Nest, operands};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reordering {
    Interchange { outer: Span, inner: Span },
    Distribution { of: Span, parts: usize },
    Fusion { first: Span, second: Span },
}

/// Every kernel that one step leads to.
pub fn neighbours(nest: &Nest) -> Vec<(Reordering, Kernel)> {
    let free = nest.loops.iter().copied().filter(|&id| {
        let this = &nest.kernel.loops[id];
        id != nest.root && nest.fixed_order(id).is_none() && this.fresh.is_empty()
    });
    free.flat_map(|id| interchange(nest, id).into_iter().chain(fuse(nest, id)).chain(distribute(nest, id)))
        .collect()
}

/// The same for two kernels whose nests have their loops and accesses in one order.
pub fn outline(kernel: &Kernel, root: LoopId) -> Vec<(Span, usize)> {
    let (mut outline, nesting) = (Vec::new(), Nesting::new(kernel));
    kernel.walk_within(Some(root), &mut |stmt, around| match stmt {
        Stmt::Loop(id) => outline.push((kernel.loops[id].span, nesting.path(around).len())),
        Stmt::Op(value) if kernel.ops[value].kind.takes_enable() => {
            outline.push((kernel.ops[value].span, nesting.path(around).len()));
        }
        Stmt::Op(_) => {}
    });
    outline
}

/// Joins a loop with the next one, where they have the same iterations.
fn fuse(nest: &Nest, id: LoopId) -> Option<(Reordering, Kernel)> {
    let (around, first) = (nest.parent(id), &nest.kernel.loops[id]);
    let later = nest.kernel.body_of(around).split(|&stmt| stmt == Stmt::Loop(id)).nth(1)?;
    let gap = later.iter().position(|stmt| matches!(stmt, Stmt::Loop(_)))?;
    let Stmt::Loop(next) = later[gap] else { return None };
    let second = &nest.kernel.loops[next];
    let is_pure = |stmt: &Stmt| matches!(*stmt, Stmt::Op(value) if nest.kernel.ops[value].kind.is_pure());
    let used: Vec<_> = later[..=gap].iter().flat_map(|&stmt| operands(nest.kernel, stmt)).collect();
    let alike = (first.guard, first.exit) == (second.guard, second.exit)
        && nest.fixed_order(next).is_none()
        && second.fresh.is_empty()
        && [first, second].iter().all(|l| l.pragmas.fuse != Some(false) && l.pragmas.ivdep.is_empty())
        && later[..gap].iter().all(is_pure)
        && !first.carried.iter().any(|carried| used.contains(&carried.result));
    alike.then_some(())?;

    let mut kernel = nest.kernel.clone();
    emit::replace(&mut kernel, around, Stmt::Loop(id), |_| {});
    emit::replace(&mut kernel, around, Stmt::Loop(next), |b| b.body.push(Stmt::Loop(id)));
    let joined = &mut kernel.loops[id];
    joined.body.extend(&second.body);
    joined.carried.extend(&second.carried);
    joined.parallel = false;
    joined.pragmas.written_once.clear();
    weir_opt::substitute(&mut kernel, &HashMap::from([(second.counter, first.counter)]));
    let dependences = Analysis::new(&kernel).dependences_within(Some(id));
    let turns_back =
        |d: &Dependence| d.carrier == Some(id) && nest.contains(next, d.from) && nest.contains(id, d.to);
    (!dependences.iter().any(turns_back))
        .then_some((Reordering::Fusion { first: first.span, second: second.span }, kernel))
}

/// Operations before the inner loop move into it.
fn interchange(nest: &Nest, outer_id: LoopId) -> Option<(Reordering, Kernel)> {
    let outer = &nest.kernel.loops[outer_id];
    let (&Stmt::Loop(inner_id), before) = outer.body.split_last()? else { return None };
    let inner = &nest.kernel.loops[inner_id];
    let Exit::Count(count) = inner.exit else { return None };
    let can_sink = |stmt: &Stmt| match *stmt {
        Stmt::Op(value) => {
            let is_load = nest.analysis.place(value).is_some() && !nest.kernel.is_store(value);
            nest.kernel.ops[value].kind.is_pure()
                || is_load && !nest.inside(outer_id).any(|d| d.from == value || d.to == value)
        }
        Stmt::Loop(_) => false,
    };
    let crosses = |d| nest.analysis.may_run(d, Direction::Backwards, inner_id);
    let legal = nest.fixed_order(inner_id).is_none()
        && [outer, inner]
            .iter()
            .all(|l| l.carried.is_empty() && l.fresh.is_empty() && l.pragmas.ivdep.is_empty())
        && ![inner.guard, count].iter().any(|&value| nest.analysis.varies_in(value, outer_id))
        && before.iter().all(can_sink)
        && !nest.carried_by(outer_id).any(crosses);
    legal.then_some(())?;

    let mut kernel = nest.kernel.clone();
    emit::replace(&mut kernel, nest.parent(outer_id), Stmt::Loop(outer_id), |b| {
        let (guard, count) = (b.recompute(inner.guard), b.recompute(count));
        let guard = b.all(&[outer.guard, guard]);
        b.kernel.loops[outer_id].body = [before, &inner.body].concat();
        let turned = &mut b.kernel.loops[inner_id];
        (turned.guard, turned.exit, turned.body) = (guard, Exit::Count(count), vec![Stmt::Loop(outer_id)]);
        turned.parallel &= outer.parallel;
        turned.pragmas.written_once.clone_from(&outer.pragmas.written_once);
        b.body.push(Stmt::Loop(inner_id));
    });
    Some((Reordering::Interchange { outer: outer.span, inner: inner.span }, kernel))
}

/// One loop for each set of statements that depend on each other. Each computes anew the pure
/// values and undisturbed loads that it needs.
fn distribute(nest: &Nest, id: LoopId) -> Option<(Reordering, Kernel)> {
    let this = &nest.kernel.loops[id];
    let parts = parts(nest, id);
    let is_worthwhile = nest.kernel.children(Some(id)).next().is_some() || nest.parent(id) != Some(nest.root);
    (parts.len() > 1 && is_worthwhile).then_some(())?;
    let mut kernel = nest.kernel.clone();
    emit::replace(&mut kernel, nest.parent(id), Stmt::Loop(id), |b| {
        for part in &parts {
            let mut cut = this.clone();
            let carries = |index: &usize| part.contains(&(this.body.len() + index));
            cut.body = part.iter().filter_map(|&node| this.body.get(node).copied()).collect();
            cut.carried = (0..this.carried.len()).filter(carries).map(|index| this.carried[index]).collect();
            let results: Vec<_> = cut.carried.iter().map(|carried| carried.result).collect();
            let (cut, mut copier) = (b.kernel.loops.push(cut), Copier::default());
            copier.whole_loop(b, cut);
            results.into_iter().for_each(|result| b.redefine(result, copier.get(result)));
        }
    });
    Some((Reordering::Distribution { of: this.span, parts: parts.len() }, kernel))
}

/// In an order in which they may run. A node is a statement of the body or, after those, a carried value.
fn parts(nest: &Nest, id: LoopId) -> Vec<BTreeSet<usize>> {
    let (kernel, this) = (nest.kernel, &nest.kernel.loops[id]);
    let mut definer: HashMap<Value, usize> = HashMap::new();
    let mut reads: Vec<Vec<Value>> = Vec::new();
    for (node, &stmt) in this.body.iter().enumerate() {
        match stmt {
            Stmt::Op(value) => definer.extend([(value, node)]),
            Stmt::Loop(inner) => definer.extend(kernel.loops[inner].carried.iter().map(|c| (c.result, node))),
        }
        reads.push(operands(kernel, stmt));
    }
    for carried in &this.carried {
        definer.insert(carried.current, reads.len());
        reads.push(vec![carried.next]);
    }
    let node_of = |value| this.body.iter().position(|&stmt| stmt == nest.statement_in(id, value));
    let ordered: Vec<_> = nest.inside(id).filter_map(|d| Some((node_of(d.from)?, node_of(d.to)?))).collect();
    let can_repeat = |node: usize| match this.body.get(node) {
        Some(&Stmt::Op(value)) => {
            let is_load = nest.analysis.place(value).is_some() && !nest.kernel.is_store(value);
            kernel.ops[value].kind.is_pure()
                || is_load && ordered.iter().all(|&(a, b)| a != node && b != node)
        }
        _ => false,
    };
    let slice = |root: usize| {
        let (mut slice, mut pending) = (BTreeSet::from([root]), vec![root]);
        while let Some(node) = pending.pop() {
            let sources = reads[node].iter().filter_map(|value| definer.get(value).copied());
            pending.extend(sources.filter(|&source| slice.insert(source)));
        }
        slice
    };
    let mut graph = DiGraphMap::<usize, ()>::new();
    for root in (0..reads.len()).filter(|&node| !can_repeat(node)) {
        for source in slice(root).into_iter().filter(|&node| !can_repeat(node)) {
            graph.extend([(root, source), (source, root)]);
        }
    }
    // The components come with their predecessors in this graph last, so its edges point backwards.
    graph.extend(ordered.iter().map(|&(from, to)| (to, from)));
    tarjan_scc(&graph).into_iter().map(|roots| roots.into_iter().flat_map(slice).collect()).collect()
}
