// Each word is read before it is overwritten, so nothing waits for a store.
__kernel void move_down(__global int *restrict a, int n, int k) {
  for (int i = 0; i < n - k; i++) a[i] = a[i + k];
}
