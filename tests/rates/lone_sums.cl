// Float sums with no outer loop to take turns with, and ones whose runs must follow each other.
__kernel void lone_sums(__global const float *restrict a, __global const float *restrict b,
                        __global float *restrict out, int n, float start) {
  float dot = start, positive = -0.0f;
  for (int i = 0; i < n; i++) {
    dot += a[i] * b[i];
    if (a[i] > 2.0f * start) positive += a[i];
  }
  out[0] = dot;
  out[1] = positive;
  float total = 0.0f;
  for (int row = 0; row < 16; row++) {
    for (int i = 0; i < row % 4; i++) total += b[row * 4 + i];
    out[2 + row] = total;
  }
}
