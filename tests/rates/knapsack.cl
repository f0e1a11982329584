// Lanes would only wait for each other through `best`, so the optimiser must not make it slower.
__kernel void knapsack(__global const int *restrict weights, __global const int *restrict values,
                       __global int *restrict out, int n) {
  int best[512];
  for (int room = 0; room < 512; room++)
    best[room] = 0;
  for (int i = 0; i < n; i++)
    for (int room = 511; room >= weights[i]; room--)
      best[room] = max(best[room], best[room - weights[i]] + values[i]);
  *out = best[511];
}
