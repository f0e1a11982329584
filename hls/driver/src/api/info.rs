//! The answers of the `clGet...Info` functions.

use std::ffi::c_void;

use opencl_sys::*;

use super::{status, store};
use crate::{Result, require};

pub struct Info(Vec<u8>);

impl Info {
    /// Of a type with no padding.
    pub fn of<T: Copy>(value: T) -> Self {
        Self::list(&[value])
    }

    pub fn list<T: Copy>(values: &[T]) -> Self {
        // SAFETY: numbers and pointers are plain bytes.
        Self(unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }.to_vec())
    }

    pub fn text(text: impl AsRef<[u8]>) -> Self {
        Self([text.as_ref(), &[0]].concat())
    }

    pub fn uint(value: cl_uint) -> Self {
        Self::of(value)
    }

    pub fn ulong(value: cl_ulong) -> Self {
        Self::of(value)
    }

    pub fn size(value: usize) -> Self {
        Self::of(value)
    }
}

pub unsafe fn answer(
    room: usize,
    into: *mut c_void,
    size: *mut usize,
    find: impl FnOnce() -> Result<Info>,
) -> cl_int {
    status(|| {
        let Info(bytes) = find()?;
        if !into.is_null() {
            require(room >= bytes.len(), CL_INVALID_VALUE)?;
            into.cast::<u8>().copy_from(bytes.as_ptr(), bytes.len());
        }
        store(size, bytes.len());
        Ok(())
    })
}
