// flags: --literal
// The two loads become one, which also covers an element of the other work-item.
__kernel void merged_load_gaps(__global int *restrict data) {
  int x = get_global_id(0);
  data[4 - x] ^= 1;
  data[2 - x] ^= 2;
}
