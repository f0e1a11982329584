// weir_fifo and weir_deep_fifo lose, repeat and reorder nothing, and show a word in time, for a
// producer that pushes up to SLACK cycles after it saw `room`. Neither looks at its data, so it is
// enough to number the words.
`default_nettype none
module prove_fifos (
    input  wire       clk,
    input  wire [3:0] want_push,
    input  wire [3:0] want_pop,
    output wire       broken
);
  reg reset = 1'b1;
  always @(posedge clk) reset <= 1'b0;

  wire [3:0] wrong;
  assign broken = !reset && wrong != 0;

  genvar index;
  generate
    for (index = 0; index < 4; index = index + 1) begin : fifos
      localparam DEEP = index / 2;
      localparam SLACK = index % 2;

      reg [2:0] pushed, popped, pushed_before;
      reg had_room;
      wire [2:0] word;
      wire room, valid, busy;
      wire push = want_push[index] && (SLACK ? had_room : room);
      wire pop = want_pop[index] && valid;

      if (DEEP) begin : deep
        weir_deep_fifo #(.WIDTH(3), .ADDRESS_BITS(2), .SLACK(SLACK)) fifo (
            .clk(clk), .reset(reset), .push(push), .push_data(pushed), .room(room), .pop(pop),
            .pop_data(word), .valid(valid), .busy(busy)
        );
      end else begin : shallow
        weir_fifo #(.WIDTH(3), .ADDRESS_BITS(2), .SLACK(SLACK)) fifo (
            .clk(clk), .reset(reset), .push(push), .push_data(pushed), .room(room), .pop(pop),
            .pop_data(word), .valid(valid)
        );
        assign busy = valid;
      end

      always @(posedge clk)
        if (reset) {pushed, popped, pushed_before, had_room} <= 0;
        else begin
          pushed <= pushed + push;
          popped <= popped + pop;
          pushed_before <= pushed;
          had_room <= room;
        end

      wire due = popped != (DEEP ? pushed_before : pushed);
      assign wrong[index] = valid != due || (valid && word != popped) || busy != (pushed != popped) || (!busy && !room);
    end
  endgenerate
endmodule
`default_nettype wire
