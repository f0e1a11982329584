// Each lane would wait for its own load, so lanes must not be taken to help.
__kernel void selection_sort(__global int *restrict a, int n) {
  for (int i = 0; i < n - 1; i++) {
    int least = i;
    for (int j = i + 1; j < n; j++)
      if (a[j] < a[least]) least = j;
    int first = a[i];
    a[i] = a[least];
    a[least] = first;
  }
}
