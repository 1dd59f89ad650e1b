// Cuts the next packet out of the work request that a QP is sending. It takes one step.
module hca_requester_transmit
    import hca_transport_pkg::*;
    import hca_requester_pkg::*;
    import hca_requester_context_pkg::*;
(
    input context_t qp,
    input answer_t request,
    output step_t next
);

    psn_t request_end;
    logic [31:0] offset;
    logic [31:0] remaining;
    logic first;
    logic last;
    opcode_e opcode;

    assign request_end =
        qp.sending_psn + psn_t'(packets_for(request.length, qp.attributes.log_mtu));
    assign offset = 32'(psn_t'(qp.next - qp.sending_psn)) << qp.attributes.log_mtu;
    assign remaining = request.length - offset;
    assign first = qp.next == qp.sending_psn;
    assign last = remaining <= mtu_bytes(qp.attributes.log_mtu);

    function automatic opcode_e pick(opcode_e starts, opcode_e middle, opcode_e ends,
                                     opcode_e only);
        return first ? (last ? only : starts) : (last ? ends : middle);
    endfunction

    always_comb begin
        unique case (request.operation)
            WR_WRITE: opcode = pick(WRITE_FIRST, WRITE_MIDDLE, WRITE_LAST, WRITE_ONLY);
            WR_WRITE_WITH_IMM:
            opcode = pick(WRITE_FIRST, WRITE_MIDDLE, WRITE_LAST_IMM, WRITE_ONLY_IMM);
            WR_SEND: opcode = pick(SEND_FIRST, SEND_MIDDLE, SEND_LAST, SEND_ONLY);
            WR_SEND_WITH_IMM: opcode = pick(SEND_FIRST, SEND_MIDDLE, SEND_LAST_IMM, SEND_ONLY_IMM);
            WR_SEND_WITH_INV: opcode = pick(SEND_FIRST, SEND_MIDDLE, SEND_LAST_INV, SEND_ONLY_INV);
            WR_READ: opcode = READ_REQUEST;
            WR_COMPARE_SWAP: opcode = COMPARE_SWAP;
            default: opcode = FETCH_ADD;
        endcase
    end

    function automatic request_t header();
        request_t made = '0;
        made.opcode = opcode;
        made.pkey = qp.attributes.pkey;
        made.dest_qp = qp.attributes.dest_qp;
        made.psn = qp.next;
        made.solicited = request.solicited && last && consumes_receive(request.operation);
        if (!returns_data(request.operation)) begin
            made.payload_length = payload_of(remaining, qp.attributes.log_mtu);
        end
        // A read that was cut short resumes where it stopped.
        if (request.operation == WR_READ || (is_write(request.operation) && first)) begin
            made.address = request.remote_address + 64'(offset);
            made.rkey = request.rkey;
            made.dma_length = remaining;
        end
        if (is_atomic(request.operation)) begin
            made.address = request.remote_address;
            made.rkey = request.rkey;
            made.swap_or_add = request.swap_or_add;
            made.compare = request.operation == WR_COMPARE_SWAP ? request.compare : '0;
        end
        if (request.operation inside {WR_WRITE_WITH_IMM, WR_SEND_WITH_IMM, WR_SEND_WITH_INV}) begin
            made.immediate = last ? request.immediate : '0;
        end
        return made;
    endfunction

    function automatic context_t started(context_t after);
        after.unstarted++;
        if (returns_data(request.operation)) after.reads_outstanding++;
        if (consumes_receive(request.operation)) begin
            if (qp.credits.limited && $signed(qp.credits.started - qp.credits.limit) >= 0) begin
                after.credits.probing = 1'b1;
                after.credits.probe = is_write(request.operation) ? request_end - 1'b1 : qp.next;
            end
            after.credits.started++;
        end
        return after;
    endfunction

    always_comb begin
        next = asking(last_step(qp), qp.sending);
        next.packet = '{1'b1, header(), qp.sending, offset, qp.next != qp.unsent, TIMER_KEEP};
        if (qp.sending == qp.unstarted) next.qp = started(qp);

        next.qp.next = returns_data(request.operation) ? request_end : qp.next + 1'b1;
        if (!next.packet.resent) next.qp.unsent = next.qp.next;
        if (next.qp.next == request_end) begin
            next.qp.sending++;
            next.qp.sending_psn = request_end;
        end

        // Any packet after which the QP may fall silent must draw an ACK.
        next.qp.since_ack_request++;
        if (next.qp.next == request_end ||
            next.qp.since_ack_request >= qp.attributes.ack_interval ||
            window_full(next.qp.next, qp.unacknowledged, qp.attributes.window) ||
            (next.qp.credits.probing && next.qp.credits.probe == qp.next)) begin
            next.packet.header.ack_request = 1'b1;
            next.qp.since_ack_request = '0;
            next.qp.awaited = next.qp.next;
            if (qp.awaited == qp.unacknowledged) next.packet.timer = TIMER_START_ACK_TIMEOUT;
        end
    end

    logic unused;
    assign unused = &{request.fence, request.error};

endmodule
