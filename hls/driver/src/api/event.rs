//! Events.

use std::ffi::c_void;
use std::sync::Arc;

use opencl_sys::*;

use super::info::{Info, answer};
use super::{counted, create, list, status};
use crate::context::Context;
use crate::event::{Callback, Event};
use crate::object::{Pointer, find};
use crate::{Result, require, scheduler};

counted!(Event, clRetainEvent, clReleaseEvent);

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clWaitForEvents(count: cl_uint, events: *const cl_event) -> cl_int {
    status(|| {
        let events = list(events, count, CL_INVALID_VALUE)?.iter().map(|&event| find::<Event>(event));
        let events = events.collect::<Result<Vec<_>>>()?;
        let context = &events.first().ok_or(CL_INVALID_VALUE)?.context;
        require(events.iter().all(|event| Arc::ptr_eq(&event.context, context)), CL_INVALID_CONTEXT)?;
        scheduler::wait(&events);
        require(
            events.iter().all(|event| event.status() == CL_COMPLETE),
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
        )
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetEventInfo(
    event: cl_event,
    name: cl_event_info,
    room: usize,
    into: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer(room, into, size, || {
        let event = find::<Event>(event)?;
        Ok(match name {
            CL_EVENT_COMMAND_QUEUE => {
                Info::of(event.queue.as_ref().map(|queue| queue.handle()).unwrap_or_default())
            }
            CL_EVENT_CONTEXT => Info::of(event.context.handle()),
            CL_EVENT_COMMAND_TYPE => Info::uint(event.command),
            CL_EVENT_REFERENCE_COUNT => Info::uint(event.reference_count()),
            CL_EVENT_COMMAND_EXECUTION_STATUS => {
                scheduler::poll();
                Info::of(event.status())
            }
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetEventProfilingInfo(
    event: cl_event,
    name: cl_profiling_info,
    room: usize,
    into: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer(room, into, size, || {
        let event = find::<Event>(event)?;
        let profiled = event.queue.as_ref().is_some_and(|queue| queue.has(CL_QUEUE_PROFILING_ENABLE));
        require(profiled && event.status() == CL_COMPLETE, CL_PROFILING_INFO_NOT_AVAILABLE)?;
        let time = event.times().get(name.wrapping_sub(CL_PROFILING_COMMAND_QUEUED) as usize).copied();
        time.map(Info::ulong).ok_or(CL_INVALID_VALUE)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clSetEventCallback(
    event: cl_event,
    when: cl_int,
    function: Option<unsafe extern "C" fn(cl_event, cl_int, *mut c_void)>,
    user_data: *mut c_void,
) -> cl_int {
    status(|| {
        let event = find::<Event>(event)?;
        let function =
            function.filter(|_| (CL_COMPLETE..=CL_SUBMITTED).contains(&when)).ok_or(CL_INVALID_VALUE)?;
        event.add_callback(Callback { status: when, function, user_data: Pointer::new(user_data) });
        event.run_callbacks();
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateUserEvent(context: cl_context, error: *mut cl_int) -> cl_event {
    create(error, || {
        Ok(Event::new(&find::<Context>(context)?, None, CL_COMMAND_USER, scheduler::now()).retain())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clSetUserEventStatus(event: cl_event, new: cl_int) -> cl_int {
    status(|| {
        let event = find::<Event>(event)?;
        require(event.queue.is_none(), CL_INVALID_EVENT)?;
        require(new <= CL_COMPLETE, CL_INVALID_VALUE)?;
        require(scheduler::end(&event, new), CL_INVALID_OPERATION)
    })
}
