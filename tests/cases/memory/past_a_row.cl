// The second launch fills each row exactly, and the third runs into the next one.
__kernel void past_a_row(__global int *restrict a, int steps, int rows, int n) {
  int cells[16 * 16 + 8];
  for (int i = 0; i < 16 * 16 + 8; i++)
    cells[i] = a[i];
  for (int t = 0; t < steps; t++)
    for (int i = 0; i < rows; i++)
      for (int j = 1; j < n; j++)
        cells[i * 16 + j] += cells[i * 16 + j - 1] / 3 + t;
  for (int i = 0; i < 16 * 16 + 8; i++)
    a[i] = cells[i];
}
