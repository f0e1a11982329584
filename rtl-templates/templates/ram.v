// A bank of an on-chip memory. A load's data follows its address by {{ self.latency() }} cycle(s), and sees the stores
// of all earlier cycles. Nothing here arbitrates: sites that share a port must not be enabled at once.
{%- let top = ram.word_bits() - 1 %}
`default_nettype none
module {{ name }} (
{%- for site in ram.sites %}
    // line {{ site.line }}, port {{ site.port }}
    input  wire [{{ self.enable_bits(site) - 1 }}:0] site{{ loop.index0 }}_enable,
    input  wire [{{ ram.address_bits() - 1 }}:0] site{{ loop.index0 }}_address,
    {% if site.writes %}input {% else %}output{% endif %} wire [{{ top }}:0] site{{ loop.index0 }}_data,
{%- endfor %}
{%- if ram.double_pump %}
    input  wire clk2x,
{%- endif %}
    input  wire clk
);
{%- if ram.double_pump %}
  // The two differ from a rising edge of clk until the next one of clk2x.
  reg toggle = 1'b0, toggle_seen = 1'b0;
  wire first_half = toggle != toggle_seen;
  always @(posedge clk) toggle <= !toggle;
  always @(posedge clk2x) toggle_seen <= toggle;
{%- endif %}
{%- for signal in self.port_signals() %}
{%- if input_stage %}
  reg [{{ signal.width - 1 }}:0] {{ signal.name }};
  always @(posedge clk) {{ signal.name }} <= {{ signal.driver }};
{%- else %}
  wire [{{ signal.width - 1 }}:0] {{ signal.name }} = {{ signal.driver }};
{%- endif %}
{%- endfor %}
{%- for replica in 0..ram.replicas.len() %}
{%- let sides = self.sides(replica) %}
{% if ram.depth > 1 %}
  {{ self.attributes() }}
  reg [{{ top }}:0] replica{{ replica }}[0:{{ ram.depth - 1 }}];
{%- else %}
  reg [{{ top }}:0] replica{{ replica }};
{%- endif %}
{%- for word in self.contents() %}
  initial replica{{ replica }}{% if ram.depth > 1 %}[{{ loop.index0 }}]{% endif %} = {{ word }};
{%- endfor %}
{%- for side in sides.iter() %}
{%- for signal in side.phased %}
  wire [{{ signal.width - 1 }}:0] {{ signal.name }} = {{ signal.driver }};
{%- endfor %}
{%- if side.read_enable.is_some() %}
  reg [{{ top }}:0] {{ side.name }}_word;
{%- endif %}
{%- endfor %}
  always @(posedge {% if ram.double_pump %}clk2x{% else %}clk{% endif %}) begin
{%- for side in sides.iter() %}
{%- if let Some((enable, data)) = side.write %}
{%- for part in self.lanes() %}
    if ({{ enable }}[{{ loop.index0 }}]) {{ side.word }}{{ part }} <= {{ data }}{{ part }};
{%- endfor %}
{%- endif %}
{%- if let Some(enable) = side.read_enable %}
    if ({{ enable }}) {{ side.name }}_word <= {{ side.word }};
{%- if !ram.depth.is_power_of_two() %}
`ifndef SYNTHESIS
    // synthesis translate_off
    if ({{ enable }} && {{ side.row }} >= {{ ram.row_bits() }}'d{{ ram.depth }}) {{ side.name }}_word <= {{ top + 1 }}'d0;
    // synthesis translate_on
`endif
{%- endif %}
{%- endif %}
{%- endfor %}
  end
`ifndef SYNTHESIS
  // synthesis translate_off
  // Any contents would do, but a simulator's X would spread.
  initial begin : replica{{ replica }}_start
{%- if ram.contents.is_none() && ram.depth > 1 %}
    integer row;
    for (row = 0; row < {{ ram.depth }}; row = row + 1) replica{{ replica }}[row] = {{ top + 1 }}'d0;
{%- else if ram.contents.is_none() %}
    replica{{ replica }} = {{ top + 1 }}'d0;
{%- endif %}
{%- for side in sides.iter() %}
{%- if side.read_enable.is_some() %}
    {{ side.name }}_word = {{ top + 1 }}'d0;
{%- endif %}
{%- endfor %}
  end
  // synthesis translate_on
`endif
{%- for side in sides.iter() %}
{%- for (port, first) in side.reads %}
{%- if ram.double_pump %}
  reg [{{ top }}:0] port{{ port }}_held, port{{ port }}_word;
  always @(posedge clk2x) if ({% if *first %}!{% endif %}first_half) port{{ port }}_held <= {{ side.name }}_word;
  always @(posedge clk) port{{ port }}_word <= port{{ port }}_held;
{%- else if output_stage %}
  reg [{{ top }}:0] port{{ port }}_word;
  always @(posedge clk) port{{ port }}_word <= {{ side.name }}_word;
{%- else %}
  wire [{{ top }}:0] port{{ port }}_word = {{ side.name }}_word;
{%- endif %}
{%- endfor %}
{%- endfor %}
{%- endfor %}
{% for site in ram.sites %}
  wire site{{ loop.index0 }}_unused = &{1'b0, site{{ loop.index0 }}_address};
{%- if !site.writes %}
  assign site{{ loop.index0 }}_data = port{{ site.port }}_word;
{%- endif %}
{%- endfor %}
endmodule
`default_nettype wire
