//! On-chip memories, and the interlocks that keep two sites off one port.

use std::collections::{BTreeMap, BTreeSet};

use weir_ir::{Sign, Value};
use weir_rtl::manifest::{Stall, StallKind};
use weir_rtl::netlist::{Expr, Net};
use weir_schedule::Limit;

use super::Emitter;
use crate::cluster::ClusterId;
use crate::costs::Port;
use crate::graph::ROOT;
use crate::report::array_of;
use crate::timetable::port;

pub struct SiteNets {
    enable: Expr,
    address: Expr,
    data: SiteData,
}

enum SiteData {
    Stored(Expr),
    Loaded(Net),
}

/// For each array, by its place in the report, and for all shared operators: the stages of clusters from which an iteration would
/// reach a port in the same cycle as one that begins now.
pub type Rivals = BTreeMap<Option<usize>, BTreeSet<(ClusterId, u32)>>;

impl Emitter<'_, '_> {
    pub(super) fn site(&mut self, access: Value, width: u32, now: Expr, mut args: Vec<Expr>) -> Option<Expr> {
        let loaded = (width > 0).then(|| self.net("loaded", width));
        let data = loaded.map_or_else(|| SiteData::Stored(args.remove(2)), SiteData::Loaded);
        let enable = match args.remove(0) {
            enable if enable.width == 1 => Expr::all([now, enable]),
            lanes => Expr::select(now, lanes.clone(), Expr::constant(0u8, lanes.width)),
        };
        let enable = self.atom("accesses", enable);
        self.sites.insert(access, SiteNets { enable, address: args.remove(0), data });
        loaded.map(Expr::from)
    }

    pub(super) fn memories(&mut self) {
        let input = self.plan.input;
        for memory in &input.mapped.memories {
            let source = &input.kernel.memories[memory.id];
            self.move_to(ROOT, source.span);
            self.comment(&format!("The memory {}", source.name));
            let mut inputs = vec![("clk".to_owned(), self.system.netlist.clock.into())];
            let mut outputs = Vec::new();
            if memory.is_double_pumped() {
                inputs.push(("clk2x".to_owned(), self.system.double_clock.into()));
                self.system.manifest.double_clock = true;
            }
            for (number, site) in memory.sites.iter().enumerate() {
                let port = |part| format!("site{number}_{part}");
                let nets = self.sites.remove(&site.access).unwrap_or_else(|| self.idle_site(site.access));
                inputs.push((port("enable"), nets.enable));
                inputs.push((port("address"), nets.address.resize(Sign::Unsigned, site.address_bits)));
                match nets.data {
                    SiteData::Stored(data) => inputs.push((port("data"), data)),
                    SiteData::Loaded(data) => outputs.push((port("data"), data)),
                }
            }
            let cell = memory.cell(&self.system.netlist.unique_name(&format!("memory_{}", source.name)));
            self.charge(cell.area);
            self.system.netlist.instance(self.scope(), &cell, &source.name, inputs, outputs);
        }
    }

    /// For an access that narrowing has found to be of no use.
    fn idle_site(&mut self, access: Value) -> SiteNets {
        let kernel = &self.plan.input.mapped.kernel;
        let args = &kernel.ops[access].args;
        let zeros = |place: usize| Expr::constant(0u8, kernel.width(args[place]));
        let data = match kernel.width(access) {
            0 => SiteData::Stored(zeros(2)),
            width => SiteData::Loaded(self.net("unread", width)),
        };
        SiteNets { enable: zeros(0), address: zeros(1), data }
    }

    /// The schedule keeps a cluster's sites apart only while iterations come at its very interval.
    pub(super) fn port_rivals(&self) -> BTreeMap<ClusterId, Rivals> {
        let plan = self.plan;
        let mut users: BTreeMap<Port, BTreeSet<(u32, ClusterId)>> = BTreeMap::new();
        for (id, cluster) in plan.clusters.all.iter() {
            for &node in &cluster.nodes {
                plan.costs[node]
                    .port
                    .into_iter()
                    .for_each(|port| _ = users.entry(port).or_default().insert((plan.stages[node], id)));
            }
        }
        let mut rivals: BTreeMap<_, Rivals> = BTreeMap::new();
        for (port, users) in users {
            let array = array_of(plan, port);
            for &(stage, id) in &users {
                let interval = self.pipelines[&id].interval;
                let ahead = users.range((stage, id)..).map(|&(later, rival)| (rival, later - stage));
                let ahead: Vec<_> = ahead.filter(|&(rival, lead)| rival != id || lead >= interval).collect();
                rivals.entry(id).or_default().entry(array).or_default().extend(ahead);
            }
        }
        rivals
    }

    /// Whether an iteration that began now would find each of its ports free.
    pub(super) fn claim_ports(
        &mut self,
        id: ClusterId,
        rivals: Option<&Rivals>,
        wanted: &Expr,
        is_spaced: &Expr,
    ) -> Expr {
        let mapped = self.plan.input.mapped;
        let cluster = &self.plan.clusters.all[id];
        let busiest = match cluster.schedule.limit {
            Limit::Port(number) if self.level != ROOT => {
                port(self.plan, cluster, number).and_then(|port| array_of(self.plan, port))
            }
            _ => None,
        };
        let is_outer = self.level == ROOT || self.plan.graph.children(self.level).next().is_some();
        let mut free = Vec::new();
        for (&array, rivals) in rivals.into_iter().flatten() {
            self.charge_gates(rivals.len().div_ceil(4));
            let is_there = |&(rival, stage): &(ClusterId, u32)| self.pipelines[&rival].at(stage);
            free.push(!Expr::any(rivals.iter().map(is_there)));
            // Around an inner loop, turns that fit in the time which it takes hold nothing up.
            let has_time = is_outer && array.is_some_and(|array| mapped.reports[array].collisions.is_empty());
            let delays = |(rival, _): &&(ClusterId, u32)| {
                !has_time || self.plan.clusters.all[*rival].level != self.level
            };
            let takes_turns = (busiest == array && !has_time).then(|| !is_spaced.clone());
            let waits = Expr::any(rivals.iter().filter(delays).map(is_there).chain(takes_turns));
            let stalled = Expr::all([wanted.clone(), waits]);
            if let Some(array) = array.filter(|_| !stalled.is_constant()) {
                let (when, report) = (self.watch("port_stall", stalled), &mapped.reports[array]);
                let (kind, name, line) = (StallKind::Memory, report.name.clone(), report.at.line);
                match self
                    .manifest
                    .stalls
                    .iter_mut()
                    .find(|stall| (stall.kind, &stall.name, stall.line) == (kind, &name, line))
                {
                    Some(stall) => stall.when.push(when),
                    None => self.manifest.stalls.push(Stall { when: vec![when], kind, name, line }),
                }
            }
        }
        Expr::all(free)
    }
}
