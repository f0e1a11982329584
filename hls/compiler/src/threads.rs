//! Threads on which the compiler can run.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// Passes recurse over nests and expressions.
const STACK_BYTES: usize = 256 << 20;

pub fn builder() -> thread::Builder {
    thread::Builder::new().stack_size(STACK_BYTES)
}

/// Maps on so many threads, or on every core, and keeps the order. The calling thread is one of them.
pub fn map<T: Sync, R: Send + Sync>(
    items: &[T],
    at_once: Option<usize>,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let (next, results) = (AtomicUsize::new(0), Vec::from_iter(items.iter().map(|_| OnceLock::new())));
    let drain = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for index in indices.take_while(|&index| index < items.len()) {
            results[index].get_or_init(|| work(&items[index]));
        }
    };
    let at_once = at_once.unwrap_or_else(|| thread::available_parallelism().map_or(1, usize::from));
    thread::scope(|scope| {
        // Where a thread cannot start, the others do its share.
        for _ in 1..at_once.min(items.len()) {
            drop(builder().spawn_scoped(scope, drain));
        }
        drain();
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}
