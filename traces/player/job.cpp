#include "traces/player/job.h"

#include <fmt/format.h>

namespace hcasim::traces {
namespace {

std::vector<std::uint32_t> servers_of(const Whereabouts& whereabouts) {
    std::vector<std::uint32_t> servers;
    if (whereabouts.per_server > 1) {
        for (const std::uint32_t host : whereabouts.hosts) {
            servers.push_back(host / whereabouts.per_server);
        }
    }
    return servers;
}

void check_compute(const Graph& graph, std::uint32_t rank, double slowness) {
    double total_ns = 0;
    for (const Operation& operation : graph.program_of(rank).operations()) {
        total_ns += operation.duration.in_ns() * slowness;
    }
    if (total_ns > kMaxTraceTime.in_ns()) {
        throw InputError(
            fmt::format("{}: at {} times as long, rank {} computes for more than 30 days",
                        graph.origin, slowness, rank));
    }
}

}  // namespace

Job::Job(Graph own_graph, std::vector<std::uint32_t> hosts, std::vector<double> rank_slowness,
         const PlayerOptions& options, std::uint32_t per_server, Rate rate)
    : graph(std::move(own_graph)),
      slowness(std::move(rank_slowness)),
      whereabouts{std::move(hosts), per_server},
      scheduler(graph, servers_of(whereabouts), options.collectives, rate),
      connections(plan_connections(graph, options, scheduler, whereabouts)) {
    whereabouts.links.resize(graph.ranks);
    for (std::uint32_t rank = 0; rank < graph.ranks; ++rank) {
        whereabouts.ranks_by_host[whereabouts.hosts[rank]] = rank;
        if (slowness[rank] > 1) {
            check_compute(graph, rank, slowness[rank]);
        }
    }
}

}  // namespace hcasim::traces
