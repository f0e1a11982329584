// The lines that a load unit has yet to ask for. With GROUP_BITS, it holds them until a stripe is
// whole or the stream pauses. Units take their data in order, so streams that shared each bank line
// by line would all wait for the same one; stripe by stripe, they fall into step on different banks.
`default_nettype none
module weir_load_fetches #(
    parameter LINE_BITS  = 24,
    parameter GROUP_BITS = 0
) (
    input  wire                 clk,
    input  wire                 reset,
    input  wire                 fetch,
    input  wire [LINE_BITS-1:0] fetch_line,
    output wire                 room,
    output wire                 read_valid,
    input  wire                 read_ready,
    output wire [LINE_BITS-1:0] read_line
);
  localparam ADDRESS_BITS = GROUP_BITS > 3 ? 5 : 4;

  wire queued;
  wire read = read_valid && read_ready;
  weir_fifo #(.WIDTH(LINE_BITS), .ADDRESS_BITS(ADDRESS_BITS)) lines (
      .clk(clk), .reset(reset), .push(fetch), .push_data(fetch_line), .room(room),
      .pop(read), .pop_data(read_line), .valid(queued)
  );

  generate
    if (GROUP_BITS > 0) begin : grouped
      wire whole, unused_room;
      weir_tokens #(.ADDRESS_BITS(ADDRESS_BITS)) groups (
          .clk(clk), .reset(reset), .push(fetch && &fetch_line[GROUP_BITS-1:0]), .room(unused_room),
          .pop(read && &read_line[GROUP_BITS-1:0]), .valid(whole)
      );

      reg [4:0] quiet;
      always @(posedge clk)
        if (reset || fetch) quiet <= 0;
        else if (!quiet[4]) quiet <= quiet + 1'b1;
      assign read_valid = queued && (whole || quiet[4] || !room);
    end else begin : at_once
      assign read_valid = queued;
    end
  endgenerate
endmodule
`default_nettype wire
