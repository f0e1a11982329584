// The exclusive or of all fields of an address. Strides of a power of two spread evenly, and the
// index and the upper bits together still tell addresses apart.
`default_nettype none
module weir_hash #(
    parameter ADDRESS_BITS = 24,
    parameter INDEX_BITS = 8
) (
    input  wire [ADDRESS_BITS-1:0] address,
    output reg  [  INDEX_BITS-1:0] index
);
  reg [ADDRESS_BITS-1:0] fields;
  integer field;

  always @* begin
    index  = 0;
    fields = address;
    for (field = 0; field < ADDRESS_BITS; field = field + INDEX_BITS) begin
      index  = index ^ fields[INDEX_BITS-1:0];
      fields = fields >> INDEX_BITS;
    end
  end
endmodule
`default_nettype wire
