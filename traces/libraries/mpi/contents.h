#pragma once

#include <span>

#include "traces/libraries/mpi/schedule.h"

namespace hcasim::traces {

/// A member's real buffer for one piece of a collective, so that --payload can check the result.
/// Reducing adds bytes modulo 256, so any size divides into elements. Each input is a weighted sum
/// of two random sequences, which makes the right result as cheap to work out as one input.
class Contents {
public:
    struct Weights {
        std::uint8_t first = 0;
        std::uint8_t second = 0;
    };

    static Weights total_of(const Communicator& members);

    /// Fills the buffer with this rank's input. `seed` must be the same in all members.
    Contents(const Piece& piece, std::uint32_t rank, std::uint64_t seed);

    std::span<const std::byte> bytes_of(const Piece& piece, Blocks blocks) const;
    void take(const Piece& piece, const Transfer& transfer, std::span<const std::byte> bytes);
    /// Whether this member now has what the collective defines for it.
    bool is_right(const CollectiveSchedule& schedule, const Piece& piece, Weights total) const;

private:
    static Weights weights_of(std::uint32_t rank);
    void fill(Weights weights, std::uint64_t offset, std::span<std::byte> bytes) const;
    bool holds(Weights weights, std::uint64_t offset, std::span<const std::byte> bytes) const;

    std::uint32_t m_rank;
    std::uint64_t m_seed;
    std::vector<std::byte> m_buffer;
    /// How many `keep` transfers, whose data is a result by itself, have brought the right bytes.
    std::uint32_t m_kept_right = 0;
};

}  // namespace hcasim::traces
