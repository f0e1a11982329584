//! Says for each loop what was done, what it cost, and what stops it going further.

use std::collections::BTreeSet;

use weir_boards::Area;
use weir_ir::{Place, Span, Value};
use weir_report::Note;

use crate::improve::Way;
use crate::model::{Bound, Chosen, Estimate, Model, Plan};
use crate::nest::Nest;
use crate::obstacle::Obstacle;
use crate::reorder::Reordering;
use crate::search::{Found, Limits, with_width};

pub struct Outcome<'a> {
    pub steps: &'a [Reordering],
    pub found: &'a Found,
    pub way: Way<'a>,
    pub premises: &'a [String],
}

const AS_WRITTEN: &str = "built as written";

/// A limit, and the change that would lift it.
type Reason = (String, Option<String>);

pub fn too_large(at: Span) -> Note {
    let limit = Some("the nest is too large to analyse quickly".to_owned());
    Note { at, done: AS_WRITTEN.into(), limit, ..Note::default() }
}

pub fn unchanged(model: &Model, limits: &Limits, estimate: &Estimate) -> Vec<Note> {
    let found = Found { plan: model.as_written(), estimate: estimate.clone(), score: 0.0 };
    let outcome = Outcome {
        steps: &[],
        found: &found,
        way: Way { before: estimate, apart: &BTreeSet::new(), is_first: true },
        premises: &[],
    };
    describe(model, limits, &outcome)
}

pub fn describe(model: &Model, limits: &Limits, outcome: &Outcome) -> Vec<Note> {
    let (nest, Found { plan, estimate, .. }) = (model.nest, outcome.found);
    let mut notes: Vec<Note> = Vec::new();
    for (index, body) in model.bodies.iter().enumerate().skip(1) {
        let at = nest.kernel.loops[body.id].span;
        let mut done: Vec<_> = outcome.steps.iter().filter_map(|step| reordered(step, at)).collect();
        if plan.widths[index] > 1 {
            let is_whole = body.is_exact && f64::from(plan.widths[index]) >= body.trips;
            let all = if is_whole { "all " } else { "" };
            done.push(format!("runs {all}{} iterations at once", plan.widths[index]));
        }
        let tiles = plan.tiles.iter().filter(|chosen| model.candidates[chosen.index].scope == index);
        done.extend(tiles.filter_map(|chosen| tiled(model, plan, chosen)));
        let is_changed = estimate.cycles < outcome.way.before.cycles;
        if index == 1 && is_changed && done.is_empty() && plan.widths.iter().all(|&width| width == 1) {
            done.push("keeps reused values in registers".into());
        }
        let (limit, mut advice) = reason(model, limits, outcome.found, index);
        if index == 1 && outcome.way.is_first && !outcome.way.apart.is_empty() {
            let params: BTreeSet<_> = outcome.way.apart.iter().flat_map(|&(a, b)| [a, b]).collect();
            let names: Vec<_> = params
                .iter()
                .map(|&param| format!("`{}`", nest.kernel.params[param as usize].name))
                .collect();
            done.push(format!("tests at launch that {} are different buffers", names.join(", ")));
            advice = Some(format!(
                "declare {} `restrict` to drop the slower way that is kept for when they are not",
                names.join(", ")
            ));
        }
        if index == 1 && !outcome.premises.is_empty() {
            done.push(format!("tests at launch that {}", outcome.premises.join(", and that ")));
        }
        let cost = (index == 1 && is_changed).then(|| {
            let speed_up = outcome.way.before.cycles / estimate.cycles;
            format!(
                "the nest is an estimated {speed_up:.1} times as fast, in about {} (as written: {})",
                area(estimate.area),
                area(outcome.way.before.area)
            )
        });
        let is_first = outcome.way.is_first
            && !nest.path(body.id).iter().any(|&id| nest.kernel.loops[id].pragmas.is_fallback);
        if done.is_empty() && !is_first {
            continue;
        }
        let done = if done.is_empty() { AS_WRITTEN.into() } else { done.join("; ") };
        let done = if is_first { done } else { format!("where a test of sizes fails: {done}") };
        let note = Note { at, done, cost, limit: Some(limit), advice };
        if !notes.contains(&note) {
            notes.push(note);
        }
    }
    notes
}

fn area(area: Area) -> String {
    format!("{} LUTs, {} RAMs and {} DSPs", area.luts, area.rams, area.dsps)
}

fn reordered(step: &Reordering, at: Span) -> Option<String> {
    match *step {
        Reordering::Interchange { outer, inner } if outer == at => {
            Some(format!("moved inside the loop of line {}", inner.line))
        }
        Reordering::Distribution { of, parts } if of == at => Some(format!("split into {parts} loops")),
        Reordering::Fusion { first, second } if first == at => {
            Some(format!("joined with the loop of line {}", second.line))
        }
        _ => None,
    }
}

