// As weir_fifo, in block RAM: a word pushed in one cycle is valid two cycles later.
// `busy` is high while it holds a word, valid yet or not.
`default_nettype none
module weir_deep_fifo #(
    parameter WIDTH = 1,
    parameter ADDRESS_BITS = 1,
    parameter SLACK = 0,
    parameter INITIAL = 0  // words, of any value, that it holds after reset
) (
    input  wire             clk,
    input  wire             reset,
    input  wire             push,
    input  wire [WIDTH-1:0] push_data,
    output wire             room,
    input  wire             pop,
    output reg  [WIDTH-1:0] pop_data,
    output reg              valid,
    output wire             busy
);
  localparam integer AT_RESET = INITIAL;

  (* no_rw_check *) reg [WIDTH-1:0] words[0:(1<<ADDRESS_BITS)-1];
  reg [ADDRESS_BITS-1:0] head, tail;
  wire stored;
  wire fetch = stored && (pop || !valid);

  assign busy = stored || valid;

  weir_tokens #(
      .ADDRESS_BITS(ADDRESS_BITS),
      .SLACK(SLACK),
      .INITIAL(INITIAL)
  ) fill (
      .clk  (clk),
      .reset(reset),
      .push (push),
      .room (room),
      .pop  (fetch),
      .valid(stored)
  );

  always @(posedge clk) begin
    if (push) words[tail] <= push_data;
    if (fetch) pop_data <= words[head];
  end

  always @(posedge clk)
    if (reset) begin
      head  <= 0;
      tail  <= AT_RESET[ADDRESS_BITS-1:0];
      valid <= 1'b0;
    end else begin
      if (push) tail <= tail + 1'b1;
      if (fetch) head <= head + 1'b1;
      valid <= stored || (valid && !pop);
    end
endmodule
`default_nettype wire
