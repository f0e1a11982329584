// x1 += A y1 and x2 += transpose(A) y2
__kernel void mvt(__global const float *restrict a, __global const float *restrict y1,
                  __global const float *restrict y2, __global float *restrict x1,
                  __global float *restrict x2, int n) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      x1[i] = x1[i] + a[i * n + j] * y1[j];
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      x2[i] = x2[i] + a[j * n + i] * y2[j];
}
