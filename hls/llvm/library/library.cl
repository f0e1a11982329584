// The built-in functions for which libclc's code would make poor hardware. `weir_NAME_f32` stands in for
// NAME on floats and on each lane of their vectors.

float weir_rsqrt_f32(float x) { return 1.0f / sqrt(x); }
