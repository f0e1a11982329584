// G = (A B) (C D)
__kernel void three_mm(__global const float *restrict a, __global const float *restrict b,
                       __global const float *restrict c, __global const float *restrict d,
                       __global float *restrict e, __global float *restrict f,
                       __global float *restrict g, int ni, int nj, int nk, int nl, int nm) {
  for (int i = 0; i < ni; i++)
    for (int j = 0; j < nj; j++) {
      e[i * nj + j] = 0.0f;
      for (int k = 0; k < nk; k++)
        e[i * nj + j] += a[i * nk + k] * b[k * nj + j];
    }
  for (int i = 0; i < nj; i++)
    for (int j = 0; j < nl; j++) {
      f[i * nl + j] = 0.0f;
      for (int k = 0; k < nm; k++)
        f[i * nl + j] += c[i * nm + k] * d[k * nl + j];
    }
  for (int i = 0; i < ni; i++)
    for (int j = 0; j < nl; j++) {
      g[i * nl + j] = 0.0f;
      for (int k = 0; k < nj; k++)
        g[i * nl + j] += e[i * nj + k] * f[k * nl + j];
    }
}
