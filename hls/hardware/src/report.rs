//! Says what was decided for a kernel, and why.

use weir_ir::{Binary, Diagnostic, Float, OpKind, Place, Unary, Value};
use weir_report::{GlobalAccess, LineArea, Slot, Step};
use weir_schedule::Limit;

use crate::cluster::Cluster;
use crate::costs::Port;
use crate::emit::Ledger;
use crate::graph::{Kind, LevelId, LinkKind, NodeId};
use crate::pace::{Cycle, Guess, Pace};
use crate::plan::Plan;
use crate::queues::Queue;
use crate::timetable::port;

/// A loop's own figures leave out the iterations of those inside it.
const GUESS: Guess = Guess { trips: 1, ignores_counts: true, hits: true };

pub fn kernel(plan: &Plan, loops: Vec<weir_report::Loop>, ledger: &Ledger) -> weir_report::Kernel {
    let access = |(&id, unit): (&_, &weir_rtl::global::Unit)| {
        let kind = plan.graph.links[id].kind;
        let (LinkKind::Load(access) | LinkKind::Store(access)) = kind else { return None };
        Some(GlobalAccess {
            at: plan.input.kernel.ops[access].span,
            store: kind == LinkKind::Store(access),
            buffer: buffer_name(plan, access),
            bytes: plan.input.analysis.bytes(access),
            description: unit.description.clone(),
            area: unit.cell.area,
        })
    };
    weir_report::Kernel {
        name: plan.input.kernel.name.clone(),
        at: plan.input.kernel.span,
        area: ledger.values().copied().sum(),
        loops,
        memories: memories(plan),
        global_accesses: plan.units.iter().filter_map(access).collect(),
        parallelism: Vec::new(),
        area_by_line: ledger.iter().map(|(&(file, line), &area)| LineArea { file, line, area }).collect(),
    }
}

/// The long stretches of a shift register are queues, which the planner of memory does not know of.
fn memories(plan: &Plan) -> Vec<weir_report::Memory> {
    let (device, mut memories) = (&plan.input.target.device, plan.input.mapped.reports_of(plan.input.kernel));
    for (id, link) in plan.links() {
        let (LinkKind::Back { distance: distance @ 2.., .. }, Some(receive), Some(Queue::Fifo(fifo))) =
            (link.kind, link.receive, plan.queues.get(&id))
        else {
            continue;
        };
        let array = plan.graph.nodes[receive].name.as_deref().and_then(weir_memory::array_of);
        if let Some(memory) = memories.iter_mut().find(|memory| Some(memory.name.as_str()) == array) {
            let ram = if fifo.is_in_block_ram(device) { &device.block_ram } else { &device.lut_ram };
            memory.area += fifo.cell(device).area;
            memory.rams = memory.area.rams;
            memory.notes.push(format!("a stretch of {distance} elements with no tap is in {}", ram.name));
        }
    }
    memories
}

/// Refuses a loop that misses the interval that its pragma asks for.
pub fn loops(plan: &Plan) -> Result<Vec<weir_report::Loop>, Diagnostic> {
    let mut pace = Pace::of(plan, GUESS);
    let mut loops = Vec::new();
    for (level, data) in plan.graph.levels.iter() {
        let Some(id) = data.source else { continue };
        let report = describe(plan, level, &mut pace);
        if let Some(asked) = plan.input.kernel.loops[id].pragmas.ii.filter(|&asked| report.ii > asked.max(1))
        {
            let cause = report.limited_by.unwrap_or_default();
            let message = format!("this loop cannot have an II of {asked}, because of {cause}");
            let help =
                format!("the least that weir reaches is {}; ask for that, or remove the pragma", report.ii);
            return Err(Diagnostic::error(data.span.position(plan.input.files), message).with_help(help));
        }
        loops.push(report);
    }
    Ok(loops)
}

