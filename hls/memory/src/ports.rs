//! Shares out the ports of one bank among the bodies that use it.

use std::collections::BTreeSet;

use crate::array::Array;
use crate::traffic::Demand;

/// Those that write are numbered first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ports {
    pub writing: u32,
    pub read_only: u32,
    pub writers_read: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Allocation {
    /// By body, then by port.
    pub shares: Vec<Vec<Demand>>,
    /// By body: the least initiation interval that the bank allows, or the body's own if that is more.
    pub ii: Vec<u32>,
    /// Two bodies that may run at once, and a port that both use.
    pub contended: BTreeSet<(usize, usize, usize)>,
}

impl Ports {
    /// The cycles that a body needs, if it can be served at all.
    fn turns(self, Demand { reads, writes }: Demand) -> Option<u32> {
        let spread = |sites: u32, ports: u32| (sites == 0 || ports > 0).then(|| sites.div_ceil(ports.max(1)));
        let for_reads = match self.writers_read {
            true => spread(reads + writes, self.read_only + self.writing)?,
            false => spread(reads, self.read_only)?,
        };
        Some(for_reads.max(spread(writes, self.writing)?))
    }

    /// Each body, busiest first, fills as few ports as its interval allows, and takes first those
    /// that nothing else may want at the same time.
    pub fn allocate(self, array: &Array, demands: &[Demand], copies: u32) -> Option<Allocation> {
        let (writing, all) = (self.writing as usize, (self.writing + self.read_only) as usize);
        let (mut allocation, mut users) = (Allocation::default(), vec![Vec::new(); all]);
        for (body, &demand) in demands.iter().enumerate() {
            let ii = self.turns(demand)?.max(array.bodies[body].least_ii);
            let rivals = |port: usize| {
                users[port].iter().copied().filter(|&other| array.may_overlap(body, other, copies))
            };
            let mut shares = vec![Demand::default(); all];
            let mut contended = Vec::new();
            let mut fill = |mut ports: Vec<usize>, mut sites: u32, writes: bool| {
                if sites == 0 {
                    return;
                }
                // The later a rival stands among the bodies, the less often it runs.
                ports.sort_by_cached_key(|&port| rivals(port).next().map(std::cmp::Reverse));
                for port in ports {
                    let share = &mut shares[port];
                    let taken = sites.min(ii - share.reads - share.writes);
                    *if writes { &mut share.writes } else { &mut share.reads } += taken;
                    sites -= taken;
                    contended.extend(rivals(port).filter(|_| taken > 0).map(|other| (other, body, port)));
                }
            };
            fill((0..writing).collect(), demand.writes, true);
            fill(
                (writing..all).chain(0..if self.writers_read { writing } else { 0 }).collect(),
                demand.reads,
                false,
            );
            (0..all)
                .filter(|&port| shares[port] != Demand::default())
                .for_each(|port| users[port].push(body));
            allocation.contended.extend(contended);
            allocation.shares.push(shares);
            allocation.ii.push(ii);
        }
        Some(allocation)
    }
}

impl Allocation {
    /// Over all bodies.
    pub fn sites_by_port(&self) -> Vec<Demand> {
        let total = |port: usize| Demand {
            reads: self.shares.iter().map(|shares| shares[port].reads).sum(),
            writes: self.shares.iter().map(|shares| shares[port].writes).sum(),
        };
        (0..self.shares.first().map_or(0, Vec::len)).map(total).collect()
    }
}
