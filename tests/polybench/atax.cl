// y = transpose(A) A x
__kernel void atax(__global const float *restrict a, __global const float *restrict x,
                   __global float *restrict y, __global float *restrict tmp, int m, int n) {
  for (int i = 0; i < n; i++)
    y[i] = 0.0f;
  for (int i = 0; i < m; i++) {
    tmp[i] = 0.0f;
    for (int j = 0; j < n; j++)
      tmp[i] = tmp[i] + a[i * n + j] * x[j];
    for (int j = 0; j < n; j++)
      y[j] = y[j] + a[i * n + j] * tmp[i];
  }
}
