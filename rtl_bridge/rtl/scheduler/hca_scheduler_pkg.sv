// The pins of a scheduler. A group with a `valid` bit means nothing while that is clear.
package hca_scheduler_pkg;
    import hca_pkg::*;

    typedef enum logic [2:0] {
        // Comes first, with the `policy`.
        START,
        // Starts the slot afresh, with `attributes`.
        OPEN,
        // Takes new `attributes`. Lifting the rate limit forgives what the QP has used of it.
        CONFIGURE,
        // The QP wants one turn. It joins its lane's line, or is held until its rate allows that.
        // It is not added again until that turn has been charged.
        ADD,
        // Gives a turn, on the next of the lanes that have `room` and a line. There is one.
        TAKE,
        // The QP's turn is over, and sent `bytes`.
        CHARGE,
        // Adds the held QP that comes first, if its time has come by `now`.
        EXPIRE
    } op_e;

    // The order of a line. Equals keep the order in which they joined.
    typedef enum logic [1:0] {
        ROUND_ROBIN,
        // Start-time fair queueing, at 256 units a byte, divided by the weight.
        WEIGHTED,
        // The highest first.
        PRIORITY
    } policy_e;

    typedef struct packed {
        lane_t lane;
        // At least 1.
        logic [7:0] weight;
        logic [7:0] urgency;
        // The rate limit, as picoseconds a byte with 20 bits of fraction. 0 is none.
        logic [47:0] byte_time;
    } attributes_t;

    typedef struct packed {
        op_e op;
        slot_t slot;
        policy_e policy;
        attributes_t attributes;
        lanes_t room;
        logic [23:0] bytes;
    } cmd_t;

    typedef struct packed {
        logic valid;
        slot_t slot;
        lane_t lane;
    } turn_t;

    typedef struct packed {
        turn_t turn;
        // The lanes that have a line, after any command.
        lanes_t waiting;
    } res_t;

endpackage
