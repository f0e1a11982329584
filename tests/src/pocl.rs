//! Runs a job on PoCL, which has the whole built-in library but compiles slowly.

use std::error::Error;
use std::fs;
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device};
use opencl3::error_codes::ClError;
use opencl3::kernel::{Kernel, set_kernel_arg};
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR, ClMem};
use opencl3::platform::get_platforms;
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;
use weir_ir::ParamKind;
use weir_job::Argument;

use crate::{Contents, Trial};

/// The launches run in the order in which they stand.
pub fn run(trial: &Trial, source: &Path) -> Result<Contents, Box<dyn Error>> {
    run_on("Portable Computing Language", trial, source).map(|(contents, _)| contents)
}

/// On the platform of that name. Also gives the time that it took once the program was built.
pub fn run_on(name: &str, trial: &Trial, source: &Path) -> Result<(Contents, Duration), Box<dyn Error>> {
    // The loader finds no platform for one thread while another has it search.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    let platforms = get_platforms()?;
    let platform = platforms.iter().find(|platform| platform.name().is_ok_and(|own| own == name));
    let devices =
        platform.ok_or(format!("the platform {name} is not installed"))?.get_devices(CL_DEVICE_TYPE_ALL)?;
    let context = Context::from_device(&Device::new(devices[0]))?;
    let queue = CommandQueue::create_default_with_properties(&context, 0, 0)?;
    let source = format!("#pragma OPENCL FP_CONTRACT OFF\n{}", fs::read_to_string(source)?);
    let options = trial.settings.options.flags.join(" ");
    let program = Program::create_and_build_from_source(&context, &source, &format!("-w {options}"))?;
    let mut contents = trial.contents();
    let started = Instant::now();
    // SAFETY: each pointer comes with its length, and outlives the call that takes it.
    unsafe {
        let create = |bytes: &mut Vec<u8>| {
            Buffer::<u8>::create(&context, CL_MEM_COPY_HOST_PTR, bytes.len(), bytes.as_mut_ptr().cast())
        };
        let buffers = contents.iter_mut().map(create).collect::<Result<Vec<_>, _>>()?;
        for step in &trial.plan.steps {
            let declared = &trial.loaded.program.kernels[step.kernel];
            let kernel = Kernel::create(&program, &declared.name)?;
            for ((index, argument), param) in (0..).zip(&step.arguments).zip(&declared.params) {
                match (argument, &param.kind) {
                    (&Argument::Buffer { index: buffer, offset: 0 }, _) => {
                        kernel.set_arg(index, &buffers[buffer].get())?
                    }
                    (Argument::Buffer { .. }, _) => return Err("a buffer has an offset".into()),
                    (Argument::Bytes(size), ParamKind::Local { .. }) => {
                        kernel.set_arg_local_buffer(index, usize::from_le_bytes(size[..].try_into()?))?;
                    }
                    (Argument::Bytes(bytes), _) => {
                        set_kernel_arg(kernel.get(), index, bytes.len(), bytes.as_ptr().cast())
                            .map_err(ClError)?;
                    }
                }
            }
            let range = step.range;
            let [offset, global, local] =
                [range.offset, range.global.map(u64::from), range.local.map(u64::from)]
                    .map(|sizes| sizes.map(|size| size as usize));
            let (offset, global, local) = (offset.as_ptr(), global.as_ptr(), local.as_ptr());
            queue.enqueue_nd_range_kernel(kernel.get(), range.dimensions, offset, global, local, &[])?;
        }
        for (buffer, bytes) in buffers.iter().zip(&mut contents) {
            queue.enqueue_read_buffer(buffer, CL_BLOCKING, 0, bytes, &[])?;
        }
    }
    Ok((contents, started.elapsed()))
}
