// flags: --literal
// Loads that follow a store which may not have happened, and narrow products with negative constants.
__kernel void guarded_stores(__global int *restrict cells, __global const char *restrict in,
                             __global int *restrict out, int n) {
  for (int i = 0; i < n; i++) {
    int old = cells[i], x = in[i];
    if (x & 1) cells[i] = x * -3;
    if (x & 2) out[i] = 1;
    out[n + i] = cells[i] - old + (char)(x + i) * -7;
    int a[4];
    for (int j = 0; j < 4; j++) a[j] = j;
    a[x & 3] = old;
    if (x & 4) a[x & 3] = x;
    if (x & 8) cells[n + i] = a[x & 3];
  }
}
