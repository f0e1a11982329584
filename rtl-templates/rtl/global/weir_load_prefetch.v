// Asks for the DISTANCE lines ahead of a stream, once that has risen from one line into the next.
// A stream may fall back a little. After a jump it has to show itself again.
`default_nettype none
module weir_load_prefetch #(
    parameter LINE_BITS = 24,
    parameter DISTANCE = 2
) (
    input  wire                 clk,
    input  wire                 reset,
    input  wire                 advance,
    input  wire                 demand,
    input  wire                 demand_fresh,
    input  wire [LINE_BITS-1:0] demand_line,
    output reg                  prefetch,
    output reg  [LINE_BITS-1:0] prefetch_line
);
  localparam NEAR_BITS = $clog2(2 * DISTANCE + 4);
  localparam integer WANTED = DISTANCE;

  reg [LINE_BITS-1:0] seen;
  reg restart, rising;
  wire [LINE_BITS-1:0] lead = prefetch_line - seen;
  wire jumped = restart || lead[LINE_BITS-1:NEAR_BITS] != 0;

  always @(posedge clk)
    if (reset) begin
      seen <= 0;
      restart <= 1'b1;
      prefetch <= 1'b0;
    end else begin
      if (prefetch) begin
        prefetch <= !advance;
        if (advance) prefetch_line <= prefetch_line + 1'b1;
      end else if (jumped || lead[NEAR_BITS-1:0] == 0) begin
        prefetch_line <= seen + 1'b1;
        rising <= !jumped;
        restart <= 1'b0;
      end else prefetch <= rising && lead[NEAR_BITS-1:0] <= WANTED[NEAR_BITS-1:0];
      if (advance && demand) begin
        seen <= demand_line;
        if (demand_fresh) restart <= 1'b1;
      end
    end
endmodule
`default_nettype wire
