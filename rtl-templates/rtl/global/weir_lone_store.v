// A store unit for an access that is in no loop, and is aligned to its size. It merges nothing: a
// request stays on its port until the bank has taken it.
`default_nettype none
module weir_lone_store #(
    parameter ADDRESS_BITS = 32,
    parameter BYTES = 4,  // a power of two, up to WORD_BYTES
    parameter WORD_BYTES = 64,
    parameter BURST_BITS = 4
) (
    input  wire                                       clk,
    input  wire                                       reset,
    input  wire                                       launch,
    input  wire                                       request_valid,
    output reg                                        request_ready,
    input  wire                                       request_enable,
    input  wire                                       request_confirm,
    input  wire [                   ADDRESS_BITS-1:0] request_address,
    input  wire [                        8*BYTES-1:0] request_data,
    output reg                                        reply_valid,
    input  wire                                       reply_ready,
    output wire                                       busy,
    output wire                                       write_valid,
    input  wire                                       write_ready,
    output wire [ADDRESS_BITS-$clog2(WORD_BYTES)-1:0] write_word,
    output wire [                       BURST_BITS:0] write_beats,
    output wire                                       write_last,
    output wire [                   8*WORD_BYTES-1:0] write_data,
    output wire [                     WORD_BYTES-1:0] write_enable,
    input  wire                                       write_held
);
  localparam integer PLACES = WORD_BYTES / BYTES;

  wire [63:0] address = {{64 - ADDRESS_BITS{1'b0}}, request_address};
  wire begins = request_valid && !request_ready && !reply_valid;
  wire ends = begins && (!request_enable || write_ready);
  wire unused = &{1'b0, launch, address};

  assign write_valid = begins && request_enable;
  assign write_word = request_address[ADDRESS_BITS-1:$clog2(WORD_BYTES)];
  assign write_beats = 1;
  assign write_last = 1'b1;
  assign write_data = {PLACES{request_data}};
  assign busy = request_ready || reply_valid || write_held;

  genvar place;
  generate
    for (place = 0; place < PLACES; place = place + 1) begin : places
      assign write_enable[place*BYTES+:BYTES] = {BYTES{(address[31:0] & (WORD_BYTES - BYTES)) == place * BYTES}};
    end
  endgenerate

  always @(posedge clk)
    if (reset) {request_ready, reply_valid} <= 2'b00;
    else begin
      request_ready <= ends || (request_ready && !request_valid);
      reply_valid <= (ends && request_confirm) || (reply_valid && !reply_ready);
    end
endmodule
`default_nettype wire
