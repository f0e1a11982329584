// Joins {{ loads }} load and {{ stores }} store units to the banks. Ports are concatenated, first unit or bank lowest.
`default_nettype none
module weir_interconnect (
    input  wire clk,
    input  wire reset,
{%- for port in read_ports.iter().chain(write_ports.iter()) %}
    {% if port.output %}input {% else %}output{% endif %} wire [{{ port.width - 1 }}:0] {{ port.name }},
{%- endfor %}
    output wire [{{ bus.banks * bus.bank.address_bits() - 1 }}:0] avalon_address,
    output wire [{{ bus.banks - 1 }}:0] avalon_read,
    output wire [{{ bus.banks - 1 }}:0] avalon_write,
    output wire [{{ bus.banks * bus.width() - 1 }}:0] avalon_writedata,
    output wire [{{ bus.banks * bus.word_bytes - 1 }}:0] avalon_byteenable,
    output wire [{{ bus.banks * bus.bank.burstcount_bits() - 1 }}:0] avalon_burstcount,
    input  wire [{{ bus.banks * bus.width() - 1 }}:0] avalon_readdata,
    input  wire [{{ bus.banks - 1 }}:0] avalon_readdatavalid,
    input  wire [{{ bus.banks - 1 }}:0] avalon_waitrequest
);
  localparam BANKS = {{ bus.banks }};
  localparam WORD_BYTES = {{ bus.word_bytes }};
  localparam WIDTH = 8 * WORD_BYTES;
  localparam BEAT_BITS = {{ bus.beat_bits }};
  localparam BURST_BITS = {{ bus.burst_bits }};
  localparam COUNT_BITS = {{ bus.bank.burstcount_bits() }};
  // The address of a byte, a word and a line in a bank.
  localparam BYTE_BITS = {{ bus.bank.address_bits() }};
  localparam WORD_BITS = {{ self.local_bits() }};
  localparam LINE_BITS = WORD_BITS - BEAT_BITS;

  wire [BANKS-1:0] line_wanted, line_valid, line_ready;
  wire [BANKS*LINE_BITS-1:0] line;
{%- if loads > 0 %}
  weir_read_router #(
      .UNITS({{ loads }}), .BANKS(BANKS), .LINE_BITS({{ bus.line_bits() }}), .LOCAL_BITS(LINE_BITS),
      .STRIPE_BITS({{ bus.stripe_bits.saturating_sub(*bus.beat_bits) }}), .WIDTH(WIDTH), .BEAT_BITS(BEAT_BITS),
      .GROUP_BITS({{ bus.group_bits() }}), .FLIGHT_BITS({{ self.flight_bits() }})
  ) reads (
      .clk(clk), .reset(reset),
{%- for port in read_ports %}
      .{{ port.name }}({{ port.name }}),
{%- endfor %}
      .bank_wanted(line_wanted), .bank_valid(line_valid), .bank_ready(line_ready), .bank_line(line),
      .bank_data_valid(avalon_readdatavalid), .bank_data(avalon_readdata)
  );
{%- else %}
  assign {line_wanted, line_valid, line} = 0;
  wire unused_reads = &{1'b0, line_ready, avalon_readdatavalid, avalon_readdata};
{%- endif %}

  wire [BANKS-1:0] beat_wanted, beat_valid, beat_ready, beat_last;
  wire [BANKS*WORD_BITS-1:0] burst_word;
  wire [BANKS*(BURST_BITS+1)-1:0] burst_beats;
  wire [BANKS*WIDTH-1:0] beat_data;
  wire [BANKS*WORD_BYTES-1:0] beat_enable;
{%- if stores > 0 %}
  weir_write_router #(
      .UNITS({{ stores }}), .BANKS(BANKS), .WORD_BITS({{ bus.word_bits() }}), .LOCAL_BITS(WORD_BITS),
      .STRIPE_BITS({{ bus.stripe_bits }}), .WORD_BYTES(WORD_BYTES), .BURST_BITS(BURST_BITS)
  ) writes (
      .clk(clk), .reset(reset),
{%- for port in write_ports %}
      .{{ port.name }}({{ port.name }}),
{%- endfor %}
      .bank_wanted(beat_wanted), .bank_valid(beat_valid), .bank_ready(beat_ready), .bank_word(burst_word),
      .bank_beats(burst_beats), .bank_last(beat_last), .bank_data(beat_data), .bank_enable(beat_enable),
      .bank_held(avalon_write)
  );
{%- else %}
  assign {beat_wanted, beat_valid, beat_last, burst_word, burst_beats, beat_data, beat_enable} = 0;
  wire unused_writes = &{1'b0, beat_ready};
{%- endif %}

  genvar bank;
  generate
    for (bank = 0; bank < BANKS; bank = bank + 1) begin : banks
      weir_bank_port #(
          .ADDRESS_BITS(BYTE_BITS), .WORD_BYTES(WORD_BYTES), .BEAT_BITS(BEAT_BITS), .BURST_BITS(BURST_BITS),
          .COUNT_BITS(COUNT_BITS), .PATIENCE({{ self.patience() }})
      ) port (
          .clk(clk), .reset(reset),
          .read_wanted(line_wanted[bank]), .read_valid(line_valid[bank]), .read_ready(line_ready[bank]),
          .read_line(line[bank*LINE_BITS+:LINE_BITS]),
          .write_wanted(beat_wanted[bank]), .write_valid(beat_valid[bank]), .write_ready(beat_ready[bank]),
          .write_word(burst_word[bank*WORD_BITS+:WORD_BITS]),
          .write_beats(burst_beats[bank*(BURST_BITS+1)+:BURST_BITS+1]), .write_last(beat_last[bank]),
          .write_data(beat_data[bank*WIDTH+:WIDTH]), .write_enable(beat_enable[bank*WORD_BYTES+:WORD_BYTES]),
          .avalon_address(avalon_address[bank*BYTE_BITS+:BYTE_BITS]),
          .avalon_read(avalon_read[bank]), .avalon_write(avalon_write[bank]),
          .avalon_writedata(avalon_writedata[bank*WIDTH+:WIDTH]),
          .avalon_byteenable(avalon_byteenable[bank*WORD_BYTES+:WORD_BYTES]),
          .avalon_burstcount(avalon_burstcount[bank*COUNT_BITS+:COUNT_BITS]),
          .avalon_waitrequest(avalon_waitrequest[bank])
      );
    end
  endgenerate
endmodule
`default_nettype wire
