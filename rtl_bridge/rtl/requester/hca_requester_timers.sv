// A deadline for each QP. Almost all are moved or stopped before they are due, so that costs one
// write, and `next_deadline` is only a lower bound. A scan, at a slot a cycle, makes it exact.
module hca_requester_timers
    import hca_pkg::*;
#(
    parameter int QPS = 2
) (
    input logic clk,
    input logic rst,

    // Never during a scan. Every slot is written once before the next higher one.
    input logic write,
    input slot_t slot,
    input stamp_t deadline,

    // After a `restart`, `scan` is held until `scanned`. The earliest timer is then `due` if `now`
    // has reached it, and its owner must write it.
    input logic restart,
    input logic scan,
    input stamp_t now,
    output logic scanned,
    output logic due,
    output slot_t due_slot,

    output stamp_t next_deadline
);

    localparam int SLOT_BITS = $clog2(QPS);
    typedef logic [$bits(slot_t):0] count_t;

    count_t in_use;
    // Slots that the scan has asked the RAM for. The last of them is in `stored`.
    count_t asked;
    stamp_t stored;
    stamp_t earliest;
    stamp_t runner_up;

    hca_ram #(
        .WIDTH($bits(stamp_t)),
        .DEPTH(QPS)
    ) deadlines (
        .clk,
        .write,
        .write_address(SLOT_BITS'(slot)),
        .write_data(deadline),
        .read_address(SLOT_BITS'(asked)),
        .read_data(stored)
    );

    assign scanned = asked > in_use;
    assign due = earliest <= now;

    always_ff @(posedge clk) begin
        if (restart) begin
            asked <= '0;
            earliest <= never();
            runner_up <= never();
        end else if (scan && !scanned) begin
            asked <= asked + 1'b1;
            if (asked != 0 && stored < earliest) begin
                earliest <= stored;
                runner_up <= earliest;
                due_slot <= slot_t'(asked - 1'b1);
            end else if (asked != 0) begin
                runner_up <= earlier(runner_up, stored);
            end
        end

        if (rst) begin
            in_use <= '0;
            next_deadline <= never();
        end else if (write) begin
            if (count_t'(slot) == in_use) in_use <= in_use + 1'b1;
            next_deadline <= earlier(next_deadline, deadline);
        end else if (scan && scanned) begin
            next_deadline <= due ? runner_up : earliest;
        end
    end

`ifndef SYNTHESIS
    slots_are_opened_in_order :
    assert property (@(posedge clk) disable iff (rst) write |-> count_t'(slot) <= in_use && !scan);
`endif

endmodule
