//! The operations that take an enable.

use weir_ir::{Access, OpKind, Order, Place, Sign, Value};
use weir_rtl::global::address_bits;

use super::Lowering;
use crate::graph::{ALWAYS, Kind, LevelId, LinkId, LinkKind, NodeId};

/// The place of `fresh` among the arguments of a load's `Send`, and of `confirm` in a store's.
pub const FLAG: usize = 2;

#[derive(Clone, Copy)]
pub struct Effect {
    pub level: LevelId,
    /// Nothing of the effect happens before this node does.
    pub start: NodeId,
    /// Where something outside the pipeline carries it out.
    pub link: Option<LinkId>,
}

impl Lowering<'_> {
    /// Gives the node that has the result.
    pub(super) fn effect(&mut self, level: LevelId, value: Value) -> NodeId {
        let op = &self.kernel.ops[value];
        let mut args: Vec<_> = op.args.iter().map(|&arg| self.value(level, arg)).collect();
        args[0] = match self.kernel.width(op.args[0]) {
            1 => self.and(self.live(level), args[0]),
            lanes => {
                let none = self.constant(0u8, lanes);
                self.select(self.live(level), args[0], none)
            }
        };
        if matches!(op.kind, OpKind::ChannelRead { .. } | OpKind::ChannelWrite { .. }) {
            self.channel_uses.push(value);
        }
        let kind = match &op.kind {
            OpKind::Load(Access { place: Place::OnChip(memory), .. })
            | OpKind::Store(Access { place: Place::OnChip(memory), .. }) => {
                self.accesses.entry(*memory).or_default().push(value);
                Kind::Site(value)
            }
            OpKind::Load(access) | OpKind::Store(access) => {
                let is_load = matches!(op.kind, OpKind::Load(_));
                args[1] = self.resize(args[1], address_bits(self.input.target));
                args.insert(1, self.constant(u8::from(is_load && access.order == Order::Volatile), 1));
                let kind = if is_load { LinkKind::Load(value) } else { LinkKind::Store(value) };
                return self.request(level, value, kind, &args);
            }
            &OpKind::ChannelRead { channel, blocking: true } => {
                return self.request(level, value, LinkKind::ChannelRead(channel), &args);
            }
            &OpKind::ChannelWrite { channel, blocking: true } => {
                return self.request(level, value, LinkKind::ChannelWrite(channel), &args);
            }
            &OpKind::ChannelRead { channel, .. } => Kind::TryRead(channel),
            &OpKind::ChannelWrite { channel, .. } => Kind::TryWrite(channel),
            OpKind::Print { format } => Kind::Print(format.clone()),
            OpKind::Trap => Kind::Trap,
            _ => {
                args.clear();
                Kind::Join
            }
        };
        let start = self.add(level, kind, &args, op.width);
        self.effects.insert(value, Effect { level, start, link: None });
        start
    }

    fn request(&mut self, level: LevelId, value: Value, kind: LinkKind, word: &[NodeId]) -> NodeId {
        let link = self.graph.link(kind);
        let start = self.graph.send(level, link, &[&[ALWAYS], word].concat(), self.span);
        self.effects.insert(value, Effect { level, start, link: Some(link) });
        match self.kernel.width(value) {
            0 => start,
            width => self.graph.receive(level, link, (ALWAYS, true), width, self.span),
        }
    }

    fn resize(&mut self, node: NodeId, width: u32) -> NodeId {
        match self.graph.nodes[node].width.cmp(&width) {
            std::cmp::Ordering::Less => self.pure(OpKind::Extend(Sign::Unsigned), &[node], width),
            std::cmp::Ordering::Equal => node,
            std::cmp::Ordering::Greater => self.pure(OpKind::Extract { low: 0 }, &[node], width),
        }
    }
}
