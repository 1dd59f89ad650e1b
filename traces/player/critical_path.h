#pragma once

#include <array>
#include <cstdint>
#include <tuple>

#include "traces/graph/graph.h"

namespace hcasim::traces {

/// The chain of operations that made an instant no earlier, in sum. It travels forward with the
/// work, so finding it needs no record of the run.
struct Path {
    struct Step {
        std::uint32_t rank = 0;
        std::uint32_t operation = 0;
        Time start;
        Time duration;
    };

    /// The chain goes on through an operation, which ends at `until`.
    void extend(Kind kind, std::uint32_t rank, std::uint32_t operation, Time until);

    /// A wait for the core counts with the communication that came last.
    void stretch(Time until);

    /// Paths that end together are in order too, so the order of joins makes no difference.
    bool is_after(const Path& other) const {
        if (end != other.end || last_rank != other.last_rank) {
            return end != other.end ? end > other.end : last_rank < other.last_rank;
        }
        return std::tie(compute, messages) > std::tie(other.compute, other.messages);
    }

    void join(const Path& other) {
        if (other.is_after(*this)) {
            *this = other;
        }
    }

    Time end;
    Time compute;
    Time messages;
    Time collectives;
    bool last_was_collective = false;
    std::uint32_t last_rank = 0;
    /// The longest first. Unused ones have no duration.
    std::array<Step, 5> longest{};
};

}  // namespace hcasim::traces
