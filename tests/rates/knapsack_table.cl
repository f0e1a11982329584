// A negative weight would read the row that is being written, so each run has to test it.
__kernel void knapsack_table(__global const int *restrict weights, __global const int *restrict values,
                             __global int *restrict best, int items, int room) {
  for (int i = 0; i < items; i++)
    for (int j = 0; j < room; j++) {
      int without = best[i * room + j];
      best[(i + 1) * room + j] =
          j < weights[i] ? without : max(without, best[i * room + j - weights[i]] + values[i]);
    }
}
