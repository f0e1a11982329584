// D = alpha A B C + beta D
__kernel void two_mm(__global const float *restrict a, __global const float *restrict b,
                     __global const float *restrict c, __global float *restrict d,
                     __global float *restrict tmp, float alpha, float beta, int ni, int nj, int nk,
                     int nl) {
  for (int i = 0; i < ni; i++)
    for (int j = 0; j < nj; j++) {
      tmp[i * nj + j] = 0.0f;
      for (int k = 0; k < nk; k++)
        tmp[i * nj + j] += alpha * a[i * nk + k] * b[k * nj + j];
    }
  for (int i = 0; i < ni; i++)
    for (int j = 0; j < nl; j++) {
      d[i * nl + j] *= beta;
      for (int k = 0; k < nj; k++)
        d[i * nl + j] += tmp[i * nj + k] * c[k * nl + j];
    }
}
