// Once `start` is high, feeds COUNT records from the file `stream` to one operator, and prints each
// whose result is wrong or unknown. A record is a, b, c and the right result, in LANE bits each.
`default_nettype none
module test_checker #(
    parameter NAME = "",
    parameter LANE = 64,
    parameter WIDTH = 1,
    parameter LATENCY = 0,
    parameter COUNT = 0
) (
    input  wire [     31:0] stream,
    input  wire             start,
    output reg              done = 0,
    output reg              clk = 0,
    output reg  [ LANE-1:0] a,
    output reg  [ LANE-1:0] b,
    output reg  [ LANE-1:0] c,
    input  wire [WIDTH-1:0] y
);
  reg [4*LANE-1:0] in_flight[0:LATENCY];
  reg [4*LANE-1:0] record, oldest;
  integer file, cycle, right;

  always @(posedge clk) {a, b, c} <= record[4*LANE-1:LANE];

  initial begin
    right = 0;
    wait (start);
    file = stream;
    for (cycle = 0; cycle < COUNT + LATENCY; cycle = cycle + 1) begin
      if (cycle < COUNT) if ($fread(record, file) != LANE / 2) $display("%0s: input ended", NAME);
      in_flight[cycle%(LATENCY+1)] = record;
      #1 clk = 1;
      #1 clk = 0;
      oldest = in_flight[(cycle+1)%(LATENCY+1)];
      if (cycle >= LATENCY) begin
        if (y === oldest[WIDTH-1:0]) right = right + 1;
        else if (cycle - LATENCY - right < 5) $display("%0s: got %h for %h", NAME, y, oldest);
      end
    end
    $display("%0s: %0d right", NAME, right);
    done = 1;
  end
endmodule
`default_nettype wire
