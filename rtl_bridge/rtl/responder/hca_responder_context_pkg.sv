// What the responder keeps for each QP, and what one step of a command does to it.
package hca_responder_context_pkg;
    import hca_transport_pkg::*;
    import hca_responder_pkg::*;

    localparam int SAVED_PER_QP = 16;
    // Counts from the oldest saved request.
    typedef logic [$clog2(SAVED_PER_QP)-1:0] age_t;

    typedef enum logic [2:0] {
        KIND_NONE,
        KIND_SEND,
        KIND_WRITE,
        KIND_READ,
        KIND_ATOMIC
    } kind_e;

    // The multi-packet message in progress. Only a write has the last three.
    typedef struct packed {
        kind_e kind;
        logic [31:0] received;
        logic [31:0] length;
        logic [31:0] rkey;
        logic [63:0] address;
    } message_t;

    typedef struct packed {
        logic held;
        logic faulty;
        logic [31:0] capacity;
    } receive_t;

    // The ACK or NAK that waits to leave. A later one replaces it, which is how ACKs coalesce.
    typedef struct packed {
        logic valid;
        aeth_e kind;
        logic [4:0] code;
        psn_t psn;
    } pending_t;

    // A read or atomic. It stays after it is answered, so that a duplicate can be answered again.
    typedef struct packed {
        logic atomic;
        psn_t first_psn;
        logic [23:0] packets;
        logic [23:0] msn;
        logic [23:0] ever_sent;
        // The response to send next. After a duplicate it is a First again.
        logic [23:0] next;
        logic starts;
        logic [31:0] remaining;
        logic [31:0] rkey;
        logic [63:0] address_or_result;
    } saved_t;

    // The ring of a QP's saved requests, which lie in a RAM of their own. The masks are by age.
    typedef struct packed {
        age_t head;
        logic [$bits(age_t):0] count;
        logic [SAVED_PER_QP-1:0] owed;
        // Every response has been sent at least once, so the requester may have retired it.
        logic [SAVED_PER_QP-1:0] finished;
        // The newest is an atomic that has no result yet.
        logic executing;
    } ring_t;

    typedef struct packed {
        attributes_t attributes;
        psn_t expected;
        logic [23:0] msn;
        message_t message;
        receive_t receive;
        // The expected PSN has had its NAK, so packets past it draw no other.
        logic nak_given;
        logic failed;
        pending_t pending;
        ring_t ring;
    } context_t;

    typedef enum logic [1:0] {
        PHASE_FIRST,
        // The packet has claimed its receive WQE.
        PHASE_CLAIMED,
        // The saved request of the last step's `age` has been read.
        PHASE_SAVED
    } phase_e;

    typedef struct packed {
        context_t qp;
        logic asks;
        ask_t ask;
        logic ends;
        phase_e phase;
        // The saved request to read for the next step, or with `saves` the one to write.
        age_t age;
        logic saves;
        saved_t saved;
        actions_t actions;
        reply_t response;
    } step_t;

    // A step that changes nothing and ends its command.
    function automatic step_t last_step(context_t qp);
        step_t step = '0;
        step.qp = qp;
        step.ends = 1'b1;
        return step;
    endfunction

    function automatic step_t then_read(step_t step, age_t age);
        step.ends = 1'b0;
        step.phase = PHASE_SAVED;
        step.age = age;
        return step;
    endfunction

    // An empty transfer touches no memory, so its key and address are not checked.
    function automatic step_t asking_key(step_t step, access_e access, logic [31:0] rkey,
                                         logic [63:0] address, logic [31:0] length);
        step.asks = length != 0;
        step.ask = '{ASK_KEY, access, rkey, address, length};
        return step;
    endfunction

    function automatic age_t oldest_of(logic [SAVED_PER_QP-1:0] mask);
        age_t oldest = '0;
        for (int age = SAVED_PER_QP - 1; age >= 0; age--) begin
            if (mask[age]) oldest = age_t'(age);
        end
        return oldest;
    endfunction

endpackage
