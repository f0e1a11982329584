//! What reaches outside the kernel: channels, `printf` and traps.

use weir_ir::ChannelId;
use weir_rtl::fifo::Fifo;
use weir_rtl::manifest::{Print, Signal};
use weir_rtl::netlist::{Expr, Net};

use super::links::{Ends, driven};
use super::{Emitter, fifo};
use crate::graph::{LinkId, LinkKind};

/// The writes to a channel that may be done before the kernel takes note of them.
const UNNOTED_WRITES: u32 = 32;

/// When a server takes a request, and its reply.
pub struct Served {
    pub taken: Expr,
    pub valid: Expr,
    pub data: Option<Expr>,
}

impl Emitter<'_, '_> {
    /// Puts a server behind a queue of requests, and gives the ends with the replies in their place.
    pub(super) fn serve(&mut self, id: LinkId, requests: Ends, taken: Net) -> Ends {
        let (graph, link) = (&self.plan.graph, self.plan.graph.links[id]);
        let word = requests.data.clone().expect("a request has an enable");
        let mut low = 0;
        let part = |&arg: &_| {
            low += graph.nodes[arg].width;
            word.slice(low - graph.nodes[arg].width, graph.nodes[arg].width)
        };
        let parts: Vec<_> =
            link.send.iter().flat_map(|&send| &graph.nodes[send].args[1..]).map(part).collect();
        let Served { taken: is_taken, valid, data } = match link.kind {
            LinkKind::Load(access) | LinkKind::Store(access) => {
                self.global_access(id, access, &requests, parts)
            }
            LinkKind::ChannelRead(channel) => self.blocking_read(channel, &requests, parts),
            LinkKind::ChannelWrite(channel) => self.blocking_write(channel, &requests, parts),
            kind => panic!("{kind:?} has no server"),
        };
        self.system.netlist.assign(taken, is_taken);
        Ends { valid, data, ..requests }
    }

    fn blocking_read(&mut self, channel: ChannelId, requests: &Ends, parts: Vec<Expr>) -> Served {
        let (enable, pop) = (parts[0].clone(), driven(requests.pop));
        let (valid, data) = self.read(channel, Expr::all([pop.clone(), enable.clone()]));
        let is_blocked = Expr::all([enable, !valid]);
        let message =
            format!("waits to read from channel `{}`, which is empty", self.plan.channels[channel].name);
        let wait = self.probe("waiting", Expr::all([requests.valid.clone(), is_blocked.clone()]), message);
        self.manifest.waits.push(wait);
        Served { taken: pop, valid: Expr::all([requests.valid.clone(), !is_blocked]), data: Some(data) }
    }

    fn blocking_write(&mut self, channel: ChannelId, requests: &Ends, parts: Vec<Expr>) -> Served {
        let (enable, room) = (parts[0].clone(), self.system.channels[channel].room);
        let is_blocked = Expr::all([enable.clone(), !Expr::from(room)]);
        let message =
            format!("waits to write to channel `{}`, which is full", self.plan.channels[channel].name);
        let wait = self.probe("waiting", Expr::all([requests.valid.clone(), is_blocked.clone()]), message);
        self.manifest.waits.push(wait);

        let replies = requests.pop.map(|pop| (pop, self.net("written_room", 1), self.net("written", 1)));
        let has_room = replies.map(|(_, room, _)| room.into());
        let moves =
            self.atom("writes", Expr::all([requests.valid.clone(), !is_blocked].into_iter().chain(has_room)));
        self.write(channel, Expr::all([moves.clone(), enable]), parts[1].clone());
        if let Some((pop, room, valid)) = replies {
            let ports = fifo::Ports {
                push: moves.clone(),
                word: false.into(),
                pop: pop.into(),
                room,
                valid,
                data: None,
            };
            let busy = self.fifo("written", Fifo { depth: UNNOTED_WRITES, ..Fifo::default() }, ports);
            self.busy_while(busy.into());
        }
        Served { taken: moves, valid: driven(replies.map(|(.., valid)| valid)), data: None }
    }

    fn read(&mut self, channel: ChannelId, pop: Expr) -> (Expr, Expr) {
        let pop = self.atom("reads", pop);
        let ends = &mut self.system.channels[channel];
        ends.pops.push(pop);
        ends.reader = Some(self.manifest.name.clone());
        (ends.valid.into(), ends.data.into())
    }

    fn write(&mut self, channel: ChannelId, push: Expr, word: Expr) {
        let push = self.atom("writes", push);
        let ends = &mut self.system.channels[channel];
        ends.pushes.push((push, word));
        ends.writer = Some(self.manifest.name.clone());
    }

    pub(super) fn try_read(&mut self, channel: ChannelId, enable: Expr) -> Expr {
        let succeeds = self.atom("has_word", Expr::all([enable, self.system.channels[channel].valid.into()]));
        let (_, data) = self.read(channel, succeeds.clone());
        let word = Expr::select(succeeds.clone(), data.clone(), Expr::constant(0u8, data.width));
        self.register("received", true.into(), Expr::concat([word, succeeds])).into()
    }

    pub(super) fn try_write(&mut self, channel: ChannelId, enable: Expr, word: Expr) -> Expr {
        let succeeds = self.atom("has_room", Expr::all([enable, self.system.channels[channel].room.into()]));
        self.write(channel, succeeds.clone(), word);
        self.register("sent", true.into(), succeeds).into()
    }

    pub(super) fn print(&mut self, format: &[u8], enable: Expr, values: Vec<Expr>) {
        let when = self.watch("prints", enable);
        let signal = |value: Expr| {
            let net = self.wire("printed", value);
            Signal { path: self.system.netlist.path(net), width: net.width }
        };
        let values = values.into_iter().map(signal).collect();
        self.manifest.prints.push(Print { when, format: format.to_vec(), values });
    }

    pub(super) fn trap(&mut self, enable: Expr) {
        let trap = self.probe("traps", enable, "the kernel trapped".to_owned());
        self.manifest.traps.push(trap);
    }
}
