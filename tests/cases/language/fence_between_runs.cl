// Many values pass through both loops, but joining them would put the fence in every iteration.
__kernel void fence_between_runs(__global const int *restrict in, __global int *restrict out, int rows, int n) {
  int window[16] = {0};
  for (int row = 0; row < rows; row++) {
    mem_fence(CLK_GLOBAL_MEM_FENCE);
#pragma ii 1
    for (int i = 0; i < n; i++) {
#pragma unroll
      for (int k = 15; k > 0; k--) window[k] = window[k - 1];
      window[0] = in[i];
      out[row * n + i] = window[0] + window[15];
    }
  }
}
