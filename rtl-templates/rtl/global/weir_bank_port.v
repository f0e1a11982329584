// One Avalon-MM host. Commands pass through one register, in order, so a write that it has taken
// is seen by every read that it takes later. Turning between reads and writes costs DRAM time: it
// turns when its side has nothing to do, or the other side has waited PATIENCE cycles.
`default_nettype none
module weir_bank_port #(
    parameter ADDRESS_BITS = 31,
    parameter WORD_BYTES = 64,
    parameter BEAT_BITS = 2,
    parameter BURST_BITS = 4,
    parameter COUNT_BITS = 5,
    parameter PATIENCE = 128
) (
    input  wire                                                 clk,
    input  wire                                                 reset,
    input  wire                                                 read_wanted,
    input  wire                                                 read_valid,
    output wire                                                 read_ready,
    input  wire [ADDRESS_BITS-$clog2(WORD_BYTES)-BEAT_BITS-1:0] read_line,
    input  wire                                                 write_wanted,
    input  wire                                                 write_valid,
    output wire                                                 write_ready,
    input  wire [          ADDRESS_BITS-$clog2(WORD_BYTES)-1:0] write_word,
    input  wire [                                 BURST_BITS:0] write_beats,
    input  wire                                                 write_last,
    input  wire [                             8*WORD_BYTES-1:0] write_data,
    input  wire [                               WORD_BYTES-1:0] write_enable,
    output reg  [                             ADDRESS_BITS-1:0] avalon_address,
    output reg                                                  avalon_read,
    output reg                                                  avalon_write,
    output reg  [                             8*WORD_BYTES-1:0] avalon_writedata,
    output reg  [                               WORD_BYTES-1:0] avalon_byteenable,
    output reg  [                               COUNT_BITS-1:0] avalon_burstcount,
    input  wire                                                 avalon_waitrequest
);
  localparam BYTE_BITS = $clog2(WORD_BYTES);
  localparam WAIT_BITS = $clog2(PATIENCE + 2);
  localparam integer LIMIT = PATIENCE;

  reg writing;
  reg [WAIT_BITS-1:0] waited;

  wire free = !avalon_waitrequest || !(avalon_read || avalon_write);
  assign read_ready  = free && !writing;
  assign write_ready = free && writing;
  wire read = read_valid && read_ready;
  wire write = write_valid && write_ready;

  wire other_waits = writing ? read_wanted : write_wanted;
  wire overdue = PATIENCE == 0 || waited == LIMIT[WAIT_BITS-1:0];
  wire turn = other_waits && (!(writing ? write_wanted : read_wanted) || (overdue && (read || (write && write_last))));

  always @(posedge clk)
    if (reset) begin
      writing <= 1'b0;
      waited  <= 0;
    end else if (turn) begin
      writing <= !writing;
      waited  <= 0;
    end else if (other_waits && !overdue) waited <= waited + 1'b1;

  // The data is reset too, so that no output is ever undefined.
  always @(posedge clk)
    if (reset) begin
      {avalon_read, avalon_write} <= 2'b00;
      avalon_address <= 0;
      avalon_writedata <= 0;
      avalon_byteenable <= 0;
      avalon_burstcount <= 1;
    end else begin
      if (free) {avalon_read, avalon_write} <= {read, write};
      if (read) begin
        avalon_address <= {read_line, {BEAT_BITS + BYTE_BITS{1'b0}}};
        avalon_byteenable <= {WORD_BYTES{1'b1}};
        avalon_burstcount <= 1 << BEAT_BITS;
      end else if (write) begin
        avalon_address <= {write_word, {BYTE_BITS{1'b0}}};
        avalon_writedata <= write_data;
        avalon_byteenable <= write_enable;
        avalon_burstcount <= {{COUNT_BITS - BURST_BITS - 1{1'b0}}, write_beats};
      end
    end
endmodule
`default_nettype wire
