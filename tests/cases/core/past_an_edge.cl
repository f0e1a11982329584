// The second test is off by one, so the end of a row does read the start of the row being written.
// The third table has rows that overlap, and a diagonal that is needed where the cell above is not.
__kernel void past_an_edge(__global uint *restrict within, __global uint *restrict past,
                           __global uint *restrict shared, int height, int width) {
  for (int y = 1; y < height; y++)
    for (int x = 0; x < width; x++)
      within[y * width + x] += x < width - 1 ? within[(y - 1) * width + x + 1] : 1;
  for (int y = 1; y < height; y++)
    for (int x = 0; x < width; x++)
      past[y * width + x] += x < width - 1 ? past[(y - 1) * width + x + 2] : 1;
  for (int y = 1; y < height; y++)
    for (int x = 1; x <= width; x++) {
      uint left = shared[y * width + x - 1];
      shared[y * width + x] = left + (left & 1 ? shared[(y - 1) * width + x] : shared[(y - 1) * width + x - 1]);
    }
}
