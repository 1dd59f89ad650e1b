// The invariant CRC, at 512 bits a cycle, in three stages: mask, divide and trim. A short last beat
// is filled with zeros, whose effect the trim takes out again. So one divider serves every length.
module hca_icrc
    import hca_icrc_pkg::*;
(
    input  logic clk,
    input  logic rst,
    output logic idle,

    input  logic cmd_valid,
    output logic cmd_ready,
    input  cmd_t cmd,

    output logic res_valid,
    input  logic res_ready,
    output res_t res
);

    localparam int BITS = 512;
    typedef logic [31:0] crc_t;
    typedef logic [BITS-1:0] beat_t;

    // CRC-32's, with its bits reversed.
    localparam crc_t POLYNOMIAL = 32'hEDB8_8320;
    // The CRC of any bytes that end with their own CRC.
    localparam crc_t RESIDUE = 32'h2144_DF1C;

    // Constants of the divider. These functions run at elaboration.

    // verilator coverage_off
    function automatic crc_t forwards(crc_t crc, logic data);
        return (crc >> 1) ^ (crc[0] != data ? POLYNOMIAL : '0);
    endfunction

    // The bits of a beat that this bit of its remainder depends on.
    function automatic beat_t taps_of(logic [4:0] position);
        beat_t taps = '0;
        crc_t effect = 1;
        for (int index = BITS - 1; index >= 0; index--) begin
            effect = forwards(effect, 1'b0);
            taps[index] = effect[position];
        end
        return taps;
    endfunction

    // What each bit of a remainder was, before this many zeros went through the divider.
    function automatic crc_t [31:0] undoing(int unsigned zeros);
        crc_t [31:0] columns = '0;
        crc_t effect = 1;
        for (int unsigned step = 0; step < zeros + 32; step++) begin
            if (step >= zeros) columns[5'(step - zeros)] = effect;
            effect = effect[31] ? {effect[30:0] ^ POLYNOMIAL[30:0], 1'b1} : {effect[30:0], 1'b0};
        end
        return columns;
    endfunction

    // On Ethernet, ones stand in for the LRH.
    function automatic crc_t after_missing_lrh();
        crc_t crc = '1;
        for (int index = 0; index < 64; index++) crc = forwards(crc, 1'b1);
        return crc;
    endfunction
    // verilator coverage_on

    localparam crc_t ETHERNET_START = after_missing_lrh();
    localparam crc_t [5:0][31:0] UNDO = {
        undoing(256), undoing(128), undoing(64), undoing(32), undoing(16), undoing(8)
    };

    assign cmd_ready = !res_valid || res_ready;

    // Mask

    logic in_packet;
    logic [127:0][1:0] header_nibbles;
    logic [127:0] carried_nibbles;

    logic masked_valid;
    logic masked_first;
    logic masked_last;
    logic masked_ethernet;
    logic [5:0] masked_zeros;
    beat_t masked;

    hca_icrc_mask mask (
        .network(cmd.network),
        .first_bytes(cmd.data[1:0]),
        .nibbles(header_nibbles)
    );

    function automatic beat_t with_ones(beat_t data, logic [127:0] nibbles);
        for (int index = 0; index < 128; index++) data[4*index+:4] |= {4{nibbles[index]}};
        return data;
    endfunction

    always_ff @(posedge clk) begin
        if (cmd_ready) masked_valid <= cmd_valid;
        if (cmd_valid && cmd_ready) begin
            automatic logic [127:0] nibbles = in_packet ? carried_nibbles : header_nibbles[63:0];
            automatic beat_t data = cmd.data;
            // The conditions change nothing. They spare a simulator the work on most beats.
            if (nibbles != 0) data = with_ones(data, nibbles);
            if (cmd.last) data &= ~({BITS{1'b1}} << {cmd.bytes, 3'b000});
            masked <= data;
            masked_first <= !in_packet;
            masked_last <= cmd.last;
            masked_ethernet <= cmd.network != INFINIBAND;
            masked_zeros <= 6'(7'd64 - cmd.bytes);
            carried_nibbles <= in_packet ? '0 : header_nibbles[127:64];
            in_packet <= !cmd.last;
        end
        if (rst) {masked_valid, in_packet} <= '0;
    end

    // Divide

    logic divided_valid;
    logic [5:0] divided_zeros;
    crc_t start;
    crc_t remainder;
    crc_t next_remainder;
    beat_t dividend;

    assign start = masked_ethernet ? ETHERNET_START : '1;
    assign dividend = {masked[BITS-1:32], masked[31:0] ^ (masked_first ? start : remainder)};

    for (genvar position = 0; position < 32; position++) begin : g_divide
        localparam beat_t TAPS = taps_of(position);
        assign next_remainder[position] = ^(dividend & TAPS);
    end

    always_ff @(posedge clk) begin
        if (cmd_ready) begin
            divided_valid <= masked_valid && masked_last;
            divided_zeros <= masked_zeros;
            if (masked_valid) remainder <= next_remainder;
        end
        if (rst) divided_valid <= 1'b0;
    end

    // Trim

    function automatic res_t result_of(crc_t crc, logic [5:0] zero_bytes);
        for (int power = 0; power < 6; power++) begin
            crc_t undone = '0;
            for (int index = 0; index < 32; index++) begin
                undone ^= UNDO[power][index] & {32{crc[index]}};
            end
            if (zero_bytes[power]) crc = undone;
        end
        return '{~crc, ~crc == RESIDUE};
    endfunction

    always_ff @(posedge clk) begin
        if (cmd_ready) begin
            res_valid <= divided_valid;
            if (divided_valid) res <= result_of(remainder, divided_zeros);
        end
        if (rst) res_valid <= 1'b0;
    end

    assign idle = !masked_valid && !divided_valid && !res_valid;

`ifndef SYNTHESIS
    only_the_last_beat_is_short :
    assert property (@(posedge clk) disable iff (rst)
        cmd_valid |-> cmd.bytes == 64 || (cmd.last && cmd.bytes inside {[1 : 63]}));
`endif

endmodule
