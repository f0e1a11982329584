// A store unit: one request a cycle, merged into bus words and those into bursts.
// A request with `request_confirm` gets a reply once every later read would see it and all stores
// before it. `busy` falls when the memory itself has them; an idle unit flushes by itself.
`default_nettype none
module weir_store #(
    parameter ADDRESS_BITS = 32,
    parameter BYTES = 4,
    parameter ALIGN = 4,  // at most WORD_BYTES
    parameter LANES = 1,
    parameter GRAIN = 4,  // bytes that share an enable: it divides ALIGN and a lane
    parameter WORD_BYTES = 64,
    parameter SPAN = 1,  // the most words that a request touches
    parameter BURST_BITS = 4,  // bursts stay in aligned blocks of 2 ** BURST_BITS words
    parameter QUEUE_BITS = 5,  // more than BURST_BITS
    parameter TABLE_BITS = 0,  // it combines up to 2 ** (TABLE_BITS - 1) words; 0 for no table
    parameter IDLE_BITS = 5  // it flushes after 2 ** IDLE_BITS cycles without a store
) (
    input  wire                                       clk,
    input  wire                                       reset,
    input  wire                                       launch,
    input  wire                                       request_valid,
    output wire                                       request_ready,
    input  wire [                          LANES-1:0] request_enable,
    input  wire                                       request_confirm,
    input  wire [                   ADDRESS_BITS-1:0] request_address,
    input  wire [                        8*BYTES-1:0] request_data,
    output wire                                       reply_valid,
    input  wire                                       reply_ready,
    output wire                                       busy,
    output wire                                       write_valid,
    input  wire                                       write_ready,
    output wire [ADDRESS_BITS-$clog2(WORD_BYTES)-1:0] write_word,
    output wire [                       BURST_BITS:0] write_beats,
    output wire                                       write_last,
    output wire [                   8*WORD_BYTES-1:0] write_data,
    output wire [                     WORD_BYTES-1:0] write_enable,
    input  wire                                       write_held
);
  localparam WORD_BITS = ADDRESS_BITS - $clog2(WORD_BYTES);
  localparam GRAINS = WORD_BYTES / GRAIN;

  wire part_room, part_valid, part_close, part_confirm, merging, combining;
  wire room, word_valid, word_close, word_confirm, bursting;
  wire [WORD_BITS-1:0] part_address, word_address;
  wire [8*WORD_BYTES-1:0] part_data, word_data;
  wire [GRAINS-1:0] part_mask, word_mask, write_mask;
  wire unused = launch;

  weir_store_words #(
      .ADDRESS_BITS(ADDRESS_BITS), .BYTES(BYTES), .ALIGN(ALIGN), .LANES(LANES), .GRAIN(GRAIN),
      .WORD_BYTES(WORD_BYTES), .SPAN(SPAN), .IDLE_BITS(IDLE_BITS)
  ) words (
      .clk(clk), .reset(reset),
      .request_valid(request_valid), .request_ready(request_ready), .request_enable(request_enable),
      .request_confirm(request_confirm), .request_address(request_address), .request_data(request_data),
      .room(part_room), .backlog(write_valid), .word_valid(part_valid), .word_close(part_close),
      .word_confirm(part_confirm), .word_address(part_address), .word_data(part_data),
      .word_mask(part_mask), .busy(merging)
  );

  generate
    if (TABLE_BITS > 0) begin : combined
      weir_store_table #(
          .WORD_BITS(WORD_BITS), .WIDTH(8 * WORD_BYTES), .GRAINS(GRAINS), .INDEX_BITS(TABLE_BITS)
      ) combiner (
          .clk(clk), .reset(reset), .part_room(part_room), .part_valid(part_valid), .part_close(part_close),
          .part_confirm(part_confirm), .part_address(part_address), .part_data(part_data),
          .part_mask(part_mask), .room(room), .backlog(bursting), .word_valid(word_valid),
          .word_close(word_close), .word_confirm(word_confirm), .word_address(word_address),
          .word_data(word_data), .word_mask(word_mask), .busy(combining)
      );
    end else begin : direct
      assign {part_room, combining} = {room, 1'b0};
      assign {word_valid, word_close, word_confirm} = {part_valid, part_close, part_confirm};
      assign word_address = part_address;
      assign word_data = part_data;
      assign word_mask = part_mask;
    end
  endgenerate

  weir_store_bursts #(
      .WORD_BITS(WORD_BITS), .WIDTH(8 * WORD_BYTES), .GRAINS(GRAINS), .BURST_BITS(BURST_BITS),
      .QUEUE_BITS(QUEUE_BITS)
  ) bursts (
      .clk(clk), .reset(reset), .room(room), .word_valid(word_valid), .word_close(word_close),
      .word_confirm(word_confirm), .word_address(word_address), .word_data(word_data),
      .word_mask(word_mask), .reply_valid(reply_valid), .reply_ready(reply_ready),
      .write_valid(write_valid), .write_ready(write_ready), .write_word(write_word),
      .write_beats(write_beats), .write_last(write_last), .write_data(write_data),
      .write_mask(write_mask), .busy(bursting)
  );

  genvar grain;
  generate
    for (grain = 0; grain < GRAINS; grain = grain + 1) begin : grains
      assign write_enable[grain*GRAIN+:GRAIN] = {GRAIN{write_mask[grain]}};
    end
  endgenerate

  assign busy = merging || combining || bursting || write_held;
endmodule
`default_nettype wire
