module counter (
    input  logic       clk,
    output logic [7:0] count
);
  initial count = 0;
  always_ff @(posedge clk) count <= count + 1;
endmodule
