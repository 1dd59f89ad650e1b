#pragma once

#include "fabric/plan/plan.h"

namespace hcasim::fabric {

/// The quickest path to a host, with no queues.
struct Reach {
    /// For a packet's first bit. Never, if there is no path.
    Time one_way = Time::never();
    Rate slowest = Rate::gbps(9600);
};

/// By host, and then by switch.
std::vector<Reach> reach_from(const Plan& plan, std::uint32_t source);

struct RoundTrip {
    std::uint32_t first_host = 0;
    std::uint32_t second_host = 0;
    /// From a full packet's first bit leaving one port until its ACK is back, with no queues.
    Time time;
};

/// Between the two of the first so many hosts that are farthest apart, by their quickest path.
/// Where the fabric is no tree, it may find two that are less far apart.
RoundTrip longest_round_trip(const Plan& plan, std::uint32_t hosts);

}  // namespace hcasim::fabric
