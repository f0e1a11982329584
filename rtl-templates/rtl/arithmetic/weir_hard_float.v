// One Arria 10 DSP in floating-point mode: a * factor + addend, or either half of it, LATENCY cycles
// later. It rounds after each operation, to nearest even, and flushes subnormals to zero.
// LATENCY is 2 with the input and output registers alone, or one more for each operation.
// With ACCUMULATE, the addend is the last result where addend[0] is high, and otherwise nothing.
// Quartus gets the vendor's primitive, a simulator gets a model, and other synthesis a black box.
`default_nettype none

// The functions stand outside the module for Verilator, which would copy them for each instance.
`ifndef VERILATOR
module weir_hard_float (clk, a, factor, addend, y);
`endif
`ifdef ALTERA_RESERVED_QIS
`elsif SYNTHESIS
`else
  // The model computes in double precision, where a product of two floats is exact and a sum has
  // digits enough that rounding it again gives what rounding once would.
  function automatic real weir_widen(input [31:0] single);
    case (single[30:23])
      8'h00:   weir_widen = $bitstoreal({single[31], 63'd0});
      8'hff:   weir_widen = $bitstoreal({single[31], 11'h7ff, single[22:0], 29'd0});
      default: weir_widen = $bitstoreal({single[31:30], {3{~single[30]}}, single[29:0], 29'd0});
    endcase
  endfunction

  function automatic [31:0] weir_round(input real exact);
    localparam [62:0] INFINITY = {11'h7ff, 52'd0};
    localparam [62:0] ROUNDS_TO_INFINITY = {11'd1150, {24{1'b1}}, 28'd0};
    localparam [62:0] LEAST_NORMAL = {11'd897, 52'd0};
    localparam [62:0] ROUNDS_TO_NORMAL = {11'd896, {23{1'b1}}, 29'd0};
    reg [63:0] bits;
    begin
      bits = $realtobits(exact);
      if (bits[62:0] > INFINITY) weir_round = 32'h7fc00000;
      else if (bits[62:0] >= ROUNDS_TO_INFINITY) weir_round = {bits[63], 31'h7f800000};
      else if (bits[62:0] >= LEAST_NORMAL) begin
        bits = bits + {36'd0, {28{1'b1}}} + {63'd0, bits[29]};
        weir_round = {bits[63:62], bits[58:29]};
      end else weir_round = {bits[63], 7'd0, bits[62:0] >= ROUNDS_TO_NORMAL, 23'd0};
    end
  endfunction

  function automatic [31:0] weir_multiply_add(input multiplies, input adds, input [31:0] value, times, plus);
    /* verilator no_inline_task */
    begin
      weir_multiply_add = multiplies ? weir_round(weir_widen(value) * weir_widen(times)) : value;
      if (adds) weir_multiply_add = weir_round(weir_widen(weir_multiply_add) + weir_widen(plus));
    end
  endfunction
`endif

`ifdef VERILATOR
module weir_hard_float (clk, a, factor, addend, y);
`endif
  parameter [0:0] MULTIPLY = 1;
  parameter [0:0] ADD = 1;
  parameter [0:0] ACCUMULATE = 0;
  parameter LATENCY = 4;
  input wire clk;
  input wire [31:0] a, factor, addend;
  output wire [31:0] y;

`ifdef ALTERA_RESERVED_QIS
  twentynm_fp_mac #(
      .operation_mode(ACCUMULATE ? "sp_mult_acc" : !ADD ? "sp_mult" : !MULTIPLY ? "sp_add" : "sp_mult_add"),
      .use_chainin("false"),
      .adder_subtract("false"),
      .accumulate_clock(ACCUMULATE ? "0" : "none"),
      .accum_pipeline_clock(ACCUMULATE ? "0" : "none"),
      .accum_adder_clock(ACCUMULATE ? "0" : "none"),
      .ax_clock(ADD && !ACCUMULATE ? "0" : "none"),
      .ay_clock("0"),
      .az_clock(MULTIPLY ? "0" : "none"),
      .ax_chainin_pl_clock(LATENCY > 2 && MULTIPLY && ADD && !ACCUMULATE ? "0" : "none"),
      .mult_pipeline_clock(LATENCY > 2 && MULTIPLY ? "0" : "none"),
      .adder_input_clock(LATENCY > 2 && ADD ? "0" : "none"),
      .output_clock("0")
  ) dsp (
      .clk({2'b00, clk}),
      .ena(3'b001),
      .aclr(2'b00),
      .accumulate(ACCUMULATE && addend[0]),
      .ax(ACCUMULATE ? 32'd0 : addend),
      .ay(a),
      .az(factor),
      .resulta(y)
  );
`elsif SYNTHESIS
`else
  reg [31:0] first, second, third, fourth;
  always @(posedge clk) begin
    fourth <= third;
    third  <= second;
    second <= first;
    first  <= weir_multiply_add(MULTIPLY, ACCUMULATE ? addend[0] : ADD, a, factor, ACCUMULATE ? first : addend);
  end
  assign y = LATENCY == 2 ? second : LATENCY == 3 ? third : fourth;
`endif
endmodule
`default_nettype wire
