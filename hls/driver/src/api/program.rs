//! Programs.

use std::ffi::{CStr, c_char, c_void};
use std::sync::Arc;

use opencl_sys::*;

use super::info::{Info, answer};
use super::{counted, create, list, status, store, text};
use crate::compiler::{self, Unit};
use crate::context::Context;
use crate::object::{Object, Ref, find};
use crate::platform::Device;
use crate::program::{Image, Product, Program};
use crate::{Result, lock, require};

type Notify = Option<unsafe extern "C" fn(cl_program, *mut c_void)>;

counted!(Program, clRetainProgram, clReleaseProgram);

/// What building, compiling and linking are all given.
struct Order {
    options: String,
    notify: Notify,
    user_data: *mut c_void,
}

impl Order {
    unsafe fn new(
        count: cl_uint,
        devices: *const cl_device_id,
        options: *const c_char,
        notify: Notify,
        user_data: *mut c_void,
    ) -> Result<Self> {
        check_devices(count, devices)?;
        require(notify.is_some() || user_data.is_null(), CL_INVALID_VALUE)?;
        Ok(Self { options: text(options).unwrap_or_default(), notify, user_data })
    }

    /// The program's source, under these options.
    fn unit(&self, program: &Program, bad_options: cl_int) -> Result<Unit> {
        require(Arc::strong_count(&program.kernels) == 1, CL_INVALID_OPERATION)?;
        let source = program.source.clone().ok_or(CL_INVALID_OPERATION)?;
        let flags = compiler::parse_options(&self.options).map_err(|cause| {
            program.record(self.options.clone(), (None, cause));
            bad_options
        })?;
        Ok(Unit { source, flags, headers: Vec::new() })
    }

    unsafe fn finish(self, program: &Ref<Program>, outcome: compiler::Outcome, failure: cl_int) -> Result {
        let worked = program.record(self.options, outcome);
        self.notify.inspect(|notify| notify(program.handle(), self.user_data));
        require(worked, failure)
    }
}

