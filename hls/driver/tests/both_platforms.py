"""Runs one kernel on weir and on PoCL in one process, and compares them."""

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void reverse(global const float *in, global float *out, local float *tile, float gain) {
  size_t item = get_local_id(0);
  tile[item] = gain * in[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = tile[get_local_size(0) - 1 - item];
}
"""
VALUES = np.linspace(-1, 1, 256, dtype=np.float32)


def run(name: str) -> bytes:
    platform = next(platform for platform in cl.get_platforms() if name in platform.name)
    context = cl.Context(platform.get_devices())
    queue = cl.CommandQueue(context)
    source = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=VALUES)
    target = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, VALUES.nbytes)
    program = cl.Program(context, SOURCE).build()
    program.reverse(queue, VALUES.shape, (16,), source, target, cl.LocalMemory(64), np.float32(3))
    result = np.empty_like(VALUES)
    cl.enqueue_copy(queue, result, target)
    return bytes(result.data)


assert run("weir") == run("Portable") == (3 * VALUES).reshape(-1, 16)[:, ::-1].tobytes()
