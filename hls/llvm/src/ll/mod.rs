//! The part of LLVM's C API that the importer needs, and all of its `unsafe`.
//!
//! Handles are plain pointers into the one [`Module`] of an import. None may outlive it, or be used
//! after its value is erased; LLVM runs in a process of its own because it checks neither.

mod build;
mod constant;
mod debug;
mod module;
mod types;
mod value;

use std::ffi::{CStr, c_char};

pub use build::Inserter;
pub use debug::Location;
pub use llvm_sys::{LLVMAtomicRMWBinOp as AtomicOp, LLVMIntPredicate as IntPredicate, LLVMOpcode as Opcode};
pub use module::Module;
pub use types::{Layout, Shape, Type};
pub use value::{Block, Kind, Val};

/// Copies a string that LLVM keeps, for a call that gives its length through a pointer.
fn borrowed<N: Default + TryInto<usize>>(get: impl FnOnce(&mut N) -> *const c_char) -> String {
    let mut length = N::default();
    let start = get(&mut length);
    match length.try_into() {
        Ok(length) if !start.is_null() => {
            String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(start.cast(), length) }).into_owned()
        }
        _ => String::new(),
    }
}

/// Takes over a message that LLVM allocated.
fn owned(message: *mut c_char) -> String {
    if message.is_null() {
        return String::new();
    }
    let text = unsafe { CStr::from_ptr(message) }.to_string_lossy().into_owned();
    unsafe { llvm_sys::core::LLVMDisposeMessage(message) };
    text
}

/// One of LLVM's linked lists, read out so that the caller may change it.
fn list<T>(first: *mut T, next: unsafe extern "C" fn(*mut T) -> *mut T) -> impl Iterator<Item = *mut T> {
    let present = |item: *mut T| (!item.is_null()).then_some(item);
    let items: Vec<_> =
        std::iter::successors(present(first), |&item| present(unsafe { next(item) })).collect();
    items.into_iter()
}
