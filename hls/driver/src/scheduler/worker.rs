//! The thread that runs commands.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use opencl_sys::*;
use weir_ir::Diagnostic;

use super::board::{Board, Ended};
use super::{CHANGED, Launch, NOW, STATE, Work, end, now};
use crate::event::Event;
use crate::lock;
use crate::object::Ref;

const STACK_BYTES: usize = 64 << 20;
/// After this long with no call from the host, launches start without a flush.
const MOMENT: Duration = Duration::from_millis(100);
/// What a transfer moves in a nanosecond of the device's time.
const TRANSFER_BYTES: usize = 8;

/// One for each program that has run and is still alive.
static BOARDS: Mutex<Vec<Board>> = Mutex::new(Vec::new());
static PROCESS: OnceLock<u32> = OnceLock::new();
static EXITING: AtomicBool = AtomicBool::new(false);

pub fn start() {
    PROCESS.get_or_init(|| {
        let thread = std::thread::Builder::new().name("weir".into()).stack_size(STACK_BYTES);
        thread.spawn(work).expect("a thread can start");
        // SAFETY: the library is never unloaded.
        unsafe { libc::atexit(save_all) };
        std::process::id()
    });
}

extern "C" fn save_all() {
    if PROCESS.get() == Some(&std::process::id()) {
        EXITING.store(true, Ordering::Relaxed);
        let _ = catch_unwind(|| lock(&BOARDS).iter_mut().for_each(Board::close));
    }
}

fn work() {
    let mut watch = Watch { changes: 0, polls: 0, since: Instant::now() };
    while !EXITING.load(Ordering::Relaxed) {
        let mut state = lock(&STATE);
        if state.changes != watch.changes {
            watch = Watch { changes: state.changes, polls: state.polls, since: Instant::now() };
        } else if state.flushed < state.enqueued && watch.since.elapsed() > MOMENT {
            state.flushed = state.enqueued;
        }
        let ready = state.take_ready();
        drop(state);
        if !ready.is_empty() {
            ready.into_iter().for_each(|(event, work, doomed)| begin(&event, work, doomed));
        } else if !advance() {
            watch.rest();
        }
    }
}

/// When the host last did something that may let a command start.
struct Watch {
    changes: u64,
    polls: u64,
    since: Instant,
}

impl Watch {
    /// Nothing can move. If the host waits all the same, and none of its threads acts in time, that is a hang.
    fn rest(&mut self) {
        let state = CHANGED.wait_timeout_while(lock(&STATE), MOMENT, |state| state.changes == self.changes);
        let (state, waited) = state.unwrap_or_else(PoisonError::into_inner);
        let polls = std::mem::replace(&mut self.polls, state.polls);
        if (state.waiters == 0 && state.polls == polls && state.flushed == state.enqueued)
            || state.awaits_user_event()
        {
            self.since = Instant::now();
        }
        drop(state);
        if waited.timed_out() {
            on_boards(|board| board.give_up_after(self.since.elapsed()));
        }
    }
}

fn begin(event: &Ref<Event>, work: Work, doomed: bool) {
    if doomed {
        drop(work);
        end(event, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        return;
    }
    event.set_status(CL_RUNNING);
    event.run_callbacks();
    let bytes = match work {
        Work::Launch(launch) => return launch_on_board(event, launch),
        Work::Nothing => 0,
        Work::Transfer(bytes, transfer) => {
            transfer();
            bytes
        }
    };
    // A kernel that runs sets the time.
    let length =
        if lock(&BOARDS).iter().any(Board::is_busy) { 0 } else { bytes.div_ceil(TRANSFER_BYTES) as u64 };
    event.set_span([NOW.fetch_add(length, Ordering::Relaxed), now()]);
    end(event, CL_COMPLETE);
}

fn launch_on_board(event: &Ref<Event>, launch: Launch) {
    let launch = Arc::new(launch);
    let started = guard(|| {
        let mut boards = lock(&BOARDS);
        if !boards.iter().any(|board| board.runs(&launch.image)) {
            boards.push(Board::new(&launch.image, &event.context.device)?);
        }
        boards
            .iter_mut()
            .filter(|board| board.runs(&launch.image))
            .try_for_each(|board| board.start(event, &launch))
    });
    drop(launch);
    if let Err(fault) = started {
        fail(std::slice::from_ref(event), &fault);
    }
}

/// Says whether any board had something to do.
fn advance() -> bool {
    let mut moved = false;
    on_boards(|board| {
        moved |= board.can_move();
        board.advance()
    });
    moved
}

/// Takes a step on each board, and then ends the launches that are over. A board that fails is dropped.
fn on_boards(mut step: impl FnMut(&mut Board) -> Result<Option<Ended>, Diagnostic>) {
    let (mut ended, mut failed) = (Vec::new(), Vec::new());
    let mut boards = lock(&BOARDS);
    if EXITING.load(Ordering::Relaxed) {
        return;
    }
    boards.retain_mut(|board| {
        let outcome = guard(|| step(board)).map(|launch| ended.extend(launch));
        let keep =
            outcome.map_err(|fault| failed.push((board.take_running(), fault))).is_ok() && board.is_wanted();
        if !keep {
            board.close();
        }
        keep
    });
    drop(boards);
    for Ended { event, launch } in ended {
        drop(launch);
        end(&event, CL_COMPLETE);
    }
    for (running, fault) in failed {
        fail(&running.into_iter().map(|ended| ended.event).collect::<Vec<_>>(), &fault);
    }
}

fn fail(events: &[Ref<Event>], fault: &Diagnostic) {
    events.first().inspect(|event| event.context.report(fault));
    for event in events {
        event.queue.iter().for_each(|queue| queue.has_failed.store(true, Ordering::Relaxed));
        end(event, CL_OUT_OF_RESOURCES);
    }
}

fn guard<T>(work: impl FnOnce() -> Result<T, Diagnostic>) -> Result<T, Diagnostic> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(Diagnostic::bug("the device has panicked")))
}
