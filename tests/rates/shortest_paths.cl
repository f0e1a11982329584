// Every iteration over the rows reads row `k`, so that loop is free only on either side of it.
__kernel void shortest_paths(__global int *restrict paths, int n) {
  for (int k = 0; k < n; k++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        paths[i * n + j] = min(paths[i * n + j], paths[i * n + k] + paths[k * n + j]);
}
