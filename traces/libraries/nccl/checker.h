#pragma once

#include "traces/libraries/nccl/plan.h"
#include "traces/libraries/pattern.h"

namespace hcasim::traces::nccl {

/// One member's buffers for --payload. It makes the input, and compares the output with what the
/// collective defines as each piece of it is written, so that neither has to be stored.
class Checker {
public:
    /// `seed` must be the same in all members.
    Checker(const Plan& plan, std::uint32_t rank, std::uint64_t seed);

    /// The offset in the buffer of one of an extent's parts.
    std::uint64_t offset_of(const Extent& extent, std::uint32_t part) const {
        return (extent.offset + part * extent.stride) % std::max<std::uint64_t>(m_buffer_bytes, 1);
    }

    void read_input(std::uint64_t offset, std::span<std::byte> bytes) const;
    /// `peer` is the rank that the bytes came from, which only an exchange needs.
    void write_output(std::uint64_t offset, std::span<const std::byte> bytes, std::uint32_t peer);

    /// Whether all of the output has been written, once, with the right bytes.
    bool is_right() const;
    std::uint64_t bytes_written() const { return m_written; }

private:
    Pattern expected_at(std::uint64_t offset, std::uint32_t peer) const;
    void count(std::uint64_t offset, std::uint64_t bytes, std::uint32_t peer, int sign);

    Plan m_plan;
    std::uint32_t m_rank;
    std::uint64_t m_seed;
    std::uint64_t m_buffer_bytes;
    Pattern m_sum;
    /// A hash of the ends of all that is due, less those of all that was written. Pieces that
    /// cover what is due exactly bring it to zero.
    std::uint64_t m_uncovered = 0;
    std::uint64_t m_written = 0;
    bool m_has_wrong_bytes = false;
};

}  // namespace hcasim::traces::nccl
