//! The device.

use std::ffi::c_void;

use opencl_sys::*;

use super::info::{Info, answer};
use super::{platform, status, store};
use crate::memory::BASE_ALIGNMENT;
use crate::object::{Ref, find};
use crate::platform::{DEVICE, Device, PLATFORM};
use crate::{Result, require};

/// What the device owns to. A kernel with no barrier takes larger groups too.
pub const GROUP_SIZE: usize = 1 << 16;
/// The least that OpenCL allows. A kernel gets what it declares, and each `__local` argument 16 KiB.
const LOCAL_BYTES: u64 = 32 << 10;
pub const QUEUE_PROPERTIES: cl_command_queue_properties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
const FLOATS: cl_device_fp_config = CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_FMA;
const CL_DEVICE_CORE_TEMPERATURE_INTELFPGA: cl_device_info = 0x40f3;

pub fn of_type(wanted: cl_device_type) -> Result<Ref<Device>> {
    let known = (CL_DEVICE_TYPE_CUSTOM << 1) - 1;
    require(
        wanted == CL_DEVICE_TYPE_ALL || wanted & known != 0 && wanted & !known == 0,
        CL_INVALID_DEVICE_TYPE,
    )?;
    DEVICE
        .clone()
        .filter(|_| wanted & (CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_ACCELERATOR) != 0)
        .ok_or(CL_DEVICE_NOT_FOUND)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetDeviceIDs(
    platform: cl_platform_id,
    wanted: cl_device_type,
    room: cl_uint,
    into: *mut cl_device_id,
    count: *mut cl_uint,
) -> cl_int {
    status(|| {
        platform::check(platform)?;
        require(if into.is_null() { !count.is_null() } else { room > 0 }, CL_INVALID_VALUE)?;
        let device = of_type(wanted);
        store(count, device.is_ok().into());
        store(into, device?.handle());
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clRetainDevice(device: cl_device_id) -> cl_int {
    status(|| find::<Device>(device).map(drop))
}

#[unsafe(no_mangle)]
pub extern "C" fn clReleaseDevice(device: cl_device_id) -> cl_int {
    clRetainDevice(device)
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateSubDevices(
    device: cl_device_id,
    _: *const cl_device_partition_property,
    _: cl_uint,
    _: *mut cl_device_id,
    _: *mut cl_uint,
) -> cl_int {
    status(|| find::<Device>(device).and(Err(CL_INVALID_VALUE)))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetDeviceInfo(
    device: cl_device_id,
    name: cl_device_info,
    room: usize,
    into: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer(room, into, size, || {
        let device = find::<Device>(device)?;
        words(&device, name).map(Info::text).or_else(|| number(&device, name)).ok_or(CL_INVALID_VALUE)
    })
}

fn words(device: &Device, name: cl_device_info) -> Option<String> {
    Some(match name {
        CL_DEVICE_NAME => {
            format!(
                "{} : weir {}",
                device.target.board.name,
                if device.emulates { "emulator" } else { "RTL simulation" }
            )
        }
        CL_DEVICE_VENDOR => "weir".into(),
        CL_DRIVER_VERSION => env!("CARGO_PKG_VERSION").into(),
        CL_DEVICE_PROFILE => "FULL_PROFILE".into(),
        CL_DEVICE_VERSION => platform::VERSION.into(),
        CL_DEVICE_OPENCL_C_VERSION => "OpenCL C 1.2 ".into(),
        CL_DEVICE_EXTENSIONS => weir_frontend::EXTENSIONS.join(" ") + " cl_intel_channels cl_khr_icd",
        CL_DEVICE_BUILT_IN_KERNELS => String::new(),
        _ => return None,
    })
}

fn number(device: &Device, name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_TYPE => Info::ulong(CL_DEVICE_TYPE_ACCELERATOR),
        CL_DEVICE_PLATFORM => Info::of(PLATFORM.handle()),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => Info::uint(device.target.clock_mhz),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => Info::uint(3),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => Info::size(GROUP_SIZE),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => Info::list(&[GROUP_SIZE; 3]),
        CL_DEVICE_ADDRESS_BITS => Info::uint(64),
        CL_DEVICE_GLOBAL_MEM_SIZE => Info::ulong(device.memory_bytes()),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE | CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => {
            Info::ulong(device.max_buffer_bytes())
        }
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => Info::uint(device.target.board.memory.banks[0].beat_bytes()),
        CL_DEVICE_LOCAL_MEM_TYPE => Info::uint(CL_LOCAL),
        CL_DEVICE_LOCAL_MEM_SIZE => Info::ulong(LOCAL_BYTES),
        CL_DEVICE_MAX_PARAMETER_SIZE => Info::size(1024),
        CL_DEVICE_MAX_CONSTANT_ARGS => Info::uint(128),
        CL_DEVICE_PRINTF_BUFFER_SIZE => Info::size(1 << 20),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => Info::uint(8 * BASE_ALIGNMENT as u32),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => Info::uint(BASE_ALIGNMENT as u32),
        CL_DEVICE_SINGLE_FP_CONFIG => Info::ulong(FLOATS | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
        CL_DEVICE_DOUBLE_FP_CONFIG | CL_DEVICE_HALF_FP_CONFIG => Info::ulong(FLOATS | CL_FP_DENORM),
        CL_DEVICE_EXECUTION_CAPABILITIES => Info::ulong(CL_EXEC_KERNEL),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => Info::ulong(QUEUE_PROPERTIES),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => Info::size(1),
        CL_DEVICE_MAX_COMPUTE_UNITS
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF
        | CL_DEVICE_ENDIAN_LITTLE
        | CL_DEVICE_AVAILABLE
        | CL_DEVICE_COMPILER_AVAILABLE
        | CL_DEVICE_LINKER_AVAILABLE
        | CL_DEVICE_PREFERRED_INTEROP_USER_SYNC
        | CL_DEVICE_REFERENCE_COUNT => Info::uint(1),
        CL_DEVICE_VENDOR_ID
        | CL_DEVICE_IMAGE_SUPPORT
        | CL_DEVICE_MAX_READ_IMAGE_ARGS
        | CL_DEVICE_MAX_WRITE_IMAGE_ARGS
        | CL_DEVICE_MAX_SAMPLERS
        | CL_DEVICE_GLOBAL_MEM_CACHE_TYPE
        | CL_DEVICE_ERROR_CORRECTION_SUPPORT
        | CL_DEVICE_HOST_UNIFIED_MEMORY
        | CL_DEVICE_PARTITION_MAX_SUB_DEVICES
        | CL_DEVICE_CORE_TEMPERATURE_INTELFPGA => Info::uint(0),
        CL_DEVICE_IMAGE2D_MAX_WIDTH..=CL_DEVICE_IMAGE3D_MAX_DEPTH
        | CL_DEVICE_IMAGE_MAX_BUFFER_SIZE
        | CL_DEVICE_IMAGE_MAX_ARRAY_SIZE
        | CL_DEVICE_PARENT_DEVICE
        | CL_DEVICE_PARTITION_PROPERTIES
        | CL_DEVICE_PARTITION_TYPE => Info::size(0),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE | CL_DEVICE_PARTITION_AFFINITY_DOMAIN => Info::ulong(0),
        _ => return None,
    })
}
