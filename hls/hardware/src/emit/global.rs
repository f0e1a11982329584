//! The load and store units, and the caches that some accesses share.

use weir_ir::{Sign, Value};
use weir_rtl::fifo::Fifo;
use weir_rtl::global::{SharedCache, Unit};
use weir_rtl::manifest::{Stall, StallKind};
use weir_rtl::netlist::{Expr, Net};

use super::effects::Served;
use super::links::{Ends, driven};
use super::{Emitter, fifo};
use crate::graph::{LinkId, LinkKind, ROOT};
use crate::report::buffer_name;

/// An access's side of a shared cache.
pub struct CachePort {
    valid: Expr,
    /// `enable, flag, address`, and for a store `data`.
    request: Vec<Expr>,
    ready: Net,
    replies: Net,
    loaded: Option<Net>,
}

struct UnitNets {
    ready: Net,
    replies: Net,
    data: Option<Net>,
    busy: Net,
}

impl Emitter<'_, '_> {
    pub(super) fn global_access(
        &mut self,
        id: LinkId,
        access: Value,
        requests: &Ends,
        parts: Vec<Expr>,
    ) -> Served {
        let (buffer, width) = (buffer_name(self.plan, access), self.plan.input.kernel.width(access));
        let is_load = self.plan.graph.links[id].kind == LinkKind::Load(access);
        let name = format!("{}_{buffer}", if is_load { "load" } else { "store" });
        let (served, waiting) = if self.plan.graph.caches.iter().any(|members| members.contains(&id)) {
            let served = self.cache_port(id, &name, width, requests, parts);
            let waiting = Expr::all([requests.valid.clone(), !served.taken.clone()]);
            (served, waiting)
        } else {
            let nets = self.unit(
                &self.plan.units[&id],
                &name,
                width,
                requests.valid.clone(),
                parts,
                driven(requests.pop),
            );
            let waiting = match is_load {
                true => Expr::all([nets.busy.into(), !Expr::from(nets.replies)]),
                false => Expr::all([requests.valid.clone(), !Expr::from(nets.ready)]),
            };
            let taken = Expr::all([requests.valid.clone(), nets.ready.into()]);
            (Served { taken, valid: nets.replies.into(), data: nets.data.map(Expr::from) }, waiting)
        };
        let (kind, what) =
            if is_load { (StallKind::Load, "load from") } else { (StallKind::Store, "store to") };
        let wait = self.probe("waiting", waiting, format!("the {what} `{buffer}` waits for global memory"));
        self.manifest.stalls.push(Stall {
            when: vec![wait.when.clone()],
            kind,
            name: buffer,
            line: self.span.line,
        });
        self.manifest.waits.push(wait);
        served
    }

    /// A store unit where the reply has no `width`.
    fn unit(
        &mut self,
        unit: &Unit,
        name: &str,
        width: u32,
        valid: Expr,
        request: Vec<Expr>,
        pop: Expr,
    ) -> UnitNets {
        let [ready, replies, busy] =
            ["ready", "replies", "busy"].map(|part| self.net(&format!("{name}_{part}"), 1));
        let data = (width > 0).then(|| self.net(name, width));
        let flag = if width > 0 { "request_fresh" } else { "request_confirm" };
        let mut inputs: Vec<_> =
            ["request_enable", flag, "request_address", "request_data"].into_iter().zip(request).collect();
        inputs.extend([("request_valid", valid), ("reply_ready", pop), ("launch", self.launch.into())]);
        let mut outputs = vec![("request_ready", ready), ("reply_valid", replies), ("busy", busy)];
        outputs.extend(data.map(|data| ("reply_data", data)));
        for (port, net, is_output) in self.system.attach(unit, name) {
            if is_output { outputs.push((port, net)) } else { inputs.push((port, net.into())) }
        }
        self.clocked(&unit.cell, name, inputs, outputs);
        self.busy_while(busy.into());
        UnitNets { ready, replies, data, busy }
    }

