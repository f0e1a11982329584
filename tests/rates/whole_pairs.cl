// The loop's test computes `j + 1`, which must not hide that the pairs are apart.
__kernel void whole_pairs(__global int *restrict a, int first, int n) {
  for (int j = first; j + 1 < n; j += 2) {
    int x = a[j], y = a[j + 1];
    a[j] = min(x, y);
    a[j + 1] = max(x, y);
  }
}
