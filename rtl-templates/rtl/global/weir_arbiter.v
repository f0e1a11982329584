// Round robin with a registered grant. The grant stays while its unit asks and is not `done`,
// and where nobody else asks, so one unit or many can each be served in every cycle.
`default_nettype none
module weir_arbiter #(
    parameter UNITS = 2,
    parameter UNIT_BITS = 1
) (
    input  wire                 clk,
    input  wire                 reset,
    input  wire [    UNITS-1:0] asking,
    input  wire                 done,
    output reg  [UNIT_BITS-1:0] grant,
    output wire                 valid   // the granted unit asks
);
  wire [UNITS-1:0] later = asking & ({UNITS{1'b1}} << 1 << grant);
  wire [UNITS-1:0] choice = later != 0 ? later : asking;
  integer unit;

  assign valid = asking[grant];

  always @(posedge clk)
    if (reset) grant <= 0;
    else if (done || !valid)
      for (unit = UNITS - 1; unit >= 0; unit = unit - 1) if (choice[unit]) grant <= unit[UNIT_BITS-1:0];
endmodule
`default_nettype wire
