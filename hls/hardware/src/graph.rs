//! A kernel as dataflow. Every node of a level happens exactly once in each iteration of the level,
//! in the order in which the iterations began.

use cranelift_entity::{PrimaryMap, entity_impl};
use weir_analysis::Trips;
use weir_ir::{BigUint, ChannelId, LoopId, OpKind, Span, Value};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(u32);
entity_impl!(NodeId, "n");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LevelId(u32);
entity_impl!(LevelId, "level");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LinkId(u32);
entity_impl!(LinkId, "link");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CarryId(u32);
entity_impl!(CarryId, "carry");

/// The kernel's own body, which has one iteration in each launch.
pub const ROOT: LevelId = LevelId(0);
/// The constant 1.
pub const ALWAYS: NodeId = NodeId(0);

#[derive(Default)]
pub struct Graph {
    pub nodes: PrimaryMap<NodeId, Node>,
    /// Each comes before those inside it.
    pub levels: PrimaryMap<LevelId, Level>,
    pub links: PrimaryMap<LinkId, Link>,
    pub carries: PrimaryMap<CarryId, Carry>,
    /// The loads and stores that share each cache.
    pub caches: Vec<Vec<LinkId>>,
}

/// A body. Each iteration of its parent starts one run of it, which has at least one iteration: a
/// run that the source skips is an iteration with nothing enabled.
pub struct Level {
    pub source: Option<LoopId>,
    pub parent: Option<LevelId>,
    pub depth: u32,
    pub span: Span,
    pub trips: Trips,
    /// Where iterations begin: `First`, or in the root the launch.
    pub head: NodeId,
    /// What happens in the same cycle as `head`.
    pub with_head: Vec<NodeId>,
    /// Whether another iteration of the run follows.
    pub again: NodeId,
    pub interleaving: Interleaving,
    /// Nothing needs its runs to follow each other.
    pub may_interleave: bool,
    pub least_ii: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interleaving {
    /// The most runs that take turns.
    pub runs: u32,
    /// Runs that may end out of order wait in `1 << window_bits` slots.
    pub window_bits: u32,
}

impl Default for Interleaving {
    fn default() -> Self {
        Self { runs: 1, window_bits: 0 }
    }
}

impl Level {
    pub fn is_interleaved(&self) -> bool {
        self.interleaving.runs > 1
    }
}

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: Kind,
    pub args: Vec<NodeId>,
    /// What it follows without using a value.
    pub after: Vec<NodeId>,
    pub width: u32,
    /// `None` for a value that is the same throughout a launch.
    pub level: Option<LevelId>,
    pub span: Span,
    pub name: Option<String>,
}

/// The comment on each kind lists its arguments.
#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// As in the IR, constants and settings included.
    Pure(OpKind),
    /// `a, b, c`
    MultiplyAdd,
    /// `first, init, enable, a, b`: `init` plus each enabled `a * b` of the run so far, in one DSP.
    Accumulate,
    /// Whether the iteration begins a run.
    First,
    /// `again`. Tells the head of a level that is not interleaved what the next `First` is.
    Again,
    /// `first, init`: `init` if `first`, and otherwise what was kept. Without `init`, only the latter.
    /// Preloaded, it takes a cycle to put `init` in its register, and needs no multiplexer after it.
    Recall { carry: CarryId, preloaded: bool },
    /// `condition, next`, or for a token `condition` alone.
    Keep(CarryId),
    /// Counts iterations, round and round, up to so many.
    CopyIndex(u32),
    /// `condition`, then the parts of the word.
    Send(LinkId),
    /// `condition`. Its iteration does not begin without the word, if the condition is as wanted.
    Receive { link: LinkId, wanted: bool },
    /// The operands of an access to on-chip memory.
    Site(Value),
    /// `enable`
    TryRead(ChannelId),
    /// `enable, data`
    TryWrite(ChannelId),
    /// `enable`, then the values.
    Print(Vec<u8>),
    /// `enable`
    Trap,
    /// Only follows others.
    Join,
}

