// The pins of a link block. A group with a `valid` bit means nothing while that is clear.
package hca_link_pkg;
    import hca_pkg::*;

    typedef enum logic [2:0] {
        // Starts afresh, with `settings`. The peer knows the first credit limit of each lane.
        START,
        // The cable is free: choose among the lanes of `heads`, and spend that lane's credits.
        ARBITRATE,
        // A packet of `value` bytes has arrived on `lane`.
        RECEIVE,
        // One has left the receive buffer.
        RELEASE,
        // A credit packet has brought the FCCL `value` for `lane`, or a PFC frame that many quanta.
        CONTROL,
        // The cable is free for a control frame. Only while there is news.
        ADVERTISE,
        // `now` has reached the deadline.
        EXPIRE
    } op_e;

    typedef enum logic [1:0] {
        CREDITS,
        PFC,
        NO_FLOW_CONTROL
    } kind_e;

    // Sizes are in bytes, for each lane.
    typedef struct packed {
        kind_e kind;
        logic [31:0] xon;
        // With credits, the size of the buffer.
        logic [31:0] xoff;
        // Frames that do not fit below it are dropped.
        logic [31:0] limit;
        // 512 bit times, in picoseconds with 20 bits of fraction.
        logic [47:0] quantum;
    } settings_t;

    typedef struct packed {
        op_e op;
        lane_t lane;
        logic [15:0] value;
        // The 64-byte blocks of each lane's first packet, or 0 if it has none.
        logic [14:0][7:0] heads;
        settings_t settings;
    } cmd_t;

    typedef struct packed {
        logic valid;
        lane_t lane;
    } grant_t;

    // For the lowest lane with news.
    typedef struct packed {
        logic valid;
        lane_t lane;
        logic [15:0] value;
    } frame_t;

    typedef struct packed {
        grant_t grant;
        // RECEIVE found no room.
        logic dropped;
        frame_t frame;
        // The lanes that owe the peer a control frame, after any command.
        lanes_t news;
    } res_t;

endpackage
