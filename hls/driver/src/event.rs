//! Events: how far a command has come.

use std::sync::Mutex;

use opencl_sys::*;

use crate::context::{Context, Queue};
use crate::lock;
use crate::object::{Kind, Object, Pointer, Ref};

pub struct Event {
    pub context: Ref<Context>,
    /// A user event has none.
    pub queue: Option<Ref<Queue>>,
    pub command: cl_command_type,
    state: Mutex<State>,
}

pub struct Callback {
    pub status: cl_int,
    pub function: unsafe extern "C" fn(cl_event, cl_int, *mut std::ffi::c_void),
    pub user_data: Pointer,
}

struct State {
    /// It only falls: to `CL_COMPLETE`, or below it to an error.
    status: cl_int,
    /// In nanoseconds: when it was queued, submitted, started and ended.
    times: [u64; 4],
    callbacks: Vec<Callback>,
}

impl Kind for Event {
    const INVALID: cl_int = CL_INVALID_EVENT;
}

impl Event {
    pub fn new(
        context: &Ref<Context>,
        queue: Option<&Ref<Queue>>,
        command: cl_command_type,
        now: u64,
    ) -> Ref<Self> {
        let status = if queue.is_some() { CL_QUEUED } else { CL_SUBMITTED };
        let state = Mutex::new(State { status, times: [now; 4], callbacks: Vec::new() });
        Object::new(Self { context: context.clone(), queue: queue.cloned(), command, state })
    }

    pub fn status(&self) -> cl_int {
        lock(&self.state).status
    }

    pub fn has_ended(&self) -> bool {
        self.status() <= CL_COMPLETE
    }

    pub fn times(&self) -> [u64; 4] {
        lock(&self.state).times
    }

    pub fn set_span(&self, span: [u64; 2]) {
        lock(&self.state).times[2..].copy_from_slice(&span);
    }

    /// Says whether it had not ended yet. `run_callbacks` has to follow.
    pub fn set_status(&self, status: cl_int) -> bool {
        let mut state = lock(&self.state);
        let open = state.status > CL_COMPLETE;
        state.status = if open { status } else { state.status };
        open
    }

    pub fn add_callback(&self, callback: Callback) {
        lock(&self.state).callbacks.push(callback);
    }
}

impl Object<Event> {
    /// Runs those that are due. No lock may be held, since they may call the driver.
    pub fn run_callbacks(&self) {
        let mut state = lock(&self.state);
        let status = state.status;
        let due: Vec<_> = state.callbacks.extract_if(.., |callback| status <= callback.status).collect();
        drop(state);
        for callback in due {
            let status = if status < CL_COMPLETE { status } else { callback.status };
            // SAFETY: the host gave the function for this.
            unsafe { (callback.function)(self.handle(), status, callback.user_data.get()) }
        }
    }
}
