// The sending halves of many RC QPs, with go-back-N. A command's context is read as the command
// comes in, and is written back at each step. hca_requester_pkg describes the pins.
module hca_requester
    import hca_pkg::*;
    import hca_transport_pkg::*;
    import hca_requester_pkg::*;
    import hca_requester_context_pkg::*;
#(
    parameter int QPS = 4096
) (
    input logic clk,
    input logic rst,
    output logic idle,
    input stamp_t now,
    output stamp_t next_deadline,

    input logic cmd_valid,
    output logic cmd_ready,
    input tag_t cmd_tag,
    input cmd_t cmd,

    output logic ask_valid,
    input logic ask_ready,
    output tag_t ask_tag,
    output ask_t ask,
    input answer_t answer,

    output logic res_valid,
    input logic res_ready,
    output res_t res
);

    localparam int SLOT_BITS = $clog2(QPS);
    localparam stamp_t ACK_TIMEOUT_UNIT = 4_096_000;
    localparam stamp_t RNR_DELAY_UNIT = 10_000_000;

    cmd_t command;
    stamp_t command_time;
    phase_e phase;
    phase_e next_phase;
    slot_t next_slot;
    context_t stored;
    context_t qp;
    step_t transmit_step;
    step_t progress_step;
    step_t next;
    logic ends;
    logic accept;
    logic step;

    hca_handshake handshake (
        .asks(next.asks),
        .*
    );

    hca_ram #(
        .WIDTH($bits(context_t)),
        .DEPTH(QPS)
    ) contexts (
        .clk,
        .write(step && phase != PHASE_SCANNING),
        .write_address(SLOT_BITS'(command.slot)),
        .write_data(next.qp),
        .read_address(SLOT_BITS'(next_slot)),
        .read_data(stored)
    );

    always_comb begin
        qp = stored;
        if (command.op != EXPIRE) qp.tail = command.tail;
    end

    // The step

    logic needs_request;
    status_e refusal;
    state_t state;

    hca_requester_transmit transmit (
        .qp,
        .request(answer),
        .next(transmit_step)
    );

    hca_requester_progress progress (
        .qp,
        .packet(command.packet),
        .phase,
        .request(answer),
        .next(progress_step)
    );

    hca_requester_state state_after (
        .slot(command.slot),
        .qp(next.qp),
        .request(answer),
        .needs_request,
        .state
    );

    assign refusal =
        refusal_of(answer.operation, answer.length, answer.error, qp.attributes.max_rd_atomic);

    function automatic context_t opened();
        context_t fresh = '0;
        fresh.attributes = command.attributes;
        {fresh.unreported, fresh.oldest, fresh.sending, fresh.unstarted} = {4{command.start.index}};
        fresh.tail = command.tail;
        {fresh.oldest_psn, fresh.sending_psn} = {2{command.start.psn}};
        {fresh.unacknowledged, fresh.awaited, fresh.next, fresh.unsent} = {4{command.start.psn}};
        fresh.failure = FLUSHED;
        return fresh;
    endfunction

    // Each request comes out once, in order.
    function automatic step_t completed(step_t ending);
        ending.completion = '{1'b1, qp.unreported, SUCCESS};
        ending.qp.unreported++;
        if (qp.unreported == qp.oldest) begin
            ending.completion.status = qp.failed ? qp.failure : refusal;
            ending.qp.failed = 1'b1;
            ending.qp.failure = FLUSHED;
            {ending.qp.oldest, ending.qp.sending, ending.qp.unstarted} = {3{ending.qp.unreported}};
            if (!qp.failed) ending = asking(ending, qp.oldest);
        end
        return ending;
    endfunction

    always_comb begin
        next = last_step(qp);
        if (phase == PHASE_STATE) begin
            next = asking(next, qp.unstarted);
        end else if (phase != PHASE_SCANNING) begin
            case (command.op)
                OPEN: next.qp = opened();
                CONFIGURE: next.qp.attributes = command.attributes;
                FLUSH: next.qp.failed = 1'b1;
                TRANSMIT: next = transmit_step;
                RESPONSE, EXPIRE: next = progress_step;
                COMPLETE: next = completed(next);
                default: ;
            endcase
        end
    end

    assign ask = '{command.slot, next.index};

    // Timers

    timer_e timer;
    stamp_t deadline;
    logic scanned;
    logic due;
    slot_t due_slot;

    always_comb begin
        timer = next.packet.valid ? next.packet.timer : next.actions.timer;
        if (phase == PHASE_DUE || (phase == PHASE_FIRST && command.op inside {OPEN, FLUSH})) begin
            timer = TIMER_STOP;
        end
        deadline = never();
        if (timer == TIMER_START_ACK_TIMEOUT && qp.attributes.timeout != 0) begin
            deadline = command_time + (ACK_TIMEOUT_UNIT << qp.attributes.timeout) +
                stamp_t'(command.lateness);
        end else if (timer == TIMER_START_RNR_DELAY) begin
            // Code 0 is the longest delay, 655.36 ms.
            deadline = command_time + RNR_DELAY_UNIT * stamp_t'(aeth_series(
                {command.packet.syndrome[4:0] == 0, command.packet.syndrome[4:0]}));
        end
    end

    hca_requester_timers #(
        .QPS(QPS)
    ) timers (
        .write(step && timer != TIMER_KEEP),
        .slot(command.slot),
        .restart(accept),
        .scan(phase == PHASE_SCANNING),
        .now(command_time),
        .*
    );

    // The sequence of steps

    always_comb begin
        ends = 1'b0;
        next_phase = phase;
        if (phase == PHASE_SCANNING) begin
            ends = scanned && !due;
            if (scanned) next_phase = due ? PHASE_DUE : PHASE_FIRST;
        end else if (next.goes_on) begin
            next_phase = PHASE_ADVANCED;
        end else begin
            ends = phase == PHASE_STATE || !needs_request;
            next_phase = PHASE_STATE;
        end
    end

    always_comb begin
        next_slot = command.slot;
        if (step && phase == PHASE_SCANNING && next_phase == PHASE_DUE) next_slot = due_slot;
        if (accept) next_slot = cmd.slot;
    end

    always_ff @(posedge clk) begin
        if (step) begin
            phase <= next_phase;
            if (phase != PHASE_STATE) res <= '{next.packet, next.actions, next.completion, '0};
            if (phase != PHASE_SCANNING) res.state <= state;
        end
        if (accept) begin
            command <= cmd;
            command_time <= now;
            ask_tag <= cmd_tag;
            phase <= cmd.op == EXPIRE ? PHASE_SCANNING : PHASE_FIRST;
        end
        command.slot <= next_slot;
        if (rst) phase <= PHASE_FIRST;
    end

`ifndef SYNTHESIS
    the_slot_exists :
    assert property (@(posedge clk) disable iff (rst) cmd_valid |-> 32'(cmd.slot) < QPS);
    only_what_is_posted_is_read :
    assert property (@(posedge clk) disable iff (rst)
        ask_valid |-> ask.index - qp.unreported < qp.tail - qp.unreported);
    a_failed_qp_sends_nothing :
    assert property (@(posedge clk) disable iff (rst)
        step && next.packet.valid |-> !qp.failed && !qp.rnr_waiting);
    nothing_is_sent_past_the_newest_psn :
    assert property (@(posedge clk) disable iff (rst) step && phase != PHASE_SCANNING |->
        psn_t'(next.qp.next - next.qp.unacknowledged) <=
        psn_t'(next.qp.unsent - next.qp.unacknowledged));
`endif

endmodule
