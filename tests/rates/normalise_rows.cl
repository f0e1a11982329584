// A row buffer from outside the loop, and lanes whose stores to rows of any length need no order.
__kernel void normalise_rows(__global const float *restrict in, __global float *restrict out, int rows,
                             int columns) {
  __local float row[1024];
  for (int r = 0; r < rows; r++) {
    float sum = 0.0f;
    for (int c = 0; c < columns; c++) {
      row[c] = in[r * columns + c];
      sum += row[c];
    }
    for (int c = 0; c < columns; c++)
      out[r * columns + c] = row[c] * sum;
  }
}
