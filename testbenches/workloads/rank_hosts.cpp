#include "testbenches/workloads/rank_hosts.h"

#include <fmt/format.h>

#include "models/base/text.h"
#include "traces/options/placement.h"

namespace hcasim::bench {
namespace {

/// Flows name nodes, and an HPCC topology numbers its switches among them.
void rename_nodes(traces::Graph& graph, const fabric::Topology& topology) {
    std::map<std::string, std::uint32_t> numbers;
    for (std::uint32_t host = 0; host < topology.adapter_count(); ++host) {
        numbers[topology.hosts[host].name] = host;
    }
    graph.ranks = 1;
    for (traces::Flow& flow : graph.flows) {
        for (std::uint32_t* node : {&flow.source, &flow.destination}) {
            const auto host = numbers.find(fmt::format("node{}", *node));
            if (host == numbers.end()) {
                throw InputError(fmt::format("{}:{}: node {} is no host of {}", graph.origin,
                                             flow.line, *node, printable(topology.spec)));
            }
            *node = host->second;
            graph.ranks = std::max(graph.ranks, *node + 1);
        }
    }
    graph.programs.clear();
    graph.program_flows();
    graph.notes.emplace_back(
        "the flows name the topology's nodes, and the results its hosts, from 0");
}

std::uint32_t ranks_of(const std::vector<traces::Graph>& jobs) {
    std::uint64_t ranks = 0;
    for (const traces::Graph& job : jobs) {
        ranks += job.ranks;
    }
    if (ranks > traces::kMaxRanks) {
        throw InputError(
            fmt::format("the jobs have {} ranks, and the most is {}", ranks, traces::kMaxRanks));
    }
    return static_cast<std::uint32_t>(ranks);
}

}  // namespace

std::vector<std::uint32_t> hosts_of_ranks(std::vector<traces::Graph>& jobs, const Config& config) {
    const std::string& policy = config.jobs.placement;
    const bool has_topology = !config.fabric.topology.empty();
    traces::HostLayout layout{.per_server = config.server.gpus};
    const bool uses_layout = !policy.empty() && !traces::names_a_file(policy);
    if (uses_layout ||
        (has_topology && std::ranges::any_of(jobs, &traces::Graph::ranks_are_nodes))) {
        const auto needed = static_cast<std::uint32_t>(round_up(ranks_of(jobs), layout.per_server));
        Config settled = config.for_run(config.nets.front());
        settled.settle_topology(needed);
        const fabric::Plan plan = settled.plan();
        for (traces::Graph& job : jobs) {
            if (job.ranks_are_nodes &&
                (plan.topology.format == "hpcc" || plan.topology.format == "simai")) {
                rename_nodes(job, plan.topology);
            }
        }
        // A topology that is made to fit has no hosts to spare.
        const std::uint32_t offered =
            has_topology && !config.islands.is_mixed ? plan.topology.adapter_count() : needed;
        for (std::uint32_t host = 0; host < offered; ++host) {
            const bool is_cabled = host < settled.own_hosts(offered) &&
                                   host < plan.topology.adapter_count() &&
                                   plan.cable_of_host(host) != fabric::kNone;
            layout.switches.push_back(is_cabled ? plan.peer_of_host(host).node : fabric::kNone);
        }
    }
    return traces::place_ranks(ranks_of(jobs), policy, layout, config.seed);
}

}  // namespace hcasim::bench
