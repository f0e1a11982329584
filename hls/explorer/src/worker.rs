//! Threads on which the compiler can run.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread;

use weir_ir::Diagnostic;

use crate::Result;

/// Passes recurse over nests and expressions.
const STACK_BYTES: usize = 256 << 20;

pub fn builder() -> thread::Builder {
    thread::Builder::new().stack_size(STACK_BYTES)
}

/// Turns a panic into an error, so that one bad plan does not end the server.
pub fn guard<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        Err(Diagnostic::bug(text.unwrap_or("the compiler panicked")))
    })
}

/// What these mutexes hold is whole at every moment, so a panic elsewhere does not spoil it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Maps on every core, and keeps the order.
pub fn map<T: Sync, R: Send + Sync>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let (next, results) = (AtomicUsize::new(0), Vec::from_iter(items.iter().map(|_| OnceLock::new())));
    let drain = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for index in indices.take_while(|&index| index < items.len()) {
            results[index].get_or_init(|| work(&items[index]));
        }
    };
    thread::scope(|scope| {
        // Where a thread cannot start, the others do its share.
        for _ in 1..thread::available_parallelism().map_or(1, usize::from) {
            drop(builder().spawn_scoped(scope, drain));
        }
        drain();
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}
