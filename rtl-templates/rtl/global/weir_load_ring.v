// The words that a load unit fetched. A step waits for its word and shifts it into a window of the
// last SPAN words; a reply is cut out of that window, and ends in its newest word. Latency: 2.
`default_nettype none
module weir_load_ring #(
    parameter BYTES = 4,
    parameter ALIGN = 4,
    parameter WORD_BYTES = 64,
    parameter SPAN = 1,
    parameter OFFSET_BITS = 4,
    parameter PLACE_BITS = 6
) (
    input  wire                    clk,
    input  wire                    reset,
    input  wire                    fill,
    input  wire [8*WORD_BYTES-1:0] fill_data,
    output reg  [  PLACE_BITS-1:0] filled,
    input  wire                    step_valid,
    output wire                    step_taken,
    input  wire                    step_read,
    input  wire                    step_reply,
    input  wire                    step_blank,
    input  wire [  PLACE_BITS-1:0] step_place,
    input  wire [ OFFSET_BITS-1:0] step_offset,
    output reg                     reply_valid,
    input  wire                    reply_ready,
    output reg  [     8*BYTES-1:0] reply_data,
    output wire                    busy
);
  localparam WIDTH = 8 * WORD_BYTES;
  // Where in the window a reply with offset 0 starts, and how much of it any offset reaches.
  localparam LOWEST = (SPAN - 1) * WIDTH - 8 * ((BYTES - 1) / ALIGN * ALIGN);
  localparam REACH = WIDTH - 8 * ALIGN + 8 * BYTES;

  (* no_rw_check *) reg [WIDTH-1:0] words[0:(1<<(PLACE_BITS-1))-1];
  reg [WIDTH-1:0] newest;
  reg cut_valid, cut_blank;
  reg [OFFSET_BITS-1:0] cut_offset;

  wire [PLACE_BITS-1:0] ahead = step_place - filled;
  wire advance = !reply_valid || reply_ready;
  wire shift = step_taken && step_read;
  assign step_taken = advance && step_valid && (!step_read || ahead[PLACE_BITS-1]);
  assign busy = cut_valid || reply_valid;

  always @(posedge clk) begin
    if (shift) newest <= words[step_place[PLACE_BITS-2:0]];
    if (fill) words[filled[PLACE_BITS-2:0]] <= fill_data;
  end

  wire [SPAN*WIDTH-1:0] window;
  generate
    if (SPAN == 1) begin : one_word
      assign window = newest;
    end else begin : several_words
      reg [(SPAN-1)*WIDTH-1:0] older;
      always @(posedge clk) if (shift) older <= window[SPAN*WIDTH-1:WIDTH];
      assign window = {newest, older};
    end
  endgenerate

  wire [REACH-1:0] reached = window[LOWEST+:REACH];
  wire unused = &{1'b0, window, ahead, cut_offset};

  always @(posedge clk)
    if (advance) begin
      cut_blank  <= step_blank;
      cut_offset <= step_offset;
      if (cut_blank) reply_data <= 0;
      else reply_data <= reached[(WORD_BYTES>ALIGN?8*ALIGN*cut_offset : 0)+:8*BYTES];
    end

  always @(posedge clk)
    if (reset) begin
      filled <= 0;
      cut_valid <= 1'b0;
      reply_valid <= 1'b0;
    end else begin
      if (fill) filled <= filled + 1'b1;
      if (advance) {cut_valid, reply_valid} <= {step_taken && step_reply, cut_valid};
    end
endmodule
`default_nettype wire
