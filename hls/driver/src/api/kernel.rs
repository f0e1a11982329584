//! Kernels and their launches.

use std::ffi::{c_char, c_void};
use std::sync::Arc;

use opencl_sys::*;
use weir_ir::{Param, ParamKind, Space};
use weir_job::{RangeError, Sizes, group_limit};

use super::device::GROUP_SIZE;
use super::enqueue::Request;
use super::info::{Info, answer};
use super::{counted, create, status, store, text};
use crate::kernel::Kernel;
use crate::object::find;
use crate::platform::Device;
use crate::program::Program;
use crate::scheduler::{Launch, Work};
use crate::{Result, lock, require};

counted!(Kernel, clRetainKernel, clReleaseKernel);

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateKernel(
    program: cl_program,
    name: *const c_char,
    error: *mut cl_int,
) -> cl_kernel {
    create(error, || {
        let program = find::<Program>(program)?;
        let (image, wanted) = (program.image()?, text(name).ok_or(CL_INVALID_VALUE)?);
        let (index, _) =
            image.launchable().find(|(_, name)| *name == wanted).ok_or(CL_INVALID_KERNEL_NAME)?;
        Ok(Kernel::new(&program, &image, index).retain())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateKernelsInProgram(
    program: cl_program,
    room: cl_uint,
    into: *mut cl_kernel,
    count: *mut cl_uint,
) -> cl_int {
    status(|| {
        let program = find::<Program>(program)?;
        let image = program.image()?;
        let kernels = image.launchable().count() as cl_uint;
        require(into.is_null() || room >= kernels, CL_INVALID_VALUE)?;
        for (place, (index, _)) in image.launchable().enumerate().filter(|_| !into.is_null()) {
            store(into.add(place), Kernel::new(&program, &image, index).retain());
        }
        store(count, kernels);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clSetKernelArg(
    kernel: cl_kernel,
    index: cl_uint,
    size: usize,
    value: *const c_void,
) -> cl_int {
    let read = || std::slice::from_raw_parts(value.cast(), size).to_vec();
    status(|| find::<Kernel>(kernel)?.set(index, size, (!value.is_null()).then_some(read)))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetKernelInfo(
    kernel: cl_kernel,
    name: cl_kernel_info,
    room: usize,
    into: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer(room, into, size, || {
        let kernel = find::<Kernel>(kernel)?;
        Ok(match name {
            CL_KERNEL_FUNCTION_NAME => Info::text(&kernel.code().name),
            CL_KERNEL_NUM_ARGS => Info::uint(kernel.code().source_params().len() as cl_uint),
            CL_KERNEL_REFERENCE_COUNT => Info::uint(kernel.reference_count()),
            CL_KERNEL_CONTEXT => Info::of(kernel.program.context.handle()),
            CL_KERNEL_PROGRAM => Info::of(kernel.program.handle()),
            CL_KERNEL_ATTRIBUTES => {
                let required = kernel.code().attributes.required_group_size;
                Info::text(
                    required
                        .map(|[x, y, z]| format!("reqd_work_group_size({x},{y},{z})"))
                        .unwrap_or_default(),
                )
            }
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetKernelArgInfo(
    kernel: cl_kernel,
    index: cl_uint,
    name: cl_kernel_arg_info,
    room: usize,
    into: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer(room, into, size, || {
        let kernel = find::<Kernel>(kernel)?;
        let Param { name: param, type_name, kind } = kernel.param(index)?;
        let asked = lock(&kernel.program.build).options.contains("-cl-kernel-arg-info");
        require(asked || kernel.program.source.is_none(), CL_KERNEL_ARG_INFO_NOT_AVAILABLE)?;
        Ok(match (name, kind) {
            (CL_KERNEL_ARG_NAME, _) => Info::text(param),
            (CL_KERNEL_ARG_TYPE_NAME, _) => Info::text(type_name),
            (CL_KERNEL_ARG_ACCESS_QUALIFIER, _) => Info::uint(CL_KERNEL_ARG_ACCESS_NONE),
            (CL_KERNEL_ARG_ADDRESS_QUALIFIER, _) => Info::uint(match kind {
                ParamKind::Buffer { constant: true, .. } => CL_KERNEL_ARG_ADDRESS_CONSTANT,
                ParamKind::Buffer { .. } => CL_KERNEL_ARG_ADDRESS_GLOBAL,
                ParamKind::Local { .. } => CL_KERNEL_ARG_ADDRESS_LOCAL,
                _ => CL_KERNEL_ARG_ADDRESS_PRIVATE,
            }),
            (CL_KERNEL_ARG_TYPE_QUALIFIER, &ParamKind::Buffer { restrict, constant, .. }) => {
                Info::ulong(u64::from(
                    u32::from(restrict) * CL_KERNEL_ARG_TYPE_RESTRICT
                        + u32::from(constant) * CL_KERNEL_ARG_TYPE_CONST,
                ))
            }
            (CL_KERNEL_ARG_TYPE_QUALIFIER, _) => Info::ulong(CL_KERNEL_ARG_TYPE_NONE.into()),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetKernelWorkGroupInfo(
    kernel: cl_kernel,
    device: cl_device_id,
    name: cl_kernel_work_group_info,
    room: usize,
    into: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer(room, into, size, || {
        let kernel = find::<Kernel>(kernel)?;
        require(device.is_null() || find::<Device>(device).is_ok(), CL_INVALID_DEVICE)?;
        let code = kernel.code();
        Ok(match name {
            CL_KERNEL_WORK_GROUP_SIZE => Info::size(GROUP_SIZE.min(group_limit(code) as usize)),
            CL_KERNEL_COMPILE_WORK_GROUP_SIZE => {
                Info::list(&code.attributes.required_group_size.unwrap_or_default().map(|size| size as usize))
            }
            CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => {
                Info::size(code.attributes.simd_work_items.unwrap_or(1) as usize)
            }
            CL_KERNEL_LOCAL_MEM_SIZE => Info::ulong(kernel.local_bytes()),
            CL_KERNEL_PRIVATE_MEM_SIZE => Info::ulong(kernel.bytes_in(Space::Private)),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueNDRangeKernel(
    queue: cl_command_queue,
    kernel: cl_kernel,
    dimensions: cl_uint,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status(|| {
        let request = Request::new(queue, count, waits, event)?;
        require((1..=3).contains(&dimensions), CL_INVALID_WORK_DIMENSION)?;
        let [offset, global, local] = [offset, global, local].map(|sizes| {
            (!sizes.is_null()).then(|| std::slice::from_raw_parts(sizes.cast(), dimensions as usize))
        });
        let sizes = Sizes { global: global.ok_or(CL_INVALID_GLOBAL_WORK_SIZE)?, local, offset };
        let work = launch(&request, kernel, sizes)?;
        request.submit(CL_COMMAND_NDRANGE_KERNEL, CL_FALSE, work)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueTask(
    queue: cl_command_queue,
    kernel: cl_kernel,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status(|| {
        let request = Request::new(queue, count, waits, event)?;
        let work = launch(&request, kernel, Sizes { global: &[1], local: Some(&[1]), offset: None })?;
        request.submit(CL_COMMAND_TASK, CL_FALSE, work)
    })
}

fn launch(request: &Request, kernel: cl_kernel, sizes: Sizes) -> Result<Work> {
    let (kernel, context) = (find::<Kernel>(kernel)?, &request.queue.context);
    require(Arc::ptr_eq(&kernel.program.context, context), CL_INVALID_CONTEXT)?;
    let arguments = kernel.arguments()?;
    let range = sizes.fit(kernel.code()).map_err(|error| {
        context.report(format!("cannot launch `{}`: {error}", kernel.code().name));
        match error {
            RangeError::Global(_) => CL_INVALID_GLOBAL_WORK_SIZE,
            RangeError::Local(_) => CL_INVALID_WORK_GROUP_SIZE,
            RangeError::Offset(_) => CL_INVALID_GLOBAL_OFFSET,
        }
    })?;
    Ok(Work::Launch(Launch { image: kernel.image.clone(), kernel: kernel.index, range, arguments }))
}
