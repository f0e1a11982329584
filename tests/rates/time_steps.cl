// Each step waits for the one before, but its rows take turns in the pipeline.
__kernel void time_steps(__global float *restrict a, int steps, int n) {
  for (int t = 0; t < steps; t++)
    for (int i = 0; i < n; i++) {
      float level = 0;
      for (int j = 0; j < n; j++) {
        level = level * 0.5f + a[i * n + j];
        a[i * n + j] = level * 0.5f;
      }
    }
}