unsafe fn check_devices(count: cl_uint, devices: *const cl_device_id) -> Result {
    list(devices, count, CL_INVALID_VALUE)?.iter().try_for_each(|&device| find::<Device>(device).map(drop))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateProgramWithSource(
    context: cl_context,
    count: cl_uint,
    strings: *mut *const c_char,
    lengths: *const usize,
    error: *mut cl_int,
) -> cl_program {
    create(error, || {
        let (context, strings) = (find::<Context>(context)?, list(strings, count, CL_INVALID_VALUE)?);
        require(count > 0 && !strings.contains(&std::ptr::null()), CL_INVALID_VALUE)?;
        let parts = strings.iter().enumerate().flat_map(|(index, &start)| {
            match lengths.as_ref().map(|_| *lengths.add(index)) {
                None | Some(0) => CStr::from_ptr(start).to_bytes(),
                Some(length) => std::slice::from_raw_parts(start.cast(), length),
            }
        });
        // Hosts often count the final zero in.
        let source = parts.copied().filter(|&byte| byte != 0).collect();
        Ok(Object::new(Program::new(context, Some(source), Product::Nothing)).retain())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateProgramWithBinary(
    context: cl_context,
    count: cl_uint,
    devices: *const cl_device_id,
    lengths: *const usize,
    binaries: *mut *const u8,
    statuses: *mut cl_int,
    error: *mut cl_int,
) -> cl_program {
    create(error, || {
        let context = find::<Context>(context)?;
        check_devices(count, devices)?;
        let given =
            list(binaries, count, CL_INVALID_VALUE)?.iter().zip(list(lengths, count, CL_INVALID_VALUE)?);
        let mut image = Err(CL_INVALID_VALUE);
        for (index, (&start, &length)) in given.enumerate() {
            image = require(!start.is_null() && length > 0, CL_INVALID_VALUE).and_then(|()| {
                let image = Image::load(std::slice::from_raw_parts(start, length).to_vec());
                image
                    .map_err(|cause| context.report(format!("cannot load the program: {cause}")))
                    .or(Err(CL_INVALID_BINARY))
            });
            if !statuses.is_null() {
                store(statuses.add(index), image.as_ref().err().copied().unwrap_or(CL_SUCCESS));
            }
        }
        // As under aoc's runtime, its kernels can be made with no build.
        Ok(Object::new(Program::new(context, None, Product::Executable(image?))).retain())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateProgramWithBuiltInKernels(
    context: cl_context,
    _: cl_uint,
    _: *const cl_device_id,
    _: *const c_char,
    error: *mut cl_int,
) -> cl_program {
    create(error, || find::<Context>(context).and(Err(CL_INVALID_VALUE)))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clBuildProgram(
    program: cl_program,
    count: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    notify: Notify,
    user_data: *mut c_void,
) -> cl_int {
    status(|| {
        let (program, order) =
            (find::<Program>(program)?, Order::new(count, devices, options, notify, user_data)?);
        let outcome = match program.image() {
            Ok(image) if program.source.is_none() => (Some(Product::Executable(image)), String::new()),
            _ => compiler::build(&program.context.device, &[order.unit(&program, CL_INVALID_BUILD_OPTIONS)?]),
        };
        order.finish(&program, outcome, CL_BUILD_PROGRAM_FAILURE)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCompileProgram(
    program: cl_program,
    count: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    header_count: cl_uint,
    headers: *const cl_program,
    names: *mut *const c_char,
    notify: Notify,
    user_data: *mut c_void,
) -> cl_int {
    status(|| {
        let (program, order) =
            (find::<Program>(program)?, Order::new(count, devices, options, notify, user_data)?);
        let headers = list(headers, header_count, CL_INVALID_VALUE)?.iter().zip(list(
            names,
            header_count,
            CL_INVALID_VALUE,
        )?);
        let mut unit = order.unit(&program, CL_INVALID_COMPILER_OPTIONS)?;
        for (&header, &name) in headers {
            let source = find::<Program>(header)?.source.clone().ok_or(CL_INVALID_OPERATION)?;
            unit.headers.push((text(name).ok_or(CL_INVALID_VALUE)?.into(), source));
        }
        order.finish(&program, compiler::check(&program.context.device, unit), CL_COMPILE_PROGRAM_FAILURE)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clLinkProgram(
    context: cl_context,
    count: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    input_count: cl_uint,
    inputs: *const cl_program,
    notify: Notify,
    user_data: *mut c_void,
    error: *mut cl_int,
) -> cl_program {
    let mut linked = std::ptr::null_mut();
    let outcome = status(|| {
        let (context, order) =
            (find::<Context>(context)?, Order::new(count, devices, options, notify, user_data)?);
        let mut units = Vec::new();
        for &input in list(inputs, input_count, CL_INVALID_VALUE)? {
            match &lock(&find::<Program>(input)?.build).product {
                Product::Object(unit) => units.push(unit.clone()),
                Product::Library(more) => units.extend_from_slice(more),
                Product::Nothing | Product::Executable(_) => return Err(CL_INVALID_OPERATION),
            }
        }
        let rest = order.options.replace("-create-library", "").replace("-enable-link-options", "");
        let flags = compiler::parse_options(&rest).or(Err(CL_INVALID_LINKER_OPTIONS))?;
        units.first_mut().ok_or(CL_INVALID_VALUE)?.flags.extend(flags);
        let outcome = match order.options.contains("-create-library") {
            true => (Some(Product::Library(units)), String::new()),
            false => compiler::build(&context.device, &units),
        };
        // A link that fails gives a program too, for its log.
        let program = Object::new(Program::new(context, None, Product::Nothing));
        linked = program.retain();
        order.finish(&program, outcome, CL_LINK_PROGRAM_FAILURE)
    });
    store(error, outcome);
    linked
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetProgramInfo(
    program: cl_program,
    name: cl_program_info,
    room: usize,
    into: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer(room, into, size, || {
        let program = find::<Program>(program)?;
        let image = program.image();
        let bytes = image.as_ref().map_or(&[][..], |image| &image.bytes);
        Ok(match name {
            CL_PROGRAM_REFERENCE_COUNT => Info::uint(program.reference_count()),
            CL_PROGRAM_CONTEXT => Info::of(program.context.handle()),
            CL_PROGRAM_NUM_DEVICES => Info::uint(1),
            CL_PROGRAM_DEVICES => Info::of(program.context.device.handle()),
            CL_PROGRAM_SOURCE => Info::text(program.source.as_deref().unwrap_or_default()),
            CL_PROGRAM_BINARY_SIZES => Info::size(bytes.len()),
            CL_PROGRAM_BINARIES => {
                let target = into
                    .cast::<*mut u8>()
                    .as_ref()
                    .filter(|_| room >= size_of::<usize>())
                    .copied()
                    .unwrap_or_default();
                if !target.is_null() {
                    target.copy_from(bytes.as_ptr(), bytes.len());
                }
                Info::of(target)
            }
            CL_PROGRAM_NUM_KERNELS => Info::size(image?.launchable().count()),
            CL_PROGRAM_KERNEL_NAMES => {
                Info::text(image?.launchable().map(|(_, name)| name).collect::<Vec<_>>().join(";"))
            }
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetProgramBuildInfo(
    program: cl_program,
    device: cl_device_id,
    name: cl_program_build_info,
    room: usize,
    into: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer(room, into, size, || {
        let (program, _) = (find::<Program>(program)?, find::<Device>(device)?);
        let build = lock(&program.build);
        Ok(match name {
            CL_PROGRAM_BUILD_STATUS => Info::of(build.status),
            CL_PROGRAM_BUILD_OPTIONS => Info::text(&build.options),
            CL_PROGRAM_BUILD_LOG => Info::text(&build.log),
            CL_PROGRAM_BINARY_TYPE => Info::uint(match build.product {
                Product::Nothing => CL_PROGRAM_BINARY_TYPE_NONE,
                Product::Object(_) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
                Product::Library(_) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
                Product::Executable(_) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
            }),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}
