// Replays one block's part of a file from `hcasim --vectors`, in any simulator, one command at a
// time.
//
//   macros      HCA_TOP is the module. Define HCA_ASKS if it has the ask pins, and HCA_TIMED if it
//               has `now` and `next_deadline`.
//   parameters  the widths in the block's `bits` line
//   plusargs    +vectors=FILE +block=host0_responder
module hca_replay #(
    parameter int CMD_BITS = 1,
    parameter int RES_BITS = 1,
    parameter int ASK_BITS = 1,
    parameter int ANSWER_BITS = 1,
    // How many of the newest WQEs a requester may ask for.
    parameter int WQES = 65536
);

    localparam int PATIENCE = 2_000_000;

    logic clk = 1'b0;
    logic rst = 1'b1;
    logic idle;
    logic [63:0] now = '0;
    logic [63:0] next_deadline;
    logic cmd_valid = 1'b0;
    logic cmd_ready;
    logic [CMD_BITS-1:0] cmd = '0;
    logic ask_valid;
    logic ask_ready = 1'b0;
    logic [7:0] ask_tag;
    logic [ASK_BITS-1:0] ask;
    logic [ANSWER_BITS-1:0] answer = '0;
    logic res_valid;
    logic [RES_BITS-1:0] res;

    `HCA_TOP block (
        .clk,
        .rst,
        .idle,
`ifdef HCA_TIMED
        .now,
        .next_deadline,
`endif
`ifdef HCA_ASKS
        .cmd_tag(8'd0),
        .ask_valid,
        .ask_ready,
        .ask_tag,
        .ask,
        .answer,
`endif
        .cmd_valid,
        .cmd_ready,
        .cmd,
        .res_valid,
        .res_ready(1'b1),
        .res
    );

`ifndef HCA_TIMED
    assign next_deadline = '0;
`endif
`ifndef HCA_ASKS
    assign {ask_valid, ask_tag, ask} = '0;
`endif

    logic unused;
    assign unused = &{idle, now, ask_ready, ask_tag, answer};

    // A responder's asks come in their order. A requester's are looked up, newest first.
    logic [ASK_BITS-1:0] asks[WQES];
    logic [ANSWER_BITS-1:0] answers[WQES];
    int known = 0;
    int answered = 0;
    logic in_order = 1'b1;
    int file;
    int line = 1;
    int results = 0;

    task automatic give_answer;
        int index = in_order ? answered : known - 1;
        while (!in_order && index > 0 && known - index < WQES && asks[index%WQES] !== ask) index--;
        if (index < 0 || index >= known || asks[index%WQES] !== ask) begin
            $fatal(1, "line %0d: the block asks %h", line, ask);
        end
        answer = answers[index%WQES];
        ask_ready = 1'b1;
        answered++;
    endtask

    int cycles_waited;
    logic was_taken;

    task automatic cycle;
        #1 if (ask_valid && !rst) give_answer();
        #1 was_taken = cmd_ready;
        clk = 1'b1;
        #2 clk = 1'b0;
        ask_ready = 1'b0;
        cycles_waited++;
        if (cycles_waited > PATIENCE) $fatal(1, "line %0d: the block does not go on", line);
    endtask

    logic [8*16-1:0] kind;
    logic [767:0] first;
    logic [767:0] second;

    task automatic carry_out;
        cycles_waited = 0;
        if (kind == "ask" || kind == "wqe") begin
            asks[known%WQES] = ASK_BITS'(first);
            answers[known%WQES] = ANSWER_BITS'(second);
            in_order = kind == "ask";
            known++;
        end else if (kind == "cmd") begin
            {now, cmd, cmd_valid, was_taken} = {64'(first), CMD_BITS'(second), 1'b1, 1'b0};
            while (was_taken !== 1'b1) cycle();
            cmd_valid = 1'b0;
        end else if (kind == "res") begin
            while (res_valid !== 1'b1) cycle();
            if ((768'(res) & second) !== first) begin
                $fatal(1, "line %0d: the result is %h", line, res & RES_BITS'(second));
            end
            if (in_order && answered != known) $fatal(1, "line %0d: an ask is missing", line);
            results++;
        end else if ((768'(next_deadline) >= first && 768'(next_deadline) <= second) !== 1'b1) begin
            $fatal(1, "line %0d: next_deadline is %h", line, next_deadline);
        end
    endtask

    task automatic check_widths(logic matters);
        int cmd_bits, res_bits, ask_bits, answer_bits;
        if ($fscanf(file, "%d %d %d %d", cmd_bits, res_bits, ask_bits, answer_bits) != 4) begin
            $fatal(1, "line %0d: four numbers are missing", line);
        end
        if (matters && (cmd_bits != CMD_BITS || res_bits != RES_BITS || ask_bits > ASK_BITS ||
                        answer_bits > ANSWER_BITS)) begin
            $fatal(1, "line %0d: set the parameters to these widths", line);
        end
    endtask

    initial begin
        string path;
        logic [8*32-1:0] wanted;
        logic [8*32-1:0] name;
        int version;
        if (!$value$plusargs("vectors=%s", path) || !$value$plusargs("block=%s", wanted)) begin
            $fatal(1, "give +vectors=FILE and +block=NAME");
        end
        file = $fopen(path, "r");
        if (file == 0) $fatal(1, "%s cannot be read", path);
        if ($fscanf(file, "hcasim_vectors %d", version) != 1 || version != 1) begin
            $fatal(1, "%s is not in version 1 of the format", path);
        end
        repeat (2) cycle();
        rst = 1'b0;
        while ($fscanf(file, "%s %s", name, kind) == 2) begin
            line++;
            if (kind == "bits") begin
                check_widths(name == wanted);
            end else if ($fscanf(file, "%h %h", first, second) != 2) begin
                $fatal(1, "line %0d: two numbers are missing", line);
            end else if (name == wanted) begin
                carry_out();
            end
        end
        if (results == 0) $fatal(1, "%s has nothing for that block", path);
        $display("%0d results match", results);
        $finish;
    end

endmodule
