// Finite differences of an electric and a magnetic field, in time steps
__kernel void fdtd_2d(__global float *restrict ex, __global float *restrict ey,
                      __global float *restrict hz, __global const float *restrict fict, int steps,
                      int nx, int ny) {
  for (int t = 0; t < steps; t++) {
    for (int j = 0; j < ny; j++)
      ey[j] = fict[t];
    for (int i = 1; i < nx; i++)
      for (int j = 0; j < ny; j++)
        ey[i * ny + j] = ey[i * ny + j] - 0.5f * (hz[i * ny + j] - hz[(i - 1) * ny + j]);
    for (int i = 0; i < nx; i++)
      for (int j = 1; j < ny; j++)
        ex[i * ny + j] = ex[i * ny + j] - 0.5f * (hz[i * ny + j] - hz[i * ny + j - 1]);
    for (int i = 0; i < nx - 1; i++)
      for (int j = 0; j < ny - 1; j++)
        hz[i * ny + j] = hz[i * ny + j] - 0.7f * (ex[i * ny + j + 1] - ex[i * ny + j] +
                                                  ey[(i + 1) * ny + j] - ey[i * ny + j]);
  }
}
