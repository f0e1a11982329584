//! Images and samplers, which the device says that it lacks.

use std::ffi::c_void;

use opencl_sys::*;

use super::{create, status, store};
use crate::context::Context;
use crate::object::find;

unsafe fn refuse(context: cl_context, error: *mut cl_int) -> *mut c_void {
    create(error, || find::<Context>(context).and(Err(CL_INVALID_OPERATION)))
}

pub unsafe extern "C" fn clCreateImage(
    context: cl_context,
    _: cl_mem_flags,
    _: *const cl_image_format,
    _: *const cl_image_desc,
    _: *mut c_void,
    error: *mut cl_int,
) -> cl_mem {
    refuse(context, error)
}

pub unsafe extern "C" fn clCreateImage2D(
    context: cl_context,
    _: cl_mem_flags,
    _: *const cl_image_format,
    _: usize,
    _: usize,
    _: usize,
    _: *mut c_void,
    error: *mut cl_int,
) -> cl_mem {
    refuse(context, error)
}

pub unsafe extern "C" fn clCreateImage3D(
    context: cl_context,
    _: cl_mem_flags,
    _: *const cl_image_format,
    _: usize,
    _: usize,
    _: usize,
    _: usize,
    _: usize,
    _: *mut c_void,
    error: *mut cl_int,
) -> cl_mem {
    refuse(context, error)
}

pub unsafe extern "C" fn clCreateSampler(
    context: cl_context,
    _: cl_bool,
    _: cl_addressing_mode,
    _: cl_filter_mode,
    error: *mut cl_int,
) -> cl_sampler {
    refuse(context, error)
}

pub unsafe extern "C" fn clGetSupportedImageFormats(
    context: cl_context,
    _: cl_mem_flags,
    _: cl_mem_object_type,
    _: cl_uint,
    _: *mut cl_image_format,
    count: *mut cl_uint,
) -> cl_int {
    status(|| find::<Context>(context).map(|_| store(count, 0)))
}
