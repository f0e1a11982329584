// The columns are independent, and each hands its last value on in a register.
__kernel void column_recurrence(__global int *restrict a, __global int *restrict last, int n) {
  for (int j = 0; j < n; j++) {
    for (int i = n - 2; i >= 0; i--) a[i * n + j] += a[(i + 1) * n + j] / 3;
    last[j] = a[j];
  }
}
