// With a pitch of 2^31 the index wraps, and all rows are one. Such a launch must fail the test for small sizes.
__kernel void wrapping_rows(__global int *restrict a, uint rows, uint n, uint pitch) {
  for (uint i = 0; i < rows; i++)
    for (uint j = 0; j < n; j++) a[2 * i * pitch + j] = a[2 * i * pitch + j] * 3 + i;
}
