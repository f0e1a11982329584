// Two kernels that run at once, joined by a channel.
#pragma OPENCL EXTENSION cl_intel_channels : enable

channel int values __attribute__((depth(16)));

kernel void produce(global const int *restrict in, int count) {
  for (int i = 0; i < count; i++)
    write_channel_intel(values, in[i]);
}

kernel void consume(global int *restrict out, int count) {
  for (int i = 0; i < count; i++) {
    int value = read_channel_intel(values);
    out[i] = value * value;
  }
}
