//! Commands that move bytes. A plain read, write or copy is a rectangle of one row.

use std::ffi::c_void;

use opencl_sys::*;

use super::enqueue::Request;
use super::{create, status};
use crate::memory::Mem;
use crate::object::{Pointer, Ref};
use crate::scheduler::Work;
use crate::{Result, lock, require};

/// Bytes, rows and slices.
type Region = [usize; 3];

/// Where a region lies within a buffer or the host's memory.
#[derive(Clone, Copy)]
struct Layout {
    region: Region,
    offset: usize,
    row_pitch: usize,
    slice_pitch: usize,
    /// From its first byte to past its last.
    span: usize,
}

/// One end of a copy. It keeps its buffer alive.
struct Side {
    start: Pointer,
    layout: Layout,
    _buffer: Option<Ref<Mem>>,
}

impl Layout {
    fn row(offset: usize, size: usize) -> Self {
        Self { region: [size, 1, 1], offset, row_pitch: size, slice_pitch: size, span: size }
    }

    unsafe fn new(
        origin: *const usize,
        region: *const usize,
        row_pitch: usize,
        slice_pitch: usize,
    ) -> Result<Self> {
        let [origin, region] = [origin, region].map(|three| three.cast::<Region>().as_ref().copied());
        let layout =
            origin.zip(region).and_then(|(origin, region)| Self::fit(origin, region, row_pitch, slice_pitch));
        layout.ok_or(CL_INVALID_VALUE)
    }

    fn fit(origin: Region, region: Region, row_pitch: usize, slice_pitch: usize) -> Option<Self> {
        let pitch = |given: usize, least: usize| {
            Some(if given == 0 { least } else { given }).filter(|&pitch| pitch >= least)
        };
        let row_pitch = pitch(row_pitch, region[0]).filter(|_| !region.contains(&0))?;
        let slice_pitch = pitch(slice_pitch, row_pitch.checked_mul(region[1])?)
            .filter(|pitch| pitch.is_multiple_of(row_pitch))?;
        let place = |[byte, row, slice]: Region| {
            slice.checked_mul(slice_pitch)?.checked_add(row.checked_mul(row_pitch)?)?.checked_add(byte)
        };
        let span = place([region[0], region[1] - 1, region[2] - 1])?;
        Some(Self { region, offset: place(origin)?, row_pitch, slice_pitch, span })
    }
}

impl Side {
    fn buffer(buffer: Ref<Mem>, layout: Layout) -> Result<Self> {
        Ok(Self { start: buffer.at(layout.offset, layout.span)?, layout, _buffer: Some(buffer) })
    }

    fn host(start: *const c_void, layout: Layout) -> Result<Self> {
        require(!start.is_null(), CL_INVALID_VALUE)?;
        Ok(Self { start: Pointer::new(start.wrapping_byte_add(layout.offset)), layout, _buffer: None })
    }

    /// In the order of their addresses.
    fn rows(&self) -> impl Iterator<Item = *mut u8> {
        let Layout { region: [_, rows, slices], row_pitch, slice_pitch, .. } = self.layout;
        let offsets = (0..slices)
            .flat_map(move |slice| (0..rows).map(move |row| slice * slice_pitch + row * row_pitch));
        offsets.map(|offset| self.start.get::<u8>().wrapping_add(offset))
    }

    fn overlaps(&self, other: &Self) -> bool {
        let (bytes, mut others) = (self.layout.region[0], other.rows().peekable());
        self.rows().any(|row| {
            while others.next_if(|other| other.addr() + bytes <= row.addr()).is_some() {}
            others.peek().is_some_and(|other| other.addr() < row.addr() + bytes)
        })
    }
}

unsafe fn copy(from: Side, to: Side) -> Work {
    let region = from.layout.region;
    let copy = move || from.rows().zip(to.rows()).for_each(|(from, to)| to.copy_from(from, region[0]));
    Work::Transfer(region.iter().product(), Box::new(copy))
}

unsafe fn read(
    request: &Request,
    buffer: cl_mem,
    from: Layout,
    host: *mut c_void,
    to: Layout,
) -> Result<Work> {
    let buffer = request.buffer(buffer)?;
    let work = copy(Side::buffer(buffer.clone(), from)?, Side::host(host, to)?);
    buffer.allow_host(true, false).map(|()| work)
}

unsafe fn write(
    request: &Request,
    buffer: cl_mem,
    to: Layout,
    host: *const c_void,
    from: Layout,
) -> Result<Work> {
    let buffer = request.buffer(buffer)?;
    let work = copy(Side::host(host, from)?, Side::buffer(buffer.clone(), to)?);
    buffer.allow_host(false, true).map(|()| work)
}

