//! Removes and merges loads and stores within one body.

mod merge;
mod reuse;
mod site;

pub(crate) use merge::merge_neighbours;
pub(crate) use reuse::reuse_data;
pub(crate) use site::overlap;
use weir_ir::{Kernel, LoopId};

fn bodies(kernel: &Kernel) -> impl Iterator<Item = Option<LoopId>> {
    std::iter::once(None).chain(crate::build::loops(kernel).into_iter().map(Some))
}
