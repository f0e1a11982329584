// A FIFO in LUT RAM that shows its oldest word. A word pushed in one cycle is valid in the next.
// `room` promises SLACK + 1 more pushes; pushing past DEPTH or popping nothing is a misuse.
// All outputs come from registers or the RAM, so no path leads through it.
`default_nettype none
module weir_fifo #(
    parameter WIDTH = 1,
    parameter ADDRESS_BITS = 1,  // DEPTH is 2 ** ADDRESS_BITS
    parameter SLACK = 0,
    parameter INITIAL = 0  // words, of any value, that it holds after reset
) (
    input  wire             clk,
    input  wire             reset,
    input  wire             push,
    input  wire [WIDTH-1:0] push_data,
    output wire             room,
    input  wire             pop,
    output wire [WIDTH-1:0] pop_data,
    output wire             valid
);
  localparam integer AT_RESET = INITIAL;

  reg [WIDTH-1:0] words[0:(1<<ADDRESS_BITS)-1];
  reg [ADDRESS_BITS-1:0] head, tail;

  assign pop_data = words[head];

  weir_tokens #(
      .ADDRESS_BITS(ADDRESS_BITS),
      .SLACK(SLACK),
      .INITIAL(INITIAL)
  ) fill (
      .clk  (clk),
      .reset(reset),
      .push (push),
      .room (room),
      .pop  (pop),
      .valid(valid)
  );

  always @(posedge clk) if (push) words[tail] <= push_data;

  always @(posedge clk)
    if (reset) begin
      head <= 0;
      tail <= AT_RESET[ADDRESS_BITS-1:0];
    end else begin
      if (push) tail <= tail + 1'b1;
      if (pop) head <= head + 1'b1;
    end
endmodule
`default_nettype wire
