// Only a test shows that the two halves lie apart.
__kernel void reverse(__global int *restrict a, int n) {
  for (int i = 0, j = n - 1; i < j; i++, j--) {
    int kept = a[i];
    a[i] = a[j];
    a[j] = kept;
  }
}
