// Units, their players, the interconnect and the banks. It prints the cycles once all are done.
module test_global;
  reg clk = 0, reset = 1, finished = 0;
  integer cycles = 0;
  wire [{{ players.len() - 1 }}:0] done, busy;
  wire [31:0] replies[0:{{ players.len() - 1 }}];
{%- for (name, width) in wires %}
  wire [{{ width - 1 }}:0] {{ name }};
{%- endfor %}

  always #1 clk = !clk;
  always @(posedge clk) begin
    reset  <= 0;
    cycles <= cycles + 1;
    if (cycles > 200000) $fatal(1, "a hang: done %b, busy %b", done, busy);
    if (!reset && &done && busy == 0) finished <= 1;
    if (finished) begin
      $display("%0d", cycles);
      $finish;
    end
  end

  weir_interconnect fabric (.*);
{% for player in players %}
  if (1) begin : unit{{ loop.index0 }}
    wire request_valid, request_ready, request_flag, reply_valid, reply_ready;
    wire [{{ 8 * player.bytes - 1 }}:0] request_data, reply_data;
    wire [255:0] request_enable;
    wire [63:0] request_address;
    test_player #(
        .NAME("unit{{ loop.index0 }}"), .LOAD({{ u8::from(player.is_load()) }}), .BYTES({{ player.bytes }}),
        .REQUESTS({{ player.requests.len() }}), .REPLIES({{ player.replies() }}), .STALLS({{ stalls }})
    ) player (.*, .replies(replies[{{ loop.index0 }}]), .partner_replies(replies[{{ player.partner }}]), .done(done[{{ loop.index0 }}]));
    {{ player.unit.cell.module }} #(
{%- for (name, value) in player.unit.cell.parameters %}.{{ name }}({{ value }}){% if !loop.last %}, {% endif %}{% endfor -%}
    ) unit (
        .*, .launch(1'b0), .busy(busy[{{ loop.index0 }}]), .request_address(request_address[{{ address_bits - 1 }}:0]),
{%- for port in player.unit.bus %}
        .{{ port.name }}({{ port.name }}[{{ player.position * port.width }}+:{{ port.width }}]),
{%- endfor %}
        .request_enable(request_enable[{{ player.lanes - 1 }}:0]),
        .request_{% if player.is_load() %}fresh{% else %}confirm{% endif %}(request_flag)
    );
  end
{% endfor %}
{%- for bank in memory.banks %}
  test_bank #(
      .NAME("bank{{ loop.index0 }}"), .ADDRESS_BITS({{ bank.address_bits() }}), .WORD_BYTES({{ bank.beat_bytes() }}),
      .COUNT_BITS({{ bank.burstcount_bits() }}), .MAX_BURST({{ bank.max_burst }}), .LATENCY({{ bank.latency }}),
      .WORDS({{ bank_bytes / bank.beat_bytes() }}), .PENALTY({% if bank.fixed_latency %}0{% else %}4{% endif %}), .STALLS({{ stalls }})
  ) bank{{ loop.index0 }} (
{%- let index = loop.index0 %}
{%- for (name, width) in avalon %}
      .{{ name }}(avalon_{{ name }}[{{ index }}*{{ width }}+:{{ width }}]),
{%- endfor %}
      .*
  );
{%- endfor %}
endmodule
