// A kernel's address to a bank and the address in it, as `GlobalMemory::locate` says.
// All sizes count the same unit, a word or a line. A bank that does not exist reads as bank 0.
`default_nettype none
module weir_bank_map #(
    parameter ADDRESS_BITS = 28,
    parameter BANKS = 2,
    parameter BANK_BITS = 1,
    parameter LOCAL_BITS = 26,
    parameter STRIPE_BITS = 4
) (
    input  wire [ADDRESS_BITS-1:0] address,
    output wire [   BANK_BITS-1:0] bank,
    output wire [  LOCAL_BITS-1:0] in_bank
);
  wire unused = &{1'b0, address};

  generate
    if (BANKS == 1) begin : single
      assign bank = 1'b0;
      assign in_bank = address[LOCAL_BITS-1:0];
    end else begin : several
      localparam STRIPED_BITS = $clog2(BANKS + 1) - 1;
      localparam [BANK_BITS-1:0] STRIPED = ~({BANK_BITS{1'b1}} << STRIPED_BITS);
      localparam [LOCAL_BITS-1:0] IN_STRIPE = ~({LOCAL_BITS{1'b1}} << STRIPE_BITS);
      localparam integer COUNT = BANKS;

      wire direct = address[LOCAL_BITS+BANK_BITS];
      wire [BANK_BITS-1:0] named = address[LOCAL_BITS+:BANK_BITS];
      wire [LOCAL_BITS-1:0] low = address[LOCAL_BITS-1:0];
      assign bank = !direct ? address[STRIPE_BITS+:BANK_BITS] & STRIPED : {1'b0, named} < COUNT[BANK_BITS:0] ? named : 0;
      assign in_bank = direct ? low : low & IN_STRIPE | address[STRIPED_BITS+:LOCAL_BITS] & ~IN_STRIPE;
    end
  endgenerate
endmodule
`default_nettype wire
