//! OpenCL's functions. Each pointer is taken to be null or as the specification asks, which is
//! the one argument for all that is unsafe here.
#![allow(non_snake_case, unsafe_op_in_unsafe_fn, clippy::too_many_arguments, clippy::missing_safety_doc)]

mod buffer;
mod context;
mod device;
mod dispatch;
mod enqueue;
mod event;
mod images;
mod info;
mod kernel;
mod platform;
mod program;
mod transfer;

use std::ffi::{CStr, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

pub use dispatch::DISPATCH;
use opencl_sys::*;

use crate::object::Handle;
use crate::{Result, require};

fn guard<T>(call: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(call)).unwrap_or(Err(CL_OUT_OF_RESOURCES))
}

/// For a function that returns its status.
fn status(call: impl FnOnce() -> Result) -> cl_int {
    guard(call).err().unwrap_or(CL_SUCCESS)
}

/// For a function that returns a handle or an address.
unsafe fn create(error: *mut cl_int, call: impl FnOnce() -> Result<Handle>) -> Handle {
    let result = guard(call);
    store(error, result.err().unwrap_or(CL_SUCCESS));
    result.unwrap_or_default()
}

unsafe fn store<T>(place: *mut T, value: T) {
    if !place.is_null() {
        place.write_unaligned(value);
    }
}

/// A list that is given if and only if it is not empty.
unsafe fn list<'a, T>(start: *const T, count: cl_uint, error: cl_int) -> Result<&'a [T]> {
    require(start.is_null() == (count == 0), error)?;
    Ok(if count == 0 { &[] } else { std::slice::from_raw_parts(start, count as usize) })
}

unsafe fn text(start: *const c_char) -> Option<String> {
    (!start.is_null()).then(|| CStr::from_ptr(start).to_string_lossy().into_owned())
}

/// The pairs of a list that ends with a zero.
unsafe fn properties<T: Copy + Default + PartialEq>(start: *const T) -> Vec<[T; 2]> {
    let places = (0..).map(|pair| start.wrapping_add(2 * pair));
    places
        .take_while(|&key| !start.is_null() && *key != T::default())
        .map(|key| [*key, *key.add(1)])
        .collect()
}

/// Defines the `clRetain` and `clRelease` of a kind of object.
macro_rules! counted {
    ($kind:ty, $retain:ident, $release:ident) => {
        #[unsafe(no_mangle)]
        pub extern "C" fn $retain(handle: crate::object::Handle) -> cl_int {
            super::status(|| crate::object::retain::<$kind>(handle))
        }

        #[unsafe(no_mangle)]
        pub extern "C" fn $release(handle: crate::object::Handle) -> cl_int {
            super::status(|| crate::object::release::<$kind>(handle))
        }
    };
}
use counted;
