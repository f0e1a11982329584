// Updates of global memory through unknown addresses, in two sizes, between two streams over it.
__kernel void global_counts(__global const int *restrict keys, __global int *restrict counts,
                            __global int *restrict out, int n) {
  for (int round = 0; round < 2; round++) {
    for (int i = 0; i < 256; i++)
      counts[i] = i + round;
    for (int i = 0; i < n; i++) {
      // The far half of the keys falls on the same lines of the cache as the near half.
      int at = (keys[i] & 255) + (keys[i] > 1000 ? 16384 : 0);
      counts[at] += 3;
      ((__global uchar *)counts)[keys[n - 1 - i]] ^= 1;
    }
    for (int i = 0; i < 256; i++)
      out[256 * round + i] = counts[i];
  }
}

__kernel void atomic_counts(__global const int *restrict keys, __global int *counts) {
  atomic_inc(&counts[keys[get_global_id(0)]]);
}
