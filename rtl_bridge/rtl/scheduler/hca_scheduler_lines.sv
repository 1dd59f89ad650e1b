// Sixteen lines of QPs, each in the order of its keys, as linked lists that share two RAMs. Joining
// at the back takes one step, as it always does in round robin. Else it takes one a QP passed.
module hca_scheduler_lines
    import hca_pkg::*;
#(
    parameter int QPS = 2
) (
    input logic clk,
    input logic rst,

    // One operation on one line, held until a `step` for which it is `done`.
    input logic joins,
    input logic leaves,
    input lane_t line,
    input slot_t slot,
    input logic [63:0] key,
    input logic step,
    output logic done,

    output logic [15:0] occupied,
    output logic [15:0] occupied_after,
    // The first of each line. The one that leaves is the first until that is done.
    output slot_t heads[16],
    output logic [63:0] head_keys[16]
);

    localparam int SLOT_BITS = $clog2(QPS);

    typedef enum logic [1:0] {
        STARTING,
        // The node at `cursor` has been read.
        VISITING,
        // The new node points at its successor. Its predecessor does not point at it yet.
        SPLICING,
        // The key of the new first node has been read.
        PROMOTING
    } phase_e;

    phase_e phase;
    phase_e next_phase;
    slot_t tails[16];
    logic [63:0] tail_keys[16];
    slot_t cursor;
    slot_t next_cursor;
    slot_t previous;
    logic [63:0] cursor_key;
    slot_t successor;

    logic is_first;
    logic is_last;
    logic links;
    slot_t link_from;
    slot_t link_to;

    hca_ram #(
        .WIDTH(64),
        .DEPTH(QPS)
    ) keys (
        .clk,
        .write(step && joins),
        .write_address(SLOT_BITS'(slot)),
        .write_data(key),
        .read_address(SLOT_BITS'(step ? next_cursor : cursor)),
        .read_data(cursor_key)
    );

    hca_ram #(
        .WIDTH($bits(slot_t)),
        .DEPTH(QPS)
    ) successors (
        .clk,
        .write(step && links),
        .write_address(SLOT_BITS'(link_from)),
        .write_data(link_to),
        .read_address(SLOT_BITS'(step ? next_cursor : cursor)),
        .read_data(successor)
    );

    assign is_first = !occupied[line] || key < head_keys[line];
    assign is_last = !occupied[line] || key >= tail_keys[line];

    always_comb begin
        next_phase = STARTING;
        next_cursor = heads[line];
        occupied_after = occupied;
        {links, link_from, link_to} = {1'b0, slot, slot};
        if (joins && phase == STARTING) begin
            occupied_after[line] = 1'b1;
            links = occupied[line] && (is_first || is_last);
            if (is_last) link_from = tails[line];
            else if (is_first) link_to = heads[line];
            else next_phase = VISITING;
        end else if (joins && phase == VISITING) begin
            links = key < cursor_key;
            link_to = cursor;
            next_cursor = successor;
            next_phase = links ? SPLICING : VISITING;
        end else if (joins) begin
            links = 1'b1;
            link_from = previous;
        end else if (leaves && phase == STARTING) begin
            if (heads[line] == tails[line]) occupied_after[line] = 1'b0;
            else next_phase = VISITING;
        end else if (leaves && phase == VISITING) begin
            next_cursor = successor;
            next_phase = PROMOTING;
        end
    end

    assign done = next_phase == STARTING;

    logic unused;
    assign unused = &link_from;

    always_ff @(posedge clk) begin
        if (step) begin
            phase <= next_phase;
            cursor <= next_cursor;
            occupied <= occupied_after;
            if (next_phase == VISITING) previous <= cursor;
            if (joins && phase == STARTING) begin
                if (is_first) {heads[line], head_keys[line]} <= {slot, key};
                if (is_last) {tails[line], tail_keys[line]} <= {slot, key};
            end
            if (phase == PROMOTING) {heads[line], head_keys[line]} <= {cursor, cursor_key};
        end
        if (rst) begin
            phase <= STARTING;
            occupied <= '0;
        end
    end

`ifndef SYNTHESIS
    no_one_leaves_an_empty_line :
    assert property (@(posedge clk) disable iff (rst) step && leaves |-> occupied[line] && !joins);
`endif

endmodule
