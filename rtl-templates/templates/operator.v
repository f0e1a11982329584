// Takes operands in every cycle, and has the result {{ latency }} cycles later. Pipelined for {{ clock_mhz }} MHz.
`default_nettype none
module {{ name }} (
{%- if latency > 0 %}
    input  wire clk,
{%- endif %}
{%- for input in inputs %}
    input  wire {{ input.range }} {{ input.name }},
{%- endfor %}
    output wire {{ result.range }} {{ result.name }}
);
{%- for stage in stages %}
  // Stage {{ loop.index0 }}
{%- if !stage.registers.is_empty() %}
{%- for register in stage.registers %}
  reg {{ register.range }} {{ register.name }};
{%- endfor %}
  always @(posedge clk) begin
{%- for register in stage.registers %}
    {{ register.name }} <= {{ register.value }};
{%- endfor %}
  end
{%- endif %}
{%- for wire in stage.wires %}
  wire {{ wire.range }} {{ wire.name }} = {{ wire.value }};
{%- endfor %}
{% endfor %}
  assign {{ result.name }} = {{ result.value }};
{%- if !partly_unused.is_empty() %}
  wire unused = &{
      1'b0
{%- for signal in partly_unused %},
      {{ signal }}
{%- endfor %}
  };
{%- endif %}
endmodule
`default_nettype wire
