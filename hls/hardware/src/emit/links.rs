//! The queues between clusters.

use weir_rtl::fifo::{Fifo, reorder};
use weir_rtl::netlist::{Expr, Net};

use super::{Emitter, fifo};
use crate::graph::{Link, LinkId, LinkKind, ROOT};
use crate::queues::Queue;

/// What the two clusters of a link drive and see.
#[derive(Clone)]
pub struct Ends {
    pub push: Option<Net>,
    pub word: Option<Net>,
    pub room: Expr,
    pub pop: Option<Net>,
    pub valid: Expr,
    pub data: Option<Expr>,
}

impl Emitter<'_, '_> {
    pub(super) fn links(&mut self) {
        let graph = &self.plan.graph;
        for (id, &link) in self.plan.links() {
            let mut ends = Ends {
                push: None,
                word: None,
                room: true.into(),
                pop: None,
                valid: false.into(),
                data: None,
            };
            if let Some(receive) = link.receive {
                self.move_to(graph.level_of(receive), graph.nodes[receive].span);
                ends.pop = Some(self.net(&format!("{}_pop", link_name(link.kind)), 1));
            }
            if let Some(send) = link.send {
                self.move_to(graph.level_of(send), graph.nodes[send].span);
                let (name, width) = (link_name(link.kind), graph.word_width(send));
                ends.push = Some(self.net(&format!("{name}_push"), 1));
                ends.word = (width > 0).then(|| self.net(&format!("{name}_word"), width));
            }
            self.ends.insert(id, ends);
        }
        for (id, &link) in self.plan.links() {
            let ends = match link.kind {
                LinkKind::Launch => self.launching(id),
                LinkKind::Slot(results) => self.reordering(id, results),
                LinkKind::Reorder => continue,
                _ => self.queueing(id, link),
            };
            self.ends.insert(id, ends);
        }
    }

    pub(super) fn fifo(&mut self, name: &str, queue: Fifo, ports: fifo::Ports) -> Net {
        let (scope, system) = (self.scope(), &mut *self.system);
        let placed = fifo::place(
            &mut system.netlist,
            scope,
            name,
            queue,
            ports,
            &system.reset,
            &self.plan.input.target.device,
        );
        self.charge(placed.area);
        placed.busy
    }

    fn launching(&mut self, id: LinkId) -> Ends {
        self.move_to(ROOT, self.plan.input.kernel.span);
        let ends = self.ends[&id].clone();
        Ends { valid: self.single("launched", self.launch.into(), driven(ends.pop)), ..ends }
    }

    /// Whether the one word of a launch is there.
    fn single(&mut self, name: &str, push: Expr, pop: Expr) -> Expr {
        let valid = self.net(&format!("{name}_valid"), 1);
        self.write_state(valid, 0, vec![(push, true.into()), (pop, false.into())]);
        self.busy_while(valid.into());
        valid.into()
    }

    fn queueing(&mut self, id: LinkId, link: Link) -> Ends {
        let (graph, name) = (&self.plan.graph, link_name(link.kind));
        let send = link.send.expect("a queue has a sender");
        self.move_to(graph.level_of(send), graph.nodes[send].span);
        self.comment(&format!("Link {} ({name})", id.as_u32()));
        let mut ends = self.ends[&id].clone();
        let taken = link.kind.is_effect().then(|| self.net(&format!("{name}_taken"), 1));
        let (push, pop) = (driven(ends.push), driven(taken.or(ends.pop)));
        match self.plan.queues[&id] {
            Queue::Single => {
                ends.data = ends.word.map(|word| self.register(name, push.clone(), word.into()).into());
                ends.valid = self.single(name, push, pop);
            }
            Queue::Fifo(queue) => {
                let [room, valid] = ["room", "valid"].map(|part| self.net(&format!("{name}_{part}"), 1));
                let data = ends.word.map(|word| self.net(&format!("{name}_data"), word.width));
                let busy = self.fifo(
                    name,
                    queue,
                    fifo::Ports { push, word: driven(ends.word), pop, room, valid, data },
                );
                if queue.initial == 0 {
                    self.busy_while(busy.into());
                }
                if !matches!(link.kind, LinkKind::Circle | LinkKind::Vacancy) {
                    ends.room = room.into();
                }
                (ends.valid, ends.data) = (valid.into(), data.map(Expr::from));
            }
        }
        match taken {
            Some(taken) => self.serve(id, ends, taken),
            None => ends,
        }
    }

    /// Gives the ends of the slots, and sets those of the results.
    fn reordering(&mut self, slots: LinkId, results: LinkId) -> Ends {
        let (graph, link) = (&self.plan.graph, self.plan.graph.links[results]);
        let level = graph.level_of(link.send.expect("slots are made for a sender"));
        self.move_to(level, graph.levels[level].span);
        self.comment("The results of runs that may end out of order");
        let (entry, exit) = (self.ends[&slots].clone(), self.ends[&results].clone());
        let (bits, word) = (graph.levels[level].interleaving.window_bits, driven(exit.word));
        let width = word.width - bits;
        let result = if width > 0 { word.slice(bits, width) } else { false.into() };
        let [room, valid, busy] = ["slot_free", "result_valid", "reordering"].map(|name| self.net(name, 1));
        let (slot, data) = (self.net("slot", bits), self.net("result", result.width));
        let cell = reorder(result.width, bits, &self.plan.input.target.device);
        let inputs = vec![
            ("reserve", driven(entry.pop)),
            ("push", driven(exit.push)),
            ("push_slot", word.slice(0, bits)),
            ("push_data", result),
            ("pop", driven(exit.pop)),
        ];
        let outputs =
            vec![("room", room), ("slot", slot), ("pop_data", data), ("valid", valid), ("busy", busy)];
        self.clocked(&cell, "reorder", inputs, outputs);
        self.busy_while(busy.into());
        self.ends
            .insert(results, Ends { valid: valid.into(), data: (width > 0).then(|| data.into()), ..exit });
        Ends { valid: room.into(), data: Some(slot.into()), ..entry }
    }
}

/// Low where nothing drives it.
pub fn driven(net: Option<Net>) -> Expr {
    net.map_or(false.into(), Expr::from)
}

fn link_name(kind: LinkKind) -> &'static str {
    match kind {
        LinkKind::Forward => "pass",
        LinkKind::Back { .. } | LinkKind::Circle => "carry",
        LinkKind::Vacancy => "vacancy",
        LinkKind::Enter => "enter",
        LinkKind::Leave | LinkKind::Reorder => "leave",
        LinkKind::Slot(_) => "slot",
        LinkKind::Launch => "launch",
        LinkKind::Load(_) => "load",
        LinkKind::Store(_) => "store",
        LinkKind::ChannelRead(_) => "read",
        LinkKind::ChannelWrite(_) => "write",
    }
}
