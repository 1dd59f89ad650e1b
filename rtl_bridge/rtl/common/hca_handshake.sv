// The flow control of a block that takes a command, works on it for one or more steps, and gives a
// result. The next command is taken at the edge of the last step, so one-step commands go through
// at one a cycle.
module hca_handshake (
    input logic clk,
    input logic rst,

    input  logic cmd_valid,
    output logic cmd_ready,
    output logic res_valid,
    input  logic res_ready,
    output logic ask_valid,
    input  logic ask_ready,
    output logic idle,

    // Of the step that is due: it needs an answer, and it ends the command.
    input  logic asks,
    input  logic ends,
    // At this edge: a command comes in, and the step is taken.
    output logic accept,
    output logic step
);

    logic busy;
    logic may_step;

    // No step is taken, and nothing is asked, while the last result still needs its register.
    assign may_step = busy && (!res_valid || res_ready);
    assign ask_valid = may_step && asks;
    assign step = may_step && (!asks || ask_ready);
    assign cmd_ready = !busy || (step && ends);
    assign accept = cmd_valid && cmd_ready;
    assign idle = !busy && !res_valid;

    always_ff @(posedge clk) begin
        busy <= !rst && (accept || !cmd_ready);
        res_valid <= !rst && ((step && ends) || (res_valid && !res_ready));
    end

`ifndef SYNTHESIS
    a_command_stays_until_taken :
    assert property (@(posedge clk) disable iff (rst) cmd_valid && !cmd_ready |=> cmd_valid);
    an_ask_stays_until_answered :
    assert property (@(posedge clk) disable iff (rst) ask_valid && !ask_ready |=> ask_valid);
`endif

endmodule
