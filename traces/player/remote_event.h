#pragma once

#include "traces/player/critical_path.h"

namespace hcasim::traces {

/// In a parallel run: what a rank does that other processes must know, outside the fabric.
struct RemoteEvent {
    enum class Kind : std::uint8_t { send, match, collective_start, collective_end, trigger };

    static constexpr std::uint32_t kEveryHost = ~0U;

    Kind kind = Kind::send;
    /// Whose process it is for.
    std::uint32_t host = kEveryHost;
    std::uint32_t job = 0;
    /// The sender of a message, or else the rank that the event comes from.
    std::uint32_t rank = 0;
    std::uint32_t receiver = 0;
    /// A tag, an operation or a trigger.
    std::uint32_t index = 0;
    Time time;
    Path path;
};

}  // namespace hcasim::traces
