// Float sums at addresses that depend on data: too slow to forward, so only real matches wait.
__kernel void scatter_add(__global const uchar *restrict bin, __global const float *restrict weight,
                          __global float *restrict out, int n) {
  float sums[256][2];
  int counts[256];
  for (int b = 0; b < 256; b++) {
    sums[b][0] = sums[b][1] = 0.0f;
    counts[b] = 0;
  }
  for (int i = 0; i < n; i++) {
    int b = i < 64 ? bin[i] & 3 : bin[i];
    float w = weight[i];
    if (w > -0.75f) {
      sums[b][0] += w;
      sums[b][1] -= w;
    }
    counts[b]++;
  }
  for (int b = 0; b < 256; b++)
    out[b] = sums[b][0] - sums[b][1] + counts[b];
}
