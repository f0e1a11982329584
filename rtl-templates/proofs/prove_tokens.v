// weir_tokens neither makes nor loses a credit, from any initial count and with any slack.
`default_nettype none
module prove_tokens (
    input  wire        clk,
    input  wire [19:0] want_push,
    input  wire [19:0] want_pop,
    output wire        broken
);
  reg reset = 1'b1;
  always @(posedge clk) reset <= 1'b0;

  wire [19:0] wrong;
  assign broken = !reset && wrong != 0;

  genvar index;
  generate
    for (index = 0; index < 20; index = index + 1) begin : counters
      localparam INITIAL = index / 4;
      localparam SLACK = index % 4;

      reg [2:0] count;
      wire room, valid;
      wire push = want_push[index] && count < 4;
      wire pop = want_pop[index] && valid;
      weir_tokens #(.ADDRESS_BITS(2), .SLACK(SLACK), .INITIAL(INITIAL)) tokens (
          .clk(clk), .reset(reset), .push(push), .room(room), .pop(pop), .valid(valid)
      );

      always @(posedge clk) count <= reset ? INITIAL : count + push - pop;
      assign wrong[index] = valid != (count != 0) || room != (count + SLACK < 4);
    end
  endgenerate
endmodule
`default_nettype wire
