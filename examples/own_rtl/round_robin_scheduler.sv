// The least that a scheduler can be: a FIFO of QPs for each lane, with no weights or rate limits.
// It takes a command each cycle.
module round_robin_scheduler
    import hca_pkg::*;
    import hca_scheduler_pkg::*;
(
    input  logic clk,
    input  logic rst,
    output logic idle,

    input  logic cmd_valid,
    output logic cmd_ready,
    input  cmd_t cmd,

    output logic res_valid,
    input  logic res_ready,
    output res_t res
);

    // 256 slots, as QPS in CMakeLists.txt says.
    typedef logic [7:0] index_t;

    lane_t lanes[256];
    index_t successors[256];
    index_t heads[16];
    index_t tails[16];
    lanes_t waiting;
    lanes_t waiting_after;
    lane_t next_lane;
    lane_t lane;
    index_t slot;

    assign cmd_ready = !res_valid || res_ready;
    assign idle = !res_valid;
    assign slot = index_t'(cmd.slot);
    assign lane = cmd.op == TAKE ? round_robin(cmd.room & waiting, next_lane) : lanes[slot];

    always_comb begin
        waiting_after = cmd.op == START ? '0 : waiting;
        if (cmd.op == ADD) waiting_after[lane] = 1'b1;
        if (cmd.op == TAKE) waiting_after[lane] = heads[lane] != tails[lane];
    end

    always_ff @(posedge clk) begin
        res_valid <= !rst && (cmd_valid || !cmd_ready);
        if (cmd_valid && cmd_ready) begin
            waiting <= waiting_after;
            res <= '{'{cmd.op == TAKE, slot_t'(heads[lane]), lane}, waiting_after};
            case (cmd.op)
                START: next_lane <= '0;
                OPEN, CONFIGURE: lanes[slot] <= cmd.attributes.lane;
                ADD: begin
                    if (waiting[lane]) successors[tails[lane]] <= slot;
                    else heads[lane] <= slot;
                    tails[lane] <= slot;
                end
                TAKE: begin
                    heads[lane] <= successors[heads[lane]];
                    next_lane <= lane + 1'b1;
                end
                default: ;
            endcase
        end
    end

    logic unused;
    assign unused = &cmd;

endmodule
