// Only a launch knows that `n` columns fit a row, and so that the rows can be updated side by side.
__kernel void private_rows(__global const int *restrict points, __global int *restrict out, int count, int n) {
  int moments[16][16];
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      moments[i][j] = 0;
  for (int p = 0; p < count; p++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        moments[i][j] += points[p * n + i] * points[p * n + j];
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      out[i * n + j] = moments[i][j];
}
