// A sum through a shift register, which gives the adder eight iterations for each result.
#define N 8
__kernel void shifted_sum(__global const float *restrict in, __global float *restrict out, int n) {
  float s[N + 1];
#pragma unroll
  for (int k = 0; k < N + 1; k++) s[k] = 0;
  for (int i = 0; i < n; i++) {
    s[N] = s[0] * 0.5f + in[i];
#pragma unroll
    for (int k = 0; k < N; k++) s[k] = s[k + 1];
  }
  float t = 0;
#pragma unroll
  for (int k = 0; k < N; k++) t += s[k];
  out[0] = t;
}
