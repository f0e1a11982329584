//! What all commands have in common, and those that only keep order.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use opencl_sys::*;

use super::{list, status, store};
use crate::context::Queue;
use crate::event::Event;
use crate::memory::Mem;
use crate::object::{Ref, find};
use crate::scheduler::{self, Work};
use crate::{Result, require};

/// A command whose queue and wait list are good.
pub struct Request {
    pub queue: Ref<Queue>,
    waits: Vec<Ref<Event>>,
    event: *mut cl_event,
}

impl Request {
    pub unsafe fn new(
        queue: cl_command_queue,
        count: cl_uint,
        waits: *const cl_event,
        event: *mut cl_event,
    ) -> Result<Self> {
        let queue = find::<Queue>(queue)?;
        let waits = list(waits, count, CL_INVALID_EVENT_WAIT_LIST)?.iter().map(|&wait| find::<Event>(wait));
        let waits = waits.collect::<Result<Vec<_>>>().map_err(|_| CL_INVALID_EVENT_WAIT_LIST)?;
        require(waits.iter().all(|wait| Arc::ptr_eq(&wait.context, &queue.context)), CL_INVALID_CONTEXT)?;
        Ok(Self { queue, waits, event })
    }

    pub fn buffer(&self, buffer: cl_mem) -> Result<Ref<Mem>> {
        let buffer = find::<Mem>(buffer)?;
        require(Arc::ptr_eq(&buffer.context, &self.queue.context), CL_INVALID_CONTEXT).map(|()| buffer)
    }

    /// A call that blocks also tells of an earlier launch in its queue that has failed.
    pub unsafe fn submit(self, command: cl_command_type, blocking: cl_bool, work: Work) -> Result {
        let event = scheduler::enqueue(&self.queue, command, self.waits, work);
        if blocking != CL_FALSE {
            scheduler::wait(std::slice::from_ref(&event));
            require(event.status() == CL_COMPLETE, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)?;
            require(!self.queue.has_failed.swap(false, Ordering::Relaxed), CL_OUT_OF_RESOURCES)?;
        }
        if !self.event.is_null() {
            store(self.event, event.retain());
        }
        Ok(())
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn clFlush(queue: cl_command_queue) -> cl_int {
    status(|| find::<Queue>(queue).map(|_| scheduler::flush()))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clFinish(queue: cl_command_queue) -> cl_int {
    status(|| {
        Request::new(queue, 0, std::ptr::null(), std::ptr::null_mut())?.submit(
            CL_COMMAND_MARKER,
            CL_TRUE,
            Work::Nothing,
        )
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueMarkerWithWaitList(
    queue: cl_command_queue,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status(|| Request::new(queue, count, waits, event)?.submit(CL_COMMAND_MARKER, CL_FALSE, Work::Nothing))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueBarrierWithWaitList(
    queue: cl_command_queue,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status(|| Request::new(queue, count, waits, event)?.submit(CL_COMMAND_BARRIER, CL_FALSE, Work::Nothing))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueMarker(queue: cl_command_queue, event: *mut cl_event) -> cl_int {
    if event.is_null() {
        CL_INVALID_VALUE
    } else {
        clEnqueueMarkerWithWaitList(queue, 0, std::ptr::null(), event)
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueBarrier(queue: cl_command_queue) -> cl_int {
    clEnqueueBarrierWithWaitList(queue, 0, std::ptr::null(), std::ptr::null_mut())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueWaitForEvents(
    queue: cl_command_queue,
    count: cl_uint,
    waits: *const cl_event,
) -> cl_int {
    match clEnqueueBarrierWithWaitList(queue, count, waits, std::ptr::null_mut()) {
        CL_SUCCESS | CL_INVALID_EVENT_WAIT_LIST if count == 0 || waits.is_null() => CL_INVALID_VALUE,
        CL_INVALID_EVENT_WAIT_LIST => CL_INVALID_EVENT,
        other => other,
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueMigrateMemObjects(
    queue: cl_command_queue,
    buffer_count: cl_uint,
    buffers: *const cl_mem,
    flags: cl_mem_migration_flags,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status(|| {
        let request = Request::new(queue, count, waits, event)?;
        let known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
        require(buffer_count > 0 && flags & !known == 0, CL_INVALID_VALUE)?;
        list(buffers, buffer_count, CL_INVALID_VALUE)?
            .iter()
            .try_for_each(|&buffer| request.buffer(buffer).map(drop))?;
        request.submit(CL_COMMAND_MIGRATE_MEM_OBJECTS, CL_FALSE, Work::Nothing)
    })
}
