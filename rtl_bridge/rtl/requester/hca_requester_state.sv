// Whether a QP can send or complete. That may depend on its first unstarted work request.
module hca_requester_state
    import hca_pkg::*;
    import hca_transport_pkg::*;
    import hca_requester_pkg::*;
    import hca_requester_context_pkg::*;
(
    input slot_t slot,
    input context_t qp,
    input answer_t request,

    output logic needs_request,
    output state_t state
);

    logic [32:0] psns_outstanding_after;
    logic is_sound;
    logic can_start;
    logic may_send;
    logic refuses;

    assign needs_request = !qp.failed && !qp.attributes.draining && qp.sending == qp.unstarted &&
        qp.unstarted != qp.tail;

    assign is_sound = SUCCESS ==
        refusal_of(request.operation, request.length, request.error, qp.attributes.max_rd_atomic);

    // A read takes the PSNs of all its responses at once.
    assign psns_outstanding_after = 33'(psn_t'(qp.next - qp.unacknowledged)) +
        33'(packets_for(request.length, qp.attributes.log_mtu));

    always_comb begin
        can_start = needs_request && is_sound;
        can_start &= !request.fence || qp.reads_outstanding == 0;
        if (returns_data(request.operation)) begin
            can_start &= qp.reads_outstanding < qp.attributes.max_rd_atomic;
            can_start &= psns_outstanding_after <= 33'h80_0000;
        end
    end

    assign may_send = !qp.failed && !qp.rnr_waiting &&
        !window_full(qp.next, qp.unacknowledged, qp.attributes.window) &&
        !(qp.credits.probing && precedes(qp.credits.probe, qp.next));
    assign refuses = needs_request && qp.oldest == qp.unstarted && !is_sound;

    assign state = '{
        valid: 1'b1,
        slot: slot,
        can_send: may_send && (qp.sending != qp.unstarted || can_start),
        can_complete: qp.unreported != qp.oldest || (qp.failed && qp.oldest != qp.tail) || refuses,
        failed: qp.failed,
        drained: qp.oldest == qp.unstarted,
        unstarted: qp.unstarted,
        unacknowledged_psn: qp.unacknowledged,
        next_psn: qp.next
    };

    logic unused;
    assign unused = &{qp, request};

endmodule
