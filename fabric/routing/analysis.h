#pragma once

#include <map>

#include "fabric/routing/routes.h"

namespace hcasim::fabric {

/// What the forwarding tables do with each ordered pair of hosts.
struct PathSummary {
    std::map<std::uint32_t, std::uint64_t> pairs_by_switches_crossed;
    std::uint64_t undelivered_pairs = 0;
    /// The source and destination of the first undelivered pair that was found.
    std::optional<std::pair<std::uint32_t, std::uint32_t>> example;
    // Load is the number of paths on one direction of a cable between switches.
    std::uint64_t most_load = 0;
    double mean_load = 0;
    double load_deviation = 0;
};

PathSummary summarise_paths(const Graph& graph, const Routes& routes);

/// A vertex of the channel dependency graph: a switch's output port, and which of the first two
/// layers of VLs is used there.
struct Channel {
    CableEnd port;
    bool upper = false;
};

/// Finds a cycle of channels, each of which can wait for buffers that the next must free. Empty if
/// there is none. If the routes have groups of ports, any port of a group counts.
std::vector<Channel> find_credit_loop(const Graph& graph, const Routes& routes);

}  // namespace hcasim::fabric
