//! Removes and merges loads and stores.

mod carry;
mod merge;
mod reuse;
mod serialise;
mod site;

pub(crate) use carry::carry_stores;
pub(crate) use merge::{merge_loads, merge_stores};
pub use reuse::reuse_data;
pub(crate) use serialise::serialise_stores;
pub(crate) use site::overlap;

/// Of a loop whose dependences are looked for, which takes time by the square of this.
const MOST_EFFECTS: usize = 128;
