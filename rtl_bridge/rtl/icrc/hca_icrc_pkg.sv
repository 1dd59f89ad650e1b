// The pins of an ICRC block. A command is one packet, in beats, and has one result.
package hca_icrc_pkg;

    typedef enum logic [1:0] {
        INFINIBAND,
        ROCE_V2,
        ROCE_V1
    } network_e;

    // A packet starts with its LRH or, on Ethernet, with its GRH or IP header. Its first byte is in
    // the lowest bits of `data`.
    typedef struct packed {
        network_e network;
        logic last;
        // 64, or on the last beat from 1 to 64. The bytes past them may hold anything.
        logic [6:0] bytes;
        logic [63:0][7:0] data;
    } cmd_t;

    typedef struct packed {
        // Of all the bytes, as a sender appends it: the lowest byte first.
        logic [31:0] icrc;
        // For a receiver: the last four bytes were the ICRC of those before them.
        logic intact;
    } res_t;

endpackage
