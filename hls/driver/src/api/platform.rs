//! The platform, and what an ICD loader asks first.

use std::ffi::{c_char, c_void};

use opencl_sys::*;

use super::info::{Info, answer};
use super::{status, store, text};
use crate::object::find;
use crate::platform::{PLATFORM, Platform};
use crate::{Result, require};

/// Hosts look for either vendor's words in it.
const NAME: &str = "weir, in place of Intel(R) FPGA SDK for OpenCL(TM) and Altera SDK for OpenCL";
pub const VERSION: &str = concat!("OpenCL 1.2 weir ", env!("CARGO_PKG_VERSION"));

/// Null stands for the one platform.
pub fn check(platform: cl_platform_id) -> Result {
    if platform.is_null() { Ok(()) } else { find::<Platform>(platform).map(drop) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetPlatformIDs(
    room: cl_uint,
    into: *mut cl_platform_id,
    count: *mut cl_uint,
) -> cl_int {
    status(|| {
        require(if into.is_null() { !count.is_null() } else { room > 0 }, CL_INVALID_VALUE)?;
        store(into, PLATFORM.handle());
        store(count, 1);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clIcdGetPlatformIDsKHR(
    room: cl_uint,
    into: *mut cl_platform_id,
    count: *mut cl_uint,
) -> cl_int {
    clGetPlatformIDs(room, into, count)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetPlatformInfo(
    platform: cl_platform_id,
    name: cl_platform_info,
    room: usize,
    into: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer(room, into, size, || {
        check(platform)?;
        Ok(Info::text(match name {
            CL_PLATFORM_PROFILE => "FULL_PROFILE",
            CL_PLATFORM_VERSION => VERSION,
            CL_PLATFORM_NAME => NAME,
            CL_PLATFORM_VENDOR => "weir",
            CL_PLATFORM_EXTENSIONS => "cl_khr_icd",
            CL_PLATFORM_ICD_SUFFIX_KHR => "WEIR",
            _ => return Err(CL_INVALID_VALUE),
        }))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void {
    match text(name).as_deref() {
        Some("clIcdGetPlatformIDsKHR") => clIcdGetPlatformIDsKHR as _,
        Some("clGetPlatformInfo") => clGetPlatformInfo as _,
        _ => std::ptr::null_mut(),
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetExtensionFunctionAddressForPlatform(
    platform: cl_platform_id,
    name: *const c_char,
) -> *mut c_void {
    find::<Platform>(platform).map(|_| clGetExtensionFunctionAddress(name)).unwrap_or_default()
}

#[unsafe(no_mangle)]
pub extern "C" fn clUnloadCompiler() -> cl_int {
    CL_SUCCESS
}

#[unsafe(no_mangle)]
pub extern "C" fn clUnloadPlatformCompiler(platform: cl_platform_id) -> cl_int {
    status(|| find::<Platform>(platform).map(drop))
}
