//! Buffers. Their bytes stay in the host's memory, and each program's board is lent them.

use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex};

use opencl_sys::*;

use crate::context::Context;
use crate::object::{Kind, Pointer, Ref};
use crate::{Result, lock, require};

/// In bytes: the size of the largest type.
pub const BASE_ALIGNMENT: usize = 128;
/// `CL_CHANNEL_n_INTELFPGA` is n in these bits.
pub const BANK_FLAGS: cl_mem_flags = 7 << 16;

pub struct Mem {
    pub context: Ref<Context>,
    pub flags: cl_mem_flags,
    pub storage: Arc<Storage>,
    /// Of a sub-buffer.
    pub parent: Option<Ref<Mem>>,
    pub offset: usize,
    pub size: usize,
    /// The addresses that are mapped.
    pub maps: Mutex<Vec<usize>>,
    pub destructors: Mutex<Vec<Destructor>>,
}

pub struct Destructor {
    pub function: unsafe extern "C" fn(cl_mem, *mut c_void),
    pub arguments: [Pointer; 2],
}

pub struct Storage {
    start: Pointer,
    size: usize,
    /// Otherwise it is the host's.
    owned: bool,
}

impl Kind for Mem {
    const INVALID: cl_int = CL_INVALID_MEM_OBJECT;
}

impl Mem {
    pub fn whole(context: Ref<Context>, flags: cl_mem_flags, storage: Arc<Storage>) -> Self {
        let (maps, destructors) = Default::default();
        Self { context, flags, parent: None, offset: 0, size: storage.size, storage, maps, destructors }
    }

    /// A bank that the board lacks wraps round, so that a host for a larger board still runs.
    pub fn bank_in(&self, layout: &weir_boards::GlobalMemory) -> Option<usize> {
        let number = (self.flags & BANK_FLAGS) >> BANK_FLAGS.trailing_zeros();
        Some((number as usize).checked_sub(1)? % layout.banks.len())
    }

    /// The start of so many bytes, if the buffer holds them.
    pub fn at(&self, offset: usize, size: usize) -> Result<Pointer> {
        require(size > 0 && offset.checked_add(size).is_some_and(|end| end <= self.size), CL_INVALID_VALUE)?;
        Ok(Pointer::new(self.storage.start.get::<u8>().wrapping_add(self.offset + offset)))
    }

    pub fn allow_host(&self, reads: bool, writes: bool) -> Result {
        let against_reads = if reads { CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS } else { 0 };
        let against_writes = if writes { CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS } else { 0 };
        require(self.flags & (against_reads | against_writes) == 0, CL_INVALID_OPERATION)
    }
}

impl Drop for Mem {
    fn drop(&mut self) {
        for Destructor { function, arguments: [buffer, user_data] } in lock(&self.destructors).drain(..).rev()
        {
            // SAFETY: the host gave the function for this.
            unsafe { function(buffer.get(), user_data.get()) }
        }
    }
}

impl Storage {
    /// Whole pages of zeros, which cost nothing until they are used.
    pub fn zeros(size: usize) -> Result<Self> {
        let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: this asks for new memory.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), size, access, kind, -1, 0) };
        require(start != libc::MAP_FAILED, CL_MEM_OBJECT_ALLOCATION_FAILURE)?;
        Ok(Self { start: Pointer::new(start), size, owned: true })
    }

    pub fn of_host(start: *mut c_void, size: usize) -> Self {
        Self { start: Pointer::new(start), size, owned: false }
    }

    pub fn bytes(&self) -> NonNull<[u8]> {
        NonNull::slice_from_raw_parts(
            NonNull::new(self.start.get()).expect("storage is somewhere"),
            self.size,
        )
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        if self.owned {
            // SAFETY: `zeros` mapped it, and nothing else holds it.
            unsafe { libc::munmap(self.start.get(), self.size) };
        }
    }
}