fn tiled(model: &Model, plan: &Plan, chosen: &Chosen) -> Option<String> {
    let (candidate, sized) = (&model.candidates[chosen.index], model.sized(plan, chosen.index)?);
    let name = &model.nest.kernel.params[candidate.tile.param as usize].name;
    let extents: Vec<_> = sized.room.extents.iter().rev().map(u64::to_string).collect();
    let mut text = format!("holds `{name}` on chip in a tile of {}", extents.join(" x "));
    if candidate.tile.blocked {
        text += &format!(" for every {} iterations", plan.block(candidate.scope));
    }
    Some(if sized.is_tested { text + ", if a test at launch finds that it fits" } else { text })
}

fn reason(model: &Model, limits: &Limits, found: &Found, index: usize) -> Reason {
    let (body, width) = (&model.bodies[index], found.plan.widths[index]);
    let wider: Vec<_> = body.widths.iter().filter(|&&wider| wider > width).collect();
    if wider.is_empty() {
        return match body.obstacle {
            Some(obstacle) => obstructed(model.nest, obstacle),
            None if f64::from(width) >= body.trips => ("it has no more iterations".into(), None),
            None => (format!("no loop gets more than {width} lanes"), None),
        };
    }
    let estimates =
        wider.into_iter().filter_map(|&wider| model.estimate(&with_width(model, &found.plan, index, wider)));
    let estimates: Vec<_> = estimates.collect();
    let faster = estimates.iter().find(|estimate| estimate.cycles < 0.8 * found.estimate.cycles);
    let bound = match found.estimate.bound {
        Bound::Issue => estimates.first().map_or(Bound::Issue, |wider| wider.bound),
        bound => bound,
    };
    match (faster, bound) {
        (Some(_), _) if limits.budget < 1.0 => ("the budget".into(), Some("raise `--budget`".into())),
        (Some(_), _) => ("the size of the device".into(), None),
        (None, Bound::Bandwidth) => ("the bandwidth of global memory".into(), None),
        (None, Bound::Recurrence(value)) => recurrence(model.nest, value),
        (None, Bound::Ports(access)) => {
            (format!("the ports of `{}`, whose stores may collide", model.nest.array_name(access)), None)
        }
        (None, Bound::Issue) => ("more lanes here would gain little: other loops set the pace".into(), None),
    }
}

fn recurrence(nest: &Nest, value: Value) -> Reason {
    let op = &nest.kernel.ops[value];
    if nest.analysis.place(value).is_some() {
        return (format!("a recurrence through `{}` at line {}", nest.array_name(value), op.span.line), None);
    }
    let name = op
        .name
        .as_ref()
        .map_or_else(|| format!("at line {}", op.span.line), |name| format!("through `{name}`"));
    let carried = nest.kernel.loops[nest.home(value)].carried.iter().find(|carried| carried.current == value);
    let is_sum =
        carried.is_some_and(|c| nest.kernel.ops[c.next].kind == weir_ir::OpKind::Float(weir_ir::Float::Add));
    let advice = is_sum && !nest.kernel.attributes.reassociate;
    (
        format!("a recurrence {name}"),
        advice.then(|| "`-ffp-reassociate` lets a float sum change its order".into()),
    )
}

fn obstructed(nest: &Nest, obstacle: Obstacle) -> Reason {
    let line = |value: Value| nest.kernel.ops[value].span.line;
    match obstacle {
        Obstacle::Pragma => (
            "a pragma says how to build it".into(),
            Some("remove the pragma to leave the choice to weir".into()),
        ),
        Obstacle::Attributes(access) => {
            let name = nest.array_name(access);
            (
                format!("attributes fix the ports of `{name}`"),
                Some(format!("remove the attributes of `{name}`")),
            )
        }
        Obstacle::Observable(value) => {
            (format!("others can see the order of the operation at line {}", line(value)), None)
        }
        Obstacle::UnknownCount => ("its number of iterations is not known when it starts".into(), None),
        Obstacle::Carried(value) => recurrence(nest, value),
        Obstacle::Dependence(d) => {
            let [from, to] = [d.from, d.to].map(|end| nest.array_name(end));
            let is_alias = from != to && matches!(nest.analysis.place(d.from), Some(Place::Global(_)));
            if is_alias {
                (
                    format!("`{from}` and `{to}` may be the same buffer"),
                    Some("declare them `restrict`".into()),
                )
            } else {
                let limit = format!(
                    "`{to}` at line {} may depend on line {} of an earlier iteration",
                    line(d.to),
                    line(d.from)
                );
                (limit, Some("if it never does, say so with `#pragma ivdep`".into()))
            }
        }
    }
}
