// A load unit: one request a cycle, one reply for each, in order. Misses do not block requests.
//
// Lines of memory arrive in a ring, in the order in which they were asked for. A request is cut
// into steps of one bus word. A directory finds the line of each step among the last KEPT of the
// ring, or gives it the next slot and fetches it. Steps then queue until their word has arrived.
// The other slots are for lines whose first step still queues, so no queued step loses its word.
`default_nettype none
module weir_load #(
    parameter ADDRESS_BITS = 32,
    parameter BYTES = 4,
    parameter ALIGN = 4,  // at most WORD_BYTES
    parameter WORD_BYTES = 64,
    parameter SPAN = 1,  // the most words that a request touches
    parameter BEAT_BITS = 2,  // a line is 2 ** BEAT_BITS words
    parameter SLOT_BITS = 3,  // the ring is 2 ** SLOT_BITS lines
    parameter KEPT = 1,
    parameter PREFETCH = 0,  // lines ahead of a rising stream; less than KEPT
    parameter GROUP_BITS = 0,  // it asks for 2 ** GROUP_BITS lines together where it can
    parameter QUEUE_BITS = 4
) (
    input  wire                                                 clk,
    input  wire                                                 reset,
    input  wire                                                 launch,
    input  wire                                                 request_valid,
    output wire                                                 request_ready,
    input  wire                                                 request_enable,
    input  wire                                                 request_fresh,
    input  wire [                             ADDRESS_BITS-1:0] request_address,
    output wire                                                 reply_valid,
    input  wire                                                 reply_ready,
    output wire [                                  8*BYTES-1:0] reply_data,
    output wire                                                 busy,
    output wire                                                 read_valid,
    input  wire                                                 read_ready,
    output wire [ADDRESS_BITS-$clog2(WORD_BYTES)-BEAT_BITS-1:0] read_line,
    input  wire                                                 read_data_valid,
    input  wire [                             8*WORD_BYTES-1:0] read_data
);
  localparam WORD_BITS = ADDRESS_BITS - $clog2(WORD_BYTES);
  localparam LINE_BITS = WORD_BITS - BEAT_BITS;
  localparam OFFSET_BITS = WORD_BYTES > ALIGN ? $clog2(WORD_BYTES / ALIGN) : 1;
  // A place counts words round the ring, with one more bit to tell ahead from behind.
  localparam PLACE_BITS = SLOT_BITS + BEAT_BITS + 1;
  localparam [PLACE_BITS-1:0] BEAT_MASK = (1 << BEAT_BITS) - 1;
  localparam STAMP_BITS = SLOT_BITS + (KEPT > 1 ? 6 : 1);

  wire queue_room, fetch_room, slot_free, crowded, prefetch;
  wire advance = queue_room && fetch_room && slot_free && !crowded;

  // What was fetched so far must not serve the next enabled request.
  reg  stale;
  always @(posedge clk)
    if (reset) stale <= 1'b1;
    else if (request_valid && request_ready) stale <= !request_enable && (stale || launch || request_fresh);
    else if (launch) stale <= 1'b1;

  wire step_valid, step_read, step_reply, step_blank, step_fresh, stepping;
  wire [  WORD_BITS-1:0] step_word;
  wire [OFFSET_BITS-1:0] step_offset;
  weir_load_steps #(
      .ADDRESS_BITS(ADDRESS_BITS), .BYTES(BYTES), .ALIGN(ALIGN), .WORD_BYTES(WORD_BYTES), .SPAN(SPAN),
      .OFFSET_BITS(OFFSET_BITS)
  ) steps (
      .clk(clk), .reset(reset),
      .request_valid(request_valid), .request_ready(request_ready), .request_enable(request_enable),
      .request_fresh(request_fresh || stale || launch), .request_address(request_address),
      .step_valid(step_valid), .step_ready(advance && !prefetch), .step_read(step_read),
      .step_reply(step_reply), .step_blank(step_blank), .step_fresh(step_fresh), .step_word(step_word),
      .step_offset(step_offset), .busy(stepping)
  );

  reg  [STAMP_BITS-1:0] allocated;
  wire [PLACE_BITS-1:0] filled;
  wire [PLACE_BITS-1:0] unfilled = {allocated[SLOT_BITS:0], {BEAT_BITS{1'b0}}} - filled;
  wire [ LINE_BITS-1:0] step_line = step_word[WORD_BITS-1:BEAT_BITS];
  wire [ LINE_BITS-1:0] line, missed_line;
  wire demand = step_valid && step_read && !prefetch;

  generate
    if (PREFETCH > 0) begin : ahead
      wire [LINE_BITS-1:0] prefetch_line;
      weir_load_prefetch #(.LINE_BITS(LINE_BITS), .DISTANCE(PREFETCH)) prefetcher (
          .clk(clk), .reset(reset), .advance(advance), .demand(demand), .demand_fresh(step_fresh),
          .demand_line(step_line), .prefetch(prefetch), .prefetch_line(prefetch_line)
      );
      assign line = prefetch ? prefetch_line : step_line;

      // No step waits for a prefetch, so only this keeps places less than a ring apart.
      reg half_unfilled;
      always @(posedge clk) half_unfilled <= !reset && unfilled[PLACE_BITS-1-:2] != 0;
      assign crowded = half_unfilled;
    end else begin : on_demand
      assign line = step_line;
      assign prefetch = 1'b0;
      assign crowded = 1'b0;
    end
  endgenerate

  wire miss;
  wire [SLOT_BITS:0] slot;
  generate
    if (KEPT > 1) begin : cached
      weir_load_table #(
          .LINE_BITS(LINE_BITS), .SLOT_BITS(SLOT_BITS), .STAMP_BITS(STAMP_BITS), .KEPT(KEPT)
      ) directory (
          .clk(clk), .reset(reset), .advance(advance), .lookup(demand || prefetch),
          .fresh(demand && step_fresh), .line(line), .allocated(allocated),
          .miss(miss), .missed_line(missed_line), .slot(slot)
      );
    end else begin : streamed
      reg [LINE_BITS-1:0] last_line;
      reg moved;
      always @(posedge clk) if (advance && demand) last_line <= line;
      always @(posedge clk)
        if (reset) moved <= 1'b0;
        else if (advance) moved <= demand && (step_fresh || line != last_line);
      assign miss = moved;
      assign missed_line = last_line;
      assign slot = allocated - {{SLOT_BITS{1'b0}}, !moved};
    end
  endgenerate

  // The step that the directory answers for.
  reg found_valid, found_read, found_reply, found_blank;
  reg [ PLACE_BITS-1:0] found_beat;
  reg [OFFSET_BITS-1:0] found_offset;
  always @(posedge clk)
    if (advance) begin
      found_read   <= step_read && !prefetch;
      found_reply  <= step_reply && !prefetch;
      found_blank  <= step_blank;
      found_beat   <= step_word[PLACE_BITS-1:0] & BEAT_MASK;
      found_offset <= step_offset;
    end

  wire fetch = advance && miss;
  always @(posedge clk)
    if (reset) begin
      found_valid <= 1'b0;
      allocated   <= 0;
    end else if (advance) begin
      found_valid <= step_valid || prefetch;
      if (miss) allocated <= allocated + 1'b1;
    end

  weir_load_fetches #(.LINE_BITS(LINE_BITS), .GROUP_BITS(GROUP_BITS)) fetches (
      .clk(clk), .reset(reset), .fetch(fetch), .fetch_line(missed_line), .room(fetch_room),
      .read_valid(read_valid), .read_ready(read_ready), .read_line(read_line)
  );

  wire due_valid, due_taken, due_missed, due_read, due_reply, due_blank, queued;
  wire [ PLACE_BITS-1:0] due_place;
  wire [OFFSET_BITS-1:0] due_offset;
  weir_queue #(.WIDTH(4 + PLACE_BITS + OFFSET_BITS), .ADDRESS_BITS(QUEUE_BITS)) queue (
      .clk(clk), .reset(reset), .push(advance && found_valid), .room(queue_room),
      .push_data({miss, found_read, found_reply, found_blank, {slot, {BEAT_BITS{1'b0}}} | found_beat, found_offset}),
      .pop_data({due_missed, due_read, due_reply, due_blank, due_place, due_offset}),
      .pop(due_taken), .valid(due_valid), .busy(queued)
  );

  wire unused_room;
  weir_tokens #(.ADDRESS_BITS(SLOT_BITS), .INITIAL((1 << SLOT_BITS) - KEPT)) free_slots (
      .clk(clk), .reset(reset), .push(due_taken && due_missed), .room(unused_room),
      .pop(fetch), .valid(slot_free)
  );

  wire replying;
  weir_load_ring #(
      .BYTES(BYTES), .ALIGN(ALIGN), .WORD_BYTES(WORD_BYTES), .SPAN(SPAN), .OFFSET_BITS(OFFSET_BITS),
      .PLACE_BITS(PLACE_BITS)
  ) ring (
      .clk(clk), .reset(reset), .fill(read_data_valid), .fill_data(read_data), .filled(filled),
      .step_valid(due_valid), .step_taken(due_taken), .step_read(due_read), .step_reply(due_reply),
      .step_blank(due_blank), .step_place(due_place), .step_offset(due_offset),
      .reply_valid(reply_valid), .reply_ready(reply_ready), .reply_data(reply_data), .busy(replying)
  );

  reg fetching;
  always @(posedge clk) fetching <= !reset && (fetch || unfilled != 0);
  assign busy = stepping || found_valid || queued || replying || fetching;
endmodule
`default_nettype wire
