// A host and one bank of memory around a design. It leaves after.hex only if no output was ever X.
module bench #(
    parameter BYTES = 1,
    parameter WIDTH = 512,
    parameter ADDRESS_BITS = 31,
    parameter COUNT_BITS = 5
);
  localparam FINISHED = 'h28, MAX_CYCLES = 1000000, QUEUE = 1 << 16;

  reg clk = 0, clk2x = 0, reset_n = 0;
  integer tick = 0;
  always #1 begin
    tick = tick + 1;
    {clk, clk2x} = {tick[1], !tick[0]};
    if (tick == 4 * MAX_CYCLES) stop("it hangs");
  end

  reg cra_read = 0, cra_write = 0, readdatavalid = 0, waitrequest = 0;
  reg [29:0] cra_address = 0;
  reg [63:0] cra_writedata = 0;
  reg [WIDTH-1:0] readdata = 0;
  wire irq, cra_readdatavalid, cra_waitrequest, read, write_beat;
  wire [63:0] cra_readdata;
  wire [ADDRESS_BITS-1:0] address;
  wire [COUNT_BITS-1:0] burstcount;
  wire [WIDTH/8-1:0] byteenable;
  wire [WIDTH-1:0] writedata;

  // BANK stands for the name that the board gives the port.
  kernel_system system (
      .clock_reset_clk(clk), .clock_reset2x_clk(clk2x), .clock_reset_reset_reset_n(reset_n), .kernel_irq_irq(irq),
      .kernel_cra_address(cra_address), .kernel_cra_read(cra_read), .kernel_cra_write(cra_write),
      .kernel_cra_writedata(cra_writedata), .kernel_cra_byteenable(8'hff), .kernel_cra_readdata(cra_readdata),
      .kernel_cra_readdatavalid(cra_readdatavalid), .kernel_cra_waitrequest(cra_waitrequest),
      .BANK_address(address), .BANK_read(read), .BANK_write(write_beat), .BANK_writedata(writedata),
      .BANK_byteenable(byteenable), .BANK_burstcount(burstcount), .BANK_readdata(readdata),
      .BANK_readdatavalid(readdatavalid), .BANK_waitrequest(waitrequest)
  );

  task stop(input [8*32-1:0] why);
    begin
      $display("%0s in cycle %0d", why, tick / 4);
      $finish;
    end
  endtask

  always @(posedge clk)
    if (reset_n) begin
      if (^{irq, cra_readdata, cra_readdatavalid, cra_waitrequest} === 1'bx) stop("X on the control port");
      if (^{read, write_beat} === 1'bx) stop("X on read or write");
      if (^{address, burstcount, byteenable} === 1'bx) stop("X on an address or enable");
      if (^writedata === 1'bx) stop("X on writedata");
    end

  reg [7:0] memory[0:BYTES-1];
  reg [WIDTH-1:0] replies[0:QUEUE-1], word;
  reg answers;
  integer head = 0, tail = 0, beat = 0, start, i, j;
  always @(posedge clk)
    if (reset_n) begin
      waitrequest <= $random % 4 == 0;
      // Replies come in fits, so that queues both fill and run dry.
      answers = head != tail && (tick / 64) % 7 > 1;
      readdatavalid <= answers;
      if (answers) readdata <= replies[head%QUEUE];
      head = head + answers;
      if (read && !waitrequest)
        for (j = 0; j < burstcount; j = j + 1) begin
          for (i = 0; i < WIDTH / 8; i = i + 1) word[8*i+:8] = memory[(address+j*WIDTH/8+i)%BYTES];
          replies[tail%QUEUE] = word;
          tail = tail + 1;
        end
      if (write_beat && !waitrequest) begin
        if (beat == 0) start = address;
        for (i = 0; i < WIDTH / 8; i = i + 1) if (byteenable[i]) memory[start+beat*WIDTH/8+i] = writedata[8*i+:8];
        beat = (beat + 1) % burstcount;
      end
    end

  task access(input is_write, input [29:0] at, input [63:0] data);
    begin
      {cra_write, cra_read, cra_address, cra_writedata} <= {is_write, !is_write, at, data};
      @(posedge clk) while (cra_waitrequest) @(posedge clk);
      {cra_write, cra_read} <= 0;
    end
  endtask

  task write(input [29:0] at, input [63:0] data);
    access(1, at, data);
  endtask

  task run(input [29:0] kernel);
    begin
      write(kernel, 1);
      while (!irq) @(posedge clk);
      access(0, kernel + FINISHED, 0);
      while (irq) @(posedge clk);
    end
  endtask

  initial begin
    $readmemh("before.hex", memory);
    repeat (32) @(posedge clk);
    reset_n <= 1;
    repeat (32) @(posedge clk);
    `include "host.vh"
    $writememh("after.hex", memory);
    $finish;
  end
endmodule
