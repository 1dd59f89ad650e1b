// What the pins of every block share.
package hca_pkg;

    // Picoseconds. A timer is such a stamp, not a counter, so it needs no clock while it waits.
    typedef logic [63:0] stamp_t;
    // A QP's place in a block's context RAM. Slots are first opened in ascending order, from 0.
    typedef logic [15:0] slot_t;
    // Names the command that an ask belongs to.
    typedef logic [7:0] tag_t;
    typedef logic [3:0] lane_t;
    // A bit for each data VL, or Ethernet priority.
    typedef logic [14:0] lanes_t;

    function automatic stamp_t never();
        return {1'b0, {63{1'b1}}};
    endfunction

    function automatic stamp_t earlier(stamp_t first, stamp_t second);
        return first < second ? first : second;
    endfunction

    function automatic stamp_t later(stamp_t first, stamp_t second);
        return first > second ? first : second;
    endfunction

    // A count times a time that has 20 bits of fraction, to the nearest picosecond.
    function automatic stamp_t time_for(logic [23:0] count, logic [47:0] scaled_time);
        return (64'(count) * 64'(scaled_time) + 64'h8_0000) >> 20;
    endfunction

    // The first of the lanes at or after `start`, going round.
    function automatic lane_t round_robin(lanes_t lanes, lane_t start);
        logic [15:0] padded = {1'b0, lanes};
        lane_t chosen = start;
        for (int step = 15; step >= 0; step--) begin
            if (padded[start + lane_t'(step)]) chosen = start + lane_t'(step);
        end
        return chosen;
    endfunction

endpackage
