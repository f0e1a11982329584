// weir_arbiter never takes the grant from a unit that is not done, idles for at most a cycle, and
// serves a unit that keeps asking before it serves any other twice.
`default_nettype none
module prove_arbiter #(
    parameter UNITS = 5
) (
    input  wire             clk,
    input  wire [UNITS-1:0] arriving,
    input  wire             finishing,
    output wire             broken
);
  reg reset = 1'b1;
  always @(posedge clk) reset <= 1'b0;

  reg [UNITS-1:0] waiting;
  reg [2:0] last_grant;
  reg unfinished;
  wire [2:0] grant;
  wire valid;
  wire [UNITS-1:0] asking = waiting | arriving;
  wire done = valid && finishing;
  wire [UNITS-1:0] served = done << grant;
  weir_arbiter #(.UNITS(UNITS), .UNIT_BITS(3)) arbiter (
      .clk(clk), .reset(reset), .asking(asking), .done(done), .grant(grant), .valid(valid)
  );

  always @(posedge clk) begin
    waiting <= reset ? 0 : asking & ~served;
    unfinished <= !reset && valid && !done;
    last_grant <= grant;
  end

  wire [UNITS-1:0] starved;
  genvar unit;
  generate
    for (unit = 0; unit < UNITS; unit = unit + 1) begin : units
      reg [UNITS-1:0] overtaken_by;
      always @(posedge clk) overtaken_by <= reset || !asking[unit] || served[unit] ? 0 : overtaken_by | served;
      assign starved[unit] = (overtaken_by & served) != 0;
    end
  endgenerate

  assign broken = !reset && (grant >= UNITS || (unfinished && grant != last_grant) || (waiting != 0 && !valid) || starved != 0);
endmodule
`default_nettype wire
