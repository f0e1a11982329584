// flags: --literal
// Rows of uneven length take turns. A short row of the next step must not overtake a long one of this step.
__kernel void overtaking_steps(__global const int *restrict in, __global int *restrict out,
                               __global int *restrict totals, int steps, int n) {
  for (int t = 0; t < steps; t++) {
    totals[t + 1] = totals[t / 2] + t;
    for (int i = 0; i < n; i++) {
      int level = t, length = t & 1 ? 2 : 32 - 7 * (i & 3);
      for (int j = 0; j < length; j++) {
        level = (level * level + in[i * 32 + j]) % 1009;
        out[i * 32 + (31 - length) + j + 1] = level;
      }
    }
  }
}