    fn cache_port(
        &mut self,
        id: LinkId,
        name: &str,
        width: u32,
        requests: &Ends,
        request: Vec<Expr>,
    ) -> Served {
        let [ready, replies] = ["ready", "replies"].map(|part| self.net(&format!("{name}_{part}"), 1));
        let loaded = (width > 0).then(|| self.net(name, width));
        let mut served = Served { taken: ready.into(), valid: false.into(), data: None };
        let mut valid = requests.valid.clone();
        if let Some(pop) = requests.pop {
            let [room, answered] = ["reply_room", "reply_valid"].map(|name| self.net(name, 1));
            let data = loaded.map(|_| self.net(name, width));
            let ports = fifo::Ports {
                push: replies.into(),
                word: driven(loaded),
                pop: pop.into(),
                room,
                valid: answered,
                data,
            };
            let queue = Fifo { width, depth: 2, slack: SharedCache::LOAD_LATENCY, initial: 0 };
            let busy = self.fifo("replies", queue, ports);
            self.busy_while(busy.into());
            valid = Expr::all([valid, room.into()]);
            (served.valid, served.data) = (answered.into(), data.map(Expr::from));
        }
        self.cache_ports.insert(id, CachePort { valid, request, ready, replies, loaded });
        served
    }

    pub(super) fn shared_caches(&mut self) {
        let graph = &self.plan.graph;
        for (members, cache) in graph.caches.iter().zip(&self.plan.caches) {
            self.move_to(ROOT, graph.links[members[0]].send.map_or(self.span, |send| graph.nodes[send].span));
            self.comment("A cache for accesses that depend on each other");
            let ports: Vec<_> = members.iter().filter_map(|id| self.cache_ports.remove(id)).collect();
            self.shared_cache(cache, &ports);
        }
    }

    fn shared_cache(&mut self, cache: &SharedCache, ports: &[CachePort]) {
        let (count, word, address_bits) =
            (ports.len() as u32, SharedCache::WORD_BYTES, ports[0].request[2].width);
        let nets = [
            ("busy", 1),
            ("request_ready", count),
            ("reply_valid", count),
            ("reply_data", 8 * cache.bytes),
            ("fill_valid", 1),
            ("fill_fresh", 1),
            ("fill_address", address_bits),
            ("write_valid", 1),
            ("write_mask", word),
            ("write_confirm", 1),
            ("write_address", address_bits),
            ("write_data", 8 * word),
        ];
        let outputs = nets.map(|(name, width)| (name, self.net(name, width)));
        let [busy, ready, replies, loaded, fill_valid, fresh, address, write_valid, written @ ..] =
            outputs.map(|(_, net)| Expr::from(net));
        let fill = self.unit(
            &cache.fill,
            "fill",
            8 * word,
            fill_valid,
            vec![true.into(), fresh, address],
            true.into(),
        );
        let write = self.unit(&cache.write, "write", 0, write_valid, written.into(), true.into());
        for (port, place) in ports.iter().zip(0..) {
            self.system.netlist.assign(port.ready, ready.slice(place, 1));
            self.system.netlist.assign(port.replies, replies.slice(place, 1));
            port.loaded
                .into_iter()
                .for_each(|net| self.system.netlist.assign(net, loaded.slice(0, net.width)));
        }
        let each = |part: &dyn Fn(&CachePort) -> Expr| Expr::concat(ports.iter().map(part));
        let data = |port: &CachePort| port.request.get(3).cloned().unwrap_or(Expr::constant(0u8, 8));
        let mask = |port: &CachePort| {
            let (enable, bytes) = (&port.request[0], data(port).width / 8);
            let lane =
                |byte| if byte < bytes { enable.slice(byte * enable.width / bytes, 1) } else { false.into() };
            Expr::concat((0..cache.bytes).map(lane))
        };
        let inputs = vec![
            ("launch", self.launch.into()),
            ("request_valid", each(&|port| port.valid.clone())),
            ("request_store", each(&|port| port.loaded.is_none().into())),
            ("request_mask", each(&mask)),
            ("request_flag", each(&|port| port.request[1].clone())),
            ("request_address", each(&|port| port.request[2].clone())),
            ("request_data", each(&|port| data(port).resize(Sign::Unsigned, 8 * cache.bytes))),
            ("fill_ready", fill.ready.into()),
            ("filled", fill.replies.into()),
            ("filled_data", driven(fill.data)),
            ("write_ready", write.ready.into()),
            ("confirmed", write.replies.into()),
        ];
        self.clocked(&cache.cell, "cache", inputs, outputs.into());
        self.busy_while(busy);
    }
}
