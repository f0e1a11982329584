// Gives each bank the reads of the load units in turn, and each unit its lines in the order in which
// it asked. Ports are concatenated, first lowest. With several banks, each read takes a ticket from
// its unit, and a bank's data waits until that ticket is called. The oldest read never waits.
`default_nettype none
module weir_read_router #(
    parameter UNITS = 2,
    parameter BANKS = 2,
    parameter LINE_BITS = 26,
    parameter LOCAL_BITS = 24,
    parameter STRIPE_BITS = 2,
    parameter WIDTH = 512,
    parameter BEAT_BITS = 2,
    parameter GROUP_BITS = 2,  // a unit keeps its turn to the end of 2 ** GROUP_BITS lines
    parameter FLIGHT_BITS = 7  // a bank has up to 2 ** FLIGHT_BITS lines in flight
) (
    input  wire                        clk,
    input  wire                        reset,
    input  wire [           UNITS-1:0] read_valid,
    output wire [           UNITS-1:0] read_ready,
    input  wire [ UNITS*LINE_BITS-1:0] read_line,
    output wire [           UNITS-1:0] read_data_valid,
    output wire [     UNITS*WIDTH-1:0] read_data,
    output wire [           BANKS-1:0] bank_wanted,
    output wire [           BANKS-1:0] bank_valid,
    input  wire [           BANKS-1:0] bank_ready,
    output wire [BANKS*LOCAL_BITS-1:0] bank_line,
    input  wire [           BANKS-1:0] bank_data_valid,
    input  wire [     BANKS*WIDTH-1:0] bank_data
);
  localparam UNIT_BITS = UNITS > 1 ? $clog2(UNITS) : 1;
  localparam BANK_BITS = BANKS > 1 ? $clog2(BANKS) : 1;
  localparam TICKET_BITS = BANKS > 1 ? FLIGHT_BITS + BANK_BITS + 1 : 1;
  localparam [BEAT_BITS:0] LAST_BEAT = (1 << BEAT_BITS) - 1;

  wire [BANK_BITS-1:0] bank_of[0:UNITS-1];
  wire [LOCAL_BITS-1:0] line_of[0:UNITS-1];
  wire [TICKET_BITS-1:0] ticket_of[0:UNITS-1], called_of[0:UNITS-1];
  wire [UNIT_BITS-1:0] grant_at[0:BANKS-1], owner_at[0:BANKS-1];
  wire [WIDTH-1:0] data_at[0:BANKS-1];
  wire [BANKS-1:0] accepting, delivering, finishing;

  genvar unit, bank;
  generate
    for (unit = 0; unit < UNITS; unit = unit + 1) begin : units
      weir_bank_map #(
          .ADDRESS_BITS(LINE_BITS), .BANKS(BANKS), .BANK_BITS(BANK_BITS), .LOCAL_BITS(LOCAL_BITS),
          .STRIPE_BITS(STRIPE_BITS)
      ) map (
          .address(read_line[unit*LINE_BITS+:LINE_BITS]), .bank(bank_of[unit]), .in_bank(line_of[unit])
      );
      assign read_ready[unit] = accepting[bank_of[unit]] && grant_at[bank_of[unit]] == unit;

      wire [BANKS-1:0] sources;
      for (bank = 0; bank < BANKS; bank = bank + 1) begin : banks
        assign sources[bank] = delivering[bank] && owner_at[bank] == unit;
      end

      reg [BANK_BITS-1:0] source;
      reg [TICKET_BITS-1:0] ticket, called;
      reg arrived;
      integer each;
      always @(posedge clk) begin
        source <= 0;
        for (each = 1; each < BANKS; each = each + 1) if (sources[each]) source <= each[BANK_BITS-1:0];
        arrived <= !reset && sources != 0;
        if (reset || BANKS == 1) {ticket, called} <= 0;
        else begin
          if (read_valid[unit] && read_ready[unit]) ticket <= ticket + 1'b1;
          if ((sources & finishing) != 0) called <= called + 1'b1;
        end
      end
      assign ticket_of[unit] = ticket;
      assign called_of[unit] = called;
      assign read_data_valid[unit] = arrived;
      assign read_data[unit*WIDTH+:WIDTH] = data_at[BANKS>1?source : 0];
    end

    for (bank = 0; bank < BANKS; bank = bank + 1) begin : banks
      wire [UNITS-1:0] asking;
      for (unit = 0; unit < UNITS; unit = unit + 1) begin : units
        assign asking[unit] = read_valid[unit] && bank_of[unit] == bank;
      end

      wire granted, turn_over, flight_room, unused_valid, unused_busy;
      wire [UNIT_BITS-1:0] grant;
      wire [TICKET_BITS-1:0] ticket;
      wire accepted = granted && accepting[bank];
      weir_arbiter #(.UNITS(UNITS), .UNIT_BITS(UNIT_BITS)) arbiter (
          .clk(clk), .reset(reset), .asking(asking), .done(accepted && turn_over), .grant(grant), .valid(granted)
      );
      assign grant_at[bank] = grant;

      weir_queue #(.WIDTH(TICKET_BITS + UNIT_BITS), .ADDRESS_BITS(FLIGHT_BITS)) in_flight (
          .clk(clk), .reset(reset), .push(accepted), .push_data({ticket_of[grant], grant}),
          .room(flight_room), .pop(delivering[bank] && finishing[bank]),
          .pop_data({ticket, owner_at[bank]}), .valid(unused_valid), .busy(unused_busy)
      );

      reg [BEAT_BITS:0] beat;
      always @(posedge clk)
        if (reset) beat <= 0;
        else if (delivering[bank]) beat <= (beat + 1'b1) & LAST_BEAT;
      assign finishing[bank] = beat == LAST_BEAT;

      wire [WIDTH-1:0] returned;
      reg  [WIDTH-1:0] data;
      always @(posedge clk) if (delivering[bank]) data <= returned;
      assign data_at[bank] = data;

      if (BANKS == 1) begin : direct
        wire unused = &{1'b0, ticket, called_of[0]};
        assign turn_over = 1'b1;
        assign accepting = flight_room && bank_ready;
        assign bank_wanted = flight_room && asking != 0;
        assign bank_valid = flight_room && granted;
        assign bank_line = line_of[grant];
        assign delivering = bank_data_valid;
        assign returned = bank_data;
      end else begin : buffered
        localparam [LOCAL_BITS-1:0] IN_GROUP = (1 << GROUP_BITS) - 1;
        reg [GROUP_BITS:0] run;
        assign turn_over = (line_of[grant] & IN_GROUP) == IN_GROUP || run[GROUP_BITS];
        always @(posedge clk)
          if (reset) run <= 0;
          else if (accepted) run <= turn_over ? 0 : run + 1'b1;

        // Reads queue, so that a unit gets past a busy bank to an idle one.
        wire line_room, waiting, unused_room, unused_waiting;
        weir_fifo #(.WIDTH(LOCAL_BITS), .ADDRESS_BITS(5)) lines (
            .clk(clk), .reset(reset), .push(accepted), .push_data(line_of[grant]), .room(line_room),
            .pop(bank_valid[bank] && bank_ready[bank]), .pop_data(bank_line[bank*LOCAL_BITS+:LOCAL_BITS]),
            .valid(bank_valid[bank])
        );
        weir_queue #(.WIDTH(WIDTH), .ADDRESS_BITS(FLIGHT_BITS + BEAT_BITS)) returns (
            .clk(clk), .reset(reset), .push(bank_data_valid[bank]), .push_data(bank_data[bank*WIDTH+:WIDTH]),
            .room(unused_room), .pop(delivering[bank]), .pop_data(returned), .valid(waiting),
            .busy(unused_waiting)
        );
        assign accepting[bank] = flight_room && line_room;
        assign bank_wanted[bank] = bank_valid[bank];
        assign delivering[bank] = waiting && ticket == called_of[owner_at[bank]];
      end
    end
  endgenerate
endmodule
`default_nettype wire
