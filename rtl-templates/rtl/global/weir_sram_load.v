// A load unit for memory without bursts, where each request lies in one word. It takes one request
// a cycle, and replies in order. Requests to the word of the one before share it, and with
// CACHE_BITS a direct-mapped cache keeps older words.
//
// Tags change as requests come, and words as replies leave, so both see the same order of requests.
`default_nettype none
module weir_sram_load #(
    parameter ADDRESS_BITS = 26,
    parameter BYTES = 4,
    parameter ALIGN = 4,  // at least BYTES, and at most WORD_BYTES
    parameter WORD_BYTES = 8,
    parameter CACHE_BITS = 0,  // the cache has 2 ** CACHE_BITS words; 0 for none
    parameter QUEUE_BITS = 4
) (
    input  wire                                       clk,
    input  wire                                       reset,
    input  wire                                       launch,
    input  wire                                       request_valid,
    output wire                                       request_ready,
    input  wire                                       request_enable,
    input  wire                                       request_fresh,
    input  wire [                   ADDRESS_BITS-1:0] request_address,
    output reg                                        reply_valid,
    input  wire                                       reply_ready,
    output reg  [                        8*BYTES-1:0] reply_data,
    output wire                                       busy,
    output wire                                       read_valid,
    input  wire                                       read_ready,
    output wire [ADDRESS_BITS-$clog2(WORD_BYTES)-1:0] read_line,
    input  wire                                       read_data_valid,
    input  wire [                   8*WORD_BYTES-1:0] read_data
);
  localparam WIDTH = 8 * WORD_BYTES;
  localparam WORD_BITS = ADDRESS_BITS - $clog2(WORD_BYTES);
  localparam OFFSET_BITS = WORD_BYTES > ALIGN ? $clog2(WORD_BYTES / ALIGN) : 1;
  localparam INDEX_BITS = CACHE_BITS > 0 ? CACHE_BITS : 1;

  wire [WORD_BITS-1:0] request_word = request_address[ADDRESS_BITS-1-:WORD_BITS];
  wire take = request_valid && request_ready;

  // What was fetched so far must not serve the next enabled request.
  reg  stale;
  wire fresh = stale || launch || request_fresh;
  always @(posedge clk)
    if (reset) stale <= 1'b1;
    else if (take) stale <= !request_enable && fresh;
    else if (launch) stale <= 1'b1;

  // The request that was taken last. `word` is that of the last enabled one.
  reg asked, enabled, moved;
  reg [WORD_BITS-1:0] word;
  reg [OFFSET_BITS-1:0] offset;
  always @(posedge clk) begin
    asked <= !reset && take;
    enabled <= request_enable;
    moved <= fresh || request_word != word;
    offset <= request_address[$clog2(ALIGN)+:OFFSET_BITS];
    if (take && request_enable) word <= request_word;
  end

  // A step tells the replying side what to do for one request.
  wire step_valid, step_enabled, step_moved, step_missed;
  wire [  WORD_BITS-1:0] step_word;
  wire [ INDEX_BITS-1:0] step_index;
  wire [OFFSET_BITS-1:0] step_offset;
  wire due_valid, due_enabled, due_moved, due_missed;
  wire [ INDEX_BITS-1:0] due_index;
  wire [OFFSET_BITS-1:0] due_offset;
  wire [WIDTH-1:0] arrival, found;
  wire arrived;
  wire advance = !reply_valid || reply_ready;
  wire due_taken = advance && due_valid && (!due_missed || arrived);

  reg [WIDTH-1:0] fetched;
  always @(posedge clk) if (advance && due_valid && due_missed) fetched <= arrival;

  generate
    if (CACHE_BITS > 0) begin : cached
      weir_sram_tags #(.WORD_BITS(WORD_BITS), .INDEX_BITS(INDEX_BITS)) directory (
          .clk(clk), .reset(reset), .lookup(take && request_enable), .fresh(fresh), .word(request_word),
          .last_word(word), .is_new(enabled && moved), .index(step_index), .miss(step_missed)
      );

      reg valid, was_enabled, has_moved;
      reg [WORD_BITS-1:0] last_word;
      reg [OFFSET_BITS-1:0] last_offset;
      always @(posedge clk) begin
        valid <= !reset && asked;
        {was_enabled, has_moved, last_word, last_offset} <= {enabled, enabled && moved, word, offset};
      end
      assign {step_valid, step_enabled, step_moved} = {valid, was_enabled, has_moved};
      assign {step_word, step_offset} = {last_word, last_offset};

      // A word is written for as long as its step waits, and last when it has arrived.
      (* no_rw_check *) reg [WIDTH-1:0] words[0:(1<<CACHE_BITS)-1];
      reg [WIDTH-1:0] kept;
      reg hit;
      always @(posedge clk) begin
        if (due_valid && due_missed) words[due_index] <= arrival;
        if (advance && due_valid && due_moved) {hit, kept} <= {!due_missed, words[due_index]};
      end
      assign found = hit ? kept : fetched;
    end else begin : streamed
      wire unused = &{1'b0, due_moved, due_index};
      assign {step_valid, step_enabled, step_moved, step_missed} = {asked, enabled, 1'b0, enabled && moved};
      assign {step_word, step_index, step_offset} = {word, 1'b0, offset};
      assign found = fetched;
    end
  endgenerate

  // Every word that is asked for, or waits, has a step, so only the steps can run out of room.
  wire unused_fetch_room, unused_word_room;
  weir_fifo #(
      .WIDTH(3 + INDEX_BITS + OFFSET_BITS), .ADDRESS_BITS(QUEUE_BITS), .SLACK(CACHE_BITS > 0 ? 2 : 1)
  ) steps (
      .clk(clk), .reset(reset), .push(step_valid), .room(request_ready),
      .push_data({step_index, step_moved, step_enabled, step_missed, step_offset}),
      .pop_data({due_index, due_moved, due_enabled, due_missed, due_offset}), .pop(due_taken), .valid(due_valid)
  );

  weir_fifo #(.WIDTH(WORD_BITS), .ADDRESS_BITS(QUEUE_BITS)) fetches (
      .clk(clk), .reset(reset), .push(step_valid && step_missed), .push_data(step_word),
      .room(unused_fetch_room), .pop(read_valid && read_ready), .pop_data(read_line), .valid(read_valid)
  );

  weir_fifo #(.WIDTH(WIDTH), .ADDRESS_BITS(QUEUE_BITS)) arrivals (
      .clk(clk), .reset(reset), .push(read_data_valid), .push_data(read_data), .room(unused_word_room),
      .pop(due_taken && due_missed), .pop_data(arrival), .valid(arrived)
  );

  reg cut_valid, cut_enabled;
  reg [OFFSET_BITS-1:0] cut_offset;
  wire unused = &{1'b0, request_address, found, cut_offset};

  always @(posedge clk)
    if (advance) begin
      {cut_enabled, cut_offset} <= {due_enabled, due_offset};
      if (!cut_enabled) reply_data <= 0;
      else reply_data <= found[(WORD_BYTES>ALIGN?8*ALIGN*cut_offset : 0)+:8*BYTES];
    end

  always @(posedge clk)
    if (reset) {cut_valid, reply_valid} <= 2'b00;
    else if (advance) {cut_valid, reply_valid} <= {due_taken, cut_valid};

  assign busy = asked || step_valid || due_valid || cut_valid || reply_valid;
endmodule
`default_nettype wire
