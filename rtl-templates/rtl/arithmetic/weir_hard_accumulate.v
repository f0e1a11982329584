// A single-precision running sum in one DSP. `step` adds a * b, and `y` has that sum five cycles
// later. `load` starts a new sum from `init`, and needs `step` low in the cycle before it.
`default_nettype none
module weir_hard_accumulate (
    input  wire        clk,
    input  wire        load,
    input  wire [31:0] init,
    input  wire        step,
    input  wire [31:0] a,
    input  wire [31:0] b,
    output wire [31:0] y
);
  localparam [31:0] ONE = 32'h3f800000;
  // Adding it changes no sum, not even the sign of a zero.
  localparam [31:0] MINUS_ZERO = 32'h80000000;

  reg [31:0] value, factor;
  always @(posedge clk) {value, factor} <= step ? {a, b} : {MINUS_ZERO, ONE};

  weir_hard_float #(
      .ACCUMULATE(1)
  ) dsp (
      .clk(clk),
      .a(load ? init : value),
      .factor(factor),
      .addend({31'd0, !load}),
      .y(y)
  );
endmodule
`default_nettype wire
