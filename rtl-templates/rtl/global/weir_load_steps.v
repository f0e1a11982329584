// Cuts load requests into steps, one for each bus word. The last step of a request replies.
// weir_load_ring still holds the words of the request before, and those take no step, so a stream
// costs one step for each word at any alignment. Latency: none where SPAN is 1, otherwise 2.
`default_nettype none
module weir_load_steps #(
    parameter ADDRESS_BITS = 32,
    parameter BYTES = 4,
    parameter ALIGN = 1,
    parameter WORD_BYTES = 64,
    parameter SPAN = 2,
    parameter OFFSET_BITS = 6
) (
    input  wire                                       clk,
    input  wire                                       reset,
    input  wire                                       request_valid,
    output wire                                       request_ready,
    input  wire                                       request_enable,
    input  wire                                       request_fresh,
    input  wire [                   ADDRESS_BITS-1:0] request_address,
    output wire                                       step_valid,
    input  wire                                       step_ready,
    output wire                                       step_read,
    output wire                                       step_reply,
    output wire                                       step_blank,   // the request is not enabled
    output wire                                       step_fresh,
    output wire [ADDRESS_BITS-$clog2(WORD_BYTES)-1:0] step_word,
    output wire [                    OFFSET_BITS-1:0] step_offset,  // of the last byte, in ALIGNs
    output wire                                       busy
);
  localparam BYTE_BITS = $clog2(WORD_BYTES);
  localparam WORD_BITS = ADDRESS_BITS - BYTE_BITS;
  localparam COUNT_BITS = $clog2(SPAN);
  localparam integer REACH = (BYTES - 1) / ALIGN * ALIGN;

  wire [63:0] reach = {32'b0, REACH};
  wire [ADDRESS_BITS-1:0] last_byte = request_address + reach[ADDRESS_BITS-1:0];
  wire [WORD_BITS-1:0] last_word = last_byte[ADDRESS_BITS-1:BYTE_BITS];
  wire [OFFSET_BITS-1:0] offset = WORD_BYTES > ALIGN ? last_byte[$clog2(ALIGN)+:OFFSET_BITS] : 0;
  wire unused = &{clk, reset, reach, last_byte};

  generate
    if (SPAN == 1) begin : whole
      assign request_ready = step_ready;
      assign {step_valid, step_read, step_reply} = {request_valid, request_enable, 1'b1};
      assign {step_blank, step_fresh} = {!request_enable, request_fresh};
      assign {step_word, step_offset} = {last_word, offset};
      assign busy = 1'b0;
    end else begin : cut
      wire [WORD_BITS-1:0] first_word = request_address[ADDRESS_BITS-1:BYTE_BITS];

      // The next request. Counts of words are less one: `more` in all, `shared` with the one before.
      reg next_valid, next_enable, next_fresh, next_near;
      reg [WORD_BITS-1:0] next_last;
      reg [COUNT_BITS-1:0] next_more, next_shared, held_more;
      reg [OFFSET_BITS-1:0] next_offset;
      wire [WORD_BITS-1:0] overlap = next_last - first_word;

      reg valid, read, blank, fresh;
      reg [WORD_BITS-1:0] last;
      reg [COUNT_BITS-1:0] left;
      reg [OFFSET_BITS-1:0] last_offset;
      wire continues = !next_fresh && next_near && next_shared <= held_more && next_shared <= next_more;
      wire all_held = continues && next_shared == next_more;

      assign request_ready = step_ready && (!valid || left == 0);
      assign {step_valid, step_read, step_reply} = {valid, read, left == 0};
      assign {step_blank, step_fresh, step_offset} = {blank, fresh, last_offset};
      assign step_word = last - {{WORD_BITS - COUNT_BITS{1'b0}}, left};
      assign busy = next_valid || valid;

      always @(posedge clk)
        if (reset) {next_valid, valid} <= 2'b00;
        else if (request_ready) {next_valid, valid} <= {request_valid, next_valid};

      always @(posedge clk)
        if (request_ready) begin
          next_enable <= request_valid && request_enable;
          if (request_valid && request_enable) begin
            next_fresh <= request_fresh;
            next_near <= overlap[WORD_BITS-1:COUNT_BITS] == 0;
            next_shared <= overlap[COUNT_BITS-1:0];
            next_more <= last_word[COUNT_BITS-1:0] - first_word[COUNT_BITS-1:0];
            next_last <= last_word;
            next_offset <= offset;
            held_more <= next_more;
          end
          read <= next_enable && !all_held;
          blank <= !next_enable;
          fresh <= next_fresh;
          last <= next_last;
          last_offset <= next_offset;
          if (!next_enable || all_held) left <= 0;
          else left <= continues ? next_more - next_shared - 1'b1 : next_more;
        end else if (step_ready) begin
          left  <= left - 1'b1;
          fresh <= 1'b0;
        end
    end
  endgenerate
endmodule
`default_nettype wire
