//! Removes and merges loads and stores.

mod carry;
mod merge;
mod reuse;
mod site;

pub(crate) use carry::carry_stores;
pub(crate) use merge::{merge_loads, merge_stores};
pub(crate) use reuse::reuse_data;
pub(crate) use site::overlap;
use weir_ir::{Kernel, LoopId};

fn bodies(kernel: &Kernel) -> impl Iterator<Item = Option<LoopId>> {
    std::iter::once(None).chain(crate::build::loops(kernel).into_iter().map(Some))
}
