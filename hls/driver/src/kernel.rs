//! A kernel of a program, and the arguments that are set for its next launch.

use std::sync::{Arc, Mutex, Weak};

use opencl_sys::*;
use weir_ir::{Param, ParamKind, Space};

use crate::memory::Mem;
use crate::object::{Handle, Kind, Object, Ref, find};
use crate::program::{Image, Program};
use crate::{Result, lock, require};

pub struct Kernel {
    pub program: Ref<Program>,
    pub image: Arc<Image>,
    pub index: usize,
    settings: Mutex<Vec<Option<Setting>>>,
    _counted: Arc<()>,
}

/// A kernel does not keep its buffers alive, but a launch does.
enum Setting {
    Buffer(Weak<Object<Mem>>),
    Value(Argument),
}

#[derive(Clone)]
pub enum Argument {
    Buffer(Ref<Mem>),
    Local(u64),
    Bytes(Vec<u8>),
}

impl Kind for Kernel {
    const INVALID: cl_int = CL_INVALID_KERNEL;
}

impl Kernel {
    pub fn new(program: &Ref<Program>, image: &Arc<Image>, index: usize) -> Ref<Self> {
        let settings =
            Mutex::new(image.binary.program.kernels[index].source_params().iter().map(|_| None).collect());
        Object::new(Self {
            program: program.clone(),
            image: image.clone(),
            index,
            settings,
            _counted: program.kernels.clone(),
        })
    }

    pub fn code(&self) -> &weir_ir::Kernel {
        &self.image.binary.program.kernels[self.index]
    }

    pub fn param(&self, index: cl_uint) -> Result<&Param> {
        self.code().source_params().get(index as usize).ok_or(CL_INVALID_ARG_INDEX)
    }

    /// `value` reads the host's bytes, and is called only once their size is known to be right.
    pub fn set(&self, index: cl_uint, size: usize, value: Option<impl FnOnce() -> Vec<u8>>) -> Result {
        let param = self.param(index)?;
        let setting = match (&param.kind, value) {
            (ParamKind::Local { .. }, Some(_)) => return Err(CL_INVALID_ARG_VALUE),
            (ParamKind::Local { .. }, None) if size == 0 => return Err(CL_INVALID_ARG_SIZE),
            (&ParamKind::Local { bytes }, None) if size as u64 > bytes => {
                let (name, kernel) = (&param.name, &self.code().name);
                let cause = format!(
                    "`{name}` of `{kernel}` has room for {bytes} bytes, not {size}; local_mem_size sets that"
                );
                self.program.context.report(cause);
                return Err(CL_INVALID_ARG_SIZE);
            }
            (ParamKind::Local { .. }, None) => Setting::Value(Argument::Local(size as u64)),
            (ParamKind::Number { .. } | ParamKind::Bytes(_), None) => return Err(CL_INVALID_ARG_VALUE),
            _ if size != param.bytes() as usize => return Err(CL_INVALID_ARG_SIZE),
            (ParamKind::Buffer { .. }, Some(value)) => self.buffer(value())?,
            (_, value) => Setting::Value(Argument::Bytes(value.map_or(vec![0; size], |value| value()))),
        };
        lock(&self.settings)[index as usize] = Some(setting);
        Ok(())
    }

    fn buffer(&self, bytes: Vec<u8>) -> Result<Setting> {
        let handle = usize::from_ne_bytes(bytes[..].try_into().map_err(|_| CL_INVALID_ARG_SIZE)?);
        if handle == 0 {
            return Ok(Setting::Value(Argument::Bytes(bytes)));
        }
        let buffer = find::<Mem>(handle as Handle)?;
        require(Arc::ptr_eq(&buffer.context, &self.program.context), CL_INVALID_MEM_OBJECT)?;
        Ok(Setting::Buffer(Arc::downgrade(&buffer)))
    }

    pub fn arguments(&self) -> Result<Vec<Argument>> {
        let argument = |setting: &Option<Setting>| match setting.as_ref()? {
            Setting::Buffer(buffer) => buffer.upgrade().map(Argument::Buffer),
            Setting::Value(value) => Some(value.clone()),
        };
        lock(&self.settings).iter().map(argument).collect::<Option<_>>().ok_or(CL_INVALID_KERNEL_ARGS)
    }

    pub fn bytes_in(&self, space: Space) -> u64 {
        self.code().memories.values().filter(|memory| memory.space == space).map(|memory| memory.bytes).sum()
    }

    pub fn local_bytes(&self) -> u64 {
        let settings = lock(&self.settings);
        let params = self.code().params.iter().zip(&*settings);
        // The memory of each `__local` argument is among the kernel's, at its full size.
        let unused = params.map(|(param, setting)| match (&param.kind, setting) {
            (ParamKind::Local { bytes }, Some(Setting::Value(Argument::Local(used)))) => bytes - used,
            (ParamKind::Local { bytes }, _) => *bytes,
            _ => 0,
        });
        self.bytes_in(Space::Local).saturating_sub(unused.sum())
    }
}
