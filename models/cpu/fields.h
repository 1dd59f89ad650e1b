#pragma once

#include "models/cpu/instruction.h"

namespace hcasim::cpu {

/// Bits `high` down to `low`, moved to start at `to`.
constexpr std::uint32_t field(std::uint32_t bits, unsigned high, unsigned low, unsigned to = 0) {
    return (bits >> low & ((1U << (high - low + 1)) - 1)) << to;
}

constexpr std::uint32_t sign_extended(std::uint32_t value, unsigned width) {
    return static_cast<std::uint32_t>(static_cast<std::int32_t>(value << (32 - width)) >>
                                      (32 - width));
}

constexpr Instruction make(Operation operation, std::uint32_t rd, std::uint32_t rs1,
                           std::uint32_t rs2, std::uint32_t immediate = 0) {
    return {operation, rd == 0 ? kDiscard : static_cast<std::uint8_t>(rd),
            static_cast<std::uint8_t>(rs1), static_cast<std::uint8_t>(rs2), immediate};
}

Instruction expand(std::uint32_t compressed);

}  // namespace hcasim::cpu
