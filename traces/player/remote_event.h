#pragma once

#include "traces/player/critical_path.h"

namespace hcasim::traces {

/// In a parallel run, something that a trace's rank does outside the fabric, and that other
/// partitions must know of.
struct RemoteEvent {
    enum class Kind : std::uint8_t { send, match, collective_start, collective_end, trigger };

    static constexpr std::uint32_t kEveryHost = ~0U;

    Kind kind = Kind::send;
    /// The event goes to this host's partition, or with kEveryHost to all partitions.
    std::uint32_t host = kEveryHost;
    std::uint32_t job = 0;
    /// The sender of a message, or else the rank that the event comes from.
    std::uint32_t rank = 0;
    std::uint32_t receiver = 0;
    /// By kind: a message's tag, a collective's index in the rank's program, or a trigger's index.
    std::uint32_t index = 0;
    Time time;
    Path path;
};

}  // namespace hcasim::traces
