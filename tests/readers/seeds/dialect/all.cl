# 1 "all.cl"
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel float2 links[2] __attribute__((depth(4), io("eth0")));
__attribute__((autorun, num_compute_units(2))) __kernel void copy() {
  int __attribute__((numbanks(2), memory("MLAB"))) cells[8];
  bool ok;
#pragma ivdep safelen(2) array(cells)
#pragma ii 2
#pragma unroll 2
  while (1) write_channel_intel(links[1], __fpga_reg(read_channel_nb_intel(links[0], &ok)));
}
