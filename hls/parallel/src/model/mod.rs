//! The cost model: the cycles and the area of a nest under a plan, without building it.

mod body;
mod estimate;
mod prices;
mod sizes;
mod traffic;

use std::collections::HashMap;

use weir_ir::Value;

use self::body::Surveyor;
pub use self::body::{Body, MOST_LANES};
pub use self::estimate::{Bound, Estimate};
pub use self::prices::Prices;
pub use self::sizes::SHORT_LOOP;
use self::sizes::Sizes;
use crate::nest::Nest;
use crate::tile::{Room, Tile};

/// What to do with a nest. Loops go by their index among the nest's.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Plan {
    pub widths: Vec<u32>,
    /// How many widened iterations make a block, where a tile cuts the loop into blocks.
    pub depths: Vec<u32>,
    /// Ascending.
    pub tiles: Vec<Chosen>,
    /// How often the room of a tile of unknown size is doubled beyond the typical.
    pub spare: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Chosen {
    /// Among the model's candidates.
    pub index: usize,
    /// The units that its transfers move in a cycle.
    pub lanes: u32,
}

impl Plan {
    pub fn block(&self, index: usize) -> u32 {
        self.widths[index] * self.depths[index]
    }
}

pub struct Candidate {
    pub tile: Tile,
    /// The index of its scope.
    pub scope: usize,
}

/// A tile at one size of block.
#[derive(Clone)]
pub struct Sized {
    pub room: Room,
    /// Typical ones, by dimension.
    pub extents: Vec<f64>,
    /// It holds only for some launches.
    pub is_tested: bool,
}

pub struct Model<'a> {
    pub nest: &'a Nest<'a>,
    pub prices: &'a Prices<'a>,
    pub bodies: Vec<Body>,
    pub candidates: Vec<Candidate>,
    sizes: Sizes<'a>,
    /// Whether a plan may rest on tests at launch.
    may_test: bool,
    sized: std::cell::RefCell<HashMap<(usize, u32, u32), Option<Sized>>>,
}

impl<'a> Model<'a> {
    pub fn new(nest: &'a Nest<'a>, prices: &'a Prices<'a>, may_test: bool) -> Self {
        let sizes = Sizes::new(nest);
        let surveyor = Surveyor::new(nest, prices, &sizes);
        let bodies = nest.loops.iter().map(|&id| surveyor.body(id)).collect();
        Self { nest, prices, bodies, candidates: Vec::new(), sizes, may_test, sized: Default::default() }
    }

    pub fn with_tiles(mut self) -> Self {
        for (scope, &id) in self.nest.loops.iter().enumerate() {
            self.candidates
                .extend(Tile::candidates(self.nest, id).into_iter().map(|tile| Candidate { tile, scope }));
        }
        self
    }

    /// The plan that changes nothing.
    pub fn as_written(&self) -> Plan {
        Plan {
            widths: vec![1; self.bodies.len()],
            depths: vec![1; self.bodies.len()],
            tiles: Vec::new(),
            spare: 0,
        }
    }

    /// The iterations of the innermost loops in a typical launch.
    pub fn work(&self) -> f64 {
        let leaves = self.bodies.iter().filter(|body| body.children.is_empty());
        leaves.map(|body| body.path.iter().map(|&index| self.bodies[index].trips).product::<f64>()).sum()
    }

    /// `None` for a tile that cannot be used.
    pub fn sized(&self, plan: &Plan, index: usize) -> Option<Sized> {
        let Candidate { tile, scope } = &self.candidates[index];
        let block = if tile.blocked { plan.block(*scope) } else { 1 };
        let size = || {
            let extents = tile.extents(self.nest, block, |form| self.sizes.form(form));
            let room = tile.room(self.nest, block, &extents, plan.spare)?;
            let is_tested = room.guessed.contains(&true) || tile.may_overlap(self.nest, block);
            let extents =
                extents.iter().zip(&room.extents).map(|(&typical, &most)| typical.min(most as f64)).collect();
            (self.may_test || !is_tested).then_some(Sized { room, extents, is_tested })
        };
        self.sized.borrow_mut().entry((index, block, plan.spare)).or_insert_with(size).clone()
    }

    /// The place in a plan's list of the tile that holds an access.
    fn holder(&self, plan: &Plan, access: Value) -> Option<usize> {
        plan.tiles.iter().position(|chosen| self.candidates[chosen.index].tile.accesses.contains(&access))
    }
}
