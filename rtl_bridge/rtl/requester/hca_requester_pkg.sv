// The pins of a requester. A group with a `valid` bit means nothing while that is clear.
package hca_requester_pkg;
    import hca_pkg::*;
    import hca_transport_pkg::*;

    typedef enum logic [2:0] {
        // Starts the slot afresh, with `attributes` and `start`.
        OPEN,
        // Takes new `attributes`.
        CONFIGURE,
        // The QP has entered the error state. Its timer stops, and its requests are flushed.
        FLUSH,
        // Only the tail has moved.
        POST,
        // The QP has a turn for one packet. Only while it can send.
        TRANSMIT,
        // A response `packet` has arrived.
        RESPONSE,
        // There is room for one completion. Only while the QP can complete.
        COMPLETE,
        // Handles the earliest timer, or of equal ones the lowest slot's, if it is due by `now`.
        // It has no slot or tail of its own.
        EXPIRE
    } op_e;

    typedef struct packed {
        logic [23:0] dest_qp;
        logic [15:0] pkey;
        logic [3:0] log_mtu;
        // The ACK timeout is 4.096 us times 2 to this power. 0 is none.
        logic [4:0] timeout;
        logic [2:0] retry_count;
        // 7 is unlimited.
        logic [2:0] rnr_retry;
        logic [4:0] max_rd_atomic;
        // Within a message, one packet in this many asks for an ACK.
        logic [23:0] ack_interval;
        // Unacknowledged PSNs at which the QP stops.
        logic [23:0] window;
        // Requests that have started go on, and no other starts.
        logic draining;
    } attributes_t;

    typedef struct packed {
        psn_t psn;
        logic [31:0] index;
    } start_t;

    typedef struct packed {
        op_e op;
        slot_t slot;
        // One past the index of the QP's newest work request.
        logic [31:0] tail;
        // Picoseconds to add to an ACK timeout that this command starts.
        logic [55:0] lateness;
        attributes_t attributes;
        start_t start;
        response_t packet;
    } cmd_t;

    // Reads a work request that has not completed. A block may ask as often as it likes.
    typedef struct packed {
        slot_t slot;
        logic [31:0] index;
    } ask_t;

    typedef enum logic [2:0] {
        WR_WRITE,
        WR_WRITE_WITH_IMM,
        WR_SEND,
        WR_SEND_WITH_IMM,
        WR_READ,
        WR_COMPARE_SWAP,
        WR_FETCH_ADD,
        WR_SEND_WITH_INV
    } operation_e;

    typedef struct packed {
        operation_e operation;
        logic fence;
        logic solicited;
        // A fault that was found in the WQE, to be reported in its turn.
        status_e error;
        logic [31:0] length;
        logic [63:0] remote_address;
        logic [31:0] rkey;
        logic [31:0] immediate;
        logic [63:0] swap_or_add;
        logic [63:0] compare;
    } answer_t;

    typedef enum logic [1:0] {
        TIMER_KEEP,
        TIMER_STOP,
        TIMER_START_ACK_TIMEOUT,
        TIMER_START_RNR_DELAY
    } timer_e;

    // What TRANSMIT gives. The payload starts at `offset` in the buffers of work request `request`.
    typedef struct packed {
        logic valid;
        request_t header;
        logic [31:0] request;
        logic [31:0] offset;
        logic resent;
        timer_e timer;
    } transmission_t;

    typedef enum logic [3:0] {
        PROGRESS = 0,
        STALE = 1,
        BAD_PKEY = 3,
        SEQUENCE_NAK = 4,
        IMPLIED_NAK = 5,
        RNR_NAK = 6,
        ACK_TIMEOUT = 7,
        RNR_DELAY_OVER = 8,
        FATAL = 9
    } finding_e;

    // Returned data, to be written at `offset` in the buffers of work request `request`.
    typedef struct packed {
        logic valid;
        logic [31:0] request;
        logic [31:0] offset;
        logic [15:0] length;
    } scatter_t;

    // What became of a RESPONSE, or of a timer that was due.
    typedef struct packed {
        logic valid;
        finding_e finding;
        timer_e timer;
        scatter_t scatter;
    } actions_t;

    typedef struct packed {
        logic valid;
        logic [31:0] request;
        status_e status;
    } completion_t;

    // The QP, after any command but an EXPIRE that found nothing due.
    typedef struct packed {
        logic valid;
        slot_t slot;
        logic can_send;
        logic can_complete;
        logic failed;
        // Every request that has started has been acknowledged.
        logic drained;
        // The index of the first that has not started.
        logic [31:0] unstarted;
        psn_t unacknowledged_psn;
        psn_t next_psn;
    } state_t;

    typedef struct packed {
        transmission_t packet;
        actions_t actions;
        completion_t completion;
        state_t state;
    } res_t;

endpackage
