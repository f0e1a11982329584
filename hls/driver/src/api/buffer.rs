//! Buffers and sub-buffers.

use std::ffi::c_void;
use std::sync::Arc;

use opencl_sys::*;

use super::info::{Info, answer};
use super::{counted, create, status};
use crate::context::Context;
use crate::memory::{BANK_FLAGS, BASE_ALIGNMENT, Destructor, Mem, Storage};
use crate::object::{Object, Pointer, find};
use crate::{Result, lock, require};

const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: cl_mem_flags = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const PLACE: cl_mem_flags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;
const CL_MEM_HETEROGENEOUS_INTELFPGA: cl_mem_flags = 1 << 19;

counted!(Mem, clRetainMemObject, clReleaseMemObject);

fn check_flags(flags: cl_mem_flags) -> Result {
    let known = KERNEL_ACCESS | HOST_ACCESS | PLACE | BANK_FLAGS | CL_MEM_HETEROGENEOUS_INTELFPGA;
    let at_most_one = |group: cl_mem_flags| (flags & group).count_ones() <= 1;
    let one_place = flags & CL_MEM_USE_HOST_PTR == 0 || at_most_one(PLACE);
    require(
        flags & !known == 0 && at_most_one(KERNEL_ACCESS) && at_most_one(HOST_ACCESS) && one_place,
        CL_INVALID_VALUE,
    )
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateBuffer(
    context: cl_context,
    flags: cl_mem_flags,
    size: usize,
    host: *mut c_void,
    error: *mut cl_int,
) -> cl_mem {
    create(error, || {
        let context = find::<Context>(context)?;
        check_flags(flags)?;
        require((1..=context.device.max_buffer_bytes()).contains(&(size as u64)), CL_INVALID_BUFFER_SIZE)?;
        require(
            host.is_null() == (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) == 0),
            CL_INVALID_HOST_PTR,
        )?;
        let storage = if flags & CL_MEM_USE_HOST_PTR != 0 {
            Storage::of_host(host, size)
        } else {
            Storage::zeros(size)?
        };
        if flags & CL_MEM_COPY_HOST_PTR != 0 {
            storage.bytes().cast::<u8>().as_ptr().copy_from(host.cast(), size);
        }
        Ok(Object::new(Mem::whole(context, flags, Arc::new(storage))).retain())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateSubBuffer(
    buffer: cl_mem,
    flags: cl_mem_flags,
    kind: cl_buffer_create_type,
    region: *const c_void,
    error: *mut cl_int,
) -> cl_mem {
    create(error, || {
        let parent = find::<Mem>(buffer)?;
        require(parent.parent.is_none(), CL_INVALID_MEM_OBJECT)?;
        check_flags(flags)?;
        let narrows = |group, widest: cl_mem_flags, none| {
            [0, none, parent.flags & group].contains(&(flags & group)) || parent.flags & group & !widest == 0
        };
        let allowed =
            narrows(KERNEL_ACCESS, CL_MEM_READ_WRITE, 0) && narrows(HOST_ACCESS, 0, CL_MEM_HOST_NO_ACCESS);
        require(allowed && flags & PLACE == 0 && kind == CL_BUFFER_CREATE_TYPE_REGION, CL_INVALID_VALUE)?;
        let &cl_buffer_region { origin, size } =
            region.cast::<cl_buffer_region>().as_ref().ok_or(CL_INVALID_VALUE)?;
        require(size > 0, CL_INVALID_BUFFER_SIZE)?;
        parent.at(origin, size)?;
        require(origin.is_multiple_of(BASE_ALIGNMENT), CL_MISALIGNED_SUB_BUFFER_OFFSET)?;

        let own =
            [KERNEL_ACCESS, HOST_ACCESS].into_iter().filter(|group| flags & group != 0).sum::<cl_mem_flags>();
        let mut part =
            Mem::whole(parent.context.clone(), flags & own | parent.flags & !own, parent.storage.clone());
        (part.offset, part.size, part.parent) = (origin, size, Some(parent));
        Ok(Object::new(part).retain())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetMemObjectInfo(
    buffer: cl_mem,
    name: cl_mem_info,
    room: usize,
    into: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer(room, into, size, || {
        let buffer = find::<Mem>(buffer)?;
        Ok(match name {
            CL_MEM_TYPE => Info::uint(CL_MEM_OBJECT_BUFFER),
            CL_MEM_FLAGS => Info::ulong(buffer.flags),
            CL_MEM_SIZE => Info::size(buffer.size),
            CL_MEM_HOST_PTR if buffer.flags & CL_MEM_USE_HOST_PTR != 0 => Info::of(buffer.at(0, 1)?),
            CL_MEM_HOST_PTR => Info::size(0),
            CL_MEM_MAP_COUNT => Info::uint(lock(&buffer.maps).len() as cl_uint),
            CL_MEM_REFERENCE_COUNT => Info::uint(buffer.reference_count()),
            CL_MEM_CONTEXT => Info::of(buffer.context.handle()),
            CL_MEM_ASSOCIATED_MEMOBJECT => {
                Info::of(buffer.parent.as_ref().map(|parent| parent.handle()).unwrap_or_default())
            }
            CL_MEM_OFFSET => Info::size(buffer.offset),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clSetMemObjectDestructorCallback(
    buffer: cl_mem,
    function: Option<unsafe extern "C" fn(cl_mem, *mut c_void)>,
    user_data: *mut c_void,
) -> cl_int {
    status(|| {
        let (arguments, buffer) = ([Pointer::new(buffer), Pointer::new(user_data)], find::<Mem>(buffer)?);
        lock(&buffer.destructors).push(Destructor { function: function.ok_or(CL_INVALID_VALUE)?, arguments });
        Ok(())
    })
}
