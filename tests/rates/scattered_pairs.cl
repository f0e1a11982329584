// Neighbouring updates at a gathered place. Merged, they would be misaligned and lose the shared cache.
__kernel void scattered_pairs(__global const int *restrict place, __global int *restrict sums, int n) {
  for (int i = 0; i < n; i++) {
    sums[place[i]] += i;
    sums[place[i] + 1] -= i;
  }
}
