// The pins of a responder. A group with a `valid` bit means nothing while that is clear.
package hca_responder_pkg;
    import hca_pkg::*;
    import hca_transport_pkg::*;

    typedef enum logic [2:0] {
        // Starts the slot afresh, with `attributes` and `start`.
        OPEN,
        // Takes new `attributes`.
        CONFIGURE,
        // A request `packet` has arrived. None comes between an atomic and its ATOMIC_DONE.
        REQUEST,
        // The atomic found `original_value`.
        ATOMIC_DONE,
        // The link has room for one response. Only while the QP can respond.
        RESPOND,
        // The QP has entered the error state.
        SHUT_DOWN
    } op_e;

    // The values of ibv_access_flags.
    typedef enum logic [3:0] {
        NO_ACCESS = 0,
        REMOTE_WRITE = 2,
        REMOTE_READ = 4,
        REMOTE_ATOMIC = 8
    } access_e;

    typedef struct packed {
        logic [23:0] dest_qp;
        logic [15:0] pkey;
        logic [3:0] log_mtu;
        logic [3:0] access;
        logic [4:0] min_rnr_timer;
        logic [4:0] max_dest_rd_atomic;
    } attributes_t;

    typedef struct packed {
        psn_t psn;
        logic [23:0] msn;
    } start_t;

    // With RESPOND: the receives that are posted and not claimed. A shared queue gives no count.
    typedef struct packed {
        logic valid;
        logic [31:0] count;
    } unclaimed_t;

    typedef struct packed {
        op_e op;
        slot_t slot;
        attributes_t attributes;
        start_t start;
        request_t packet;
        logic [63:0] original_value;
        unclaimed_t unclaimed;
    } cmd_t;

    typedef enum logic [1:0] {
        // What is the QP's next receive WQE?
        ASK_RECEIVE,
        // Does the key cover this range with this right?
        ASK_KEY,
        // Invalidate the key, if that is permitted. The answer commits it.
        ASK_INVALIDATE
    } ask_e;

    // Fields that the kind of ask does not need are zero.
    typedef struct packed {
        ask_e kind;
        access_e access;
        logic [31:0] rkey;
        logic [63:0] address;
        logic [31:0] length;
    } ask_t;

    typedef enum logic [1:0] {
        RECEIVE_NONE,
        RECEIVE_FETCHING,
        RECEIVE_READY
    } receive_e;

    typedef struct packed {
        receive_e receive;
        logic [31:0] capacity;
        status_e error;
        logic permitted;
    } answer_t;

    typedef enum logic [4:0] {
        EXECUTED = 0,
        // The receive WQE is being fetched. Nothing has changed, and the packet will come again.
        WAIT_FOR_RECEIVE = 1,
        DUPLICATE = 4,
        OUT_OF_SEQUENCE = 5,
        DISCARDED = 6,
        RECEIVER_NOT_READY = 7,
        BAD_PKEY = 8,
        BAD_OPCODE = 10,
        BAD_LENGTH = 11,
        RECEIVE_OVERFLOW = 12,
        MISALIGNED_ATOMIC = 13,
        TOO_MANY_READS = 14,
        ACCESS_VIOLATION = 15,
        BAD_RECEIVE = 16
    } verdict_e;

    typedef enum logic [1:0] {
        ASYNC_NONE,
        ASYNC_INVALID_REQUEST,
        ASYNC_ACCESS_VIOLATION
    } async_error_e;

    // Where the payload goes. With `in_receive`, the address is an offset in the claimed WQE.
    typedef struct packed {
        logic valid;
        logic in_receive;
        logic [31:0] rkey;
        logic [63:0] address;
    } place_t;

    // Completes the claimed receive WQE.
    typedef struct packed {
        logic valid;
        status_e status;
        logic [31:0] length;
    } complete_t;

    // What became of a REQUEST.
    typedef struct packed {
        logic valid;
        verdict_e verdict;
        place_t place;
        complete_t complete;
        logic execute_atomic;
        async_error_e error;
    } actions_t;

    // What RESPOND gives. A read response's payload is at `address`, under `rkey`.
    typedef struct packed {
        logic valid;
        response_t header;
        logic [63:0] address;
        logic [31:0] rkey;
        logic resent;
    } reply_t;

    // The QP, after any command.
    typedef struct packed {
        logic can_respond;
        // The next response is an ACK or NAK.
        logic only_acknowledges;
        logic failed;
        psn_t expected_psn;
        logic [23:0] msn;
    } state_t;

    typedef struct packed {
        // The QP takes the receive WQE that it asked about.
        logic claims_receive;
        actions_t actions;
        reply_t response;
        state_t state;
    } res_t;

endpackage
