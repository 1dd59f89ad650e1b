#pragma once

#include <cstdint>

namespace hcasim::cpu {

/// RV32IM, Zicsr and machine mode. A compressed instruction becomes the one that it stands for.
enum class Operation : std::uint8_t {
    illegal,
    lui,
    auipc,
    jal,
    jalr,
    beq,
    bne,
    blt,
    bge,
    bltu,
    bgeu,
    lb,
    lh,
    lw,
    lbu,
    lhu,
    sb,
    sh,
    sw,
    addi,
    slti,
    sltiu,
    xori,
    ori,
    andi,
    slli,
    srli,
    srai,
    add,
    sub,
    sll,
    slt,
    sltu,
    bitwise_xor,
    srl,
    sra,
    bitwise_or,
    bitwise_and,
    mul,
    mulh,
    mulhsu,
    mulhu,
    div,
    divu,
    rem,
    remu,
    fence,
    ecall,
    ebreak,
    mret,
    wfi,
    csrrw,
    csrrs,
    csrrc,
    csrrwi,
    csrrsi,
    csrrci,
};

/// Where results for x0 go, so that no instruction has to check for it.
constexpr std::uint8_t kDiscard = 32;

struct Instruction {
    Operation operation = Operation::illegal;
    std::uint8_t rd = kDiscard;
    std::uint8_t rs1 = 0;
    std::uint8_t rs2 = 0;
    /// The immediate operand, or a CSR's number, or an illegal instruction's bits.
    std::uint32_t immediate = 0;
    std::uint8_t length = 4;
    std::uint8_t cycles = 1;
};

constexpr bool is_compressed(std::uint32_t bits) {
    return (bits & 3) != 3;
}

/// Decodes one instruction. The high 16 bits are ignored if the low 16 are a compressed one.
Instruction decode(std::uint32_t bits);

}  // namespace hcasim::cpu
