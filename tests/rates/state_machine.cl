// The type of the table bounds the state, and so the part of the table to hold on chip.
__kernel void state_machine(__global const uchar *restrict text, __global const uchar *restrict next,
                            __global int *restrict out, int n) {
  int state = 0, matches = 0;
  for (int i = 0; i < n; i++) {
    state = next[state * 16 + text[i]];
    matches += state == 3;
  }
  out[0] = matches;
}
