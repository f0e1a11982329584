// `out` is `in` as it was CYCLES cycles ago, by way of a RAM. CYCLES is from 3 to 2 ** ADDRESS_BITS.
`default_nettype none
module weir_delay #(
    parameter WIDTH = 1,
    parameter CYCLES = 3,
    parameter ADDRESS_BITS = 2
) (
    input  wire             clk,
    input  wire             reset,
    input  wire [WIDTH-1:0] in,
    output reg  [WIDTH-1:0] out
);
  localparam integer LEAD = CYCLES - 1;

  (* no_rw_check *) reg [WIDTH-1:0] words[0:(1<<ADDRESS_BITS)-1];
  reg [ADDRESS_BITS-1:0] head, tail;

  always @(posedge clk) begin
    words[tail] <= in;
    out <= words[head];
    head <= reset ? 0 : head + 1'b1;
    tail <= reset ? LEAD[ADDRESS_BITS-1:0] : tail + 1'b1;
  end
endmodule
`default_nettype wire
