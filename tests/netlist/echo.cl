// A float product with a factor from a table, and a ring in LUT RAM.
__constant float FADE[4] = {0.9f, -0.35f, 1.7f, 0.001f};

__kernel void echo(__global const float *restrict in, __global float *restrict out) {
  float ring[16] __attribute__((memory("MLAB")));
  for (int i = 0; i < 48; i++) {
    float earlier = i < 16 ? 1.0f : ring[i & 15];
    ring[i & 15] = in[i];
    out[i] = earlier * FADE[i & 3];
  }
}
