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
  // Slots from `head` up to `next` are filled, and known to be.
  reg [ADDRESS_BITS-1:0] head, next;
  wire reserved, ordered, has_slot, unused_room;
  wire fetch = ordered && (pop || !valid);

  // A slot is filled if its mark is the lap in which `next` reaches it. After a reset, a sweep clears
  // the marks in the cycles without a push, and slots are given out behind it.
  reg marks[0:DEPTH-1];
  reg lap, prepared;
  reg [ADDRESS_BITS:0] swept;
  wire sweeps = !push && !swept[ADDRESS_BITS];
  wire [ADDRESS_BITS:0] lead = swept - {1'b0, slot};
  wire [ADDRESS_BITS-1:0] marked = push ? push_slot : swept[ADDRESS_BITS-1:0];
  wire advance = reserved && marks[next] == lap;
  always @(posedge clk) if (push || sweeps) marks[marked] <= push && lap != (push_slot < next);

  assign room = has_slot && prepared;
  assign busy = reserved || valid;

  weir_tokens #(
      .ADDRESS_BITS(ADDRESS_BITS)
  ) slots (
      .clk  (clk),
      .reset(reset),
      .push (reserve),
      .room (has_slot),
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
      {lap, next} <= {1'b1, {ADDRESS_BITS{1'b0}}};
      {slot, head, swept} <= 0;
      {prepared, valid} <= 2'b00;
    end else begin
      if (sweeps) swept <= swept + 1'b1;
      prepared <= swept[ADDRESS_BITS] || lead >> 2 != 0;
      if (reserve) slot <= slot + 1'b1;
      if (advance) {lap, next} <= {lap, next} + 1'b1;
      if (fetch) head <= head + 1'b1;
      valid <= ordered || (valid && !pop);
    end
endmodule
`default_nettype wire
