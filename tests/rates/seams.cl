// Only the tests at the edges keep a row's loads out of the row that is written.
__kernel void seams(__global const int *restrict energy, __global int *restrict cost, int height, int width) {
  for (int y = 1; y < height; y++)
    for (int x = 0; x < width; x++) {
      int least = cost[(y - 1) * width + x];
      if (x > 0) least = min(least, cost[(y - 1) * width + x - 1]);
      if (x != width - 1) least = min(least, cost[(y - 1) * width + x + 1]);
      cost[y * width + x] = least + energy[y * width + x];
    }
}
