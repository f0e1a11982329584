// The lower triangle of C = alpha A transpose(A) + beta C
__kernel void syrk(__global const float *restrict a, __global float *restrict c, float alpha,
                   float beta, int n, int m) {
  for (int i = 0; i < n; i++) {
    for (int j = 0; j <= i; j++)
      c[i * n + j] *= beta;
    for (int k = 0; k < m; k++)
      for (int j = 0; j <= i; j++)
        c[i * n + j] += alpha * a[i * m + k] * a[j * m + k];
  }
}
