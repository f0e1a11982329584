// Smooths a signal with a window of TAPS weights.
#define TAPS 5

kernel void blur(global const float *restrict signal, constant float *restrict weights,
                 global float *restrict smooth, int count) {
  for (int i = 0; i < count; i++) {
    float sum = 0;
#pragma unroll
    for (int tap = 0; tap < TAPS; tap++)
      sum += weights[tap] * signal[i + tap];
    smooth[i] = sum;
  }
}
