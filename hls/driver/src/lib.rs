//! An OpenCL 1.2 platform whose one device is the simulator or the emulator. An ICD loader can load
//! it, and a host can link to it directly.
//!
//! `api` checks each call and turns it into objects and commands, and `scheduler` runs those on a
//! thread of its own. The compiler runs as a child process, `aoc`.

mod api;
mod compiler;
mod context;
mod event;
mod kernel;
mod memory;
mod object;
mod platform;
mod program;
mod scheduler;

use std::io::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The error is one of OpenCL's codes.
type Result<T = ()> = std::result::Result<T, opencl_sys::cl_int>;

fn require(holds: bool, error: opencl_sys::cl_int) -> Result {
    if holds { Ok(()) } else { Err(error) }
}

/// One call that panics does not spoil the others.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Says what an error code cannot.
fn tell(message: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "weir: {message}");
}
