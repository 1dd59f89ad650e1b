// One step of the requester's work on a response or a timeout: acknowledgement, and go-back-N. A
// response retires one work request a step.
module hca_requester_progress
    import hca_transport_pkg::*;
    import hca_requester_pkg::*;
    import hca_requester_context_pkg::*;
(
    input context_t qp,
    input response_t packet,
    input phase_e phase,
    // The oldest, if this step asks for it.
    input answer_t request,
    output step_t next
);

    localparam logic [2:0] UNLIMITED = 7;
    localparam logic [4:0] NO_CREDIT_COUNT = 5'h1F;

    aeth_e aeth;
    logic [4:0] code;
    logic returns_nothing;
    // The response acknowledges all before this PSN. Every kind of NAK does that too.
    psn_t goal;
    psn_t request_end;

    assign aeth = aeth_e'(packet.syndrome[6:5]);
    assign code = packet.syndrome[4:0];
    assign returns_nothing = packet.opcode inside {ACKNOWLEDGE, SELECTIVE_ACKNOWLEDGE};
    assign goal = packet.psn + psn_t'(returns_nothing && aeth == AETH_ACK);
    assign request_end = qp.oldest_psn + psn_t'(packets_for(request.length, qp.attributes.log_mtu));

    // Distance from the oldest unacknowledged PSN, which orders all that are outstanding.
    function automatic psn_t rank(psn_t psn);
        return psn - qp.unacknowledged;
    endfunction

    logic is_outstanding;
    assign is_outstanding = rank(packet.psn) < rank(qp.unsent);

    function automatic step_t found(step_t step, finding_e finding, timer_e timer);
        step.actions.valid = 1'b1;
        step.actions.finding = finding;
        step.actions.timer = timer;
        return step;
    endfunction

    function automatic step_t restarted(step_t step, finding_e finding);
        logic awaits_nothing = step.qp.awaited == step.qp.unacknowledged;
        return found(step, finding, awaits_nothing ? TIMER_STOP : TIMER_START_ACK_TIMEOUT);
    endfunction

    function automatic step_t failed(step_t step, status_e status);
        step.qp.failed = 1'b1;
        step.qp.failure = status;
        return found(step, FATAL, TIMER_STOP);
    endfunction

    function automatic step_t retired(step_t step);
        if (returns_data(request.operation)) step.qp.reads_outstanding--;
        if (consumes_receive(request.operation)) step.qp.credits.acknowledged++;
        if (qp.sending == qp.oldest) begin
            step.qp.sending++;
            step.qp.sending_psn = request_end;
        end
        step.qp.oldest++;
        step.qp.oldest_psn = request_end;
        return step;
    endfunction

    function automatic step_t advanced(step_t step, psn_t psn);
        // After going back, a late response may overtake what has been resent.
        if (rank(qp.next) < rank(psn)) step.qp.next = psn;
        if (rank(qp.awaited) < rank(psn)) step.qp.awaited = psn;
        step.qp.unacknowledged = psn;
        step.qp.retries_used = '0;
        step.qp.rnr_retries_used = '0;
        step.qp.recovering = 1'b0;
        step.qp.rnr_waiting = 1'b0;
        if (precedes(qp.credits.probe, psn)) step.qp.credits.probing = 1'b0;
        return psn == request_end ? retired(step) : step;
    endfunction

    // Recovery

    function automatic step_t rewound(step_t step);
        step.qp.sending = qp.oldest;
        step.qp.sending_psn = qp.oldest_psn;
        step.qp.next = qp.unacknowledged;
        step.qp.awaited = qp.unacknowledged;
        step.qp.since_ack_request = '0;
        step.qp.recovering = 1'b1;
        return step;
    endfunction

    function automatic step_t retried(step_t step, finding_e cause);
        if (qp.retries_used >= qp.attributes.retry_count) begin
            step = failed(step, RETRY_EXCEEDED);
        end else begin
            step.qp.retries_used++;
            step = found(rewound(step), cause, TIMER_STOP);
        end
        return step;
    endfunction

    function automatic step_t on_timeout(step_t step);
        step.qp.rnr_waiting = 1'b0;
        if (qp.rnr_waiting) step = found(step, RNR_DELAY_OVER, TIMER_KEEP);
        else step = retried(step, ACK_TIMEOUT);
        return step;
    endfunction

    function automatic step_t on_rnr_nak(step_t step);
        logic is_limited = qp.attributes.rnr_retry != UNLIMITED;
        if (qp.rnr_waiting) begin
            step = found(step, STALE, TIMER_KEEP);
        end else if (is_limited && qp.rnr_retries_used >= qp.attributes.rnr_retry) begin
            step = failed(step, RNR_RETRY_EXCEEDED);
        end else begin
            if (is_limited) step.qp.rnr_retries_used++;
            // The responder is alive, so losses during a long wait do not add up to a dead link.
            step.qp.retries_used = '0;
            step.qp.rnr_waiting = 1'b1;
            step = found(rewound(step), RNR_NAK, TIMER_START_RNR_DELAY);
        end
        return step;
    endfunction

    function automatic step_t on_nak(step_t step);
        case (code)
            NAK_SEQUENCE: begin
                if (qp.rnr_waiting) step = found(step, STALE, TIMER_KEEP);
                else step = retried(step, SEQUENCE_NAK);
            end
            NAK_INVALID_REQUEST: step = failed(step, REMOTE_INVALID_REQUEST);
            NAK_REMOTE_ACCESS: step = failed(step, REMOTE_ACCESS_ERROR);
            NAK_REMOTE_OPERATION: step = failed(step, REMOTE_OPERATION_ERROR);
            default: step = failed(step, BAD_RESPONSE);
        endcase
        return step;
    endfunction

    // Progress

    // Stops at a read or atomic whose response has not come, which implies that it was lost.
    function automatic step_t towards_goal(step_t step);
        if (!returns_data(request.operation)) begin
            step.goes_on = 1'b1;
            step = advanced(step, rank(goal) < rank(request_end) ? goal : request_end);
        end else if (qp.recovering) begin
            step = found(step, STALE, TIMER_KEEP);
        end else begin
            step = retried(step, IMPLIED_NAK);
        end
        return step;
    endfunction

    // The count is of receives beyond those that acknowledged requests took.
    function automatic step_t on_ack(step_t step);
        step.qp.credits.limited = code != NO_CREDIT_COUNT;
        step.qp.credits.limit = qp.credits.acknowledged + aeth_series(6'(code));
        if (!step.qp.credits.limited || $signed(qp.credits.started - step.qp.credits.limit) <= 0)
        begin
            step.qp.credits.probing = 1'b0;
        end
        return restarted(step, PROGRESS);
    endfunction

    function automatic step_t on_returned_data(step_t step);
        logic [31:0] offset = 32'(psn_t'(packet.psn - qp.oldest_psn)) << qp.attributes.log_mtu;
        logic [31:0] remaining = request.length - offset;
        logic [15:0] length = payload_of(remaining, qp.attributes.log_mtu);
        logic is_last = packet.opcode inside {READ_RESPONSE_LAST, READ_RESPONSE_ONLY};
        // A resumed read starts again with a First, so only the end of the message is checked.
        logic answers_read = request.operation == WR_READ && packet.payload_length == length &&
            is_last == (remaining == 32'(length));
        logic answers =
            packet.opcode == ATOMIC_ACKNOWLEDGE ? is_atomic(request.operation) : answers_read;
        if (!answers || (packet.opcode != READ_RESPONSE_MIDDLE && aeth != AETH_ACK)) begin
            step = failed(step, BAD_RESPONSE);
        end else begin
            step.actions.scatter = '{1'b1, qp.oldest, offset, length};
            step = restarted(advanced(step, packet.psn + 1'b1), PROGRESS);
        end
        return step;
    endfunction

    always_comb begin
        next = last_step(qp);
        if (phase == PHASE_DUE) begin
            next = on_timeout(next);
        end else if (!pkeys_match(packet.pkey, qp.attributes.pkey)) begin
            next = found(next, BAD_PKEY, TIMER_KEEP);
        end else if (phase == PHASE_FIRST && (qp.failed || !is_outstanding)) begin
            next = found(next, STALE, TIMER_KEEP);
        end else if (qp.unacknowledged != goal) begin
            next = towards_goal(asking(next, qp.oldest));
        end else if (!returns_nothing) begin
            next = on_returned_data(asking(next, qp.oldest));
        end else begin
            unique case (aeth)
                AETH_ACK: next = on_ack(next);
                AETH_RNR_NAK: next = on_rnr_nak(next);
                AETH_NAK: next = on_nak(next);
                default: next = failed(next, BAD_RESPONSE);
            endcase
        end
    end

    logic unused;
    assign unused = &{packet, request};

endmodule
