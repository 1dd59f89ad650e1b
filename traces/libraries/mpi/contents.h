#pragma once

#include <span>

#include "traces/libraries/mpi/schedule.h"
#include "traces/libraries/pattern.h"

namespace hcasim::traces {

/// A member's real buffer for one piece of a collective, so that --payload can check the result.
class Contents {
public:
    /// Fills the buffer with this rank's input. `seed` must be the same in all members.
    Contents(const Piece& piece, std::uint32_t rank, std::uint64_t seed);

    std::span<const std::byte> bytes_of(const Piece& piece, Blocks blocks) const;
    void take(const Piece& piece, const Transfer& transfer, std::span<const std::byte> bytes);
    /// Whether this member now has what the collective defines for it.
    bool is_right(const CollectiveSchedule& schedule, const Piece& piece, Pattern total) const;

private:
    std::uint32_t m_rank;
    std::uint64_t m_seed;
    std::vector<std::byte> m_buffer;
    /// How many `keep` transfers, whose data is a result by itself, have brought the right bytes.
    std::uint32_t m_kept_right = 0;
};

}  // namespace hcasim::traces
