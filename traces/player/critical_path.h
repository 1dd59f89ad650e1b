#pragma once

#include <array>
#include <cstdint>
#include <tuple>

#include "traces/graph/graph.h"

namespace hcasim::traces {

/// A summary of the critical path to some instant: the chain of operations that it waited for. It
/// travels forward with the work, so finding it needs no record of the run.
struct Path {
    struct Step {
        std::uint32_t rank = 0;
        std::uint32_t operation = 0;
        Time start;
        Time duration;
    };

    /// Extends the path through an operation that ends at `until`.
    void extend(Kind kind, std::uint32_t rank, std::uint32_t operation, Time until);

    /// Extends the path by a wait for the CPU core, which counts as the last kind of communication.
    void stretch(Time until);

    /// Whether this path ends later. Ties are broken too, so the order of joins does not matter.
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
    /// The path's longest steps, the longest first. Unused entries have no duration.
    std::array<Step, 5> longest{};
};

}  // namespace hcasim::traces
