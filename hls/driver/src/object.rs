//! What a handle points to. Each handle is looked up before use, so a stale one is only an error.

use std::any::Any;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ops::Deref;
use std::sync::{Arc, Mutex, Weak};

use opencl_sys::cl_icd::_cl_icd_dispatch;
use opencl_sys::{cl_int, cl_uint};

use crate::api::DISPATCH;
use crate::{Result, lock};

pub type Handle = *mut c_void;
pub type Ref<T> = Arc<Object<T>>;

pub trait Kind: Send + Sync + 'static {
    /// The error for a handle that is not one of these.
    const INVALID: cl_int;
}

#[repr(C)]
pub struct Object<T> {
    /// The ICD loader reads this.
    dispatch: &'static _cl_icd_dispatch,
    inner: T,
}

struct Entry {
    object: Weak<dyn Any + Send + Sync>,
    /// One for each reference that the host holds.
    retained: Vec<Arc<dyn Any + Send + Sync>>,
}

static LIVING: Mutex<BTreeMap<usize, Entry>> = Mutex::new(BTreeMap::new());

impl<T: Kind> Object<T> {
    pub fn new(inner: T) -> Ref<T> {
        let object = Arc::new(Self { dispatch: &DISPATCH, inner });
        let entry = Entry { object: Arc::downgrade(&object) as _, retained: Vec::new() };
        lock(&LIVING).insert(object.handle().addr(), entry);
        object
    }

    pub fn handle(&self) -> Handle {
        std::ptr::from_ref(self).cast_mut().cast()
    }

    /// Gives the host a reference.
    pub fn retain(self: &Arc<Self>) -> Handle {
        lock(&LIVING).entry(self.handle().addr()).and_modify(|entry| entry.retained.push(self.clone()));
        self.handle()
    }

    pub fn reference_count(&self) -> cl_uint {
        lock(&LIVING).get(&self.handle().addr()).map_or(0, |entry| entry.retained.len() as cl_uint)
    }
}

pub fn find<T: Kind>(handle: Handle) -> Result<Ref<T>> {
    let object = lock(&LIVING).get(&handle.addr()).and_then(|entry| entry.object.upgrade());
    object.and_then(|object| object.downcast().ok()).ok_or(T::INVALID)
}

pub fn retain<T: Kind>(handle: Handle) -> Result {
    find::<T>(handle)?.retain();
    Ok(())
}

pub fn release<T: Kind>(handle: Handle) -> Result {
    // This keeps the object from being dropped under the lock.
    let _object = find::<T>(handle)?;
    let reference = lock(&LIVING).get_mut(&handle.addr()).and_then(|entry| entry.retained.pop());
    reference.map(drop).ok_or(T::INVALID)
}

impl<T> Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.inner
    }
}

impl<T> Drop for Object<T> {
    fn drop(&mut self) {
        lock(&LIVING).remove(&std::ptr::from_ref(self).addr());
    }
}

/// A pointer of the host's, which any thread may hand back to it.
#[derive(Clone, Copy)]
pub struct Pointer(Handle);

// SAFETY: OpenCL leaves it to the host to make what it points to safe for the driver's thread.
unsafe impl Send for Pointer {}
// SAFETY: as above.
unsafe impl Sync for Pointer {}

impl Pointer {
    pub fn new<T>(pointer: *const T) -> Self {
        Self(pointer.cast_mut().cast())
    }

    pub fn get<T>(self) -> *mut T {
        self.0.cast()
    }
}
