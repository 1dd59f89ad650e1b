#pragma once

#include "traces/player/network/links.h"

namespace hcasim::traces {

/// A graph whose ranks are placed on hosts, and all that follows from that before a run.
struct Job : Pinned {
    /// `hosts` and `rank_slowness` are by rank, and `rate` is a link's. Throws InputError.
    Job(Graph own_graph, std::vector<std::uint32_t> hosts, std::vector<double> rank_slowness,
        const PlayerOptions& options, std::uint32_t per_server, Rate rate);

    const Graph graph;
    /// The factor on each rank's compute times.
    const std::vector<double> slowness;
    Whereabouts whereabouts;
    Scheduler scheduler;
    std::vector<RankConnections> connections;
    /// The job's index among the jobs of its run.
    std::uint32_t number = 0;
    /// Where the job logs its spans. Null unless the run is being recorded.
    SpanLog* spans = nullptr;
};

}  // namespace hcasim::traces
