// {{ summary }}
`default_nettype none
module {{ name }} (
{%- for port in ports %}
    {{ port.direction }}{% if port.is_register %}reg{% else %}wire{% endif %} {{ port.range }}{{ port.name }}{% if !loop.last %},{% endif %}
{%- endfor %}
);
{%- for net in nets %}
  {% if net.is_register %}reg{% else %}wire{% endif %} {{ net.range }}{{ net.name }};{% if let Some(origin) = net.origin %}  // at {{ origin }}{% endif %}
{%- endfor %}
{% for line in lines %}
{%- match line %}
{%- when Line::Comment(text) %}

  // {{ text }}
{%- when Line::Assign { net, value } %}
  assign {{ net }} = {{ value }};
{%- when Line::Register { clock, net, writes } %}
  always @(posedge {{ clock }})
{%- for (condition, value) in writes %}{% if writes.len() > 1 %}
   {% endif %}{% if !loop.first %} else{% endif %}{% if let Some(condition) = condition %} if ({{ condition }}){% endif %} {{ net }} <= {{ value }};
{%- endfor %}
{%- when Line::Table { net, index, entries, rest } %}
  always @*
    case ({{ index }})
{%- for (at, entry) in entries %}
      {{ at }}: {{ net }} = {{ entry }};
{%- endfor %}
      default: {{ net }} = {{ rest }};
    endcase
{%- when Line::Instance { module, parameters, name, ports } %}
  {{ module }}{% if !parameters.is_empty() %} #({% for (parameter, value) in parameters.iter() %}.{{ parameter }}({{ value }}){% if !loop.last %}, {% endif %}{% endfor %}){% endif %} {{ name }} (
{%- for (port, value) in ports %}
      .{{ port }}({{ value }}){% if !loop.last %},{% endif %}
{%- endfor %}
  );
{%- endmatch %}
{%- endfor %}
{%- if !unused.is_empty() %}

  wire unused = &{
      1'b0
{%- for net in unused %},
      {{ net }}
{%- endfor %}
  };
{%- endif %}
endmodule
`default_nettype wire
