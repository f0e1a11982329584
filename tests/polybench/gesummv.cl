// y = alpha A x + beta B x
__kernel void gesummv(__global const float *restrict a, __global const float *restrict b,
                      __global const float *restrict x, __global float *restrict y,
                      __global float *restrict tmp, float alpha, float beta, int n) {
  for (int i = 0; i < n; i++) {
    tmp[i] = 0.0f;
    y[i] = 0.0f;
    for (int j = 0; j < n; j++) {
      tmp[i] = a[i * n + j] * x[j] + tmp[i];
      y[i] = b[i * n + j] * x[j] + y[i];
    }
    y[i] = alpha * tmp[i] + beta * y[i];
  }
}
