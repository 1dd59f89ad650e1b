#pragma once

#include "traces/player/network/links.h"

namespace hcasim::traces {

/// A graph whose ranks have their hosts, and all that follows from that before a run.
struct Job : Pinned {
    /// `hosts` and `rank_slowness` are by rank, and `rate` is a link's. Throws InputError.
    Job(Graph own_graph, std::vector<std::uint32_t> hosts, std::vector<double> rank_slowness,
        const PlayerOptions& options, std::uint32_t per_server, Rate rate);

    const Graph graph;
    /// How many times as long as stated each rank computes.
    const std::vector<double> slowness;
    Whereabouts whereabouts;
    Scheduler scheduler;
    std::vector<RankConnections> connections;
    /// Among those of its run.
    std::uint32_t number = 0;
    /// Null unless someone wants them.
    SpanLog* spans = nullptr;
};

}  // namespace hcasim::traces
