// Two kernels for ecp5_sram. `fill(out, n)` sets out[i] = i for i below n, and traps if n is 13.
// `listen()` waits until `fill` runs.
`default_nettype none
module kernel_system (
    input  wire        clock_reset_clk,
    input  wire        clock_reset2x_clk,
    input  wire        clock_reset_reset_reset_n,
    output wire        kernel_irq_irq,
    input  wire [29:0] kernel_cra_address,
    input  wire        kernel_cra_read,
    input  wire        kernel_cra_write,
    input  wire [63:0] kernel_cra_writedata,
    input  wire [ 7:0] kernel_cra_byteenable,
    output wire [63:0] kernel_cra_readdata,
    output wire        kernel_cra_readdatavalid,
    output wire        kernel_cra_waitrequest,
    output wire [25:0] kernel_mem0_address,
    output wire        kernel_mem0_read,
    output wire        kernel_mem0_write,
    output wire [63:0] kernel_mem0_writedata,
    output wire [ 7:0] kernel_mem0_byteenable,
    output wire        kernel_mem0_burstcount,
    input  wire [63:0] kernel_mem0_readdata,
    input  wire        kernel_mem0_readdatavalid,
    input  wire        kernel_mem0_waitrequest
);
  wire clk = clock_reset_clk, reset = !clock_reset_reset_reset_n;
  wire [1:0] start, done, irq, valid;
  wire [127:0] readdata;
  wire [191:0] arguments;
  wire [31:0] n = arguments[95:64];
  reg [31:0] i;
  reg filling, listening;
  wire unlucky = filling && n == 13;

  genvar k;
  generate
    for (k = 0; k < 2; k = k + 1) begin : kernel
      weir_control #(
          .ADDRESS(256 * k),
          .ARGUMENT_BYTES(12)
      ) control (
          .clk(clk),
          .reset(reset),
          .cra_address(kernel_cra_address),
          .cra_read(kernel_cra_read),
          .cra_write(kernel_cra_write),
          .cra_writedata(kernel_cra_writedata),
          .cra_byteenable(kernel_cra_byteenable),
          .cra_readdata(readdata[64*k+:64]),
          .cra_readdatavalid(valid[k]),
          .irq(irq[k]),
          .start(start[k]),
          .done(done[k]),
          .arguments(arguments[96*k+:96])
      );
    end
  endgenerate

  assign {kernel_irq_irq, kernel_cra_readdatavalid, kernel_cra_waitrequest} = {|irq, |valid, 1'b0};
  assign kernel_cra_readdata = readdata[63:0] | readdata[127:64];
  assign kernel_mem0_address = arguments[25:0] + {i[22:0], 3'd0};
  assign {kernel_mem0_read, kernel_mem0_write} = {1'b0, filling && i != n};
  assign {kernel_mem0_writedata, kernel_mem0_byteenable, kernel_mem0_burstcount} = {32'd0, i, 8'hff, 1'b1};
  assign done = {listening && filling, filling && i == n};

  always @(posedge clk) begin
    if (start[0]) i <= 0;
    else if (kernel_mem0_write && !kernel_mem0_waitrequest) i <= i + 1;
    {listening, filling} <= reset ? 2'd0 : start | {listening, filling} & ~done;
  end
endmodule
`default_nettype wire
