//! From the loop IR to dataflow: what crosses the edge of a loop becomes a link, and each dependence
//! a token.

mod caches;
mod delay_lines;
mod effects;
mod loops;
mod order;
mod sums;

use std::collections::{BTreeMap, HashMap};

use cranelift_entity::SecondaryMap;
use weir_ir::{BigUint, Binary, Kernel, LoopId, MemoryId, OpKind, Span, Stmt, Unary, Value};

use self::effects::Effect;
pub use self::effects::FLAG;
use crate::Input;
use crate::graph::{ALWAYS, Graph, Interleaving, Kind, LevelId, LinkId, NodeId, ROOT};

struct Lowering<'k> {
    input: &'k Input<'k>,
    kernel: &'k Kernel,
    /// None in a first draft, which shows the recurrences as the source has them.
    interleavings: Option<&'k SecondaryMap<LoopId, Interleaving>>,
    /// The running sums that a DSP keeps, by their next value.
    sums: HashMap<Value, sums::Sum>,
    graph: Graph,
    /// Given to each new node.
    span: Span,
    uses: SecondaryMap<Value, u32>,
    /// A loop's result is the node inside the loop, until something asks for it.
    values: HashMap<Value, NodeId>,
    /// Whether the iteration is one that the source makes.
    live: SecondaryMap<LevelId, Option<NodeId>>,
    levels: HashMap<LoopId, LevelId>,
    reorders: HashMap<LevelId, LinkId>,
    entered: HashMap<(LevelId, NodeId), NodeId>,
    held: HashMap<(LevelId, NodeId), NodeId>,
    left: HashMap<NodeId, NodeId>,
    inverses: HashMap<NodeId, NodeId>,
    effects: BTreeMap<Value, Effect>,
    /// The channel operations, in program order.
    channel_uses: Vec<Value>,
    accesses: BTreeMap<MemoryId, Vec<Value>>,
    /// The cache of each access that shares one.
    caches: HashMap<Value, usize>,
}

pub fn lower(input: &Input, interleavings: Option<&SecondaryMap<LoopId, Interleaving>>) -> Graph {
    let kernel = input.kernel;
    let mut lowering = Lowering {
        input,
        kernel,
        interleavings,
        sums: HashMap::new(),
        graph: Graph::default(),
        span: kernel.span,
        uses: kernel.use_counts(),
        values: HashMap::new(),
        live: SecondaryMap::new(),
        levels: HashMap::new(),
        reorders: HashMap::new(),
        entered: HashMap::new(),
        held: HashMap::new(),
        left: HashMap::new(),
        inverses: HashMap::new(),
        effects: BTreeMap::new(),
        channel_uses: Vec::new(),
        accesses: BTreeMap::new(),
        caches: HashMap::new(),
    };
    lowering.graph.add(None, Kind::Pure(OpKind::Const(1u8.into())), &[], 1, kernel.span);
    lowering.root();
    lowering.body(ROOT, &kernel.body);
    lowering.share_caches();
    lowering.order();
    lowering.graph
}

impl Lowering<'_> {
    fn body(&mut self, level: LevelId, body: &[Stmt]) {
        for &stmt in body {
            match stmt {
                Stmt::Op(value) => self.operation(level, value),
                Stmt::Loop(id) => self.inner_loop(level, id),
            }
        }
    }

    fn operation(&mut self, level: LevelId, value: Value) {
        let op = &self.kernel.ops[value];
        self.span = op.span;
        let node = if op.kind.takes_enable() {
            self.effect(level, value)
        } else if let OpKind::CopyIndex(memory) = op.kind {
            self.add(level, Kind::CopyIndex(self.kernel.memories[memory].copies), &[], op.width)
        } else if let Some(fused) = self.accumulate(level, value).or_else(|| self.multiply_add(level, value))
        {
            fused
        } else {
            let args: Vec<_> = op.args.iter().map(|&arg| self.value(level, arg)).collect();
            self.pure(op.kind.clone(), &args, op.width)
        };
        self.define(value, node);
    }

    fn define(&mut self, value: Value, node: NodeId) {
        let name = &mut self.graph.nodes[node].name;
        *name = name.take().or_else(|| self.kernel.ops[value].name.clone());
        self.values.insert(value, node);
    }

    /// A value as the iterations of a level see it.
    fn value(&mut self, level: LevelId, value: Value) -> NodeId {
        let mut node = self.values[&value];
        let around = self.graph.ancestry(level);
        while self.graph.nodes[node].level.is_some_and(|own| !around.contains(&own)) {
            node = self.leave(node);
        }
        self.hold(level, node)
    }

    fn add(&mut self, level: LevelId, kind: Kind, args: &[NodeId], width: u32) -> NodeId {
        self.graph.add(Some(level), kind, args, width, self.span)
    }

    /// In the level of its arguments.
    fn pure(&mut self, kind: OpKind, args: &[NodeId], width: u32) -> NodeId {
        if width == 1 && kind == OpKind::Const(1u8.into()) {
            return ALWAYS;
        }
        let level = args.iter().find_map(|&arg| self.graph.nodes[arg].level);
        self.graph.add(level, Kind::Pure(kind), args, width, self.span)
    }

    fn constant(&mut self, bits: impl Into<BigUint>, width: u32) -> NodeId {
        self.pure(OpKind::Const(bits.into()), &[], width)
    }

    fn not(&mut self, bit: NodeId) -> NodeId {
        let known = self.inverses.get(&bit).copied();
        let inverse = known.unwrap_or_else(|| self.pure(OpKind::Unary(Unary::Not), &[bit], 1));
        self.inverses.insert(bit, inverse);
        inverse
    }

    fn and(&mut self, a: NodeId, b: NodeId) -> NodeId {
        match (a, b) {
            (ALWAYS, only) | (only, ALWAYS) => only,
            _ => self.pure(OpKind::Binary(Binary::And), &[a, b], 1),
        }
    }

    fn select(&mut self, condition: NodeId, if_true: NodeId, if_false: NodeId) -> NodeId {
        if condition == ALWAYS {
            return if_true;
        }
        self.pure(OpKind::Select, &[condition, if_true, if_false], self.graph.nodes[if_true].width)
    }

    fn join(&mut self, level: LevelId, after: Vec<NodeId>) -> NodeId {
        let join = self.add(level, Kind::Join, &[], 0);
        self.graph.nodes[join].after = after;
        join
    }

    fn live(&self, level: LevelId) -> NodeId {
        self.live[level].unwrap_or(ALWAYS)
    }
}
