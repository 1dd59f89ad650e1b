// The C extension.

#include <array>

#include "models/cpu/fields.h"

namespace hcasim::cpu {
namespace {

using enum Operation;

constexpr std::uint32_t kReturnAddress = 1;
constexpr std::uint32_t kStackPointer = 2;

/// A field of three bits names one of x8 to x15.
std::uint32_t popular(std::uint32_t bits, unsigned low) {
    return 8 + field(bits, low + 2, low);
}

std::uint32_t small_immediate(std::uint32_t bits) {
    return sign_extended(field(bits, 12, 12, 5) | field(bits, 6, 2), 6);
}

Instruction expand_quadrant0(std::uint32_t bits) {
    const std::uint32_t offset =
        field(bits, 12, 10, 3) | field(bits, 6, 6, 2) | field(bits, 5, 5, 6);
    const std::uint32_t above_stack = field(bits, 12, 11, 4) | field(bits, 10, 7, 6) |
                                      field(bits, 6, 6, 2) | field(bits, 5, 5, 3);
    switch (field(bits, 15, 13)) {
    case 0:
        return make(above_stack == 0 ? illegal : addi, popular(bits, 2), kStackPointer, 0,
                    above_stack);
    case 2:
        return make(lw, popular(bits, 2), popular(bits, 7), 0, offset);
    case 6:
        return make(sw, 0, popular(bits, 7), popular(bits, 2), offset);
    default:
        return {};
    }
}

Instruction expand_arithmetic(std::uint32_t bits) {
    constexpr std::array kPairs{sub, bitwise_xor, bitwise_or, bitwise_and};
    const std::uint32_t rd = popular(bits, 7);
    const std::uint32_t kind = field(bits, 11, 10);
    if (kind == 2) {
        return make(andi, rd, rd, 0, small_immediate(bits));
    }
    if (field(bits, 12, 12) != 0) {
        return {};
    }
    return kind == 3 ? make(kPairs[field(bits, 6, 5)], rd, rd, popular(bits, 2))
                     : make(kind == 0 ? srli : srai, rd, rd, 0, field(bits, 6, 2));
}

Instruction expand_upper(std::uint32_t bits) {
    const std::uint32_t rd = field(bits, 11, 7);
    if (small_immediate(bits) == 0) {
        return {};
    }
    if (rd != kStackPointer) {
        return make(lui, rd, 0, 0, small_immediate(bits) << 12);
    }
    const std::uint32_t step = field(bits, 12, 12, 9) | field(bits, 6, 6, 4) |
                               field(bits, 5, 5, 6) | field(bits, 4, 3, 7) | field(bits, 2, 2, 5);
    return make(addi, rd, rd, 0, sign_extended(step, 10));
}

Instruction expand_quadrant1(std::uint32_t bits) {
    const std::uint32_t rd = field(bits, 11, 7);
    const std::uint32_t jump =
        sign_extended(field(bits, 12, 12, 11) | field(bits, 11, 11, 4) | field(bits, 10, 9, 8) |
                          field(bits, 8, 8, 10) | field(bits, 7, 7, 6) | field(bits, 6, 6, 7) |
                          field(bits, 5, 3, 1) | field(bits, 2, 2, 5),
                      12);
    const std::uint32_t branch =
        sign_extended(field(bits, 12, 12, 8) | field(bits, 11, 10, 3) | field(bits, 6, 5, 6) |
                          field(bits, 4, 3, 1) | field(bits, 2, 2, 5),
                      9);
    switch (field(bits, 15, 13)) {
    case 0:
        return make(addi, rd, rd, 0, small_immediate(bits));
    case 1:
        return make(jal, kReturnAddress, 0, 0, jump);
    case 2:
        return make(addi, rd, 0, 0, small_immediate(bits));
    case 3:
        return expand_upper(bits);
    case 4:
        return expand_arithmetic(bits);
    case 5:
        return make(jal, 0, 0, 0, jump);
    case 6:
        return make(beq, 0, popular(bits, 7), 0, branch);
    default:
        return make(bne, 0, popular(bits, 7), 0, branch);
    }
}

Instruction expand_move_or_jump(std::uint32_t bits) {
    const std::uint32_t rd = field(bits, 11, 7);
    const std::uint32_t rs2 = field(bits, 6, 2);
    const bool is_second_form = field(bits, 12, 12) != 0;
    if (rs2 != 0) {
        return make(add, rd, is_second_form ? rd : 0, rs2);
    }
    if (rd == 0) {
        return make(is_second_form ? ebreak : illegal, 0, 0, 0);
    }
    return make(jalr, is_second_form ? kReturnAddress : 0, rd, 0);
}

Instruction expand_quadrant2(std::uint32_t bits) {
    const std::uint32_t rd = field(bits, 11, 7);
    switch (field(bits, 15, 13)) {
    case 0:
        return make(field(bits, 12, 12) == 0 ? slli : illegal, rd, rd, 0, field(bits, 6, 2));
    case 2:
        return make(rd == 0 ? illegal : lw, rd, kStackPointer, 0,
                    field(bits, 12, 12, 5) | field(bits, 6, 4, 2) | field(bits, 3, 2, 6));
    case 4:
        return expand_move_or_jump(bits);
    case 6:
        return make(sw, 0, kStackPointer, field(bits, 6, 2),
                    field(bits, 12, 9, 2) | field(bits, 8, 7, 6));
    default:
        return {};
    }
}

}  // namespace

Instruction expand(std::uint32_t compressed) {
    switch (field(compressed, 1, 0)) {
    case 0:
        return expand_quadrant0(compressed);
    case 1:
        return expand_quadrant1(compressed);
    default:
        return expand_quadrant2(compressed);
    }
}

}  // namespace hcasim::cpu
