// expect: unrolled_scatter.cl:4 limit
__kernel void unrolled_scatter(__global int *restrict counts, __global const int *restrict keys) {
#pragma unroll
  for (int i = 0; i < 1500; i++) counts[keys[i]]++;
}