/// A value or a token that passes from one iteration to a later one.
#[derive(Clone, Copy)]
pub struct Carry {
    pub recall: NodeId,
    pub keep: NodeId,
    pub distance: u32,
    pub reach: Reach,
    /// A value that goes further than one iteration waits in a shift register, and not in a queue.
    pub is_shifted: bool,
    /// Its next value comes straight from an operator's register, and may go on in that very cycle.
    pub is_bypassed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Reach {
    /// It belongs to one run, so other runs may fill the time that it takes.
    Run,
    /// It counts the iterations of all runs.
    Level,
}

/// A queue from a `Send` to a `Receive`, perhaps through something that answers.
#[derive(Clone, Copy)]
pub struct Link {
    pub kind: LinkKind,
    pub send: Option<NodeId>,
    pub receive: Option<NodeId>,
    /// A load forgets what it fetched in each iteration of this level.
    pub refreshed_in: Option<LevelId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LinkKind {
    /// Within one iteration.
    Forward,
    /// To the iteration so many later.
    Back {
        distance: u32,
        reach: Reach,
    },
    /// To the next iteration of the same run, in an interleaved level. It is never full.
    Circle,
    /// A token for each run that an interleaved level has space for.
    Vacancy,
    /// From the parent to the first iteration of a run.
    Enter,
    /// From the last iteration of a run to the parent.
    Leave,
    /// The same for runs that may end out of order. The word's first part is its slot.
    Reorder,
    /// The free slots of that `Reorder`.
    Slot(LinkId),
    Launch,
    /// Takes `enable, fresh, address`.
    Load(Value),
    /// Takes `enable, confirm, address, data`.
    Store(Value),
    /// Takes `enable`.
    ChannelRead(ChannelId),
    /// Takes `enable, data`.
    ChannelWrite(ChannelId),
}

impl LinkKind {
    /// Whether it reaches outside the kernel.
    pub fn is_effect(self) -> bool {
        matches!(self, Self::Load(_) | Self::Store(_) | Self::ChannelRead(_) | Self::ChannelWrite(_))
    }

    pub fn leads_back(self) -> bool {
        matches!(self, Self::Back { .. } | Self::Circle | Self::Vacancy)
    }

    pub fn leaves(self) -> bool {
        matches!(self, Self::Leave | Self::Reorder)
    }
}

impl Node {
    pub fn inputs(&self) -> impl Iterator<Item = NodeId> {
        self.args.iter().chain(&self.after).copied()
    }
}

impl Graph {
    pub fn add(
        &mut self,
        level: Option<LevelId>,
        kind: Kind,
        args: &[NodeId],
        width: u32,
        span: Span,
    ) -> NodeId {
        self.nodes.push(Node { kind, args: args.to_vec(), after: Vec::new(), width, level, span, name: None })
    }

    pub fn link(&mut self, kind: LinkKind) -> LinkId {
        self.links.push(Link { kind, send: None, receive: None, refreshed_in: None })
    }

    pub fn send(&mut self, level: LevelId, link: LinkId, args: &[NodeId], span: Span) -> NodeId {
        let send = self.add(Some(level), Kind::Send(link), args, 0, span);
        self.links[link].send = Some(send);
        send
    }

    pub fn receive(
        &mut self,
        level: LevelId,
        link: LinkId,
        when: (NodeId, bool),
        width: u32,
        span: Span,
    ) -> NodeId {
        let receive = self.add(Some(level), Kind::Receive { link, wanted: when.1 }, &[when.0], width, span);
        self.links[link].receive = Some(receive);
        receive
    }

    /// Makes a `Send` carry a value, or follow a token.
    pub fn attach(&mut self, send: NodeId, node: NodeId) {
        let is_token = self.nodes[node].width == 0;
        let send = &mut self.nodes[send];
        if is_token { &mut send.after } else { &mut send.args }.push(node);
    }

    /// The bits of the word that a `Send` pushes.
    pub fn word_width(&self, send: NodeId) -> u32 {
        self.nodes[send].args[1..].iter().map(|&part| self.nodes[part].width).sum()
    }

    pub fn constant(&self, node: NodeId) -> Option<&BigUint> {
        match &self.nodes[node].kind {
            Kind::Pure(OpKind::Const(bits)) => Some(bits),
            _ => None,
        }
    }

    /// The level of a node that is known to have one.
    pub fn level_of(&self, node: NodeId) -> LevelId {
        self.nodes[node].level.expect("only pure nodes stand outside the levels")
    }

    /// A level and those around it, innermost first.
    pub fn ancestry(&self, level: LevelId) -> Vec<LevelId> {
        std::iter::successors(Some(level), |&level| self.levels[level].parent).collect()
    }

    pub fn children(&self, level: LevelId) -> impl Iterator<Item = LevelId> {
        self.levels.iter().filter(move |(_, child)| child.parent == Some(level)).map(|(id, _)| id)
    }

    /// Whether a carry only holds its first value throughout the run.
    pub fn holds(&self, carry: CarryId) -> bool {
        let Carry { recall, keep, .. } = self.carries[carry];
        self.nodes[keep].args.get(1) == Some(&recall)
    }
}
