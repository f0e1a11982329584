// flags: --literal
// Few keys among many cells, so that accesses meet at every short distance.

__kernel void reread(__global const uint *restrict keys, __global uint *restrict out) {
  uint cells[512];
  for (int i = 0; i < 512; i++) cells[i] = i;
  for (int i = 0; i < 600; i++) {
    uint key = keys[i];
    cells[key & 259] = i;
    out[i] = cells[key >> 2 & 259];
  }
}

__kernel void update(__global const uint *restrict keys, __global uint *restrict out) {
  uint cells[512];
  for (int i = 0; i < 512; i++) cells[i] = i;
  for (int i = 0; i < 600; i++) cells[keys[i] & 259] = cells[keys[i] & 259] * 5 + i;
  for (int i = 0; i < 512; i++) out[i] = cells[i];
}

// The first inner loop would lap the second, if it did not wait for a free copy.
__kernel void lap(__global uint *restrict out, int n) {
  for (int row = 0; row < 24; row++) {
    uint cells[128];
    for (int i = 0; i < 128; i++) cells[i] = row * 128 + i;
    uint sum = 0;
    for (int i = 0; i < n; i++) sum = sum * 3 + cells[i * 5 & 127];
    out[row] = sum;
  }
}

// A byte goes into a word, which no forwarding covers: the load has to come a cycle after the store.
__kernel void patch(__global const uint *restrict keys, __global uint *restrict out) {
  uint cells[512];
  for (int i = 0; i < 512; i++) cells[i] = i;
  for (int i = 0; i < 600; i++) {
    uint key = keys[i];
    ((uchar *)cells)[key & 1031] = i;
    out[i] = cells[key >> 3 & 257];
  }
}
