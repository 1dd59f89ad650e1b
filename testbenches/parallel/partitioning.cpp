#include "testbenches/parallel/partitioning.h"

#include <boost/pending/disjoint_sets.hpp>

namespace hcasim::bench {
namespace {

using fabric::kNone;

/// Hosts stay with their leaf, and with the other hosts of their server and PCIe switch. Each such
/// set goes whole to one partition, in order.
void divide_hosts(const Config& config, const fabric::Plan& plan, std::uint32_t processes,
                  Partitioning& partitioning) {
    const std::size_t hosts = partitioning.hosts.size();
    boost::disjoint_sets_with_storage<> sets(hosts + partitioning.switches.size());
    for (std::uint32_t number = 0; number < hosts; ++number) {
        const std::size_t host = number;
        for (const std::uint32_t port : plan.topology.ports_of(number)) {
            const fabric::CableEnd peer = plan.peer_of_host(port);
            const std::size_t neighbour = plan.topology.adapter_of(peer.node);
            sets.union_set(host,
                           peer.is_switch() ? hosts + peer.node : std::min(neighbour, hosts - 1));
        }
        sets.union_set(host, host - host % config.server.gpus);
        sets.union_set(host, host - host % std::max(config.pcie_switch.adapters, 1U));
    }
    std::map<std::size_t, std::size_t> sizes;
    for (std::size_t host = 0; host < hosts; ++host) {
        ++sizes[sets.find_set(host)];
    }
    std::map<std::size_t, std::uint32_t> owners;
    std::size_t placed = 0;
    for (std::size_t host = 0; host < hosts; ++host) {
        const std::size_t set = sets.find_set(host);
        if (owners.emplace(set, placed * processes / hosts).second) {
            placed += sizes[set];
        }
        partitioning.hosts[host] = owners[set];
    }
    for (std::size_t node = 0; node < partitioning.switches.size(); ++node) {
        const auto owner = owners.find(sets.find_set(hosts + node));
        partitioning.switches[node] = owner == owners.end() ? kNone : owner->second;
    }
}

/// Tier by tier, a switch joins the switches below it if they are all in one partition. The rest
/// are dealt out in turn.
void divide_switches(const fabric::Plan& plan, std::uint32_t processes,
                     std::vector<std::uint32_t>& owners) {
    std::uint32_t dealt = 0;
    for (std::vector<std::uint32_t> below; below != owners;) {
        below = owners;
        for (std::uint32_t node = 0; node < owners.size(); ++node) {
            std::set<std::uint32_t> near;
            for (const std::uint32_t cable : plan.cables_of(node)) {
                if (cable != kNone && plan.topology.cables[cable].joins_switches()) {
                    near.insert(below[plan.topology.cables[cable].far_from(node).node]);
                }
            }
            near.erase(kNone);
            if (owners[node] == kNone && !near.empty()) {
                owners[node] = near.size() == 1 ? *near.begin() : dealt++ % processes;
            }
        }
    }
    std::ranges::replace(owners, kNone, 0);
}

}  // namespace

Partitioning::Partitioning(const Config& config, std::uint32_t host_count, std::uint32_t processes,
                           std::uint32_t own_process)
    : own(own_process), hosts(host_count), lookahead(config.trigger_delay()) {
    const fabric::Plan plan = config.plan();
    switches.resize(plan.topology.switch_count());
    divide_hosts(config, plan, processes, *this);
    divide_switches(plan, processes, switches);
    for (std::uint32_t index = 0; index < plan.topology.cables.size(); ++index) {
        const fabric::Cable& cable = plan.topology.cables[index];
        if (cable.joins_switches() && switches[cable.first.node] != switches[cable.second.node]) {
            lookahead = std::min(lookahead, plan.cable_plan(index, plan.initial_changes).latency);
        }
    }
}

std::optional<std::string> Partitioning::obstacle(const Config& config, const fabric::Plan& plan) {
    bool has_watchdog = false;
    for (std::uint32_t node = 0; node < plan.topology.switch_count(); ++node) {
        has_watchdog = has_watchdog || plan.settings_of(node).watchdog.detection != Time{};
    }
    const auto obstacles = std::to_array<std::pair<bool, const char*>>({
        {config.fast, "--fast"},
        {config.explain, "--explain"},
        {config.check_protocol, "--check"},
        {config.islands.is_mixed, "--net ib+roce"},
        {!config.rtl.blocks.empty(), "--rtl"},
        {!config.firmware.program.empty(), "--firmware"},
        {!config.background.pairs.empty(), "--background"},
        {plan.changes.size() > plan.initial_changes, "an --event with a time"},
        {plan.is_managed(), "--bring-up"},
        {has_watchdog, "--watchdog"},
    });
    for (const auto& [is_there, name] : obstacles) {
        if (is_there) {
            return name;
        }
    }
    return std::nullopt;
}

}  // namespace hcasim::bench