fn describe(plan: &Plan, level: LevelId, pace: &mut Pace) -> weir_report::Loop {
    let (data, rate) = (&plan.graph.levels[level], pace.rates[level].clone());
    let clusters: Vec<_> = plan.clusters.all.iter().filter(|(_, cluster)| cluster.level == level).collect();
    let ii = rate.period().ceil() as u32;
    let missed =
        clusters.iter().map(|(_, cluster)| &cluster.schedule).filter(|schedule| schedule.interval == ii);
    let ii_bound = missed.map(|schedule| schedule.bound.min(ii)).max().unwrap_or(ii);

    let recurrence =
        if rate.recurrence.cycles > rate.base { on_cycle(plan, &rate.recurrence) } else { Vec::new() };
    let limited_by = if ii == 1 {
        None
    } else if rate.period() <= rate.base {
        Some(busiest_port(plan, clusters.iter().map(|&(_, cluster)| cluster)))
    } else if rate.period() <= rate.shared.cycles {
        Some("the copies of its private or local arrays, which are all in use".to_owned())
    } else {
        Some(recurrence_in_words(plan, &recurrence, rate.recurrence.cycles))
    };
    let mut schedule = Vec::new();
    for (number, &(id, cluster)) in
        clusters.iter().filter(|(_, cluster)| !cluster.nodes.is_empty()).enumerate()
    {
        let begins = pace.start(id) as u32;
        schedule.extend(cluster.nodes.iter().filter(|&&node| is_shown(plan, node)).map(|&node| {
            let unit = match plan.graph.nodes[node].kind {
                Kind::Send(link) => plan.units.get(&link).map(|unit| unit.latency),
                _ => None,
            };
            let latency = unit.unwrap_or(plan.costs[node].timing.latency);
            Slot { step: step(plan, node), cluster: number, start: begins + plan.stages[node], latency }
        }));
    }
    schedule.sort_by_key(|slot| slot.start);
    weir_report::Loop {
        id: data.source.map_or(0, |id| id.as_u32()),
        at: data.span,
        parent: data.parent.and_then(|parent| (parent.as_u32() as usize).checked_sub(1)),
        trips: data.trips.constant,
        ii,
        ii_bound,
        proven_optimal: ii == ii_bound,
        limited_by,
        recurrence: recurrence
            .iter()
            .filter(|&&node| is_shown(plan, node))
            .map(|&node| step(plan, node))
            .collect(),
        interleaved_runs: data.interleaving.runs,
        latency: pace.latency(level) as u32,
        schedule,
    }
}

fn busiest_port<'c>(plan: &Plan, clusters: impl Iterator<Item = &'c Cluster>) -> String {
    let busiest = |cluster: &Cluster| {
        Some((cluster.schedule.turns, port(plan, cluster, cluster.schedule.busiest_port?)?))
    };
    match clusters.filter_map(busiest).max() {
        None => "its `ii` pragma".to_owned(),
        Some((turns, Port::Operator(owner))) => {
            format!(
                "the size of the device: {turns} operations take turns on one {} unit",
                operation(plan, owner)
            )
        }
        Some((turns, port)) => {
            let array = array_of(plan, port).map_or("", |array| &plan.input.mapped.reports[array].name);
            format!("a port of `{array}`, on which {turns} accesses take turns")
        }
    }
}

/// The place in the report of the array that a port belongs to.
pub fn array_of(plan: &Plan, port: Port) -> Option<usize> {
    match port {
        Port::Memory { memory, .. } => Some(plan.input.mapped.memories[memory].report),
        Port::Operator(_) => None,
    }
}

/// The nodes of a recurrence, in order.
fn on_cycle(plan: &Plan, cycle: &Cycle) -> Vec<NodeId> {
    let within = |cluster: &Cluster| match &cluster.schedule.limit {
        Limit::Recurrence(tasks) => Some(tasks.iter().map(|&task| cluster.nodes[task]).collect()),
        _ => None,
    };
    let one_cluster = cycle
        .cluster
        .or_else(|| Some(plan.clusters.home(*cycle.exits.first().filter(|_| cycle.exits.len() == 1)?)));
    if let Some(nodes) = one_cluster.and_then(|id| within(&plan.clusters.all[id])) {
        return nodes;
    }
    let latest_input = |&node: &NodeId| {
        let inputs = plan.graph.nodes[node].inputs().filter(|&input| plan.clusters.of[input].is_some());
        inputs.max_by_key(|&input| (plan.end(input), plan.graph.nodes[input].kind != Kind::First))
    };
    let lead_up = |&exit: &NodeId| {
        std::iter::successors(Some(exit), latest_input).collect::<Vec<_>>().into_iter().rev()
    };
    cycle.exits.iter().flat_map(lead_up).collect()
}

fn recurrence_in_words(plan: &Plan, nodes: &[NodeId], cycles: f64) -> String {
    const MOST_STEPS: usize = 6;
    let graph = &plan.graph;
    let subject = |&id: &NodeId| match graph.nodes[id].kind {
        Kind::Site(access) => Some((2, format!("`{}`", buffer_name(plan, access)))),
        Kind::Send(link) => match graph.links[link].kind {
            LinkKind::Store(access) => Some((3, format!("`{}`", buffer_name(plan, access)))),
            LinkKind::ChannelRead(id) | LinkKind::ChannelWrite(id) => {
                Some((2, format!("channel `{}`", plan.channels[id].name)))
            }
            _ => None,
        },
        Kind::Again => Some((1, "its exit condition".to_owned())),
        Kind::First => None,
        Kind::Recall { .. } => graph.nodes[id].name.as_ref().map(|name| (4, format!("`{name}`"))),
        _ => graph.nodes[id].name.as_ref().map(|name| (0, format!("`{name}`"))),
    };
    let through = nodes
        .iter()
        .filter_map(subject)
        .max_by_key(|&(rank, _)| rank)
        .map(|(_, name)| format!(" through {name}"));
    let in_words = |&node: &NodeId| {
        let Step { at, operation } = step(plan, node);
        format!("{operation} (line {})", at.line)
    };
    let mut steps: Vec<_> = nodes.iter().filter(|&&node| is_shown(plan, node)).map(in_words).collect();
    steps.dedup();
    if steps.len() > MOST_STEPS {
        let more = steps.split_off(MOST_STEPS - 1).len();
        steps.push(format!("{more} more"));
    }
    let list = if steps.is_empty() { String::new() } else { format!(": {}", steps.join(", ")) };
    format!("a recurrence of {} cycles{}{list}", cycles.ceil(), through.unwrap_or_default())
}

