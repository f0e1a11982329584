// The borrow of a 65-bit difference flips one bit of a wide store, and must leave the bits above it alone.
// The remainder makes it the last part to be ready, so that no register lies between.
__kernel void flag_into_word(__global long *restrict out, __global const long *restrict in) {
  long rest = in[4] % in[2];
  out[0] ^= rest;
  out[1] ^= in[1];
  out[2] ^= in[0] < rest;
  out[3] ^= in[3];
}
