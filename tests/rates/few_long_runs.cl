// Runs that take turns round a long recurrence, and end so unevenly that one is often alone.
__kernel void few_long_runs(__global const uint *restrict seeds, __global uint *restrict out) {
  int id = get_global_id(0);
  uint x = seeds[id], y = 1;
  for (int step = 0; step < (id % 16 == 0 ? 40 : id % 3); step++) {
    y = y * 3 + 1;
    x = (x + 0x9e3779b9u) / ((x | 0x10000) % (y | 1) + 2) + y;
  }
  out[id] = x;
}
