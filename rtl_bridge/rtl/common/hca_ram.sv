// A RAM with one write port and one registered read port. A read of the word that is being written
// gives the new value, which is what lets one QP's commands follow each other with no gap.
module hca_ram #(
    parameter int WIDTH = 1,
    parameter int DEPTH = 2
) (
    input logic clk,
    input logic write,
    input logic [$clog2(DEPTH)-1:0] write_address,
    input logic [WIDTH-1:0] write_data,
    input logic [$clog2(DEPTH)-1:0] read_address,
    output logic [WIDTH-1:0] read_data
);

    logic [WIDTH-1:0] words[DEPTH];

    always_ff @(posedge clk) begin
        if (write) words[write_address] <= write_data;
        read_data <= write && write_address == read_address ? write_data : words[read_address];
    end

endmodule
