// Puts words back in the order of their slots. A slot is reserved first, filled at any later time,
// and free again once its word is popped. A word pushed in one cycle is valid three cycles later.
`default_nettype none
module weir_reorder #(
    parameter WIDTH = 1,
    parameter ADDRESS_BITS = 1
) (
    input  wire                    clk,
    input  wire                    reset,
    output wire                    room,
    output reg  [ADDRESS_BITS-1:0] slot,
    input  wire                    reserve,
    input  wire                    push,
    input  wire [ADDRESS_BITS-1:0] push_slot,
    input  wire [       WIDTH-1:0] push_data,
    input  wire                    pop,
    output reg  [       WIDTH-1:0] pop_data,
    output reg                     valid,
    output wire                    busy
);
  localparam DEPTH = 1 << ADDRESS_BITS;

  (* no_rw_check *) reg [WIDTH-1:0] words[0:DEPTH-1];
  reg [DEPTH-1:0] filled;
  // Slots from `head` up to `next` are filled, and known to be.
  reg [ADDRESS_BITS-1:0] head, next;
  wire reserved, ordered, unused_room;
  wire advance = filled[next];
  wire fetch = ordered && (pop || !valid);

  assign busy = reserved || valid;

  weir_tokens #(
      .ADDRESS_BITS(ADDRESS_BITS)
  ) slots (
      .clk  (clk),
      .reset(reset),
      .push (reserve),
      .room (room),
      .pop  (fetch),
      .valid(reserved)
  );

  weir_tokens #(
      .ADDRESS_BITS(ADDRESS_BITS)
  ) in_order (
      .clk  (clk),
      .reset(reset),
      .push (advance),
      .room (unused_room),
      .pop  (fetch),
      .valid(ordered)
  );

  always @(posedge clk) begin
    if (push) words[push_slot] <= push_data;
    if (fetch) pop_data <= words[head];
  end

  always @(posedge clk)
    if (reset) begin
      filled <= 0;
      slot   <= 0;
      head   <= 0;
      next   <= 0;
      valid  <= 1'b0;
    end else begin
      if (push) filled[push_slot] <= 1'b1;
      if (advance) filled[next] <= 1'b0;
      if (reserve) slot <= slot + 1'b1;
      if (advance) next <= next + 1'b1;
      if (fetch) head <= head + 1'b1;
      valid <= ordered || (valid && !pop);
    end
endmodule
`default_nettype wire
