// Under any `waitrequest`, the routers and a port keep to Avalon-MM: a command holds while it waits,
// reads and writes never mix, and a write burst has as many beats as its count, at one address.
// Two loads ask for anything at any time; two stores offer any bursts that prove_bursts allows.
`default_nettype none
module prove_avalon (
    input  wire        clk,
    input  wire [ 1:0] read_valid,
    input  wire [ 3:0] read_line,
    input  wire [ 1:0] want_burst,
    input  wire [ 1:0] want_two_beats,
    input  wire [ 5:0] want_word,
    input  wire [15:0] write_data,
    input  wire        waitrequest,
    input  wire        readdatavalid,
    output wire        broken
);
  reg reset = 1'b1;
  always @(posedge clk) reset <= 1'b0;

  wire line_wanted, line_valid, line_ready;
  wire [1:0] line;
  weir_read_router #(
      .UNITS(2), .BANKS(1), .LINE_BITS(2), .LOCAL_BITS(2), .WIDTH(8), .BEAT_BITS(1), .FLIGHT_BITS(1)
  ) reads (
      .clk(clk), .reset(reset), .read_valid(read_valid), .read_line(read_line), .bank_wanted(line_wanted),
      .bank_valid(line_valid), .bank_ready(line_ready), .bank_line(line), .bank_data_valid(readdatavalid),
      .bank_data(8'b0)
  );

  wire [1:0] write_valid, write_ready, write_last;
  wire [5:0] write_word;
  wire [3:0] write_beats;
  genvar unit;
  generate
    for (unit = 0; unit < 2; unit = unit + 1) begin : stores
      reg valid, two_beats, second;
      reg [2:0] word;
      assign write_valid[unit] = valid;
      assign write_last[unit] = second || !two_beats;
      assign write_word[3*unit+:3] = word;
      assign write_beats[2*unit+:2] = two_beats ? 2'd2 : 2'd1;
      always @(posedge clk)
        if (reset || !valid || (write_ready[unit] && write_last[unit]))
          {valid, two_beats, word, second} <= {want_burst[unit], want_two_beats[unit], want_word[3*unit+:3], 1'b0};
        else if (write_ready[unit]) second <= 1'b1;
    end
  endgenerate

  wire beat_wanted, beat_valid, beat_ready, beat_last, beat_enable, byteenable, read, write;
  wire [2:0] burst_word, address;
  wire [1:0] burst_beats, burstcount;
  wire [7:0] beat_data, writedata;
  weir_write_router #(.UNITS(2), .BANKS(1), .WORD_BITS(3), .LOCAL_BITS(3), .WORD_BYTES(1), .BURST_BITS(1)) writes (
      .clk(clk), .reset(reset), .write_valid(write_valid), .write_ready(write_ready), .write_word(write_word),
      .write_beats(write_beats), .write_last(write_last), .write_data(write_data), .write_enable(2'b11),
      .bank_wanted(beat_wanted), .bank_valid(beat_valid), .bank_ready(beat_ready), .bank_word(burst_word),
      .bank_beats(burst_beats), .bank_last(beat_last), .bank_data(beat_data), .bank_enable(beat_enable),
      .bank_held(write)
  );

  weir_bank_port #(
      .ADDRESS_BITS(3), .WORD_BYTES(1), .BEAT_BITS(1), .BURST_BITS(1), .COUNT_BITS(2), .PATIENCE(1)
  ) port (
      .clk(clk), .reset(reset), .read_wanted(line_wanted), .read_valid(line_valid), .read_ready(line_ready),
      .read_line(line), .write_wanted(beat_wanted), .write_valid(beat_valid), .write_ready(beat_ready),
      .write_word(burst_word), .write_beats(burst_beats), .write_last(beat_last), .write_data(beat_data),
      .write_enable(beat_enable), .avalon_address(address), .avalon_read(read), .avalon_write(write),
      .avalon_writedata(writedata), .avalon_byteenable(byteenable), .avalon_burstcount(burstcount),
      .avalon_waitrequest(waitrequest)
  );

  wire [15:0] command = {read, write, byteenable, writedata, burstcount, address};
  reg [15:0] last_command;
  reg waited, mid_burst;
  always @(posedge clk)
    if (reset) {waited, mid_burst} <= 0;
    else begin
      waited <= (read || write) && waitrequest;
      if (read || write) last_command <= command;
      if (write && !waitrequest) mid_burst <= !mid_burst && burstcount == 2;
    end

  assign broken = !reset && (
      (waited && command != last_command)
      || (read && (write || mid_burst))
      || ((read || write) && (burstcount == 0 || burstcount > 2))
      || (mid_burst && write && command[4:0] != last_command[4:0]));
endmodule
`default_nettype wire
