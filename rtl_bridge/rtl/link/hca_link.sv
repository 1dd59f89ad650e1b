// A port's link layer: round robin among the lanes, credits, and PFC with its timers. Every command
// takes one cycle. hca_link_pkg describes the pins.
module hca_link
    import hca_pkg::*;
    import hca_link_pkg::*;
#(
    parameter int LANES = $bits(lanes_t)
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

    settings_t stored_settings;
    settings_t settings;
    lane_t next_turn;
    // When the pauses that this port has sent are half over, and must be sent again.
    stamp_t refresh_at;
    logic accept;

    lanes_t may_send;
    lanes_t has_room;
    lanes_t news;
    lanes_t news_after;
    logic [15:0] advertisements[LANES];
    stamp_t deadlines[LANES];

    lane_t chosen;
    logic for_all;
    logic for_chosen;
    stamp_t pause;

    assign cmd_ready = !res_valid || res_ready;
    assign accept = cmd_valid && cmd_ready;
    assign idle = !res_valid;
    assign settings = cmd.op == START ? cmd.settings : stored_settings;

    always_comb begin
        case (cmd.op)
            ARBITRATE: chosen = round_robin(may_send, next_turn);
            ADVERTISE: chosen = round_robin(news, '0);
            default: chosen = cmd.lane;
        endcase
    end

    assign for_all = cmd.op inside {START, EXPIRE};
    assign for_chosen = cmd.op != ARBITRATE || may_send != 0;
    // The pause that comes in, or the longest, which is the one that goes out.
    assign pause = time_for(cmd.op == CONTROL ? 24'(cmd.value) : 24'hFFFF, settings.quantum);

    for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
        hca_link_lane flow_control (
            .clk,
            .now,
            .settings,
            .step(accept && (for_all || (for_chosen && chosen == lane))),
            .op(cmd.op),
            .value(cmd.value),
            .head(cmd.heads[lane]),
            .pause_end(now + pause),
            .refresh(refresh_at <= now),
            .may_send(may_send[lane]),
            .has_room(has_room[lane]),
            .advertisement(advertisements[lane]),
            .news(news[lane]),
            .news_after(news_after[lane]),
            .deadline(deadlines[lane])
        );
    end

    for (genvar lane = LANES; lane < $bits(lanes_t); lane++) begin : g_no_lane
        assign {may_send[lane], has_room[lane], news[lane], news_after[lane]} = '0;
    end

    always_comb begin
        next_deadline = refresh_at;
        for (int lane = 0; lane < LANES; lane++) begin
            next_deadline = earlier(next_deadline, deadlines[lane]);
        end
    end

    always_ff @(posedge clk) begin
        res_valid <= !rst && (accept || !cmd_ready);
        if (accept) begin
            res <= '0;
            res.news <= news_after;
            case (cmd.op)
                START: begin
                    stored_settings <= cmd.settings;
                    next_turn <= '0;
                    refresh_at <= never();
                end
                ARBITRATE: begin
                    res.grant <= '{for_chosen, chosen};
                    if (for_chosen) next_turn <= chosen + 1'b1;
                end
                RECEIVE: res.dropped <= !has_room[chosen];
                ADVERTISE: begin
                    res.frame <= '{1'b1, chosen, advertisements[chosen]};
                    if (settings.kind == PFC && advertisements[chosen] != 0) begin
                        refresh_at <= earlier(refresh_at, now + pause / 2);
                    end
                end
                EXPIRE: if (refresh_at <= now) refresh_at <= never();
                default: ;
            endcase
        end
    end

`ifndef SYNTHESIS
    the_lane_exists :
    assert property (@(posedge clk) disable iff (rst) cmd_valid |-> 32'(cmd.lane) < LANES);
    only_news_is_advertised :
    assert property (@(posedge clk) disable iff (rst) accept && cmd.op == ADVERTISE |-> news != 0);
`endif

endmodule
