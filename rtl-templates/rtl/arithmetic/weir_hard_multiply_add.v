// Single-precision a * b + c in one DSP, LATENCY cycles later.
`default_nettype none
module weir_hard_multiply_add #(
    parameter LATENCY = 4
) (
    input  wire        clk,
    input  wire [31:0] a,
    input  wire [31:0] b,
    input  wire [31:0] c,
    output wire [31:0] y
);
  weir_hard_float #(
      .MULTIPLY(1),
      .ADD(1),
      .LATENCY(LATENCY)
  ) dsp (
      .clk(clk),
      .a(a),
      .factor(b),
      .addend(c),
      .y(y)
  );
endmodule
`default_nettype wire
