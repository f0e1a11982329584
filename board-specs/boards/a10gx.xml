<?xml version="1.0"?>
<!-- Arria 10 GX development kit: one bank of DDR4-2400. -->
<board version="19.4" name="a10gx" clock_mhz="240">
  <device device_model="10ax115s2f45i1sg_dm.xml">
    <used_resources>
      <alms num="32770"/>
      <ffs num="131080"/>
      <dsps num="0"/>
      <rams num="176"/>
    </used_resources>
  </device>
  <global_mem name="DDR" max_bandwidth="19200" interleaved_bytes="1024">
    <interface name="board" port="kernel_mem0" type="agent" width="512" maxburst="16" address="0x0" size="0x80000000" latency="240"/>
  </global_mem>
  <interfaces>
    <interface name="board" port="kernel_cra" type="host" width="64"/>
    <interface name="board" port="kernel_irq" type="irq" width="1"/>
    <kernel_clk_reset clk="board.kernel_clk" clk2x="board.kernel_clk2x" reset="board.kernel_reset"/>
  </interfaces>
</board>
