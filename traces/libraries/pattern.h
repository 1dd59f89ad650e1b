#pragma once

#include <cstddef>
#include <span>

#include "traces/libraries/communicator.h"

namespace hcasim::traces {

/// The bytes that --payload gives a rank's input to a collective, or the sum of several inputs.
/// Reducing adds bytes modulo 256, so any size divides into elements. Each input is a weighted sum
/// of two random sequences, which makes the right result as cheap to work out as one input.
class Pattern {
public:
    static Pattern of(std::uint32_t rank);
    static Pattern sum_of(const Communicator& members);

    /// `seed` tells one collective from another, and `offset` is the first byte's in the buffer.
    void fill(std::uint64_t seed, std::uint64_t offset, std::span<std::byte> bytes) const;
    bool matches(std::uint64_t seed, std::uint64_t offset, std::span<const std::byte> bytes) const;

private:
    std::uint8_t m_first = 0;
    std::uint8_t m_second = 0;
};

}  // namespace hcasim::traces
