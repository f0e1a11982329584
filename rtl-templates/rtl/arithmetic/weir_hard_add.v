// Single-precision a + b in one DSP, LATENCY cycles later.
`default_nettype none
module weir_hard_add #(
    parameter LATENCY = 3
) (
    input  wire        clk,
    input  wire [31:0] a,
    input  wire [31:0] b,
    output wire [31:0] y
);
  weir_hard_float #(
      .MULTIPLY(0),
      .ADD(1),
      .LATENCY(LATENCY)
  ) dsp (
      .clk(clk),
      .a(a),
      .factor(32'd0),
      .addend(b),
      .y(y)
  );
endmodule
`default_nettype wire
