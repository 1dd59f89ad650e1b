#pragma once

#include "fabric/plan/plan.h"

namespace hcasim::fabric {

/// The quickest path to a host or switch, with empty queues.
struct Reach {
    /// The latency of a packet's first bit, or Time::never() if there is no path.
    Time one_way = Time::never();
    Rate slowest = Rate::gbps(9600);
};

/// The quickest path from host `source` to each host, followed by that to each switch.
std::vector<Reach> reach_from(const Plan& plan, std::uint32_t source);

struct RoundTrip {
    std::uint32_t first_host = 0;
    std::uint32_t second_host = 0;
    /// From a full packet's first bit leaving one port until its ACK is back, with no queues.
    Time time;
};

/// The round trip between the two of the first `hosts` hosts that are farthest apart. Where the
/// fabric is not a tree, it may underestimate.
RoundTrip longest_round_trip(const Plan& plan, std::uint32_t hosts);

}  // namespace hcasim::fabric
