//! Sees that a command ends with a status, whatever happens, and leaves no child behind.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, thread};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use weir_ir::Diagnostic;

use crate::failure::{BUG, REFUSED, Result};
use crate::{console, reproducer};

thread_local! {
    static PANIC: Cell<Option<String>> = const { Cell::new(None) };
}

pub fn supervise(command: fn() -> Result) -> ExitCode {
    panic::set_hook(Box::new(|panic| PANIC.set(Some(describe(panic)))));
    let stopping = handle_signals();
    let thread = weir_compiler::threads::builder().spawn(move || guard(command)).expect("a thread can start");
    let Err(failure) = thread.join().expect("its panics are caught") else {
        return ExitCode::SUCCESS;
    };
    // Ctrl-C reaches the children too, and the failure may be no more than that.
    while stopping.load(Ordering::Relaxed) {
        thread::park();
    }
    console::err(failure.to_string());
    if failure.is_bug() {
        console::err(reproducer::save(&failure.to_string()));
    }
    ExitCode::from(if failure.is_bug() { BUG } else { REFUSED })
}

/// Turns a panic into a failure.
pub fn guard<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        Err(Diagnostic::bug(PANIC.take().unwrap_or_else(|| "a thread panicked".into())).into())
    })
}

/// The panic's file names the stage.
fn describe(panic: &PanicHookInfo) -> String {
    let place = panic.location().map(|at| format!(" (at {}:{})", at.file(), at.line())).unwrap_or_default();
    format!("{}{place}", panic.payload_as_str().unwrap_or("a panic"))
}

/// Gives a flag that is set once the process is being stopped.
fn handle_signals() -> Arc<AtomicBool> {
    extern "C" fn crashed(_: libc::c_int) {
        const MESSAGE: &str =
            "internal error: weir crashed, or ran out of memory; please report the command and its files\n";
        // SAFETY: both calls are allowed in a signal handler.
        unsafe {
            libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len());
            libc::_exit(BUG.into());
        }
    }
    for signal in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGABRT] {
        // SAFETY: zeros are a valid action. Rust gives each thread the second stack that this asks for.
        unsafe {
            let sa_sigaction = crashed as *const () as usize;
            let action = libc::sigaction { sa_sigaction, sa_flags: libc::SA_ONSTACK, ..std::mem::zeroed() };
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
    let stopping = Arc::new(AtomicBool::new(false));
    let wanted: Vec<_> =
        [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&signal| !is_ignored(signal)).collect();
    let Ok(mut signals) = Signals::new(&wanted) else { return stopping };
    wanted.iter().for_each(|&signal| drop(signal_hook::flag::register(signal, stopping.clone())));
    thread::spawn(move || {
        let Some(signal) = signals.forever().next() else { return };
        // No thread may report the death of its child as a fault.
        let _silence = std::io::stderr().lock();
        weir_runtime::finish_publishing();
        kill_children(std::process::id());
        // SAFETY: this only ends the process.
        unsafe { libc::_exit(128 + signal) }
    });
    stopping
}

/// As under `nohup`.
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: this only reads the signal's action.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

/// Each child is stopped first, so that it starts no other.
fn kill_children(parent: u32) {
    let parent_of = |process: u32| -> Option<u32> {
        let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
        status.lines().find_map(|line| line.strip_prefix("PPid:")?.trim().parse().ok())
    };
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let processes = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    for child in processes.filter(|&process| parent_of(process) == Some(parent)) {
        // SAFETY: sending a signal touches no memory.
        let send = |signal| unsafe { libc::kill(child as libc::pid_t, signal) };
        send(libc::SIGSTOP);
        kill_children(child);
        send(libc::SIGKILL);
    }
}
