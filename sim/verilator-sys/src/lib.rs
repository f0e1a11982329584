//! Loads a Verilated model that was linked with [`SHIM`] into a shared library.

use std::ffi::{CStr, CString, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::NonNull;

use libloading::Library;

/// `runtime.h`, which the other two include.
pub const RUNTIME_HEADER: &str = include_str!("../cpp/runtime.h");
/// Verilator's runtime, which is the same for all models.
pub const RUNTIME: &str = include_str!("../cpp/runtime.cpp");
/// The functions that [`Model`] calls. It is compiled with each model.
pub const SHIM: &str = include_str!("../cpp/shim.cpp");

type New = unsafe extern "C" fn(*const c_char) -> *mut c_void;
type Delete = unsafe extern "C" fn(*mut c_void);
type FindPort = unsafe extern "C" fn(*mut c_void, *const c_char, *mut usize) -> *mut u8;
type Eval = unsafe extern "C" fn(*mut c_void, u64) -> *const c_char;

pub struct Model {
    instance: *mut c_void,
    delete: Delete,
    find_port: FindPort,
    eval: Eval,
    ports: Vec<NonNull<[u8]>>,
    libraries: Vec<Library>,
}

// SAFETY: the shim names the model's context to Verilator in each call, so no thread owns it.
unsafe impl Send for Model {}

/// A port of the model that gave it out.
#[derive(Clone, Copy, Debug)]
pub struct Port(usize);

impl Model {
    /// A model that was built to trace writes its waveform to `trace_file`.
    ///
    /// # Safety
    /// The library has to be one that was built from [`SHIM`].
    pub unsafe fn load(library: &Path, trace_file: &Path) -> Result<Self, String> {
        let trace_file =
            CString::new(trace_file.as_os_str().as_bytes()).map_err(|error| error.to_string())?;
        // SAFETY: the types are those of the shim's functions.
        let load = || unsafe {
            let library = Library::new(library)?;
            Ok(Self {
                delete: *library.get(b"model_delete")?,
                find_port: *library.get(b"model_port")?,
                eval: *library.get(b"model_eval")?,
                instance: library.get::<New>(b"model_new")?(trace_file.as_ptr()),
                ports: Vec::new(),
                libraries: vec![library],
            })
        };
        load().map_err(|error: libloading::Error| error.to_string())
    }

    /// Evaluates with another library's code from now on.
    ///
    /// # Safety
    /// It has to be built from the same C++ as the first.
    pub unsafe fn adopt(&mut self, library: &Path) -> Result<(), String> {
        // SAFETY: as in `load`.
        let library = unsafe { Library::new(library) }.map_err(|error| error.to_string())?;
        // SAFETY: as above.
        self.eval = *unsafe { library.get(b"model_eval") }.map_err(|error| error.to_string())?;
        self.libraries.push(library);
        Ok(())
    }

    pub fn port(&mut self, name: &str) -> Option<Port> {
        let (name, mut bytes) = (CString::new(name).ok()?, 0);
        // SAFETY: the instance lives as long as `self`.
        let start = unsafe { (self.find_port)(self.instance, name.as_ptr(), &mut bytes) };
        self.ports.push(NonNull::slice_from_raw_parts(NonNull::new(start)?, bytes));
        Some(Port(self.ports.len() - 1))
    }

    /// Little-endian, and padded with zeros to Verilator's word.
    #[inline]
    pub fn bytes(&self, port: Port) -> &[u8] {
        // SAFETY: the port lies in the instance, which changes only through `&mut self`.
        unsafe { self.ports[port.0].as_ref() }
    }

    #[inline]
    pub fn bytes_mut(&mut self, port: Port) -> &mut [u8] {
        // SAFETY: as in `bytes`.
        unsafe { self.ports[port.0].as_mut() }
    }

    /// The port's low 64 bits.
    #[inline]
    pub fn get(&self, port: Port) -> u64 {
        match *self.bytes(port) {
            [byte] => byte.into(),
            [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
            ref bytes => bytes.iter().take(8).rev().fold(0, |value, &byte| value << 8 | u64::from(byte)),
        }
    }

    /// The value has to fit the port.
    #[inline]
    pub fn set(&mut self, port: Port, value: u64) {
        match self.bytes_mut(port) {
            [byte] => *byte = value as u8,
            bytes => bytes.iter_mut().zip(value.to_le_bytes()).for_each(|(byte, new)| *byte = new),
        }
    }

    /// Lets the model answer its inputs. The time is for the waveform, and has to grow.
    #[inline]
    pub fn eval(&mut self, picoseconds: u64) -> Result<(), String> {
        // SAFETY: the instance lives as long as `self`, and holds the message.
        unsafe {
            let error = (self.eval)(self.instance, picoseconds);
            if error.is_null() { Ok(()) } else { Err(CStr::from_ptr(error).to_string_lossy().into_owned()) }
        }
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        // SAFETY: the library is still loaded, since fields are dropped after this.
        unsafe { (self.delete)(self.instance) }
    }
}
