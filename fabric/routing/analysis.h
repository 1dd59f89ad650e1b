#pragma once

#include <map>

#include "fabric/routing/routes.h"

namespace hcasim::fabric {

/// What the forwarding tables do with each ordered pair of hosts.
struct PathSummary {
    std::map<std::uint32_t, std::uint64_t> pairs_by_switches_crossed;
    std::uint64_t undelivered_pairs = 0;
    /// The first of those: source and destination.
    std::optional<std::pair<std::uint32_t, std::uint32_t>> example;
    // Of the paths on each direction of each cable between switches.
    std::uint64_t most_load = 0;
    double mean_load = 0;
    double load_deviation = 0;
};

PathSummary summarise_paths(const Graph& graph, const Routes& routes);

/// A switch's output, and the half of the VLs that is used there.
struct Channel {
    CableEnd port;
    bool upper = false;
};

/// Channels of which each can wait for buffers that the next must free, and the last for the
/// first's. Empty if there are none. If the routes have groups, any port of a group counts.
std::vector<Channel> find_credit_loop(const Graph& graph, const Routes& routes);

}  // namespace hcasim::fabric
