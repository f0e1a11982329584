// A load unit for an access that is in no loop, and lies in one word. It keeps no line: a request
// stays on its port until the word has come.
`default_nettype none
module weir_lone_load #(
    parameter ADDRESS_BITS = 32,
    parameter BYTES = 4,
    parameter ALIGN = 4,  // at least BYTES, and at most WORD_BYTES
    parameter WORD_BYTES = 64,
    parameter BEAT_BITS = 2
) (
    input  wire                                                 clk,
    input  wire                                                 reset,
    input  wire                                                 launch,
    input  wire                                                 request_valid,
    output reg                                                  request_ready,
    input  wire                                                 request_enable,
    input  wire                                                 request_fresh,
    input  wire [                             ADDRESS_BITS-1:0] request_address,
    output reg                                                  reply_valid,
    input  wire                                                 reply_ready,
    output reg  [                                  8*BYTES-1:0] reply_data,
    output wire                                                 busy,
    output wire                                                 read_valid,
    input  wire                                                 read_ready,
    output wire [ADDRESS_BITS-$clog2(WORD_BYTES)-BEAT_BITS-1:0] read_line,
    input  wire                                                 read_data_valid,
    input  wire [                             8*WORD_BYTES-1:0] read_data
);
  localparam BYTE_BITS = $clog2(WORD_BYTES);
  localparam OFFSET_BITS = WORD_BYTES > ALIGN ? $clog2(WORD_BYTES / ALIGN) : 1;
  localparam [BEAT_BITS:0] LAST_BEAT = (1 << BEAT_BITS) - 1;

  reg waiting;
  reg [BEAT_BITS:0] beat;
  wire [OFFSET_BITS-1:0] offset = request_address[$clog2(ALIGN)+:OFFSET_BITS];
  wire [BEAT_BITS:0] wanted_beat = request_address[BYTE_BITS+:BEAT_BITS+1] & LAST_BEAT;
  wire begins = request_valid && !busy;
  wire is_blank = begins && !request_enable;
  wire ends = is_blank || (read_data_valid && beat == LAST_BEAT);
  wire unused = &{1'b0, launch, request_fresh, request_address, read_data, offset};

  assign read_valid = begins && request_enable;
  assign read_line = request_address[ADDRESS_BITS-1:BYTE_BITS+BEAT_BITS];
  assign busy = waiting || request_ready || reply_valid;

  always @(posedge clk)
    if (is_blank) reply_data <= 0;
    else if (read_data_valid && beat == wanted_beat)
      reply_data <= read_data[(WORD_BYTES>ALIGN?8*ALIGN*offset : 0)+:8*BYTES];

  always @(posedge clk)
    if (reset) begin
      {waiting, request_ready, reply_valid} <= 3'b000;
      beat <= 0;
    end else begin
      waiting <= (waiting && !ends) || (read_valid && read_ready);
      request_ready <= ends || (request_ready && !request_valid);
      reply_valid <= ends || (reply_valid && !reply_ready);
      if (read_data_valid) beat <= (beat + 1'b1) & LAST_BEAT;
    end
endmodule
`default_nettype wire
