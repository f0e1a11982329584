// Combines the parts of words that arrive far apart, as from a walk down columns or from interleaved
// rows. A word leaves when another needs its entry, or oldest first: when the table holds too many,
// in a cycle that neither the unit nor the bus has a use for, and before a close is passed on.
`default_nettype none
module weir_store_table #(
    parameter WORD_BITS = 26,
    parameter WIDTH = 512,
    parameter GRAINS = 16,
    parameter INDEX_BITS = 9
) (
    input  wire                 clk,
    input  wire                 reset,
    output wire                 part_room,
    input  wire                 part_valid,
    input  wire                 part_close,
    input  wire                 part_confirm,
    input  wire [WORD_BITS-1:0] part_address,
    input  wire [    WIDTH-1:0] part_data,
    input  wire [   GRAINS-1:0] part_mask,
    input  wire                 room,
    input  wire                 backlog,
    output wire                 word_valid,
    output wire                 word_close,
    output wire                 word_confirm,
    output wire [WORD_BITS-1:0] word_address,
    output wire [    WIDTH-1:0] word_data,
    output wire [   GRAINS-1:0] word_mask,
    output wire                 busy
);
  localparam GRAIN_BITS = WIDTH / GRAINS;

  (* no_rw_check *) reg [WORD_BITS+GRAINS+WIDTH-1:0] entries[0:(1<<INDEX_BITS)-1];
  reg [WORD_BITS+GRAINS+WIDTH-1:0] entry;
  reg [(1<<INDEX_BITS)-1:0] used;
  assign {word_address, word_mask, word_data} = entry;

  // The second stage, which has `entry`: a part that goes in, or an eviction.
  reg adding, evicting, entry_used, flushing, confirming;
  reg [INDEX_BITS-1:0] entry_index;
  reg [WORD_BITS-1:0] added_address;
  reg [WIDTH-1:0] added_data;
  reg [GRAINS-1:0] added_mask;

  wire [INDEX_BITS-1:0] part_index, oldest;
  weir_hash #(.ADDRESS_BITS(WORD_BITS), .INDEX_BITS(INDEX_BITS)) hash (.address(part_address), .index(part_index));

  // An entry cannot be read while it is written.
  wire spare, has_oldest, occupied;
  assign part_room = room && spare && !flushing && !(adding && part_index == entry_index);
  wire evict = room && has_oldest && !part_valid && (flushing || !spare || !backlog) && !(adding && oldest == entry_index);
  wire [INDEX_BITS-1:0] index = part_valid ? part_index : oldest;

  // At most half full, so that a new word seldom lands on one that is still being filled.
  weir_deep_fifo #(.WIDTH(INDEX_BITS), .ADDRESS_BITS(INDEX_BITS - 1)) order (
      .clk(clk), .reset(reset), .push(part_valid && !used[part_index]), .push_data(part_index), .room(spare),
      .pop(evict), .pop_data(oldest), .valid(has_oldest), .busy(occupied)
  );

  wire same_word = entry_used && word_address == added_address;
  wire [GRAINS-1:0] kept = same_word ? word_mask & ~added_mask : 0;
  assign word_valid = room && (evicting || (adding && entry_used && !same_word));
  assign word_close = room && flushing && !occupied && !adding;
  assign word_confirm = word_close && confirming;
  assign busy = occupied || adding || evicting || flushing;

  function [WIDTH-1:0] merged(input [GRAINS-1:0] from_entry);
    integer slice;
    for (slice = 0; slice < GRAINS; slice = slice + 1)
      merged[slice*GRAIN_BITS+:GRAIN_BITS] =
          from_entry[slice] ? word_data[slice*GRAIN_BITS+:GRAIN_BITS] : added_data[slice*GRAIN_BITS+:GRAIN_BITS];
  endfunction

  always @(posedge clk) begin
    if (part_valid || evict) begin
      entry <= entries[index];
      entry_index <= index;
      entry_used <= used[index];
    end
    if (part_valid) begin
      added_address <= part_address;
      added_data <= part_data;
      added_mask <= part_mask;
    end
    if (room && adding) entries[entry_index] <= {added_address, kept | added_mask, merged(kept)};
  end

  always @(posedge clk)
    if (reset) begin
      used <= 0;
      {adding, evicting, flushing, confirming} <= 4'b0000;
    end else if (room) begin
      if (part_valid || evict) used[index] <= part_valid;
      {adding, evicting} <= {part_valid, evict};
      if (part_close) {flushing, confirming} <= {1'b1, part_confirm};
      else if (word_close) flushing <= 1'b0;
    end
endmodule
`default_nettype wire
