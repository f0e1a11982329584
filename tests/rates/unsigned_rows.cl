// An unsigned index may wrap, so the rows lie apart only for small sizes.
__kernel void unsigned_rows(__global int *restrict a, uint rows, uint n) {
  for (uint i = 1; i < rows - 1; i++)
    for (uint j = 1; j < n - 1; j++) a[i * n + j] += i ^ j;
}
