// The bits of a packet's first two beats that a switch or router may change, and that the ICRC
// therefore takes as ones. IPv4 options can push the last of them into the second beat.
module hca_icrc_mask
    import hca_icrc_pkg::*;
(
    input network_e network,
    input logic [1:0][7:0] first_bytes,
    // The nibbles of a byte are masked apart. The low one comes first.
    output logic [127:0][1:0] nibbles
);

    typedef logic [127:0][1:0] nibbles_t;

    localparam logic [1:0] LNH_GLOBAL = 3;
    // The VL.
    localparam nibbles_t LRH = nibbles_t'(2'b10);
    // A router replaces the whole LRH.
    localparam nibbles_t ROUTED_LRH = nibbles_t'(16'hFFFF);
    // The traffic class, flow label and hop limit. An IPv6 header has the same layout.
    localparam nibbles_t GRH = nibbles_t'(16'b11_00_00_00_11_11_11_01);
    // The TOS, TTL and header checksum.
    localparam nibbles_t IPV4 = nibbles_t'(24'b11_11_00_11_00_00_00_00_00_00_11_00);
    // The checksum.
    localparam nibbles_t UDP = nibbles_t'(16'b11_11_00_00_00_00_00_00);
    // FECN, BECN and six reserved bits.
    localparam nibbles_t BTH = nibbles_t'(10'b11_00_00_00_00);

    function automatic nibbles_t at(logic [6:0] offset, nibbles_t header);
        return header << {offset, 1'b0};
    endfunction

    always_comb begin
        if (network == INFINIBAND && first_bytes[1][1:0] == LNH_GLOBAL) begin
            nibbles = ROUTED_LRH | at(8, GRH) | at(48, BTH);
        end else if (network == INFINIBAND) begin
            nibbles = LRH | at(8, BTH);
        end else if (network == ROCE_V1) begin
            nibbles = GRH | at(40, BTH);
        end else if (first_bytes[0][7:4] == 6) begin
            nibbles = GRH | at(40, UDP | at(8, BTH));
        end else begin
            nibbles = IPV4 | at({1'b0, first_bytes[0][3:0], 2'b00}, UDP | at(8, BTH));
        end
    end

    logic unused;
    assign unused = &first_bytes[1];

endmodule
