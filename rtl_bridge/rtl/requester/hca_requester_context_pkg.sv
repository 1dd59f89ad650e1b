// What the requester keeps for each QP, and the rules that more than one of its parts needs.
package hca_requester_context_pkg;
    import hca_transport_pkg::*;
    import hca_requester_pkg::*;

    // End-to-end flow control. A request that has no credit for its receive is sent as far as the
    // packet that consumes it: the probe. Nothing follows that until the responder has answered.
    typedef struct packed {
        logic [31:0] started;
        logic [31:0] acknowledged;
        // A responder with a shared receive queue gives no count.
        logic limited;
        logic [31:0] limit;
        logic probing;
        psn_t probe;
    } credits_t;

    typedef struct packed {
        attributes_t attributes;

        // Work requests, oldest first.
        logic [31:0] unreported;
        logic [31:0] oldest;
        logic [31:0] sending;
        logic [31:0] unstarted;
        logic [31:0] tail;
        // The first PSNs of two of them. Those of the others follow from their lengths.
        psn_t oldest_psn;
        psn_t sending_psn;

        // PSNs, oldest first. The timer runs until the response before `awaited` has come.
        psn_t unacknowledged;
        psn_t awaited;
        psn_t next;
        psn_t unsent;

        logic [23:0] since_ack_request;
        logic [4:0] reads_outstanding;
        logic [2:0] retries_used;
        logic [2:0] rnr_retries_used;
        // Gone back, with no progress since. Responses to what was sent before are still arriving.
        logic recovering;
        logic rnr_waiting;
        logic failed;
        // For the next request to be reported after a failure.
        status_e failure;
        credits_t credits;
    } context_t;

    typedef enum logic [2:0] {
        PHASE_FIRST,
        // A response has acknowledged something, and there may be more.
        PHASE_ADVANCED,
        // The command is carried out, and the QP's state depends on its next work request.
        PHASE_STATE,
        PHASE_SCANNING,
        // The context of the QP whose timer is due has been read.
        PHASE_DUE
    } phase_e;

    typedef struct packed {
        context_t qp;
        logic asks;
        logic [31:0] index;
        // The command needs another step like this one.
        logic goes_on;
        transmission_t packet;
        actions_t actions;
        completion_t completion;
    } step_t;

    // A step that changes nothing, and after which only the QP's state remains to be found.
    function automatic step_t last_step(context_t qp);
        step_t step = '0;
        step.qp = qp;
        return step;
    endfunction

    function automatic step_t asking(step_t step, logic [31:0] index);
        step.asks = 1'b1;
        step.index = index;
        return step;
    endfunction

    function automatic logic is_write(operation_e operation);
        return operation inside {WR_WRITE, WR_WRITE_WITH_IMM};
    endfunction

    function automatic logic is_atomic(operation_e operation);
        return operation inside {WR_COMPARE_SWAP, WR_FETCH_ADD};
    endfunction

    // Only its own response completes such a request. An ACK does not.
    function automatic logic returns_data(operation_e operation);
        return operation == WR_READ || is_atomic(operation);
    endfunction

    function automatic logic consumes_receive(operation_e operation);
        return operation != WR_WRITE && !returns_data(operation);
    endfunction

    // SUCCESS, or why a work request cannot be carried at all.
    function automatic status_e refusal_of(operation_e operation, logic [31:0] length,
                                           status_e error, logic [4:0] max_rd_atomic);
        status_e status = SUCCESS;
        if (is_atomic(operation) ? length != 8 : is_too_long(length)) status = LOCAL_LENGTH_ERROR;
        if (returns_data(operation) && max_rd_atomic == 0) status = LOCAL_QP_OPERATION_ERROR;
        return error != SUCCESS ? error : status;
    endfunction

    function automatic logic window_full(psn_t next, psn_t unacknowledged, logic [23:0] window);
        return psn_t'(next - unacknowledged) >= window;
    endfunction

endpackage
