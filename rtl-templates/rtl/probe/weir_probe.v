// One kind of logic between registers, only for synthesis to measure. SIZE is the operands' width,
// but for "mux" and "table" it is the number of entries, each LANES bits wide.
`default_nettype none
module weir_probe #(
    parameter [8*8-1:0] KIND = "add",
    parameter SIZE = 8,
    parameter LANES = 1
) (
    input wire clk,
    input wire in
);
  localparam WIDTH = SIZE * LANES;
  localparam INDEX_BITS = SIZE > 1 ? $clog2(SIZE) : 1;

  // A shift register feeds the operands, so that synthesis can merge none of them.
  reg [WIDTH-1:0] a, b;
  reg [INDEX_BITS-1:0] index;
  always @(posedge clk) {b, a, index} <= {b, a, index} << 1 | {{2 * WIDTH + INDEX_BITS - 1{1'b0}}, in};

  // The same irregular bits on every run.
  function [SIZE-1:0] contents(input integer lane);
    integer entry;
    reg [31:0] state;
    begin
      state = lane;
      for (entry = 0; entry < SIZE; entry = entry + 1) begin
        state = state * 1664525 + 1013904223;
        contents[entry] = state[27];
      end
    end
  endfunction

  reg [WIDTH-1:0] result;
  wire [LANES-1:0] chosen, looked_up;
  always @* begin
    result = 0;
    case (KIND)
      "bitwise": result = a ^ b;
      "add": result = a + b;
      "compare": result[0] = a < b;
      "equal": result[0] = a == b;
      "shift": result = a << index;
      "select": result = index[0] ? a : b;
      "mux": result[LANES-1:0] = chosen;
      default: result[LANES-1:0] = looked_up;
    endcase
  end

  localparam RESULT_BITS = KIND == "compare" || KIND == "equal" || LANES > 1 ? LANES : WIDTH;
  genvar i;
  generate
    for (i = 0; i < LANES; i = i + 1) begin : lane
      wire [SIZE-1:0] inputs = a[i*SIZE+:SIZE], entries = contents(i);
      assign chosen[i] = inputs[index];
      assign looked_up[i] = entries[index];
    end
  endgenerate

  (* keep *) reg [RESULT_BITS-1:0] unused_result;
  always @(posedge clk) unused_result <= result[RESULT_BITS-1:0];
endmodule
`default_nettype wire
