// The InfiniBand transport headers, and the arithmetic on them.
package hca_transport_pkg;

    typedef logic [23:0] psn_t;

    typedef enum logic [7:0] {
        SEND_FIRST = 8'h00,
        SEND_MIDDLE = 8'h01,
        SEND_LAST = 8'h02,
        SEND_LAST_IMM = 8'h03,
        SEND_ONLY = 8'h04,
        SEND_ONLY_IMM = 8'h05,
        WRITE_FIRST = 8'h06,
        WRITE_MIDDLE = 8'h07,
        WRITE_LAST = 8'h08,
        WRITE_LAST_IMM = 8'h09,
        WRITE_ONLY = 8'h0A,
        WRITE_ONLY_IMM = 8'h0B,
        READ_REQUEST = 8'h0C,
        READ_RESPONSE_FIRST = 8'h0D,
        READ_RESPONSE_MIDDLE = 8'h0E,
        READ_RESPONSE_LAST = 8'h0F,
        READ_RESPONSE_ONLY = 8'h10,
        ACKNOWLEDGE = 8'h11,
        ATOMIC_ACKNOWLEDGE = 8'h12,
        COMPARE_SWAP = 8'h13,
        FETCH_ADD = 8'h14,
        SEND_LAST_INV = 8'h16,
        SEND_ONLY_INV = 8'h17,
        IB_CNP = 8'h80,
        CNP = 8'h81,
        // From a peer that was set up for selective recovery. It counts as a plain ACK.
        SELECTIVE_ACKNOWLEDGE = 8'hC0
    } opcode_e;

    // The values of ibv_wc_status.
    typedef enum logic [3:0] {
        SUCCESS = 0,
        LOCAL_LENGTH_ERROR = 1,
        LOCAL_QP_OPERATION_ERROR = 2,
        LOCAL_PROTECTION_ERROR = 4,
        FLUSHED = 5,
        BAD_RESPONSE = 7,
        LOCAL_ACCESS_ERROR = 8,
        REMOTE_INVALID_REQUEST = 9,
        REMOTE_ACCESS_ERROR = 10,
        REMOTE_OPERATION_ERROR = 11,
        RETRY_EXCEEDED = 12,
        RNR_RETRY_EXCEEDED = 13
    } status_e;

    // Fields of headers that the opcode does not call for are zero, here and in a response.
    typedef struct packed {
        opcode_e opcode;
        logic solicited;
        logic ack_request;
        logic [15:0] pkey;
        logic [23:0] dest_qp;
        psn_t psn;
        logic [15:0] payload_length;
        // ImmDt, or the R_Key of an IETH.
        logic [31:0] immediate;
        logic [31:0] rkey;
        logic [63:0] address;
        logic [31:0] dma_length;
        logic [63:0] swap_or_add;
        logic [63:0] compare;
    } request_t;

    typedef struct packed {
        opcode_e opcode;
        logic [15:0] pkey;
        logic [23:0] dest_qp;
        psn_t psn;
        logic [15:0] payload_length;
        logic [7:0] syndrome;
        logic [23:0] msn;
        logic [63:0] original_value;
    } response_t;

    // Bits 6 and 5 of an AETH's syndrome.
    typedef enum logic [1:0] {
        AETH_ACK = 0,
        AETH_RNR_NAK = 1,
        AETH_RESERVED = 2,
        AETH_NAK = 3
    } aeth_e;

    typedef enum logic [4:0] {
        NAK_SEQUENCE = 0,
        NAK_INVALID_REQUEST = 1,
        NAK_REMOTE_ACCESS = 2,
        NAK_REMOTE_OPERATION = 3
    } nak_e;

    // Whether `psn` lies in the half of the space behind `other`.
    function automatic logic precedes(psn_t psn, psn_t other);
        return psn_t'(psn - other) >= 24'h80_0000;
    endfunction

    function automatic logic pkeys_match(logic [15:0] first, logic [15:0] second);
        return first[14:0] != 0 && first[14:0] == second[14:0] && (first[15] || second[15]);
    endfunction

    function automatic logic [31:0] mtu_bytes(logic [3:0] log_mtu);
        return 32'd1 << log_mtu;
    endfunction

    // An empty message takes one packet.
    function automatic logic [31:0] packets_for(logic [31:0] length, logic [3:0] log_mtu);
        return length == 0 ? 1 : ((length - 1) >> log_mtu) + 1;
    endfunction

    // The payload of the packet that has this much of its message still to go.
    function automatic logic [15:0] payload_of(logic [31:0] remaining, logic [3:0] log_mtu);
        return 16'(remaining < mtu_bytes(log_mtu) ? remaining : mtu_bytes(log_mtu));
    endfunction

    function automatic logic is_too_long(logic [31:0] length);
        return length > 32'h8000_0000;
    endfunction

    // Credit counts and RNR delays follow one series: 0, 1, 2, 3, 4, 6, 8, 12, 16, 24, ...
    function automatic logic [31:0] aeth_series(logic [5:0] code);
        return code < 2 ? 32'(code) : 32'({1'b1, code[0]}) << (code[5:1] - 1);
    endfunction

endpackage
