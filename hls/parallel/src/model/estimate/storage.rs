//! The ports and the size that on-chip arrays need under a plan.

use weir_ir::{LoopId, MemoryId, Space};

use super::Walk;
use crate::bundle::Shape;
use crate::model::body::{Body, Site};
use crate::model::prices::logic;
use crate::nest::Lanes;

/// What the planner of memory usually gives a private array, so that its loops can interleave.
const COPIES_IN_FLIGHT: f64 = 8.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Array {
    Declared(MemoryId),
    /// By its place in the plan.
    Tile(usize),
}

/// What the accesses of an on-chip array ask of it.
pub struct Ports {
    pub array: Array,
    pub bytes: f64,
    /// Accesses at once in different rows, and the bits of the widest.
    pub rows: f64,
    pub row_bits: f64,
    /// Whole copies, for accesses that jump about.
    pub replicas: f64,
    pub readers: f64,
    /// The loops that read it side by side, and the last of them.
    pub bodies: f64,
    pub last_body: Option<LoopId>,
    pub rows_in_body: f64,
}

impl Walk<'_> {
    /// Notes what a site asks of its array, and gives how many of its stores must take turns.
    pub(super) fn on_chip(
        &mut self,
        body: &Body,
        site: &Site,
        array: Array,
        shape: Shape,
        copies: f64,
        lanes: &Lanes,
    ) -> Option<usize> {
        let (model, bundle) = (self.model, &site.bundle);
        let private = model.nest.private_to(bundle.first());
        let scope = match array {
            Array::Tile(at) => Some(&model.candidates[self.plan.tiles[at].index]),
            Array::Declared(_) => None,
        };
        let (mut irregular, mut is_aligned) = (
            site.scattered,
            bundle.members.len() == 1 && bundle.creep.is_none() && shape.dense.count_ones() <= 1,
        );
        for (depth, &index) in
            body.path.iter().enumerate().filter(|&(depth, _)| (bundle.varies & !private) >> depth & 1 == 1)
        {
            let is_block =
                scope.is_some_and(|c| c.scope == index && c.tile.blocked && self.plan.depths[index] == 1);
            let moves = self.iterations[depth] > 1.0 && !is_block;
            // Banks that are no power of two need a divider.
            (lanes.0[depth].is_power_of_two() || !moves).then_some(())?;
            match bundle.strides[depth] {
                None if scope.is_none() => irregular |= 1 << depth,
                Some(stride) if moves && shape.dense >> depth & 1 == 0 => {
                    is_aligned &= stride.abs() >= shape.bytes
                }
                _ => {}
            }
        }
        let (own, apart) =
            (lanes.copies(private) as f64, lanes.copies(irregular & !private & !shape.dense) as f64);
        let is_served = site.passed_on != 0 && site.reloaded == 0 && lanes.0[body.depth] == 1;
        let apart = if bundle.shape(lanes).is_none() && !is_served { copies / own } else { apart };
        let (bits, elements) = (8.0 * shape.bytes as f64, shape.bytes as f64 / site.element_bytes);
        if !is_aligned {
            self.area += logic(bits * elements.log2() + 30.0 * elements, 2.0 * bits) * copies as u64;
            self.operations += (copies * elements * (4.0 + elements.log2())) as u64;
        }

        if site.scattered != 0 {
            self.area += logic(60.0 + 2.0 * bits, 60.0 + 2.0 * bits) * copies as u64;
            self.operations += 20 * copies as u64;
        }
        let ports = self.ports(array, own);
        let beside = if !bundle.store && ports.last_body == Some(body.id) { ports.rows_in_body } else { 0.0 };
        ports.rows = ports.rows.max(beside + copies / apart);
        ports.row_bits = ports.row_bits.max(bits);
        if !bundle.store {
            ports.readers += 1.0;
            ports.rows_in_body = beside + copies / apart;
            let is_another = ports.last_body.replace(body.id) != Some(body.id);
            ports.bodies += f64::from(u8::from(is_another && scope.is_some_and(|c| !c.tile.written)));
        }
        ports.replicas = ports.replicas.max(if bundle.store { 1.0 } else { apart });
        let takes_turns = bundle.store && !site.spreads && (apart > 1.0 || site.scattered != 0);
        Some(if takes_turns { apart as usize } else { 0 })
    }

    pub(super) fn ports(&mut self, array: Array, private_copies: f64) -> &mut Ports {
        let model = self.model;
        let at = self.ports.iter().position(|ports| ports.array == array).unwrap_or_else(|| {
            let (bytes, is_doubled) = match array {
                Array::Declared(id) => {
                    (model.nest.kernel.memories[id].bytes, model.nest.holder[id].is_some())
                }
                Array::Tile(at) => {
                    let candidate = &model.candidates[self.plan.tiles[at].index];
                    let flag = u64::from(candidate.tile.written && !candidate.tile.filled);
                    let is_inner = candidate.tile.blocked || model.bodies[candidate.scope].depth > 1;
                    (self.tiles[at].room.units() * (candidate.tile.unit + flag), is_inner)
                }
            };
            let is_private = matches!(array, Array::Declared(id)
                if is_doubled && model.nest.kernel.memories[id].space == Space::Private);
            let copies = if is_private { COPIES_IN_FLIGHT } else { 1.0 + f64::from(u8::from(is_doubled)) };
            let bytes = bytes as f64 * private_copies * copies;
            self.lane_bytes += if is_private && private_copies > 1.0 { bytes } else { 0.0 };
            self.ports.push(Ports {
                array,
                bytes,
                rows: 1.0,
                row_bits: 8.0,
                replicas: 1.0,
                readers: 0.0,
                bodies: 0.0,
                last_body: None,
                rows_in_body: 0.0,
            });
            self.ports.len() - 1
        });
        &mut self.ports[at]
    }
}
