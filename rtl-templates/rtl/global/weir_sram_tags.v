// The tags of a direct-mapped cache. A lookup leaves its own tag behind, and is answered two cycles
// later. A fresh one starts a sweep that clears a tag a cycle, and until that ends all is a miss.
`default_nettype none
module weir_sram_tags #(
    parameter WORD_BITS  = 23,
    parameter INDEX_BITS = 9
) (
    input  wire                  clk,
    input  wire                  reset,
    input  wire                  lookup,
    input  wire                  fresh,      // so after a reset
    input  wire [ WORD_BITS-1:0] word,
    input  wire [ WORD_BITS-1:0] last_word,  // `word`, a cycle after its lookup
    input  wire                  is_new,     // in that cycle: otherwise it is no miss
    output reg  [INDEX_BITS-1:0] index,
    output reg                   miss
);
  localparam TAG_BITS = WORD_BITS - INDEX_BITS;

  wire [INDEX_BITS-1:0] place;
  weir_hash #(.ADDRESS_BITS(WORD_BITS), .INDEX_BITS(INDEX_BITS)) hash (.address(word), .index(place));

  // Its top bit says that the sweep has ended.
  reg [INDEX_BITS:0] swept;
  wire sweeping = !swept[INDEX_BITS];
  always @(posedge clk)
    if (reset || (lookup && fresh)) swept <= 0;
    else if (sweeping) swept <= swept + 1'b1;

  // A tag is written a cycle after its lookup, so the very next lookup may not see it.
  (* no_rw_check *) reg [TAG_BITS:0] tags[0:(1<<INDEX_BITS)-1];
  reg [TAG_BITS:0] stored;
  reg [INDEX_BITS-1:0] looked_place;
  reg looked, unsure;
  wire [TAG_BITS-1:0] tag = last_word[WORD_BITS-1:INDEX_BITS];
  wire unused = &{1'b0, last_word};
  wire [INDEX_BITS-1:0] written_place = sweeping ? swept[INDEX_BITS-1:0] : looked_place;

  always @(posedge clk) begin
    if (sweeping || looked) tags[written_place] <= {!sweeping, tag};
    stored <= tags[place];
  end

  always @(posedge clk) begin
    {looked, looked_place} <= {lookup, place};
    unsure <= sweeping || fresh || (looked && place == looked_place);
    index <= looked_place;
    miss <= is_new && (unsure || stored != {1'b1, tag});
  end
endmodule
`default_nettype wire