unsafe fn between(
    request: &Request,
    source: cl_mem,
    from: Layout,
    target: cl_mem,
    to: Layout,
) -> Result<Work> {
    let (source, target) = (request.buffer(source)?, request.buffer(target)?);
    let shared = std::sync::Arc::ptr_eq(&source.storage, &target.storage);
    let (from, to) = (Side::buffer(source, from)?, Side::buffer(target, to)?);
    require(!(shared && from.overlaps(&to)), CL_MEM_COPY_OVERLAP).map(|()| copy(from, to))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueReadBuffer(
    queue: cl_command_queue,
    buffer: cl_mem,
    blocking: cl_bool,
    offset: usize,
    size: usize,
    host: *mut c_void,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status(|| {
        let request = Request::new(queue, count, waits, event)?;
        let work = read(&request, buffer, Layout::row(offset, size), host, Layout::row(0, size))?;
        request.submit(CL_COMMAND_READ_BUFFER, blocking, work)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueWriteBuffer(
    queue: cl_command_queue,
    buffer: cl_mem,
    blocking: cl_bool,
    offset: usize,
    size: usize,
    host: *const c_void,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status(|| {
        let request = Request::new(queue, count, waits, event)?;
        let work = write(&request, buffer, Layout::row(offset, size), host, Layout::row(0, size))?;
        request.submit(CL_COMMAND_WRITE_BUFFER, blocking, work)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueCopyBuffer(
    queue: cl_command_queue,
    source: cl_mem,
    target: cl_mem,
    from: usize,
    to: usize,
    size: usize,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status(|| {
        let request = Request::new(queue, count, waits, event)?;
        let work = between(&request, source, Layout::row(from, size), target, Layout::row(to, size))?;
        request.submit(CL_COMMAND_COPY_BUFFER, CL_FALSE, work)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueReadBufferRect(
    queue: cl_command_queue,
    buffer: cl_mem,
    blocking: cl_bool,
    buffer_origin: *const usize,
    host_origin: *const usize,
    region: *const usize,
    buffer_row: usize,
    buffer_slice: usize,
    host_row: usize,
    host_slice: usize,
    host: *mut c_void,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status(|| {
        let request = Request::new(queue, count, waits, event)?;
        let from = Layout::new(buffer_origin, region, buffer_row, buffer_slice)?;
        let work =
            read(&request, buffer, from, host, Layout::new(host_origin, region, host_row, host_slice)?)?;
        request.submit(CL_COMMAND_READ_BUFFER_RECT, blocking, work)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueWriteBufferRect(
    queue: cl_command_queue,
    buffer: cl_mem,
    blocking: cl_bool,
    buffer_origin: *const usize,
    host_origin: *const usize,
    region: *const usize,
    buffer_row: usize,
    buffer_slice: usize,
    host_row: usize,
    host_slice: usize,
    host: *const c_void,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status(|| {
        let request = Request::new(queue, count, waits, event)?;
        let to = Layout::new(buffer_origin, region, buffer_row, buffer_slice)?;
        let work =
            write(&request, buffer, to, host, Layout::new(host_origin, region, host_row, host_slice)?)?;
        request.submit(CL_COMMAND_WRITE_BUFFER_RECT, blocking, work)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueCopyBufferRect(
    queue: cl_command_queue,
    source: cl_mem,
    target: cl_mem,
    source_origin: *const usize,
    target_origin: *const usize,
    region: *const usize,
    source_row: usize,
    source_slice: usize,
    target_row: usize,
    target_slice: usize,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status(|| {
        let request = Request::new(queue, count, waits, event)?;
        let from = Layout::new(source_origin, region, source_row, source_slice)?;
        let to = Layout::new(target_origin, region, target_row, target_slice)?;
        require(
            source != target || from.row_pitch == to.row_pitch || from.slice_pitch == to.slice_pitch,
            CL_INVALID_VALUE,
        )?;
        let work = between(&request, source, from, target, to)?;
        request.submit(CL_COMMAND_COPY_BUFFER_RECT, CL_FALSE, work)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueFillBuffer(
    queue: cl_command_queue,
    buffer: cl_mem,
    pattern: *const c_void,
    pattern_size: usize,
    offset: usize,
    size: usize,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status(|| {
        let request = Request::new(queue, count, waits, event)?;
        let to = Side::buffer(request.buffer(buffer)?, Layout::row(offset, size))?;
        let is_a_type = !pattern.is_null() && pattern_size.is_power_of_two() && pattern_size <= 128;
        require(is_a_type && (offset | size).is_multiple_of(pattern_size), CL_INVALID_VALUE)?;
        let pattern = std::slice::from_raw_parts(pattern.cast::<u8>(), pattern_size).to_vec();
        let fill = move || {
            let rows = to.rows().map(|row| std::slice::from_raw_parts_mut(row, size));
            rows.flat_map(|row| row.chunks_mut(pattern_size))
                .for_each(|place| place.copy_from_slice(&pattern));
        };
        request.submit(CL_COMMAND_FILL_BUFFER, CL_FALSE, Work::Transfer(size, Box::new(fill)))
    })
}

/// A buffer lies in the host's memory, so mapping it only waits its turn.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueMapBuffer(
    queue: cl_command_queue,
    buffer: cl_mem,
    blocking: cl_bool,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
    error: *mut cl_int,
) -> *mut c_void {
    create(error, || {
        let request = Request::new(queue, count, waits, event)?;
        let buffer = request.buffer(buffer)?;
        let start = buffer.at(offset, size)?.get::<c_void>();
        require(flags <= CL_MAP_WRITE_INVALIDATE_REGION, CL_INVALID_VALUE)?;
        buffer.allow_host(flags & CL_MAP_READ != 0, flags & !CL_MAP_READ != 0)?;
        request.submit(CL_COMMAND_MAP_BUFFER, blocking, Work::Nothing)?;
        lock(&buffer.maps).push(start.addr());
        Ok(start)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueUnmapMemObject(
    queue: cl_command_queue,
    buffer: cl_mem,
    start: *mut c_void,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status(|| {
        let request = Request::new(queue, count, waits, event)?;
        let buffer = request.buffer(buffer)?;
        let mut maps = lock(&buffer.maps);
        let index = maps.iter().position(|&mapped| mapped == start.addr()).ok_or(CL_INVALID_VALUE)?;
        maps.swap_remove(index);
        request.submit(CL_COMMAND_UNMAP_MEM_OBJECT, CL_FALSE, Work::Nothing)
    })
}
