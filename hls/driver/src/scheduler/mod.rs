//! Commands, and when each may run.
//!
//! A launch is held back until the host flushes a queue or waits, or for a moment at most. Kernels
//! that are enqueued together so start together, and take the same cycles in each run.

mod board;
mod io;
mod replay;
mod worker;

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use opencl_sys::*;
use weir_launch::Range;

use crate::context::Queue;
use crate::event::Event;
use crate::kernel::Argument;
use crate::lock;
use crate::object::Ref;
use crate::program::Image;

static STATE: Mutex<State> =
    Mutex::new(State { lanes: Vec::new(), enqueued: 0, flushed: 0, changes: 0, waiters: 0, polls: 0 });
static CHANGED: Condvar = Condvar::new();
/// The device's time in nanoseconds, which passes only while it works.
static NOW: AtomicU64 = AtomicU64::new(1);

pub enum Work {
    /// Something to do with so many bytes.
    Transfer(usize, Box<dyn FnOnce() + Send>),
    Launch(Launch),
    /// It only takes its place in the order.
    Nothing,
}

pub struct Launch {
    pub image: Arc<Image>,
    pub kernel: usize,
    pub range: Range,
    pub arguments: Vec<Argument>,
}

struct Command {
    number: u64,
    event: Ref<Event>,
    waits: Vec<Ref<Event>>,
    /// The worker takes it when the command starts.
    work: Option<Work>,
}

/// The commands of one queue that have not ended, in order.
struct Lane {
    queue: Ref<Queue>,
    commands: VecDeque<Command>,
}

struct State {
    lanes: Vec<Lane>,
    /// Commands are numbered from 1, and those up to `flushed` may start.
    enqueued: u64,
    flushed: u64,
    /// Counts what may let a command start.
    changes: u64,
    /// The host's threads that are blocked, and the times that it has asked for a status.
    waiters: usize,
    polls: u64,
}

pub fn now() -> u64 {
    NOW.load(Ordering::Relaxed)
}

pub fn enqueue(
    queue: &Ref<Queue>,
    command: cl_command_type,
    waits: Vec<Ref<Event>>,
    work: Work,
) -> Ref<Event> {
    worker::start();
    let event = Event::new(&queue.context, Some(queue), command, now());
    change(|state| {
        state.enqueued += 1;
        let command = Command { number: state.enqueued, event: event.clone(), waits, work: Some(work) };
        match state.lanes.iter_mut().find(|lane| Arc::ptr_eq(&lane.queue, queue)) {
            Some(lane) => lane.commands.push_back(command),
            None => state.lanes.push(Lane { queue: queue.clone(), commands: [command].into() }),
        }
    });
    event
}

/// Lets the commands of every queue start.
pub fn flush() {
    change(|state| state.flushed = state.enqueued);
}

/// The host has asked whether an event has ended, and may do so until it has.
pub fn poll() {
    let mut state = lock(&STATE);
    state.polls += 1;
    if state.flushed < state.enqueued {
        drop(state);
        flush();
    }
}

pub fn wait(events: &[Ref<Event>]) {
    flush();
    let mut state = lock(&STATE);
    state.waiters += 1;
    let waited = CHANGED.wait_while(state, |_| !events.iter().all(|event| event.has_ended()));
    waited.unwrap_or_else(PoisonError::into_inner).waiters -= 1;
}

/// Ends an event, and says whether it had not ended before.
pub fn end(event: &Ref<Event>, status: cl_int) -> bool {
    let was_open = event.set_status(status);
    // The objects that the command held may run the host's callbacks as they are dropped.
    drop(change(|state| state.remove(event)));
    event.run_callbacks();
    was_open
}

fn change<T>(change: impl FnOnce(&mut State) -> T) -> T {
    let mut state = lock(&STATE);
    state.changes += 1;
    CHANGED.notify_all();
    change(&mut state)
}

impl State {
    fn remove(&mut self, event: &Ref<Event>) -> Option<Command> {
        let index = self
            .lanes
            .iter()
            .position(|lane| event.queue.iter().any(|queue| Arc::ptr_eq(&lane.queue, queue)))?;
        let commands = &mut self.lanes[index].commands;
        let command =
            commands.remove(commands.iter().position(|command| Arc::ptr_eq(&command.event, event))?);
        if commands.is_empty() {
            self.lanes.remove(index);
        }
        command
    }

    /// The work that may start, in the order in which it came. The flag says that an event in its wait list failed.
    fn take_ready(&mut self) -> Vec<(Ref<Event>, Work, bool)> {
        let mut ready = Vec::new();
        for Lane { queue, commands } in &mut self.lanes {
            for (place, command) in commands.iter_mut().enumerate() {
                let kind = command.event.command;
                let waits_for_all =
                    matches!(kind, CL_COMMAND_MARKER | CL_COMMAND_BARRIER) && command.waits.is_empty();
                let held = matches!(command.work, Some(Work::Launch(_))) && command.number > self.flushed;
                if !held
                    && (place == 0 || !waits_for_all)
                    && command.waits.iter().all(|event| event.has_ended())
                    && let Some(work) = command.work.take()
                {
                    let doomed = command.waits.iter().any(|event| event.status() < CL_COMPLETE);
                    ready.push((command.number, (command.event.clone(), work, doomed)));
                }
                if kind == CL_COMMAND_BARRIER || !queue.has(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) {
                    break;
                }
            }
        }
        ready.sort_by_key(|(number, _)| *number);
        ready.into_iter().map(|(_, ready)| ready).collect()
    }

    fn awaits_user_event(&self) -> bool {
        let mut waits = self.lanes.iter().flat_map(|lane| &lane.commands).flat_map(|command| &command.waits);
        waits.any(|event| event.queue.is_none() && !event.has_ended())
    }
}
