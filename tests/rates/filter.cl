// A recurrence through one multiply-add, whose spare cycles let the divisions share a divider.
__kernel void filter(__global const float *restrict x, __global float *restrict y, int n) {
  float state = 0.0f;
  for (int i = 0; i < n; i++) {
    state = 0.9f * state + 0.1f * x[i];
    y[i] = x[i] / (state + 3.0f) + state / (x[i] + 5.0f) + 7.0f / (state + 9.0f);
  }
}
