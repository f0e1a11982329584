// Plays a unit's requests from a file, and checks a load's replies against their data.
// A request waits until the partner has had `after` replies.
`default_nettype none
module test_player #(
    parameter NAME = "unit0",
    parameter LOAD = 1,
    parameter BYTES = 4,
    parameter REQUESTS = 1,
    parameter REPLIES = 1,
    parameter STALLS = 0
) (
    input  wire               clk,
    input  wire               reset,
    input  wire [       31:0] partner_replies,
    output reg  [       31:0] replies,
    output wire               done,
    output wire               request_valid,
    input  wire               request_ready,
    output wire               request_flag,
    output wire [      255:0] request_enable,
    output wire [       63:0] request_address,
    output wire [8*BYTES-1:0] request_data,
    input  wire               reply_valid,
    output reg                reply_ready,
    input  wire [8*BYTES-1:0] reply_data
);
  reg [4+32+256+64+8*BYTES-1:0] script[0:REQUESTS];
  reg [31:0] sent;
  reg paused;
  wire [31:0] after;

  initial $readmemh({NAME, ".hex"}, script, 0, REQUESTS - 1);
  assign {request_flag, after, request_enable, request_address, request_data} = script[sent];
  assign request_valid = !reset && sent < REQUESTS && !paused && partner_replies >= after;
  assign done = sent == REQUESTS && replies == REPLIES;

  always @(posedge clk)
    if (reset) {sent, replies, paused, reply_ready} <= 1;
    else begin
      if (^{request_ready, reply_valid} === 1'bx) $fatal(1, "%s: an undefined handshake", NAME);
      if (request_valid && request_ready) sent <= sent + 1;
      if (reply_valid && reply_ready) begin
        replies <= replies + 1;
        if (replies == REPLIES) $fatal(1, "%s: a reply too many", NAME);
        if (LOAD && reply_data !== script[replies][8*BYTES-1:0])
          $fatal(1, "%s: reply %0d is %h, not %h", NAME, replies, reply_data, script[replies][8*BYTES-1:0]);
      end
      // Pauses come in runs, so that queues both fill and drain.
      if (STALLS && $random % (paused ? 12 : 24) == 0) paused <= !paused;
      if (STALLS && $random % (reply_ready ? 8 : 6) == 0) reply_ready <= !reply_ready;
    end
endmodule
`default_nettype wire
