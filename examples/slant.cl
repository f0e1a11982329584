// Sums an image along lines of each slope. Its banking is a poor one, for `weir explore` to mend.
__kernel void slant(__global const short *restrict image, __global int *restrict sums, int slopes) {
  __local short __attribute__((numbanks(4), bankwidth(2), max_replicates(1))) tile[16][32];
  for (int i = 0; i < 16 * 32; i++)
    tile[i / 32][i % 32] = image[i];

  for (int slope = 0; slope < slopes; slope++)
    for (int x = 0; x < 32; x++) {
      int sum = 0;
#pragma unroll
      for (int y = 0; y < 16; y++)
        sum += tile[y][(x + y * slope) % 32];
      sums[slope * 32 + x] = sum;
    }
}
