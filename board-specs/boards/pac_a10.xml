<?xml version="1.0"?>
<!-- Programmable Acceleration Card with Arria 10 GX: two banks of DDR4-2133. -->
<board version="19.4" name="pac_a10" clock_mhz="240">
  <device device_model="10ax115n2f40e2lg_dm.xml">
    <used_resources>
      <alms num="67250"/>
      <ffs num="172452"/>
      <dsps num="0"/>
      <rams num="397"/>
    </used_resources>
  </device>
  <global_mem name="DDR" max_bandwidth="34133" interleaved_bytes="1024">
    <interface name="board" port="kernel_ddr4a" type="agent" width="512" maxburst="16" address="0x0" size="0x100000000" latency="240"/>
    <interface name="board" port="kernel_ddr4b" type="agent" width="512" maxburst="16" address="0x100000000" size="0x100000000" latency="240"/>
  </global_mem>
  <interfaces>
    <interface name="board" port="kernel_cra" type="host" width="64"/>
    <interface name="board" port="kernel_irq" type="irq" width="1"/>
    <kernel_clk_reset clk="board.kernel_clk" clk2x="board.kernel_clk2x" reset="board.kernel_reset"/>
  </interfaces>
</board>
