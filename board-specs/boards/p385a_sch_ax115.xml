<?xml version="1.0"?>
<!-- Nallatech 385A: two banks of DDR3-2133. Its shell's size is unconfirmed, and taken to be that of a10gx. -->
<board version="19.4" name="p385a_sch_ax115" clock_mhz="240">
  <device device_model="10ax115n3f40e2sg_dm.xml">
    <used_resources>
      <alms num="32770"/>
      <ffs num="131080"/>
      <dsps num="0"/>
      <rams num="176"/>
    </used_resources>
  </device>
  <global_mem name="DDR" max_bandwidth="34133" interleaved_bytes="1024">
    <interface name="board" port="kernel_mem0" type="agent" width="512" maxburst="16" address="0x0" size="0x100000000" latency="240"/>
    <interface name="board" port="kernel_mem1" type="agent" width="512" maxburst="16" address="0x100000000" size="0x100000000" latency="240"/>
  </global_mem>
  <!-- Its serial links, under the ids that public kernels for it use. -->
  <channels>
    <interface name="board" port="kernel_input_ch0" type="streamsource" width="256" chan_id="kernel_input_ch0"/>
    <interface name="board" port="kernel_input_ch1" type="streamsource" width="256" chan_id="kernel_input_ch1"/>
    <interface name="board" port="kernel_output_ch0" type="streamsink" width="256" chan_id="kernel_output_ch0"/>
    <interface name="board" port="kernel_output_ch1" type="streamsink" width="256" chan_id="kernel_output_ch1"/>
  </channels>
  <interfaces>
    <interface name="board" port="kernel_cra" type="host" width="64"/>
    <interface name="board" port="kernel_irq" type="irq" width="1"/>
    <kernel_clk_reset clk="board.kernel_clk" clk2x="board.kernel_clk2x" reset="board.kernel_reset"/>
  </interfaces>
</board>
