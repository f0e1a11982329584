<?xml version="1.0"?>
<!-- A Lattice ECP5 with one SRAM port and no shell, which open tools can place and route. -->
<board version="19.4" name="ecp5_sram" clock_mhz="100">
  <device device_model="lfe5u-85f-8bg756c_dm.xml">
    <used_resources>
      <alms num="0"/>
      <ffs num="0"/>
      <dsps num="0"/>
      <rams num="0"/>
    </used_resources>
  </device>
  <global_mem name="SRAM" max_bandwidth="800" interleaved_bytes="1024">
    <interface name="board" port="kernel_mem0" type="agent" width="64" maxburst="1" address="0x0" size="0x4000000" latency="2" latency_type="fixed"/>
  </global_mem>
  <interfaces>
    <interface name="board" port="kernel_cra" type="host" width="64"/>
    <interface name="board" port="kernel_irq" type="irq" width="1"/>
    <kernel_clk_reset clk="board.kernel_clk" clk2x="board.kernel_clk2x" reset="board.kernel_reset"/>
  </interfaces>
</board>
