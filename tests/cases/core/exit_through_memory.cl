// A loop whose exit reads what it has just stored, and whose stores are read after it.
__kernel void exit_through_memory(__global uchar *restrict marks, __global const uchar *restrict at) {
  for (int row = 0; row < 8; row++) {
    int i = 0;
    do
      marks[row * 16 + i] += 3;
    while (++i < 16 && marks[at[i]] < 12);
  }
  marks[5] ^= marks[at[0]];
}
