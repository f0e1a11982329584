// Whatever words a store unit makes, weir_store_bursts offers what prove_avalon assumes: a burst
// holds until its last beat, and has as many beats as it says.
`default_nettype none
module prove_bursts (
    input  wire       clk,
    input  wire       want_word,
    input  wire       want_close,
    input  wire       confirm,
    input  wire [2:0] address,
    input  wire       reply_ready,
    input  wire       ready,
    output wire       broken
);
  reg reset = 1'b1;
  always @(posedge clk) reset <= 1'b0;

  wire room, valid, last;
  wire [2:0] word;
  wire [1:0] beats;
  weir_store_bursts #(.WORD_BITS(3), .WIDTH(1), .GRAINS(1), .BURST_BITS(1), .QUEUE_BITS(2)) bursts (
      .clk(clk), .reset(reset), .room(room), .word_valid(room && want_word), .word_close(room && want_close),
      .word_confirm(room && want_close && confirm), .word_address(address), .word_data(1'b0),
      .word_mask(1'b1), .reply_ready(reply_ready), .write_valid(valid), .write_ready(ready),
      .write_word(word), .write_beats(beats), .write_last(last)
  );

  reg offered, second;
  reg [4:0] offer;
  always @(posedge clk) begin
    offered <= !reset && valid && !(ready && last);
    offer   <= {word, beats};
    if (reset) second <= 1'b0;
    else if (valid && ready) second <= !last;
  end

  assign broken = !reset && (
      (offered && (!valid || offer != {word, beats}))
      || (valid && (beats == 0 || beats > 2 || last != (beats == 2'd1 + second))));
endmodule
`default_nettype wire
