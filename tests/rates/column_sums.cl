// Each run of the inner loop needs the sums of the one before, but none has to wait for its end.
__kernel void column_sums(__global const float *restrict m, __global float *restrict out, int rows) {
  float sums[16];
  for (int j = 0; j < 16; j++)
    sums[j] = 0.0f;
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < 16; j++)
      sums[j] += m[i * 16 + j];
  for (int j = 0; j < 16; j++)
    out[j] = sums[j];
}
