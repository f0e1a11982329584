// Merges stores in a window of SPAN bus words. The window slides up to each request, and gives out
// the word that it leaves, one a cycle, so a stream costs a cycle for each word at any alignment.
// It is flushed after a request to confirm, and when the unit is idle and has no backlog.
`default_nettype none
module weir_store_words #(
    parameter ADDRESS_BITS = 32,
    parameter BYTES = 4,
    parameter ALIGN = 4,
    parameter LANES = 1,
    parameter GRAIN = 4,
    parameter WORD_BYTES = 64,
    parameter SPAN = 1,
    parameter IDLE_BITS = 5
) (
    input  wire                                       clk,
    input  wire                                       reset,
    input  wire                                       request_valid,
    output wire                                       request_ready,
    input  wire [                          LANES-1:0] request_enable,
    input  wire                                       request_confirm,
    input  wire [                   ADDRESS_BITS-1:0] request_address,
    input  wire [                        8*BYTES-1:0] request_data,
    input  wire                                       room,
    input  wire                                       backlog,
    output wire                                       word_valid,
    output wire                                       word_close,    // a flush ends, with or without a word
    output wire                                       word_confirm,
    output reg  [ADDRESS_BITS-$clog2(WORD_BYTES)-1:0] word_address,
    output wire [                   8*WORD_BYTES-1:0] word_data,
    output wire [               WORD_BYTES/GRAIN-1:0] word_mask,
    output wire                                       busy
);
  localparam BYTE_BITS = $clog2(WORD_BYTES);
  localparam WORD_BITS = ADDRESS_BITS - BYTE_BITS;
  localparam GRAINS = WORD_BYTES / GRAIN;
  localparam GRAIN_BITS = 8 * GRAIN;
  localparam GAP_BITS = $clog2(SPAN + 1);
  localparam integer FAR = SPAN;
  // Data is rotated in a block of this many bytes, and the block repeated across the window.
  localparam BLOCK = 1 << $clog2(BYTES);

  wire [63:0] address = {{64 - ADDRESS_BITS{1'b0}}, request_address};
  wire [31:0] offset = address[31:0] & (WORD_BYTES - ALIGN);
  wire [WORD_BITS-1:0] first_word = request_address[ADDRESS_BITS-1:BYTE_BITS];
  wire [8*BLOCK-1:0] block = {{BLOCK - BYTES{8'b0}}, request_data};
  wire [16*BLOCK-1:0] rotated = {block, block} << 8 * (offset & (BLOCK - 1));
  wire unused = &{1'b0, address, rotated};

  wire [BYTES/GRAIN-1:0] enabled;
  genvar lane;
  generate
    for (lane = 0; lane < LANES; lane = lane + 1) begin : lanes
      assign enabled[lane*(BYTES/LANES/GRAIN)+:BYTES/LANES/GRAIN] = {BYTES / LANES / GRAIN{request_enable[lane]}};
    end
  endgenerate

  // The next request; `gap` is how far the window has to slide to reach it.
  reg next_valid, next_stores, next_confirm;
  reg [WORD_BITS-1:0] next_word;
  reg [8*BLOCK-1:0] next_data;
  reg [SPAN*GRAINS-1:0] next_mask;
  reg [GAP_BITS-1:0] gap;
  wire [WORD_BITS-1:0] distance = first_word - next_word;
  wire near = SPAN == 1 ? first_word == next_word : distance[WORD_BITS-1:GAP_BITS] == 0;

  reg [SPAN*8*WORD_BYTES-1:0] data;
  reg [SPAN*GRAINS-1:0] mask;
  reg flushing, confirming, unflushed;
  reg [IDLE_BITS:0] idle;

  wire last_word = mask >> GRAINS == 0;
  wire slide = room && (flushing || (next_valid && gap != 0));
  wire merge = room && next_valid && (last_word || (!flushing && gap >> 1 == 0));
  wire stores = request_valid && request_enable != 0;

  assign request_ready = room && (!next_valid || merge);
  assign word_data = data[8*WORD_BYTES-1:0];
  assign word_mask = mask[GRAINS-1:0];
  assign word_valid = slide && word_mask != 0;
  assign word_close = room && flushing && last_word;
  assign word_confirm = word_close && confirming;
  assign busy = next_valid || unflushed || flushing;

  always @(posedge clk)
    if (request_ready) begin
      next_stores <= stores;
      next_confirm <= request_confirm;
      if (stores) begin
        next_data <= rotated[16*BLOCK-1:8*BLOCK];
        next_mask <= {{SPAN * GRAINS - BYTES / GRAIN{1'b0}}, enabled} << offset / GRAIN;
        gap <= !near ? FAR[GAP_BITS-1:0] : SPAN == 1 ? 0 : distance[GAP_BITS-1:0];
      end else begin
        next_mask <= 0;
        gap <= 0;
      end
    end else if (slide && gap != 0) gap <= gap - 1'b1;

  wire [SPAN*GRAINS-1:0] kept = slide ? mask >> GRAINS : mask;
  wire [SPAN*GRAINS-1:0] added = merge ? next_mask : 0;
  // Grains that hold nothing take the request's data too, so that none is ever undefined.
  wire [SPAN*GRAINS-1:0] replaced = added | ~kept;
  localparam LOWER = (SPAN - 1) * GRAINS;
  integer grain;
  always @(posedge clk)
    if (slide || merge)
      for (grain = 0; grain < SPAN * GRAINS; grain = grain + 1)
        if (replaced[grain])
          data[grain*GRAIN_BITS+:GRAIN_BITS] <= next_data[grain%(BLOCK/GRAIN)*GRAIN_BITS+:GRAIN_BITS];
        else if (slide && grain < LOWER)
          data[grain*GRAIN_BITS+:GRAIN_BITS] <= data[(grain+GRAINS)%(SPAN*GRAINS)*GRAIN_BITS+:GRAIN_BITS];

  always @(posedge clk)
    if (merge) word_address <= next_word;
    else if (slide && SPAN > 1) word_address <= word_address + 1'b1;

  wire expired = idle[IDLE_BITS] && unflushed && !backlog && !flushing;
  always @(posedge clk)
    if (reset) begin
      next_valid <= 1'b0;
      next_word <= 0;
      mask <= 0;
      {flushing, confirming, unflushed} <= 3'b000;
      idle <= 0;
    end else begin
      if (request_ready) next_valid <= request_valid;
      if (request_ready && stores) next_word <= first_word;
      mask <= kept | added;
      if (merge && next_confirm) {flushing, confirming} <= 2'b11;
      else if (expired) flushing <= 1'b1;
      else if (word_close) {flushing, confirming} <= 2'b00;
      unflushed <= (merge && next_stores) || (unflushed && !word_close);
      if (next_valid && next_stores) idle <= 0;
      else if (!idle[IDLE_BITS]) idle <= idle + 1'b1;
    end
endmodule
`default_nettype wire
