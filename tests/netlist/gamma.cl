// A table of 1,024 entries, which takes a block RAM, and a signed product.
#define ENTRY(i) (short)((i) * (i) / 37 - 9000)
#define FOUR(i) ENTRY(i), ENTRY(i + 1), ENTRY(i + 2), ENTRY(i + 3)
#define SIXTEEN(i) FOUR(i), FOUR(i + 4), FOUR(i + 8), FOUR(i + 12)
#define SIXTY_FOUR(i) SIXTEEN(i), SIXTEEN(i + 16), SIXTEEN(i + 32), SIXTEEN(i + 48)
#define QUARTER(i) SIXTY_FOUR(i), SIXTY_FOUR(i + 64), SIXTY_FOUR(i + 128), SIXTY_FOUR(i + 192)
__constant short CURVE[1024] = {QUARTER(0), QUARTER(256), QUARTER(512), QUARTER(768)};

__kernel void gamma_curve(__global const ushort *restrict in, __global int *restrict out, short gain) {
  for (int i = 0; i < 64; i++)
    out[i] = CURVE[in[i] & 1023] * gain;
}
