// A weir_fifo, or a weir_deep_fifo where LUT RAM would be too shallow.
`default_nettype none
module weir_queue #(
    parameter WIDTH = 1,
    parameter ADDRESS_BITS = 1
) (
    input  wire             clk,
    input  wire             reset,
    input  wire             push,
    input  wire [WIDTH-1:0] push_data,
    output wire             room,
    input  wire             pop,
    output wire [WIDTH-1:0] pop_data,
    output wire             valid,
    output wire             busy
);
  generate
    if (ADDRESS_BITS > 5) begin : deep
      weir_deep_fifo #(.WIDTH(WIDTH), .ADDRESS_BITS(ADDRESS_BITS)) fifo (
          .clk(clk), .reset(reset), .push(push), .push_data(push_data), .room(room),
          .pop(pop), .pop_data(pop_data), .valid(valid), .busy(busy)
      );
    end else begin : shallow
      weir_fifo #(.WIDTH(WIDTH), .ADDRESS_BITS(ADDRESS_BITS)) fifo (
          .clk(clk), .reset(reset), .push(push), .push_data(push_data), .room(room),
          .pop(pop), .pop_data(pop_data), .valid(valid)
      );
      assign busy = valid;
    end
  endgenerate
endmodule
`default_nettype wire
