// The fill of a FIFO, and so a FIFO of words with no bits. It holds INITIAL tokens after reset.
// A token pushed in one cycle is valid in the next. `room` promises SLACK + 1 more pushes.
// Both outputs are registers. Pushing past 2 ** ADDRESS_BITS or popping nothing is a misuse.
`default_nettype none
module weir_tokens #(
    parameter ADDRESS_BITS = 1,
    parameter SLACK = 0,
    parameter INITIAL = 0
) (
    input  wire clk,
    input  wire reset,
    input  wire push,
    output reg  room,
    input  wire pop,
    output reg  valid
);
  localparam integer LIMIT = (1 << ADDRESS_BITS) - SLACK;
  localparam integer AT_RESET = INITIAL;
  localparam [ADDRESS_BITS-1:0] FULL = LIMIT[ADDRESS_BITS-1:0];

  // It wraps: the outputs tell the most from none.
  reg [ADDRESS_BITS-1:0] count;

  always @(posedge clk)
    if (reset) begin
      count <= AT_RESET[ADDRESS_BITS-1:0];
      room  <= AT_RESET < LIMIT;
      valid <= AT_RESET != 0;
    end else if (push != pop) begin
      count <= count + {{ADDRESS_BITS - 1{pop}}, 1'b1};
      valid <= push || count != 1;
      room  <= push ? room && count != FULL - 1'b1 : room || count == FULL;
    end
endmodule
`default_nettype wire
