//! Contexts and queues.

use std::ffi::c_void;

use opencl_sys::*;

use super::info::{Info, answer};
use super::{counted, create, device, list, properties, status};
use crate::context::{Context, Notify, Queue};
use crate::object::{Handle, Object, Pointer, Ref, find, release, retain};
use crate::platform::{Device, Platform};
use crate::{Result, require, scheduler};

/// The compiler modes of aoc's runtime, which change nothing here.
const INTEL_PROPERTIES: std::ops::RangeInclusive<cl_uint> = 0x40f0..=0x40f2;

counted!(Context, clRetainContext, clReleaseContext);

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateContext(
    given: *const cl_context_properties,
    count: cl_uint,
    devices: *const cl_device_id,
    notify: Notify,
    user_data: *mut c_void,
    error: *mut cl_int,
) -> cl_context {
    create(error, || {
        let devices = list(devices, count, CL_INVALID_VALUE)?.iter().map(|&device| find::<Device>(device));
        let device =
            devices.collect::<Result<Vec<_>>>().and_then(|mut devices| devices.pop().ok_or(CL_INVALID_VALUE));
        new_context(&properties(given), !given.is_null(), device, notify, user_data)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateContextFromType(
    given: *const cl_context_properties,
    wanted: cl_device_type,
    notify: Notify,
    user_data: *mut c_void,
    error: *mut cl_int,
) -> cl_context {
    create(error, || {
        new_context(&properties(given), !given.is_null(), device::of_type(wanted), notify, user_data)
    })
}

fn new_context(
    pairs: &[[cl_context_properties; 2]],
    is_given: bool,
    device: Result<Ref<Device>>,
    notify: Notify,
    user_data: *mut c_void,
) -> Result<Handle> {
    for (index, &[key, value]) in pairs.iter().enumerate() {
        require(pairs[..index].iter().all(|earlier| earlier[0] != key), CL_INVALID_PROPERTY)?;
        match key {
            CL_CONTEXT_PLATFORM => drop(find::<Platform>(value as Handle)?),
            CL_CONTEXT_INTEROP_USER_SYNC => {}
            _ => require(INTEL_PROPERTIES.contains(&(key as cl_uint)), CL_INVALID_PROPERTY)?,
        }
    }
    require(notify.is_some() || user_data.is_null(), CL_INVALID_VALUE)?;
    let properties = pairs.concat().into_iter().chain(is_given.then_some(0)).collect();
    Ok(Object::new(Context { device: device?, properties, notify, user_data: Pointer::new(user_data) })
        .retain())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetContextInfo(
    context: cl_context,
    name: cl_context_info,
    room: usize,
    into: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer(room, into, size, || {
        let context = find::<Context>(context)?;
        Ok(match name {
            CL_CONTEXT_REFERENCE_COUNT => Info::uint(context.reference_count()),
            CL_CONTEXT_NUM_DEVICES => Info::uint(1),
            CL_CONTEXT_DEVICES => Info::of(context.device.handle()),
            CL_CONTEXT_PROPERTIES => Info::list(&context.properties),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateCommandQueue(
    context: cl_context,
    device: cl_device_id,
    properties: cl_command_queue_properties,
    error: *mut cl_int,
) -> cl_command_queue {
    create(error, || {
        let context = find::<Context>(context)?;
        find::<Device>(device)?;
        require(properties & !device::QUEUE_PROPERTIES == 0, CL_INVALID_VALUE)?;
        Ok(Object::new(Queue { context, properties, has_failed: false.into() }).retain())
    })
}

/// Of OpenCL 2.0, which aoc's hosts call all the same.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateCommandQueueWithProperties(
    context: cl_context,
    device: cl_device_id,
    given: *const cl_queue_properties,
    error: *mut cl_int,
) -> cl_command_queue {
    match properties(given)[..] {
        [] => clCreateCommandQueue(context, device, 0, error),
        [[key, value]] if key == u64::from(CL_QUEUE_PROPERTIES) => {
            clCreateCommandQueue(context, device, value, error)
        }
        _ => create(error, || Err(CL_INVALID_VALUE)),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn clRetainCommandQueue(queue: cl_command_queue) -> cl_int {
    status(|| retain::<Queue>(queue))
}

#[unsafe(no_mangle)]
pub extern "C" fn clReleaseCommandQueue(queue: cl_command_queue) -> cl_int {
    status(|| {
        // Bindings for C++ release a queue each time that they drop a copy of it.
        if find::<Queue>(queue)?.reference_count() == 1 {
            scheduler::flush();
        }
        release::<Queue>(queue)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetCommandQueueInfo(
    queue: cl_command_queue,
    name: cl_command_queue_info,
    room: usize,
    into: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer(room, into, size, || {
        let queue = find::<Queue>(queue)?;
        Ok(match name {
            CL_QUEUE_CONTEXT => Info::of(queue.context.handle()),
            CL_QUEUE_DEVICE => Info::of(queue.context.device.handle()),
            CL_QUEUE_REFERENCE_COUNT => Info::uint(queue.reference_count()),
            CL_QUEUE_PROPERTIES => Info::ulong(queue.properties),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}
