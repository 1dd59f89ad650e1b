// Shows one queue of the C++ model in the waves, beside the RTL. It has no logic.
module hca_queue_probe (
    // verilator lint_off UNUSEDSIGNAL
    input logic [31:0] occupancy,
    input enum logic [1:0] {
      IDLE,
      BUSY,
      STALLED
    } state,
    input logic full
    // verilator lint_on UNUSEDSIGNAL
);
endmodule
