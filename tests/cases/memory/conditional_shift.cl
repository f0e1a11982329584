// A shift register that moves only for some inputs, and starts again in each pass.
#define LENGTH 515
__kernel void conditional_shift(__global const uchar *restrict in, __global int *restrict out, int n) {
  for (int pass = 0; pass < 2; pass++) {
    int rows[LENGTH];
#pragma unroll
    for (int k = 0; k < LENGTH; k++)
      rows[k] = 7;
    for (int i = pass * n; i < (pass + 1) * n; i++) {
      if (in[i] & 3) {
#pragma unroll
        for (int k = LENGTH - 1; k > 0; k--)
          rows[k] = rows[k - 1];
        rows[0] = in[i] * i;
      }
      out[i] = rows[1] + 3 * rows[256] - rows[LENGTH - 1];
    }
  }
}
