// SHARP's aggregation manager. It works before a run, in no simulated time.
#pragma once

#include "fabric/network/network.h"

namespace hcasim::fabric {

/// Hosts whose messages the switches add up.
struct AggregationGroup {
    struct Member {
        std::uint32_t host = 0;
        std::uint32_t qp = 0;
    };

    std::vector<Member> members;
    // The manager fills these in: the QP that the members send to, at kAggregationAddress, and how
    // many bytes each may have under way.
    std::uint32_t qp = 0;
    std::uint64_t quota = 0;
};

/// Gives each group a tree of aggregation nodes that is as shallow as can be, spreads the trees
/// over the cables, and divides the nodes' memory among them. Throws InputError.
void build_aggregation_trees(Network& network, std::span<AggregationGroup> groups);

}  // namespace hcasim::fabric
