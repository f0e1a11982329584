// Each row of the three-dimensional A times C4, in place
__kernel void doitgen(__global float *restrict a, __global const float *restrict c4,
                      __global float *restrict sum, int nr, int nq, int np) {
  for (int r = 0; r < nr; r++)
    for (int q = 0; q < nq; q++) {
      for (int p = 0; p < np; p++) {
        sum[p] = 0.0f;
        for (int s = 0; s < np; s++)
          sum[p] += a[(r * nq + q) * np + s] * c4[s * np + p];
      }
      for (int p = 0; p < np; p++)
        a[(r * nq + q) * np + p] = sum[p];
    }
}
