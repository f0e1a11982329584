// One Arria 10 DSP in floating-point mode: a * factor + addend, or either half of it, LATENCY cycles
// later. It rounds after each operation, to nearest even, and flushes subnormals to zero.
// LATENCY is 2 with the input and output registers alone, or one more for each operation.
// Quartus gets the vendor's primitive, a simulator gets a model, and other synthesis a black box.
`default_nettype none
module weir_hard_float #(
    parameter MULTIPLY = 1,
    parameter ADD = 1,
    parameter LATENCY = 4
) (
    input  wire        clk,
    input  wire [31:0] a,
    input  wire [31:0] factor,
    input  wire [31:0] addend,
    output wire [31:0] y
);
`ifdef ALTERA_RESERVED_QIS
  twentynm_fp_mac #(
      .operation_mode(!ADD ? "sp_mult" : !MULTIPLY ? "sp_add" : "sp_mult_add"),
      .use_chainin("false"),
      .adder_subtract("false"),
      .ax_clock(ADD ? "0" : "none"),
      .ay_clock("0"),
      .az_clock(MULTIPLY ? "0" : "none"),
      .ax_chainin_pl_clock(LATENCY > 2 && MULTIPLY && ADD ? "0" : "none"),
      .mult_pipeline_clock(LATENCY > 2 && MULTIPLY ? "0" : "none"),
      .adder_input_clock(LATENCY > 2 && ADD ? "0" : "none"),
      .output_clock("0")
  ) dsp (
      .clk({2'b00, clk}),
      .ena(3'b001),
      .aclr(2'b00),
      .ax(addend),
      .ay(a),
      .az(factor),
      .resulta(y)
  );
`elsif SYNTHESIS
`else
  // The model computes in double precision, where a product of two floats is exact and a sum has
  // digits enough that rounding it again gives what rounding once would.
  localparam [62:0] INFINITY = {11'h7ff, 52'd0};
  localparam [62:0] LEAST_NORMAL = {11'd897, 52'd0};
  localparam [62:0] ROUNDS_TO_NORMAL = {11'd896, {23{1'b1}}, 29'd0};
  localparam [62:0] ROUNDS_TO_INFINITY = {11'd1150, {24{1'b1}}, 28'd0};

  function real widen(input [31:0] single);
    widen = $bitstoreal({
      single[31],
      single[30:23] == 8'h00 ? 63'd0 : {single[30:23] == 8'hff ? 11'h7ff : {3'd0, single[30:23]} + 11'd896, single[22:0], 29'd0}
    });
  endfunction

  function [31:0] round(input real exact);
    reg [63:0] bits;
    begin
      bits = $realtobits(exact);
      if (bits[62:0] > INFINITY) round = 32'h7fc00000;
      else if (bits[62:0] >= ROUNDS_TO_INFINITY) round = {bits[63], 31'h7f800000};
      else if (bits[62:0] >= LEAST_NORMAL) begin
        bits  = bits + {36'd0, {28{1'b1}}} + {63'd0, bits[29]};
        round = {bits[63:62], bits[58:29]};
      end else round = {bits[63], 7'd0, bits[62:0] >= ROUNDS_TO_NORMAL, 23'd0};
    end
  endfunction

  function [31:0] compute(input [31:0] x, input [31:0] times, input [31:0] plus);
    /* verilator no_inline_task */
    begin
      compute = x;
      if (MULTIPLY) compute = round(widen(compute) * widen(times));
      if (ADD) compute = round(widen(compute) + widen(plus));
    end
  endfunction

  reg [31:0] first, second, third, fourth;
  always @(posedge clk) begin
    fourth <= third;
    third  <= second;
    second <= first;
    first  <= compute(a, factor, addend);
  end
  assign y = LATENCY == 2 ? second : LATENCY == 3 ? third : fourth;
`endif
endmodule
`default_nettype wire
