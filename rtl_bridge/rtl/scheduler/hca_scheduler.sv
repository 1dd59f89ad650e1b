// Chooses whose turn it is to send. Lanes take turns, and each has a line of QPs. One more line, in
// the order of time, holds those that are over their rate. hca_scheduler_pkg describes the pins.
module hca_scheduler
    import hca_pkg::*;
    import hca_scheduler_pkg::*;
#(
    parameter int QPS = 4096
) (
    input logic clk,
    input logic rst,
    output logic idle,
    input stamp_t now,
    output stamp_t next_deadline,

    input  logic cmd_valid,
    output logic cmd_ready,
    input  cmd_t cmd,

    output logic res_valid,
    input  logic res_ready,
    output res_t res
);

    localparam int SLOT_BITS = $clog2(QPS);
    localparam lane_t HELD = 15;

    typedef struct packed {
        attributes_t attributes;
        // Under a rate limit, when its next turn may be.
        stamp_t next_turn;
        // For WEIGHTED: where its next turn starts, in its lane's virtual time.
        logic [63:0] virtual_start;
    } context_t;

    cmd_t command;
    stamp_t command_time;
    policy_e policy;
    lane_t next_lane;
    logic [63:0] virtual_times[16];
    context_t qp;
    context_t next_qp;
    slot_t next_slot;
    logic accept;
    logic step;
    logic ends;
    logic unused_ask;

    logic joins;
    logic leaves;
    // The held QP that is leaving its line will be added next.
    logic releases;
    lane_t line;
    logic [63:0] key;
    logic done;
    logic [15:0] occupied;
    logic [15:0] occupied_after;
    slot_t heads[16];
    logic [63:0] head_keys[16];

    hca_handshake handshake (
        .asks(1'b0),
        .ask_valid(unused_ask),
        .ask_ready(1'b0),
        .*
    );

    hca_ram #(
        .WIDTH($bits(context_t)),
        .DEPTH(QPS)
    ) contexts (
        .clk,
        .write(step && command.op inside {OPEN, CONFIGURE, ADD, CHARGE}),
        .write_address(SLOT_BITS'(command.slot)),
        .write_data(next_qp),
        .read_address(SLOT_BITS'(next_slot)),
        .read_data(qp)
    );

    hca_scheduler_lines #(.QPS(QPS)) lines (
        .slot(command.slot),
        .*
    );

    assign next_deadline = occupied[HELD] ? head_keys[HELD] : never();
    assign releases = command.op == EXPIRE && next_deadline <= command_time;
    assign joins = command.op == ADD;
    assign leaves = command.op == TAKE || releases;
    assign ends = done && !releases;

    always_comb begin
        next_qp = qp;
        line = HELD;
        key = qp.next_turn;
        case (command.op)
            OPEN: next_qp = '{command.attributes, '0, '0};
            CONFIGURE: begin
                next_qp.attributes = command.attributes;
                if (command.attributes.byte_time == 0) next_qp.next_turn = '0;
            end
            ADD:
            if (qp.next_turn <= command_time) begin
                line = qp.attributes.lane;
                // An idle QP saves nothing up.
                next_qp.virtual_start = later(qp.virtual_start, virtual_times[line]);
                case (policy)
                    WEIGHTED: key = next_qp.virtual_start;
                    PRIORITY: key = {56'd0, ~qp.attributes.urgency};
                    default: key = '0;
                endcase
            end
            TAKE: line = round_robin(command.room & lanes_t'(occupied), next_lane);
            CHARGE: begin
                next_qp.virtual_start += {32'd0, {command.bytes, 8'd0} / 32'(qp.attributes.weight)};
                if (qp.attributes.byte_time != 0 && command.bytes != 0) begin
                    // It may make up for one turn's lateness, or any wait would lower its rate.
                    next_qp.next_turn += time_for(command.bytes, qp.attributes.byte_time);
                    next_qp.next_turn = later(next_qp.next_turn, command_time);
                end
            end
            default: ;
        endcase
    end

    always_comb begin
        next_slot = command.slot;
        if (step && done && releases) next_slot = heads[HELD];
        if (accept) next_slot = cmd.slot;
    end

    always_ff @(posedge clk) begin
        if (step && done) begin
            res <= '{'{command.op == TAKE, heads[line], line}, lanes_t'(occupied_after)};
            if (releases) command.op <= ADD;
            if (command.op == TAKE) begin
                next_lane <= line + 1'b1;
                virtual_times[line] <= head_keys[line];
            end
            if (command.op == START) begin
                policy <= command.policy;
                next_lane <= '0;
                virtual_times <= '{default: '0};
            end
        end
        if (accept) begin
            command <= cmd;
            command_time <= now;
        end
        command.slot <= next_slot;
    end

    logic unused;
    assign unused = occupied_after[HELD];

`ifndef SYNTHESIS
    the_slot_exists :
    assert property (@(posedge clk) disable iff (rst) cmd_valid |-> 32'(cmd.slot) < QPS);
    a_turn_goes_to_a_lane_with_room :
    assert property (@(posedge clk) disable iff (rst)
        step && command.op == TAKE |-> line != HELD && command.room[line]);
`endif

endmodule
