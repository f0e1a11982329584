// Gathers consecutive words into bursts. A burst is offered only when all its words are queued, so
// `write_valid` stays high from its first beat to its last. Words and closes come only with `room`.
`default_nettype none
module weir_store_bursts #(
    parameter WORD_BITS = 26,
    parameter WIDTH = 512,
    parameter GRAINS = 16,
    parameter BURST_BITS = 4,
    parameter QUEUE_BITS = 5
) (
    input  wire                 clk,
    input  wire                 reset,
    output wire                 room,
    input  wire                 word_valid,
    input  wire                 word_close,
    input  wire                 word_confirm,
    input  wire [WORD_BITS-1:0] word_address,
    input  wire [    WIDTH-1:0] word_data,
    input  wire [   GRAINS-1:0] word_mask,
    output wire                 reply_valid,
    input  wire                 reply_ready,
    output wire                 write_valid,
    input  wire                 write_ready,
    output wire [WORD_BITS-1:0] write_word,
    output wire [ BURST_BITS:0] write_beats,
    output wire                 write_last,
    output wire [    WIDTH-1:0] write_data,
    output wire [   GRAINS-1:0] write_mask,
    output wire                 busy
);
  localparam [WORD_BITS-1:0] IN_BLOCK = (1 << BURST_BITS) - 1;

  // The open burst. One of no beats only carries a confirmation.
  reg [WORD_BITS-1:0] start;
  reg [BURST_BITS:0] beats;
  reg sealed, confirm;
  wire [WORD_BITS-1:0] after = start + {{WORD_BITS - BURST_BITS - 1{1'b0}}, beats};
  wire follows = BURST_BITS > 0 && word_address == (start & ~IN_BLOCK | after & IN_BLOCK);
  wire open = beats != 0 || confirm;
  wire push = room && open && (sealed || (word_valid && !follows));

  always @(posedge clk) if (word_valid && (push || !open)) start <= word_address;

  always @(posedge clk)
    if (reset) begin
      beats <= 0;
      {sealed, confirm} <= 2'b00;
    end else if (room) begin
      beats   <= (push ? 0 : beats) + {{BURST_BITS{1'b0}}, word_valid};
      sealed  <= word_close || (word_valid && (word_address & IN_BLOCK) == IN_BLOCK);
      confirm <= word_confirm;
    end

  wire word_room, burst_room, reply_room, due, due_confirm, unused_valid, unused_busy;
  wire sent = write_valid && write_ready;
  wire done = due && reply_room && (write_beats == 0 || (write_ready && write_last));
  reg [BURST_BITS:0] beat;

  assign room = word_room && burst_room;
  assign write_valid = due && reply_room && write_beats != 0;
  assign write_last = BURST_BITS == 0 || beat == write_beats;
  assign busy = open || due;

  always @(posedge clk)
    if (reset || done) beat <= 1;
    else if (sent) beat <= beat + 1'b1;

  weir_queue #(.WIDTH(GRAINS + WIDTH), .ADDRESS_BITS(QUEUE_BITS)) words (
      .clk(clk), .reset(reset), .push(word_valid), .push_data({word_mask, word_data}), .room(word_room),
      .pop(sent), .pop_data({write_mask, write_data}), .valid(unused_valid), .busy(unused_busy)
  );

  weir_fifo #(.WIDTH(WORD_BITS + BURST_BITS + 2), .ADDRESS_BITS(QUEUE_BITS < 5 ? QUEUE_BITS : 5)) bursts (
      .clk(clk), .reset(reset), .push(push), .push_data({confirm, beats, start}), .room(burst_room),
      .pop(done), .pop_data({due_confirm, write_beats, write_word}), .valid(due)
  );

  weir_tokens #(.ADDRESS_BITS(3)) replies (
      .clk(clk), .reset(reset), .push(done && due_confirm), .room(reply_room),
      .pop(reply_valid && reply_ready), .valid(reply_valid)
  );
endmodule
`default_nettype wire
