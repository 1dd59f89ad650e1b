// The flow control of one VL or priority, in both directions. InfiniBand counts credits in blocks
// of 64 bytes, as running totals of 12 bits.
module hca_link_lane
    import hca_pkg::*;
    import hca_link_pkg::*;
(
    input logic clk,
    input stamp_t now,
    // As they are after the command.
    input settings_t settings,

    // A command for this lane, or for all, is carried out at this edge.
    input logic step,
    input op_e op,
    input logic [15:0] value,
    input logic [7:0] head,
    // For CONTROL.
    input stamp_t pause_end,
    // For EXPIRE.
    input logic refresh,

    output logic may_send,
    output logic has_room,
    output logic [15:0] advertisement,
    output logic news,
    output logic news_after,
    output stamp_t deadline
);

    localparam logic [31:0] MOST_CREDITS = 2048;

    typedef struct packed {
        // Sending: the blocks sent, the total that the peer allows, and its pause.
        logic [11:0] fctbs;
        logic [11:0] fccl;
        // 0 once it has expired.
        stamp_t paused_until;
        // Receiving: the buffer in use, as blocks with credits and else as bytes.
        logic [31:0] held;
        logic [11:0] abr;
        logic congested;
        logic [15:0] advertised;
        logic news;
    } state_t;

    state_t state;
    state_t next;
    logic credits;
    logic [31:0] size;

    assign credits = settings.kind == CREDITS;
    assign size = credits ? (32'(value) + 63) >> 6 : 32'(value);

    // What a control frame would say.
    function automatic logic [15:0] level_of(logic [31:0] held, logic [11:0] abr, logic congested);
        logic [31:0] free = (settings.xoff >> 6) - held;
        logic [11:0] fccl = abr + 12'(free < MOST_CREDITS ? free : MOST_CREDITS);
        return credits ? 16'(fccl) : {16{congested}};
    endfunction

    assign advertisement = level_of(state.held, state.abr, state.congested);
    assign has_room = state.held + size <= (credits ? settings.xoff >> 6 : settings.limit);
    assign may_send = head != 0 && (credits ? 12'(head) <= 12'(state.fccl - state.fctbs)
                                            : state.paused_until <= now);
    assign news = state.news;
    assign news_after = next.news;
    assign deadline = state.paused_until != 0 ? state.paused_until : never();

    always_comb begin
        next = state;
        if (step) begin
            case (op)
                START: begin
                    next = '0;
                    next.advertised = level_of('0, '0, 1'b0);
                end
                ARBITRATE: next.fctbs += 12'(head);
                RECEIVE:
                if (has_room) begin
                    next.held += size;
                    next.abr += 12'(size);
                    next.congested |= next.held > settings.xoff;
                end
                RELEASE: begin
                    next.held -= size;
                    next.congested &= next.held > settings.xon;
                end
                CONTROL:
                if (credits) begin
                    next.fccl = 12'(value);
                end else begin
                    next.paused_until = value == 0 ? '0 : pause_end;
                end
                ADVERTISE: begin
                    next.advertised = advertisement;
                    next.news = 1'b0;
                end
                default: begin
                    if (state.paused_until <= now) next.paused_until = '0;
                    next.news |= refresh && state.congested;
                end
            endcase
            if (op inside {RECEIVE, RELEASE} && settings.kind != NO_FLOW_CONTROL) begin
                next.news |= level_of(next.held, next.abr, next.congested) != state.advertised;
            end
        end
    end

    always_ff @(posedge clk) state <= next;

    logic unused;
    assign unused = &settings.quantum;

`ifndef SYNTHESIS
    a_packet_sent_on_credit_finds_room :
    assert property (@(posedge clk) step && op == RECEIVE && credits |-> has_room);
    only_what_is_held_is_released :
    assert property (@(posedge clk) step && op == RELEASE |-> size <= state.held);
`endif

endmodule
