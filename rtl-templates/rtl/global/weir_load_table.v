// Finds a line among the last KEPT that were allocated. It answers one `advance` after the lookup.
// Two ways in each set, newest first. A contiguous range of KEPT lines always fits.
`default_nettype none
module weir_load_table #(
    parameter LINE_BITS = 24,
    parameter SLOT_BITS = 4,
    parameter STAMP_BITS = 10,
    parameter KEPT = 8
) (
    input  wire                  clk,
    input  wire                  reset,
    input  wire                  advance,
    input  wire                  lookup,
    input  wire                  fresh,        // forget every line first; so after a reset
    input  wire [ LINE_BITS-1:0] line,
    input  wire [STAMP_BITS-1:0] allocated,    // counts the misses
    output wire                  miss,
    output reg  [ LINE_BITS-1:0] missed_line,
    output wire [   SLOT_BITS:0] slot
);
  localparam TAG_BITS = LINE_BITS - SLOT_BITS;
  localparam WAY_BITS = TAG_BITS + STAMP_BITS;
  localparam integer OLDEST = KEPT;

  wire [SLOT_BITS-1:0] set;
  weir_hash #(.ADDRESS_BITS(LINE_BITS), .INDEX_BITS(SLOT_BITS)) hash (.address(line), .index(set));

  // Each is {the older way is used, older way, newer way}, and a way is {tag, stamp}.
  (* no_rw_check *) reg [2*WAY_BITS:0] sets[0:(1<<SLOT_BITS)-1];
  reg [(1<<SLOT_BITS)-1:0] used;

  reg looking, set_used, forward;
  reg [SLOT_BITS-1:0] looked_set;
  reg [2*WAY_BITS:0] stored, written;
  wire older_used;
  wire [TAG_BITS-1:0] older_tag, newer_tag, tag;
  wire [STAMP_BITS-1:0] older_stamp, newer_stamp;
  assign {older_used, older_tag, older_stamp, newer_tag, newer_stamp} = forward ? written : stored;
  assign tag = missed_line[LINE_BITS-1:SLOT_BITS];

  wire [STAMP_BITS-1:0] older_age = allocated - older_stamp;
  wire [STAMP_BITS-1:0] newer_age = allocated - newer_stamp;
  wire older_hit = set_used && older_used && older_tag == tag && older_age <= OLDEST[STAMP_BITS-1:0];
  wire newer_hit = set_used && newer_tag == tag && newer_age <= OLDEST[STAMP_BITS-1:0];
  assign miss = looking && !older_hit && !newer_hit;
  assign slot = newer_hit ? newer_stamp[SLOT_BITS:0] : older_hit ? older_stamp[SLOT_BITS:0] : allocated[SLOT_BITS:0];

  wire [2*WAY_BITS:0] update = {set_used, newer_tag, newer_stamp, tag, allocated};
  // Once the stamps wrap, old ones would look young.
  wire forget = fresh || (miss && &allocated);
  wire collides = miss && set == looked_set;

  always @(posedge clk)
    if (advance) begin
      if (miss) sets[looked_set] <= update;
      stored <= sets[set];
    end

  always @(posedge clk)
    if (advance) begin
      missed_line <= line;
      looked_set <= set;
      set_used <= !forget && (used[set] || collides);
      forward <= collides;
      written <= update;
      if (forget) used <= 0;
      else if (miss) used[looked_set] <= 1'b1;
    end

  always @(posedge clk)
    if (reset) looking <= 1'b0;
    else if (advance) looking <= lookup;
endmodule
`default_nettype wire
