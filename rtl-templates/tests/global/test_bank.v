// A bank of memory with the costs of docs/global-memory.md, which stops at a breach of Avalon-MM.
`default_nettype none
module test_bank #(
    parameter NAME = "bank0",
    parameter ADDRESS_BITS = 31,
    parameter WORD_BYTES = 64,
    parameter COUNT_BITS = 5,
    parameter MAX_BURST = 16,
    parameter WORDS = 1024,
    parameter LATENCY = 240,
    parameter PENALTY = 4,
    parameter STALLS = 0
) (
    input  wire                    clk,
    input  wire                    reset,
    input  wire                    finished,
    input  wire [ADDRESS_BITS-1:0] address,
    input  wire                    read,
    input  wire                    write,
    input  wire [8*WORD_BYTES-1:0] writedata,
    input  wire [  WORD_BYTES-1:0] byteenable,
    input  wire [  COUNT_BITS-1:0] burstcount,
    output reg  [8*WORD_BYTES-1:0] readdata,
    output reg                     readdatavalid,
    output reg                     waitrequest
);
  localparam RETURNS = 8192;
  reg [8*WORD_BYTES-1:0] words[0:WORDS-1], returns[0:RETURNS-1];
  integer due[0:RETURNS-1];
  integer now = 0, free_at = 0, head = 0, tail = 0, left = 0, word = -1, each;
  reg wrote = 0, held = 0;

  wire [ADDRESS_BITS+9*WORD_BYTES+COUNT_BITS+1:0] command = {address, read, write, writedata, byteenable, burstcount};
  reg  [ADDRESS_BITS+9*WORD_BYTES+COUNT_BITS+1:0] held_command;

  initial $readmemh({NAME, ".hex"}, words);
  always @(posedge finished) $writememh({NAME, ".hex"}, words);

  always @(posedge clk)
    if (reset) {readdatavalid, waitrequest} <= 0;
    else begin
      if (^command === 1'bx) $fatal(1, "an undefined output");
      if (held && command != held_command) $fatal(1, "a command changed under waitrequest");
      if (read && (write || left != 0)) $fatal(1, "a read during a write");
      held = waitrequest && (read || write);
      held_command = command;
      if ((read || write) && !waitrequest) begin
        if (left == 0) begin
          if (burstcount == 0 || burstcount > MAX_BURST || address % WORD_BYTES != 0) $fatal(1, "a bad burst");
          free_at = now + (write != wrote ? PENALTY : 0);
          free_at = free_at + (address / WORD_BYTES != word && burstcount < PENALTY ? PENALTY : burstcount);
          word = address / WORD_BYTES;
          left = burstcount;
          wrote = write;
        end
        if (write) begin
          if (word >= WORDS) $fatal(1, "a write outside the memory");
          for (each = 0; each < WORD_BYTES; each = each + 1)
            if (byteenable[each]) words[word][8*each+:8] = writedata[8*each+:8];
          word = word + 1;
          left = left - 1;
        end else
          for (left = left; left > 0; left = left - 1) begin
            returns[tail%RETURNS] = word < WORDS ? words[word] : 0;
            due[tail%RETURNS] = now + LATENCY;
            tail = tail + 1;
            word = word + 1;
          end
      end
      now = now + 1;
      waitrequest <= (left == 0 && now < free_at) || (STALLS && $random % 4 == 0);
      if (head != tail && due[head%RETURNS] <= now && !(STALLS && $random % 8 == 0)) begin
        readdata <= returns[head%RETURNS];
        readdatavalid <= 1;
        head = head + 1;
      end else readdatavalid <= 0;
    end
endmodule
`default_nettype wire
