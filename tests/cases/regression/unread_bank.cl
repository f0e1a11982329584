// Nothing reads the odd banks, so they are not built.
__kernel void unread_bank(__global const int *restrict in, __global int *restrict out, int n) {
  __local int cells[64] __attribute__((numbanks(4), bankwidth(4)));
  for (int i = 0; i < 64; i++) cells[i] = in[i];
  for (int i = 0; i < n; i++) out[i] = cells[in[i] * 2 & 63];
}
