// For simulation only: `kernel_system` between the host's models, and the probes that watch it.
// Each input is what the design sees in the next cycle. With a register on all of them, the
// simulator has no logic to evaluate between two rising edges.
`timescale 1ps / 1ps
`default_nettype none
module weir_harness (
{%- for port in ports %}
    {% if port.input %}input wire{% else %}output wire{% endif %} [{{ port.width - 1 }}:0] {{ port.name }},
{%- endfor %}
{%- for probe in probes %}
    output reg [{{ probe.width - 1 }}:0] {{ probe.name }} = 0,
{%- endfor %}
    input wire clk,
    input wire clk2x,
    input wire watch,
    input wire inspect
);
{%- for port in ports %}{% if port.input %}
  reg [{{ port.width - 1 }}:0] {{ port.name }}_now = 0;
  always @(posedge clk) {{ port.name }}_now <= {{ port.name }};
{%- endif %}{% endfor %}

  kernel_system dut (
{%- for port in ports %}
      .{{ port.wire }}({{ port.name }}{% if port.input %}_now{% endif %}),
{%- endfor %}
      .clock_reset_clk(clk),
      .clock_reset2x_clk({% if double_clock %}clk2x{% else %}1'b0{% endif %})
  );

  always @(posedge clk)
    if (watch) begin
{%- for probe in probes %}
{%- match probe.sample %}
{%- when Sample::Always(value) %}
      {{ probe.name }} <= {{ value }};
{%- when Sample::Count(when) %}
      if ({{ when }}) {{ probe.name }} <= {{ probe.name }} + 1;
{%- when Sample::Inspected(value) %}
      if (inspect) {{ probe.name }} <= {{ value }};
{%- when Sample::First(conditions) %}
      {{ probe.name }} <= 0;
{%- for (number, when) in conditions.iter().enumerate().rev() %}
      if ({{ when }}) {{ probe.name }} <= {{ number + 1 }};
{%- endfor %}
{%- endmatch %}
{%- endfor %}
    end
endmodule
`default_nettype wire
