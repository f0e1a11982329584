//! The table through which an ICD loader calls.

use std::ffi::c_void;
use std::mem::transmute;
use std::sync::LazyLock;

use opencl_sys::cl_icd::_cl_icd_dispatch;
use opencl_sys::{CL_INVALID_OPERATION, cl_int};

const SLOTS: usize = size_of::<_cl_icd_dispatch>() / size_of::<usize>();

pub static DISPATCH: LazyLock<_cl_icd_dispatch> = LazyLock::new(table);

/// These two stand for the functions of other versions and extensions. In C's calling convention,
/// a function may ignore its arguments.
extern "C" fn invalid_operation() -> cl_int {
    CL_INVALID_OPERATION
}

extern "C" fn null() -> *mut c_void {
    std::ptr::null_mut()
}

fn table() -> _cl_icd_dispatch {
    // SAFETY: each slot is a function pointer.
    let mut table: _cl_icd_dispatch = unsafe { transmute([invalid_operation as *const (); SLOTS]) };
    macro_rules! give_null {
        ($($name:ident),*) => {
            // SAFETY: as above.
            $(unsafe { (&raw mut table.$name).cast::<*const ()>().write(null as *const ()) };)*
        };
    }
    give_null! {
        clEnqueueMapImage, clCreateFromGLBuffer, clCreateFromGLTexture, clCreateFromGLTexture2D,
        clCreateFromGLTexture3D, clCreateFromGLRenderbuffer, clCreateEventFromGLsyncKHR, clCreateFromEGLImageKHR,
        clCreateEventFromEGLSyncKHR, clCreatePipe, clSVMAlloc, clCreateSamplerWithProperties, clCloneKernel,
        clCreateProgramWithIL, clCreateBufferWithProperties, clCreateImageWithProperties
    }
    macro_rules! fill {
        ($($module:ident: $($name:ident),*;)*) => { $($(table.$name = Some(super::$module::$name);)*)* };
    }
    fill! {
        buffer: clCreateBuffer, clCreateSubBuffer, clGetMemObjectInfo, clReleaseMemObject,
            clRetainMemObject, clSetMemObjectDestructorCallback;
        context: clCreateCommandQueue, clCreateCommandQueueWithProperties, clCreateContext,
            clCreateContextFromType, clGetCommandQueueInfo, clGetContextInfo, clReleaseCommandQueue,
            clReleaseContext, clRetainCommandQueue, clRetainContext;
        device: clCreateSubDevices, clGetDeviceIDs, clGetDeviceInfo, clReleaseDevice, clRetainDevice;
        enqueue: clEnqueueBarrier, clEnqueueBarrierWithWaitList, clEnqueueMarker,
            clEnqueueMarkerWithWaitList, clEnqueueMigrateMemObjects, clEnqueueWaitForEvents, clFinish,
            clFlush;
        event: clCreateUserEvent, clGetEventInfo, clGetEventProfilingInfo, clReleaseEvent, clRetainEvent,
            clSetEventCallback, clSetUserEventStatus, clWaitForEvents;
        images: clCreateImage, clCreateImage2D, clCreateImage3D, clCreateSampler,
            clGetSupportedImageFormats;
        kernel: clCreateKernel, clCreateKernelsInProgram, clEnqueueNDRangeKernel, clEnqueueTask,
            clGetKernelArgInfo, clGetKernelInfo, clGetKernelWorkGroupInfo, clReleaseKernel, clRetainKernel,
            clSetKernelArg;
        platform: clGetExtensionFunctionAddress, clGetExtensionFunctionAddressForPlatform, clGetPlatformIDs,
            clGetPlatformInfo, clUnloadCompiler, clUnloadPlatformCompiler;
        program: clBuildProgram, clCompileProgram, clCreateProgramWithBinary,
            clCreateProgramWithBuiltInKernels, clCreateProgramWithSource, clGetProgramBuildInfo,
            clGetProgramInfo, clLinkProgram, clReleaseProgram, clRetainProgram;
        transfer: clEnqueueCopyBuffer, clEnqueueCopyBufferRect, clEnqueueFillBuffer, clEnqueueMapBuffer,
            clEnqueueReadBuffer, clEnqueueReadBufferRect, clEnqueueUnmapMemObject, clEnqueueWriteBuffer,
            clEnqueueWriteBufferRect;
    }
    table
}
