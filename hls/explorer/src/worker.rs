//! Keeps a panic in one request from spoiling the others.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, MutexGuard, PoisonError};

use weir_ir::Diagnostic;

use crate::Result;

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
