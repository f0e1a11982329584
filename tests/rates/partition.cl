// Stores to one buffer whose addresses may meet: two that exclude each other, then two that do not.
__kernel void partition(__global const int *restrict x, __global int *restrict sides,
                        __global int *restrict marks, int n) {
  int low = 0, high = n - 1;
  for (int i = 0; i < n; i++) {
    if (x[i] < 0)
      sides[low++] = i;
    else if (x[i] > 0)
      sides[high--] = x[i] / 2;
  }
  int count = 0;
  for (int i = 0; i < n; i++) {
    if (x[i] & 1)
      marks[count++] = i;
    if (x[i] & 2)
      marks[count++] = x[i];
  }
}
