//! Every decision about one kernel's hardware.

use std::collections::BTreeMap;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use weir_ir::{Channel, ChannelId, Diagnostic, LoopId};
use weir_rtl::global::{SharedCache, Unit};

use crate::cluster::{self, Clusters};
use crate::costs::{self, Cost, Operators};
use crate::graph::{Graph, Interleaving, Link, LinkId, NodeId};
use crate::queues::{self, Queue};
use crate::timetable::Timetable;
use crate::{Input, interleave, links, lower, sharing, units};

pub struct Plan<'k> {
    pub input: &'k Input<'k>,
    pub channels: &'k PrimaryMap<ChannelId, Channel>,
    pub graph: Graph,
    pub clusters: Clusters,
    pub units: BTreeMap<LinkId, Unit>,
    pub caches: Vec<SharedCache>,
    pub queues: BTreeMap<LinkId, Queue>,
    pub costs: SecondaryMap<NodeId, Cost>,
    /// The cycle of its cluster in which each node starts.
    pub stages: SecondaryMap<NodeId, u32>,
}

impl<'k> Plan<'k> {
    pub fn best(
        input: &'k Input<'k>,
        operators: &Operators,
        channels: &'k PrimaryMap<ChannelId, Channel>,
    ) -> Result<Self, Diagnostic> {
        let (mut plan, mut timetable) = Self::draft(input, operators, channels, None);
        if let Some(interleavings) = interleave::choose(&plan) {
            (plan, timetable) = Self::draft(input, operators, channels, Some(&interleavings));
        }
        timetable = sharing::share(&mut plan, operators).unwrap_or(timetable);
        timetable.refine(&mut plan)?;
        plan.queues = queues::size(&plan);
        Ok(plan)
    }

    fn draft(
        input: &'k Input<'k>,
        operators: &Operators,
        channels: &'k PrimaryMap<ChannelId, Channel>,
        interleavings: Option<&SecondaryMap<LoopId, Interleaving>>,
    ) -> (Self, Timetable) {
        let mut graph = lower::lower(input, interleavings);
        let mut clusters = cluster::divide(&graph);
        let (units, caches) = units::choose(input, &graph, &clusters);
        links::connect(&mut graph, &mut clusters, operators);
        let (queues, costs, stages) = Default::default();
        let mut plan = Self { input, channels, graph, clusters, units, caches, queues, costs, stages };
        // The schedule has to know which queues are block RAM, so they are sized before it too.
        plan.queues = queues::size(&plan);
        plan.costs = costs::of_nodes(&plan, operators);
        let timetable = Timetable::draft(&mut plan);
        (plan, timetable)
    }

    pub fn links(&self) -> impl Iterator<Item = (LinkId, &Link)> {
        links::in_use(&self.graph, &self.clusters)
    }

    /// The cycle of its cluster in which a node has its result.
    pub fn end(&self, node: NodeId) -> u32 {
        self.stages[node] + self.costs[node].timing.latency
    }
}
