// Gives each bank the bursts of the store units in turn. Ports are concatenated, first lowest.
`default_nettype none
module weir_write_router #(
    parameter UNITS = 2,
    parameter BANKS = 2,
    parameter WORD_BITS = 28,
    parameter LOCAL_BITS = 26,
    parameter STRIPE_BITS = 4,
    parameter WORD_BYTES = 64,
    parameter BURST_BITS = 4
) (
    input  wire                            clk,
    input  wire                            reset,
    input  wire [               UNITS-1:0] write_valid,
    output reg  [               UNITS-1:0] write_ready,
    input  wire [     UNITS*WORD_BITS-1:0] write_word,
    input  wire [UNITS*(BURST_BITS+1)-1:0] write_beats,
    input  wire [               UNITS-1:0] write_last,
    input  wire [  UNITS*8*WORD_BYTES-1:0] write_data,
    input  wire [    UNITS*WORD_BYTES-1:0] write_enable,
    output reg  [               UNITS-1:0] write_held,    // a port has yet to pass on the unit's beat
    output wire [               BANKS-1:0] bank_wanted,
    output wire [               BANKS-1:0] bank_valid,
    input  wire [               BANKS-1:0] bank_ready,
    output wire [    BANKS*LOCAL_BITS-1:0] bank_word,
    output wire [BANKS*(BURST_BITS+1)-1:0] bank_beats,
    output wire [               BANKS-1:0] bank_last,
    output wire [  BANKS*8*WORD_BYTES-1:0] bank_data,
    output wire [    BANKS*WORD_BYTES-1:0] bank_enable,
    input  wire [               BANKS-1:0] bank_held
);
  localparam UNIT_BITS = UNITS > 1 ? $clog2(UNITS) : 1;
  localparam BANK_BITS = BANKS > 1 ? $clog2(BANKS) : 1;
  localparam WIDTH = 8 * WORD_BYTES;
  localparam [UNITS-1:0] FIRST = 1;

  wire [BANK_BITS-1:0] bank_of[0:UNITS-1];
  wire [LOCAL_BITS-1:0] word_of[0:UNITS-1];
  wire [BURST_BITS:0] beats_of[0:UNITS-1];
  wire [BANKS*UNITS-1:0] taken, held;

  genvar unit, bank;
  generate
    for (unit = 0; unit < UNITS; unit = unit + 1) begin : units
      weir_bank_map #(
          .ADDRESS_BITS(WORD_BITS), .BANKS(BANKS), .BANK_BITS(BANK_BITS), .LOCAL_BITS(LOCAL_BITS),
          .STRIPE_BITS(STRIPE_BITS)
      ) map (
          .address(write_word[unit*WORD_BITS+:WORD_BITS]), .bank(bank_of[unit]), .in_bank(word_of[unit])
      );
      assign beats_of[unit] = write_beats[unit*(BURST_BITS+1)+:BURST_BITS+1];
    end

    for (bank = 0; bank < BANKS; bank = bank + 1) begin : banks
      wire [UNITS-1:0] asking;
      for (unit = 0; unit < UNITS; unit = unit + 1) begin : units
        assign asking[unit] = write_valid[unit] && bank_of[unit] == bank;
      end

      wire [UNIT_BITS-1:0] grant;
      reg [UNIT_BITS-1:0] sender;
      wire sent = bank_valid[bank] && bank_ready[bank];
      weir_arbiter #(.UNITS(UNITS), .UNIT_BITS(UNIT_BITS)) arbiter (
          .clk(clk), .reset(reset), .asking(asking), .done(sent && bank_last[bank]),
          .grant(grant), .valid(bank_valid[bank])
      );
      always @(posedge clk) if (sent) sender <= grant;

      assign bank_wanted[bank] = asking != 0;
      assign bank_word[bank*LOCAL_BITS+:LOCAL_BITS] = word_of[grant];
      assign bank_beats[bank*(BURST_BITS+1)+:BURST_BITS+1] = beats_of[grant];
      assign bank_last[bank] = write_last[grant];
      assign bank_data[bank*WIDTH+:WIDTH] = write_data[(UNITS>1?grant*WIDTH : 0)+:WIDTH];
      assign bank_enable[bank*WORD_BYTES+:WORD_BYTES] = write_enable[(UNITS>1?grant*WORD_BYTES : 0)+:WORD_BYTES];
      assign taken[bank*UNITS+:UNITS] = bank_ready[bank] ? asking & FIRST << grant : 0;
      assign held[bank*UNITS+:UNITS] = bank_held[bank] ? FIRST << sender : 0;
    end
  endgenerate

  integer each;
  always @* begin
    write_ready = 0;
    write_held  = 0;
    for (each = 0; each < BANKS; each = each + 1) begin
      write_ready = write_ready | taken[each*UNITS+:UNITS];
      write_held  = write_held | held[each*UNITS+:UNITS];
    end
  end
endmodule
`default_nettype wire