/// Whether a node is work that the source asks for.
fn is_shown(plan: &Plan, id: NodeId) -> bool {
    match plan.graph.nodes[id].kind {
        Kind::Pure(_) => plan.costs[id].timing != Default::default(),
        Kind::Send(link) => plan.graph.links[link].kind.is_effect() || plan.graph.links[link].kind.leaves(),
        Kind::MultiplyAdd
        | Kind::Accumulate
        | Kind::Site(_)
        | Kind::TryRead(_)
        | Kind::TryWrite(_)
        | Kind::Print(_) => true,
        _ => false,
    }
}

fn step(plan: &Plan, id: NodeId) -> Step {
    let (node, what) = (&plan.graph.nodes[id], operation(plan, id));
    let access = match node.kind {
        Kind::Site(access) => Some(access),
        Kind::Send(link) => match plan.graph.links[link].kind {
            LinkKind::Load(access) | LinkKind::Store(access) => Some(access),
            _ => None,
        },
        _ => None,
    };
    let operation =
        access.map_or(what.to_owned(), |access| format!("{what} `{}`", buffer_name(plan, access)));
    Step { at: node.span, operation }
}

/// The array, or the arguments, that an access may touch.
pub fn buffer_name(plan: &Plan, access: Value) -> String {
    let (kernel, mapped) = (plan.input.kernel, plan.input.mapped);
    match kernel.ops[access].kind.access().map(|access| &access.place) {
        Some(Place::Global(params)) => {
            params.iter().map(|&index| &*kernel.params[index as usize].name).collect::<Vec<_>>().join(" or ")
        }
        Some(&Place::OnChip(id)) => {
            let memory = mapped.memories.iter().find(|memory| memory.id == id);
            memory.map_or(&kernel.memories[id].name, |memory| &mapped.reports[memory.report].name).clone()
        }
        None => String::new(),
    }
}

pub fn operation(plan: &Plan, id: NodeId) -> &'static str {
    let node = &plan.graph.nodes[id];
    match &node.kind {
        Kind::Pure(kind) => pure_operation(kind),
        Kind::MultiplyAdd => "float multiply-add",
        Kind::Accumulate => "float accumulate",
        Kind::Site(_) if node.width > 0 => "load",
        Kind::Site(_) => "store",
        Kind::TryRead(_) => "channel read",
        Kind::TryWrite(_) => "channel write",
        Kind::Print(_) => "printf",
        &Kind::Send(link) | &Kind::Receive { link, .. } => match plan.graph.links[link].kind {
            LinkKind::Load(_) => "load",
            LinkKind::Store(_) => "store",
            LinkKind::ChannelRead(_) => "channel read",
            LinkKind::ChannelWrite(_) => "channel write",
            LinkKind::Leave | LinkKind::Reorder => "inner loop",
            _ => "passed",
        },
        _ => "carried",
    }
}

fn pure_operation(kind: &OpKind) -> &'static str {
    match kind {
        OpKind::Binary(Binary::Add) => "add",
        OpKind::Binary(Binary::Sub) => "subtract",
        OpKind::Binary(Binary::And) => "and",
        OpKind::Binary(Binary::Or) => "or",
        OpKind::Binary(Binary::Xor) => "xor",
        OpKind::Binary(Binary::ShiftLeft | Binary::ShiftRight(_)) => "shift",
        OpKind::Binary(Binary::Divide(_)) => "divide",
        OpKind::Binary(Binary::Remainder(_)) => "remainder",
        OpKind::Unary(Unary::Not) => "not",
        OpKind::Unary(_) => "bit count",
        OpKind::Multiply(_) => "multiply",
        OpKind::Compare(_) => "compare",
        OpKind::Select => "select",
        OpKind::Table(_) => "lookup",
        OpKind::Register => "register",
        OpKind::Float(Float::Add) => "float add",
        OpKind::Float(Float::Multiply) => "float multiply",
        OpKind::Float(Float::Divide) => "float divide",
        OpKind::Float(Float::Sqrt) => "square root",
        OpKind::Float(Float::Fma) => "fma",
        OpKind::Float(Float::Compare(_)) => "float compare",
        OpKind::Float(_) => "conversion",
        _ => "bits",
    }
}
