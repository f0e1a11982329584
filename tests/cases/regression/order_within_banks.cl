// flags: --board ecp5_sram
// Only the store orders the two loops that read, and it reaches no odd bank. There they may meet at a port.
__kernel void order_within_banks(__global const uint *restrict in, __global uint *restrict out, int n) {
  __local ulong cells[8] __attribute__((weir_bank(1, 2), weir_bank(6, 3), singlepump));
  for (uint round = 0; round < 3; round++) {
    uint sum = 0;
    for (uint i = 0; i < 8; i++) cells[i] = in[i + round];
    for (uint i = 0; i < n; i++) {
      uint v = in[i + round];
      sum = sum * 5 + cells[i % 4];
      cells[i % 2 * 4] = v;
    }
    for (uint i = 0; i < 8; i++) sum = sum * 3 + cells[i];
    out[round] = sum;
  }
}
