// The ECP5's DP16KD on one clock, without output registers. A read of what the other port is
// writing gives the bits inverted, so that a design which relies on either value fails.
module block_ram #(
    parameter [64*320-1:0] CONTENTS = 0,
    parameter WIDTH_A = 18,
    parameter WIDTH_B = 18,
    parameter MODE_A = "NORMAL",
    parameter MODE_B = "NORMAL"
) (
    input  wire [35:0] a,  // clock, enable, write, reset, address, data
    output wire [17:0] word_a,
    input  wire [35:0] b,
    output wire [17:0] word_b
);
  reg bits[0:18431];
  reg [35:0] read_a = 0, read_b = 0;
  assign {word_b, word_a} = WIDTH_B == 36 ? read_b : {read_b[17:0], read_a[17:0]};

  integer i;
  reg [319:0] row;
  initial
    for (i = 0; i < 18432; i = i + 1) begin
      if (i % 288 == 0) row = CONTENTS[i/288*320+:320];
      bits[i] = row[i%288/18*20+i%18] === 1'b1;
    end

  // Words narrower than 9 bits leave out each ninth.
  function integer place(input [35:0] port, input integer width);
    integer address;
    begin
      address = port[31:18] & -(width < 9 ? width : width / 9 * 8);
      place = address / 8 * 9 + address % 8;
    end
  endfunction

  // In wide words the low bits of the address enable the bytes.
  function writes(input [35:0] port, input integer width, input integer offset);
    writes = port[34] && port[33] && offset >= 0 && offset < width && (width < 18 || port[18+offset/9]);
  endfunction

  function [35:0] read(input [35:0] port, other, input integer width, other_width, input [127:0] mode);
    integer at, other_at, offset;
    begin
      {read, at, other_at} = {36'd0, place(port, width), place(other, other_width)};
      for (offset = 0; offset < width && !port[32]; offset = offset + 1)
        if (writes(port, width, offset) && mode == "WRITETHROUGH") read[offset] = port[offset];
        else if (writes(port, width, offset) && mode == "NORMAL") read[offset] = !bits[at+offset];
        else read[offset] = bits[at+offset] ^ writes(other, other_width, at + offset - other_at);
    end
  endfunction

  wire [35:0] data_a = {b[17:0], a[17:0]};
  wire clk = a[35] || b[35];
  always @(posedge clk) begin
    if (a[34] && WIDTH_A < 36) read_a <= read(a, b, WIDTH_A, WIDTH_B, MODE_A);
    if (b[34]) read_b <= read(b, a, WIDTH_B, WIDTH_A, MODE_B);
    for (i = 0; i < 36; i = i + 1) begin
      if (writes(a, WIDTH_A, i)) bits[place(a, WIDTH_A)+i] <= data_a[i];
      if (writes(b, WIDTH_B, i)) bits[place(b, WIDTH_B)+i] <= b[i];
    end
  end
endmodule
