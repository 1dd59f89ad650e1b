#include "traces/patterns.h"

#include <cmath>
#include <numeric>

#include "models/base/error.h"
#include "models/base/random.h"
#include "traces/graph/builder.h"

namespace hcasim::traces {
namespace {

Graph graph_of_flows(std::uint32_t hosts, std::vector<Flow> flows) {
    Graph graph{.ranks = hosts, .flows = std::move(flows)};
    graph.program_flows();
    return graph;
}

void require_two(std::uint32_t hosts) {
    if (hosts < 2) {
        throw InputError("a traffic pattern needs at least 2 hosts");
    }
}

/// A shuffle that leaves nothing in its place. A third of all shuffles are such.
std::vector<std::uint32_t> derangement(std::uint32_t count, Random& random) {
    std::vector<std::uint32_t> order(count);
    bool any_in_place = true;
    while (any_in_place) {
        std::iota(order.begin(), order.end(), 0);
        any_in_place = false;
        for (std::uint32_t index = count; index-- > 0 && !any_in_place;) {
            std::swap(order[index], order[random.below(index + 1)]);
            any_in_place = order[index] == index;
        }
    }
    return order;
}

}  // namespace

Graph permutation(std::uint32_t hosts, Bytes size, std::uint64_t seed) {
    require_two(hosts);
    Random random(seed, Stream::traffic);
    const std::vector<std::uint32_t> destinations = derangement(hosts, random);
    std::vector<Flow> flows;
    for (std::uint32_t host = 0; host < hosts; ++host) {
        flows.push_back({host, destinations[host], size.count()});
    }
    return graph_of_flows(hosts, std::move(flows));
}

Graph incast(std::uint32_t hosts, Bytes size) {
    require_two(hosts);
    std::vector<Flow> flows;
    for (std::uint32_t host = 1; host < hosts; ++host) {
        flows.push_back({host, 0, size.count()});
    }
    return graph_of_flows(hosts, std::move(flows));
}

Graph poisson(std::uint32_t hosts, const SizeDistribution& sizes, std::uint32_t flows,
              Time mean_gap, std::uint64_t seed) {
    require_two(hosts);
    if (std::uint64_t{hosts} * flows > kMaxGeneratedOperations) {
        throw InputError("more than " + with_commas(kMaxGeneratedOperations) + " flows in all");
    }
    std::vector<Flow> all;
    for (std::uint32_t host = 0; host < hosts; ++host) {
        Random random(seed, Stream::traffic, host);
        double start_ps = 0;
        for (std::uint32_t flow = 0; flow < flows; ++flow) {
            start_ps -= std::log1p(-random.uniform()) * static_cast<double>(mean_gap.in_ps());
            if (start_ps > static_cast<double>(kMaxTraceTime.in_ps())) {
                throw InputError("at this load the flows would start over more than 30 days");
            }
            const std::uint32_t destination = (host + 1 + random.below(hosts - 1)) % hosts;
            const std::uint64_t bytes = sizes.at(sizes.varies() ? random.uniform() : 1);
            all.push_back({host, destination, bytes, Time::ps(std::llround(start_ps))});
        }
    }
    return graph_of_flows(hosts, std::move(all));
}

Graph repeated_collective(Collective collective, std::uint32_t ranks, Bytes size,
                          std::uint32_t iterations) {
    if (std::uint64_t{ranks} * iterations > kMaxGeneratedOperations) {
        throw InputError("more than " + with_commas(kMaxGeneratedOperations) +
                         " collectives over all ranks");
    }
    GraphBuilder builder("");
    builder.graph.ranks = ranks;
    ProgramBuilder program("");
    for (std::uint32_t iteration = 0; iteration < iterations; ++iteration) {
        program.then({.kind = Kind::collective,
                      .collective = collective,
                      .group = builder.all_ranks(),
                      .bytes = size.count()});
    }
    builder.graph.programs.push_back(program.finish());
    return builder.finish(true);
}

}  // namespace hcasim::traces
