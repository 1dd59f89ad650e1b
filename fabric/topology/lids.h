#pragma once

#include "fabric/topology/topology.h"

namespace hcasim::fabric {

/// What a directed-route SMP can address: the hops of its path, and a switch's ports.
constexpr std::uint32_t kMostDirectedHops = 63;
constexpr std::uint32_t kMostManagedPorts = 254;

constexpr std::uint32_t kLastUnicastLid = 0xBFFF;

// The hosts have the first LIDs, in their order, and the switches follow.

constexpr std::uint32_t lid_of_host(std::uint32_t host) {
    return host + 1;
}

inline std::uint32_t lid_of_switch(const Topology& topology, std::uint32_t node) {
    return topology.host_count() + node + 1;
}

inline std::uint32_t lid_of(const Topology& topology, CableEnd node) {
    return node.is_host() ? lid_of_host(node.node) : lid_of_switch(topology, node.node);
}

inline std::uint32_t lids_needed(const Topology& topology) {
    return topology.host_count() + topology.switch_count();
}

}  // namespace hcasim::fabric
