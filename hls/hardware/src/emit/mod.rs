//! Writes a planned kernel into the netlist: a module for the kernel, and one for each loop.

mod carries;
mod control;
mod effects;
pub mod fifo;
mod global;
mod links;
mod memories;
mod operators;
mod pipeline;
mod values;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use weir_boards::Area;
use weir_ir::{Span, Value};
use weir_rtl::Cell;
use weir_rtl::manifest::{Condition, KernelManifest, Probe};
use weir_rtl::netlist::{Expr, Net, Netlist, Scope};

use self::links::Ends;
use self::memories::SiteNets;
use self::pipeline::Pipeline;
use crate::cluster::ClusterId;
use crate::costs::{Operators, registers};
use crate::graph::{CarryId, LevelId, LinkId, NodeId, ROOT};
use crate::plan::Plan;
use crate::system::System;

/// Area by file and line.
pub type Ledger = BTreeMap<(u32, u32), Area>;

struct Emitter<'e, 'p> {
    plan: &'e Plan<'e>,
    operators: &'e Operators<'e>,
    system: &'e mut System<'p>,
    manifest: KernelManifest,
    ledger: Ledger,
    /// What is being written, and where.
    span: Span,
    level: LevelId,
    scopes: BTreeMap<LevelId, Scope>,
    /// A pulse when the kernel's own body may begin.
    launch: Net,
    /// Any of a level's shows that the kernel has work left.
    busy: BTreeMap<LevelId, Vec<Expr>>,
    pipelines: BTreeMap<ClusterId, Pipeline>,
    ends: HashMap<LinkId, Ends>,
    /// Each result, by the cycles for which it has waited.
    taps: HashMap<(NodeId, u32), Expr>,
    /// The `first` of each loop, and where `Again` is in another cluster, whether that has been told.
    heads: HashMap<LevelId, (Net, Option<Net>)>,
    carries: HashMap<CarryId, carries::Open>,
    /// What is shifted in, and each register after it, by the node and the stage that feed them.
    shift_registers: HashMap<(NodeId, ClusterId, u32), Vec<Expr>>,
    sites: HashMap<Value, SiteNets>,
    cache_ports: HashMap<LinkId, global::CachePort>,
    /// The shared operators of the cluster being written, by the node that owns each.
    shared: BTreeMap<NodeId, operators::Shared>,
}

pub fn kernel(plan: &Plan, operators: &Operators, system: &mut System) -> Ledger {
    let kernel = plan.input.kernel;
    let mut scopes = BTreeMap::new();
    for (id, level) in plan.graph.levels.iter() {
        let at = position(plan, level.span);
        let scope = match level.parent {
            None => system.netlist.scope(
                Netlist::TOP,
                &kernel.name,
                &format!("The kernel {} at {at}", kernel.name),
            ),
            Some(parent) => {
                let name = format!("{}_loop{}", kernel.name, level.span.line);
                system.netlist.scope(scopes[&parent], &name, &format!("The loop at {at}"))
            }
        };
        scopes.insert(id, scope);
    }
    let mut emitter = Emitter {
        plan,
        operators,
        launch: system.netlist.net(scopes[&ROOT], "launch", 1),
        system,
        manifest: KernelManifest { name: kernel.name.clone(), ..KernelManifest::default() },
        ledger: Ledger::new(),
        span: kernel.span,
        level: ROOT,
        scopes,
        busy: BTreeMap::new(),
        pipelines: BTreeMap::new(),
        ends: HashMap::new(),
        taps: HashMap::new(),
        heads: HashMap::new(),
        carries: HashMap::new(),
        shift_registers: HashMap::new(),
        sites: HashMap::new(),
        cache_ports: HashMap::new(),
        shared: BTreeMap::new(),
    };
    let done = emitter.control();
    emitter.links();
    emitter.shared_caches();
    emitter.pipelines();
    emitter.memories();
    emitter.finish(done);
    emitter.system.manifest.kernels.push(emitter.manifest);
    emitter.ledger
}

/// Without the folder, so that the Verilog is the same wherever the source is.
fn position(plan: &Plan, span: Span) -> String {
    let mut position = span.position(plan.input.files);
    position.file = Path::new(&position.file).file_name().unwrap_or_default().to_string_lossy().into_owned();
    position.to_string()
}

impl Emitter<'_, '_> {
    fn move_to(&mut self, level: LevelId, span: Span) {
        let span = if span.line == 0 { self.plan.graph.levels[level].span } else { span };
        (self.level, self.span) = (level, span);
        self.system.netlist.origin = Some(position(self.plan, span));
    }

    fn scope(&self) -> Scope {
        self.scopes[&self.level]
    }

    fn charge(&mut self, area: Area) {
        *self.ledger.entry((self.span.file, self.span.line)).or_default() += area;
    }

    fn charge_gates(&mut self, luts: usize) {
        self.charge(Area { luts: luts as u64, ..Area::default() });
    }

    fn comment(&mut self, text: &str) {
        self.system.netlist.comment(self.scope(), text);
    }

    fn net(&mut self, name: &str, width: u32) -> Net {
        self.system.netlist.net(self.scope(), name, width)
    }

    fn wire(&mut self, name: &str, value: Expr) -> Net {
        self.system.netlist.wire(self.scope(), name, value)
    }

    fn atom(&mut self, name: &str, value: Expr) -> Expr {
        self.system.netlist.atom(self.scope(), name, value)
    }

    fn register(&mut self, name: &str, enable: Expr, value: Expr) -> Net {
        self.charge(registers(value.width));
        self.system.netlist.register(self.scope(), name, enable, value)
    }

    /// Drives a register of control state, which reset sets to `initial`.
    fn write_state(&mut self, net: Net, initial: u8, writes: Vec<(Expr, Expr)>) {
        self.charge(registers(net.width));
        let reset = (self.system.reset.clone(), Expr::constant(initial, net.width));
        self.system.netlist.write(net, [vec![reset], writes].concat());
    }

    /// A cell with `clk` and `reset`.
    fn clocked(&mut self, cell: &Cell, name: &str, mut inputs: Vec<(&str, Expr)>, outputs: Vec<(&str, Net)>) {
        self.charge(cell.area);
        inputs.splice(..0, [("clk", self.system.netlist.clock.into()), ("reset", self.system.reset.clone())]);
        self.system.netlist.instance(self.scope(), cell, name, inputs, outputs);
    }

    fn busy_while(&mut self, condition: Expr) {
        self.busy.entry(self.level).or_default().push(condition);
    }

    /// A net that only a simulation looks at.
    fn watch(&mut self, name: &str, condition: Expr) -> Condition {
        let net = self.wire(name, condition);
        Condition { high: vec![self.system.netlist.path(net)], low: Vec::new() }
    }

    fn probe(&mut self, name: &str, condition: Expr, message: String) -> Probe {
        let position = self.span.position(self.plan.input.files).to_string();
        Probe { when: self.watch(name, condition), position, message }
    }
}

fn is_nonzero(value: Expr) -> Expr {
    match value.width {
        1 => value,
        width => Expr::compare(weir_ir::Compare::NotEqual, value, Expr::constant(0u8, width)),
    }
}
