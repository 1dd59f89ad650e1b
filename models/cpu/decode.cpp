#include <array>

#include "models/cpu/fields.h"

namespace hcasim::cpu {
namespace {

using enum Operation;
/// By funct3.
using Row = std::array<Operation, 8>;

constexpr Row kBranches{beq, bne, illegal, illegal, blt, bge, bltu, bgeu};
constexpr Row kLoads{lb, lh, lw, illegal, lbu, lhu, illegal, illegal};
constexpr Row kStores{sb, sh, sw};
constexpr Row kImmediates{addi, slli, slti, sltiu, xori, srli, ori, andi};
constexpr Row kRegisters{add, sll, slt, sltu, bitwise_xor, srl, bitwise_or, bitwise_and};
constexpr Row kAlternates{sub, illegal, illegal, illegal, illegal, sra};
constexpr Row kProducts{mul, mulh, mulhsu, mulhu, Operation::div, divu, rem, remu};
constexpr Row kCsrs{illegal, csrrw, csrrs, csrrc, illegal, csrrwi, csrrsi, csrrci};

Operation with_immediate(std::uint32_t funct3, std::uint32_t funct7) {
    const Operation operation = kImmediates[funct3];
    if ((operation != slli && operation != srli) || funct7 == 0) {
        return operation;
    }
    return operation == srli && funct7 == 0x20 ? srai : illegal;
}

Operation with_registers(std::uint32_t funct3, std::uint32_t funct7) {
    switch (funct7) {
    case 0x00:
        return kRegisters[funct3];
    case 0x01:
        return kProducts[funct3];
    case 0x20:
        return kAlternates[funct3];
    default:
        return illegal;
    }
}

Operation of_system(std::uint32_t bits) {
    switch (bits) {
    case 0x00000073:
        return ecall;
    case 0x00100073:
        return ebreak;
    case 0x30200073:
        return mret;
    case 0x10500073:
        return wfi;
    default:
        return kCsrs[field(bits, 14, 12)];
    }
}

Instruction decode_whole(std::uint32_t bits) {
    const std::uint32_t rd = field(bits, 11, 7);
    const std::uint32_t funct3 = field(bits, 14, 12);
    const std::uint32_t rs1 = field(bits, 19, 15);
    const std::uint32_t rs2 = field(bits, 24, 20);
    const std::uint32_t funct7 = field(bits, 31, 25);
    const std::uint32_t i_type = sign_extended(field(bits, 31, 20), 12);
    const std::uint32_t s_type = sign_extended(funct7 << 5 | rd, 12);
    const std::uint32_t b_type = sign_extended(field(bits, 31, 31, 12) | field(bits, 7, 7, 11) |
                                                   field(bits, 30, 25, 5) | field(bits, 11, 8, 1),
                                               13);
    const std::uint32_t j_type = sign_extended(field(bits, 31, 31, 20) | field(bits, 19, 12, 12) |
                                                   field(bits, 20, 20, 11) | field(bits, 30, 21, 1),
                                               21);
    switch (field(bits, 6, 0)) {
    case 0x37:
        return make(lui, rd, 0, 0, field(bits, 31, 12, 12));
    case 0x17:
        return make(auipc, rd, 0, 0, field(bits, 31, 12, 12));
    case 0x6F:
        return make(jal, rd, 0, 0, j_type);
    case 0x67:
        return make(funct3 == 0 ? jalr : illegal, rd, rs1, 0, i_type);
    case 0x63:
        return make(kBranches[funct3], 0, rs1, rs2, b_type);
    case 0x03:
        return make(kLoads[funct3], rd, rs1, 0, i_type);
    case 0x23:
        return make(kStores[funct3], 0, rs1, rs2, s_type);
    case 0x13:
        return make(with_immediate(funct3, funct7), rd, rs1, 0, i_type);
    case 0x33:
        return make(with_registers(funct3, funct7), rd, rs1, rs2);
    case 0x0F:
        // With no cache and no store buffer, FENCE and FENCE.I have nothing to do.
        return make(funct3 <= 1 ? fence : illegal, 0, 0, 0);
    case 0x73:
        return make(of_system(bits), rd, rs1, 0, field(bits, 31, 20));
    default:
        return {};
    }
}

}  // namespace

Instruction decode(std::uint32_t bits) {
    const std::uint32_t own = is_compressed(bits) ? bits & 0xFFFF : bits;
    Instruction instruction = is_compressed(bits) ? expand(own) : decode_whole(own);
    instruction.length = is_compressed(bits) ? 2 : 4;
    if (instruction.operation == illegal) {
        instruction.immediate = own;
    }
    return instruction;
}

}  // namespace hcasim::cpu
