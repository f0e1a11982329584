// Small arrays with run-time indices are read and written in every cycle.
__kernel void indexed_registers(__global const uchar *restrict in, __global short *restrict out, int n) {
  short best[2][4] __attribute__((register)) = {0};
  uchar seen[3][5] = {0};
#pragma ii 1
  for (int i = 0; i < n; i++) {
    uchar x = in[i];
    if (x & 16) best[x >> 7][x & 3] = x;
    else out[i] = best[i & 1][x & 3] + seen[x % 3][4];
    seen[x >> 7][(x & 3) + 1] = i;
  }
}
