// No row and no element waits for another, whichever way the loops count and by whatever step.
__kernel void counting_down(__global int *restrict a, __global int *restrict b, __global int *restrict c,
                            int n) {
  for (int i = n - 1; i >= 0; i--)
    for (int j = n - 1; j > 0; j--) a[i * n + j] += j;
  for (int i = 0; i < n; i++)
    for (int j = i & 1; j < n; j += 2) b[i * n + j] += j;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n / 2; j++) c[i * n + j] += c[i * n + n - 1 - j];
}
