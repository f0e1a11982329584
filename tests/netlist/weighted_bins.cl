// A read-modify-write of block RAM, a small table, and a product.
__constant uchar WEIGHT[16] = {3, 141, 59, 26, 53, 58, 97, 93, 238, 46, 26, 43, 38, 32, 79, 50};

__kernel void weighted_bins(__global const uchar *restrict in, __global uint *restrict out) {
  uint bins[256] __attribute__((memory("BLOCK_RAM")));
  for (int b = 0; b < 16; b++)
    bins[b * 17] = b;
  for (int i = 0; i < 64; i++)
    bins[(in[i] >> 4) * 17] += WEIGHT[in[i] & 15] * in[i];
  for (int b = 0; b < 16; b++)
    out[b] = bins[b * 17];
}
