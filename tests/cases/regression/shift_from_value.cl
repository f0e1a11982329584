// flags: --literal
// Shift registers whose elements all start from one value that changes from run to run. Each of the first
// iterations needs that value, not only the very first.
__kernel void shift_from_value(__global const uint *restrict in, __global uint *restrict out, int rows, int n) {
  for (int row = 0; row < rows; row++) {
    uint start = in[row], fed[3], line[16];
    for (int k = 0; k < 3; k++) fed[k] = start;
    for (int k = 0; k < 16; k++) line[k] = start;
    for (int i = 0; i < n; i++) {
      uint next = fed[0] * 3 + in[i];
      out[row * n + i] = next ^ line[0];
      for (int k = 0; k < 2; k++) fed[k] = fed[k + 1];
      fed[2] = next;
#pragma unroll
      for (int k = 0; k < 15; k++) line[k] = line[k + 1];
      line[15] = in[i];
    }
  }
}
