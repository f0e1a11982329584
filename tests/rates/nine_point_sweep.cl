// Once the left neighbour is in a register, no load waits for a store of its own row.
__kernel void nine_point_sweep(__global int *restrict a, int height, int n) {
  for (int i = 1; i < height - 1; i++)
    for (int j = 1; j < n - 1; j++)
      a[i * n + j] = (a[(i - 1) * n + j - 1] + a[(i - 1) * n + j] + a[(i - 1) * n + j + 1] +
                      a[i * n + j - 1] + a[i * n + j] + a[i * n + j + 1] +
                      a[(i + 1) * n + j - 1] + a[(i + 1) * n + j] + a[(i + 1) * n + j + 1]) >> 4;
}
