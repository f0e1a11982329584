{%- macro signals(name) %}
set_interface_property {{ name }} associatedClock clock_reset
set_interface_property {{ name }} associatedReset clock_reset_reset
{%- for (port, role) in self.0.interface(name) %}
add_interface_port {{ name }} {{ port.wire }} {{ role }} {% if port.input %}Input{% else %}Output{% endif %} {{ port.width }}
{%- endfor %}
{%- endmacro -%}
# kernel_system as a component for Platform Designer.
package require -exact qsys 16.0

set_module_property NAME kernel_system
set_module_property DISPLAY_NAME "Kernels built by weir"
set_module_property VERSION 1.0
set_module_property EDITABLE false

add_fileset synthesis QUARTUS_SYNTH "" ""
set_fileset_property synthesis TOP_LEVEL kernel_system
{%- for file in self.0.rtl %}
add_fileset_file {{ file.module }}.v VERILOG PATH {{ file.module }}.v{% if file.module == "kernel_system" %} TOP_LEVEL_FILE{% endif %}
{%- endfor %}

add_interface clock_reset clock end
add_interface_port clock_reset clock_reset_clk clk Input 1

add_interface clock_reset2x clock end
add_interface_port clock_reset2x clock_reset2x_clk clk Input 1

add_interface clock_reset_reset reset end
set_interface_property clock_reset_reset associatedClock clock_reset
set_interface_property clock_reset_reset synchronousEdges BOTH
add_interface_port clock_reset_reset clock_reset_reset_reset_n reset_n Input 1

add_interface kernel_cra avalon end
set_interface_property kernel_cra addressUnits SYMBOLS
set_interface_property kernel_cra maximumPendingReadTransactions 1
{%- call signals("kernel_cra") %}

add_interface kernel_irq interrupt end
{%- call signals("kernel_irq") %}
{%- for bank in self.0.target.board.memory.banks %}

add_interface {{ bank.port }} avalon start
set_interface_property {{ bank.port }} addressUnits SYMBOLS
{%- call signals(bank.port) %}
{%- endfor %}
{%- for stream in self.0.manifest.streams %}

add_interface {{ stream.port }} avalon_streaming {% if stream.input %}end{% else %}start{% endif %}
set_interface_property {{ stream.port }} dataBitsPerSymbol {{ stream.width }}
{%- call signals(stream.port) %}
{%- endfor %}
