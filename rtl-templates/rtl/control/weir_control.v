// One kernel's registers on the control port, laid out as version 4 of aoc's.
// It never stalls, answers a read of its own addresses in the next cycle, and otherwise drives
// zeros. Sizes and arguments are write-only, and must not be written while the kernel is busy.
`default_nettype none
module weir_control #(
    parameter ADDRESS = 0,  // in bytes, a multiple of 8
    parameter ARGUMENT_BYTES = 0
) (
    input  wire                                                    clk,
    input  wire                                                    reset,
    input  wire [                                            29:0] cra_address,
    input  wire                                                    cra_read,
    input  wire                                                    cra_write,
    input  wire [                                            63:0] cra_writedata,
    input  wire [                                             7:0] cra_byteenable,
    output wire [                                            63:0] cra_readdata,
    output reg                                                     cra_readdatavalid,
    output reg                                                     irq,
    output reg                                                     start,
    input  wire                                                    done,
    output wire [                                            31:0] dimensions,
    output wire [                                            95:0] global_size,
    output wire [                                            95:0] groups,
    output wire [                                            95:0] local_size,
    output wire [                                           191:0] offset,
    output wire [(ARGUMENT_BYTES > 0 ? 8*ARGUMENT_BYTES : 1)-1:0] arguments
);
  localparam SETTING_BYTES = 'h78 - 'h30 + ARGUMENT_BYTES;
  localparam STATUS_WORD = ADDRESS / 8;
  localparam FINISHED_WORD = (ADDRESS + 'h28) / 8;
  localparam SETTING_WORD = (ADDRESS + 'h30) / 8;
  localparam END_WORD = SETTING_WORD + (SETTING_BYTES + 7) / 8;

  reg [8*SETTING_BYTES-1:0] settings;
  reg running, status_read, finished_reply, running_reply, done_reply;

  wire [31:0] word = {5'd0, cra_address[29:3]};
  wire starts = cra_write && word == STATUS_WORD && cra_byteenable[0] && cra_writedata[0] && !running;
  // A kernel runs once at a time, so the count of finished runs is the interrupt itself.
  wire reads_finished = cra_read && word == FINISHED_WORD;
  wire unused = &{1'b0, cra_address[2:0], settings[63:32], settings[383:352]};

  assign dimensions = settings[31:0];
  assign {local_size, groups, global_size} = settings[351:64];
  assign offset = settings[575:384];
  assign cra_readdata = {45'd0, status_read, 2'd0, {2{running_reply}}, 12'd0, done_reply, finished_reply};

  generate
    if (ARGUMENT_BYTES > 0) begin : with_arguments
      assign arguments = settings[8*SETTING_BYTES-1:576];
    end else begin : without_arguments
      assign arguments = 1'b0;
    end
  endgenerate

  integer i;
  always @(posedge clk)
    if (cra_write)
      for (i = 0; i < SETTING_BYTES; i = i + 1)
        if (word == SETTING_WORD + i / 8 && cra_byteenable[i%8]) settings[8*i+:8] <= cra_writedata[8*(i%8)+:8];

  always @(posedge clk)
    if (reset) begin
      {start, running, irq, cra_readdatavalid} <= 4'd0;
      {status_read, finished_reply, running_reply, done_reply} <= 4'd0;
    end else begin
      start <= starts;
      running <= starts || running && !done;
      irq <= done || irq && !reads_finished;
      cra_readdatavalid <= cra_read && word + 1 > STATUS_WORD && word < END_WORD;
      status_read <= cra_read && word == STATUS_WORD;
      running_reply <= cra_read && word == STATUS_WORD && running;
      done_reply <= cra_read && word == STATUS_WORD && irq;
      finished_reply <= reads_finished && irq;
    end
endmodule
`default_nettype wire
