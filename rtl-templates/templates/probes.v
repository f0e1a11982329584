{% for probe in probes -%}
(* keep_hierarchy *)
module {{ probe.name() }} (input wire clk, input wire in);
  weir_probe #(.KIND("{{ probe.kind }}"), .SIZE({{ probe.size }}), .LANES({{ probe.lanes }})) probe (.clk(clk), .in(in));
endmodule

{% endfor -%}
module probes (
{%- for probe in probes %}
    input wire {{ probe.clock() }},
{%- endfor %}
    input wire in
);
{%- for probe in probes %}
  (* keep *) {{ probe.name() }} {{ probe.name() }} (.clk({{ probe.clock() }}), .in(in));
{%- endfor %}
endmodule
