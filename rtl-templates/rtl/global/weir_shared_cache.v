// A write-through cache for loads and stores that must see each other at once. It serves one request
// at a time, in the order in which it takes them, and a miss holds up everything.
//
// Ports are concatenated, first lowest. A request lies within one word of 16 bytes. Its mask and data
// start at its address; a load is enabled by bit 0 of its mask. `request_flag` makes a load drop every
// line first, and makes a store's reply wait until memory has it. Each request gets one pulse of
// `reply_valid`: a store's when it is taken, and a load's two cycles later if it hits.
`default_nettype none
module weir_shared_cache #(
    parameter PORTS = 2,
    parameter ADDRESS_BITS = 32,
    parameter BYTES = 4,  // of the widest request
    parameter ALIGN = 4,  // divides every address
    parameter INDEX_BITS = 8
) (
    input  wire                          clk,
    input  wire                          reset,
    input  wire                          launch,
    output wire                          busy,
    input  wire [             PORTS-1:0] request_valid,
    output wire [             PORTS-1:0] request_ready,
    input  wire [             PORTS-1:0] request_store,
    input  wire [             PORTS-1:0] request_flag,
    input  wire [       PORTS*BYTES-1:0] request_mask,
    input  wire [PORTS*ADDRESS_BITS-1:0] request_address,
    input  wire [     PORTS*8*BYTES-1:0] request_data,
    output wire [             PORTS-1:0] reply_valid,
    output reg  [           8*BYTES-1:0] reply_data,
    // To a load unit
    output wire                          fill_valid,
    input  wire                          fill_ready,
    output wire                          fill_fresh,
    output wire [      ADDRESS_BITS-1:0] fill_address,
    input  wire                          filled,
    input  wire [                 127:0] filled_data,
    // To a store unit
    output wire                          write_valid,
    input  wire                          write_ready,
    output wire                          write_confirm,
    output reg  [                  15:0] write_mask,
    output wire [      ADDRESS_BITS-1:0] write_address,
    output reg  [                 127:0] write_data,
    input  wire                          confirmed
);
  // A line is 16 words.
  localparam TAG_BITS = ADDRESS_BITS - 8 - INDEX_BITS;
  localparam integer OFFSETS = 16 - ALIGN;
  localparam [2:0] IDLE = 0, LOOK = 1, ACT = 2, CONFIRM = 3, FILL = 4, SWEEP = 5, RETRY = 6;

  reg [2:0] state;
  reg [PORTS-1:0] owner;
  reg [ADDRESS_BITS-1:0] address;
  reg [BYTES-1:0] mask;
  reg [8*BYTES-1:0] data;
  reg store, flag, hit, answers, stale, used;
  reg [4:0] asked;
  reg [3:0] arrived;
  reg [INDEX_BITS-1:0] swept;

  reg [PORTS-1:0] grant;
  reg [ADDRESS_BITS-1:0] next_address;
  reg [BYTES-1:0] next_mask;
  reg [8*BYTES-1:0] next_data;
  integer port;
  always @* begin
    {grant, next_address, next_mask, next_data} = 0;
    for (port = PORTS - 1; port >= 0; port = port - 1)
      if (request_valid[port]) begin
        grant = 0;
        grant[port] = 1'b1;
        next_address = request_address[port*ADDRESS_BITS+:ADDRESS_BITS];
        next_mask = request_mask[port*BYTES+:BYTES];
        next_data = request_data[port*8*BYTES+:8*BYTES];
      end
  end

  wire free = state == IDLE || answers;
  wire takes = free && request_valid != 0;
  wire [INDEX_BITS+3:0] place = free ? next_address[INDEX_BITS+7:4] : address[INDEX_BITS+7:4];
  wire [INDEX_BITS-1:0] line = address[8+:INDEX_BITS];
  wire [3:0] offset = address[3:0] & OFFSETS[3:0];
  wire fills = state == FILL && filled;
  wire fresh = stale || (flag && !store);

  (* no_rw_check *) reg [TAG_BITS:0] tags[0:(1<<INDEX_BITS)-1];
  reg [TAG_BITS:0] tag;
  always @(posedge clk) begin
    if (state == SWEEP || fills) tags[fills?line : swept] <= fills ? {1'b1, address[ADDRESS_BITS-1-:TAG_BITS]} : 0;
    tag <= tags[place[4+:INDEX_BITS]];
  end

  (* no_rw_check *) reg [127:0] words[0:(16<<INDEX_BITS)-1];
  reg [127:0] word;
  wire [127:0] written = fills ? filled_data : write_data;
  wire [15:0] lanes = fills ? 16'hffff : state == ACT && hit ? write_mask : 16'h0;
  wire [INDEX_BITS+3:0] target = {line, fills ? arrived : address[7:4]};
  integer lane;
  always @(posedge clk) begin
    for (lane = 0; lane < 16; lane = lane + 1) if (lanes[lane]) words[target][8*lane+:8] <= written[8*lane+:8];
    word <= words[place];
  end

  wire present = tag == {1'b1, address[ADDRESS_BITS-1-:TAG_BITS]};
  wire [127:0] shifted = word >> {offset, 3'd0};
  wire [BYTES+15:0] placed_mask = {16'd0, mask} << offset;
  wire [8*BYTES+127:0] placed_data = {128'd0, data} << {offset, 3'd0};
  wire unused = &{1'b0, shifted, placed_mask, placed_data};

  assign busy = state != IDLE;
  assign request_ready = free ? grant : 0;
  assign reply_valid = (request_ready & request_store & ~request_flag)
      | (answers || (state == CONFIRM && confirmed && store) ? owner : 0);
  // Before a miss is fetched, an empty store pushes out those that the store unit still holds.
  assign write_valid = state == ACT && !answers;
  assign write_confirm = flag || !store;
  assign write_address = {address[ADDRESS_BITS-1:4], 4'd0};
  assign fill_valid = state == FILL && !asked[4];
  assign fill_fresh = asked == 0;
  assign fill_address = {address[ADDRESS_BITS-1:8], asked[3:0], 4'd0};

  always @(posedge clk) begin
    if (free) begin
      {owner, address, mask, data} <= {grant, next_address, next_mask, next_data};
      store <= (grant & request_store) != 0;
      flag  <= (grant & request_flag) != 0;
    end else if (state == LOOK && !store) flag <= 1'b0;
    if (state == LOOK) begin
      hit <= present;
      reply_data <= mask[0] ? shifted[8*BYTES-1:0] : 0;
      write_mask <= store && mask != 0 ? placed_mask[15:0] : 16'h0;
      write_data <= placed_data[127:0];
    end
    asked   <= state != FILL ? 0 : asked + {4'd0, fill_valid && fill_ready};
    arrived <= state != FILL ? 0 : arrived + {3'd0, filled};
    swept   <= state != SWEEP ? 0 : swept + 1'b1;
  end

  always @(posedge clk)
    if (reset) {state, answers, stale, used} <= {IDLE, 3'b011};
    else begin
      answers <= state == LOOK && !(fresh && used) && !store && (!mask[0] || present);
      stale <= launch || (stale && state != LOOK);
      used <= fills || (used && state != SWEEP);
      case (state)
        LOOK: state <= fresh && used ? SWEEP : ACT;
        ACT:
        if (answers) state <= takes ? LOOK : IDLE;
        else if (write_ready) state <= write_confirm ? CONFIRM : IDLE;
        CONFIRM: if (confirmed) state <= store ? IDLE : FILL;
        FILL: if (filled && &arrived) state <= RETRY;
        SWEEP: if (&swept) state <= RETRY;
        RETRY: state <= LOOK;
        default: if (takes) state <= LOOK;
      endcase
    end
endmodule
`default_nettype wire
