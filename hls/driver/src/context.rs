//! Contexts and their queues.

use std::ffi::{CString, c_char, c_void};
use std::sync::atomic::AtomicBool;

use opencl_sys::*;

use crate::object::{Kind, Pointer, Ref};
use crate::platform::Device;

pub type Notify = Option<unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void)>;

pub struct Context {
    pub device: Ref<Device>,
    pub properties: Vec<cl_context_properties>,
    pub notify: Notify,
    pub user_data: Pointer,
}

pub struct Queue {
    pub context: Ref<Context>,
    pub properties: cl_command_queue_properties,
    /// A command has failed, and no blocking call has said so yet.
    pub has_failed: AtomicBool,
}

impl Kind for Context {
    const INVALID: cl_int = CL_INVALID_CONTEXT;
}

impl Kind for Queue {
    const INVALID: cl_int = CL_INVALID_COMMAND_QUEUE;
}

impl Context {
    /// Tells the user, and the host's callback.
    pub fn report(&self, message: impl std::fmt::Display) {
        crate::tell(&message);
        if let (Some(notify), Ok(text)) = (self.notify, CString::new(message.to_string())) {
            // SAFETY: the host gave the function for this.
            unsafe { notify(text.as_ptr(), std::ptr::null(), 0, self.user_data.get()) }
        }
    }
}

impl Queue {
    pub fn has(&self, property: cl_command_queue_properties) -> bool {
        self.properties & property != 0
    }
}
