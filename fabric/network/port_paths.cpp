#include "fabric/network/port_paths.h"

#include <algorithm>
#include <tuple>

namespace hcasim::fabric {

PortPaths::PortPaths(const Topology& topology, std::vector<bool> up) : m_topology(topology) {
    learn(std::move(up));
}

void PortPaths::learn_failures(const std::vector<bool>& up) {
    std::vector<bool> both(up.size());
    for (std::size_t cable = 0; cable < up.size(); ++cable) {
        both[cable] = m_up[cable] && up[cable];
    }
    learn(std::move(both));
}

void PortPaths::learn(std::vector<bool> up) {
    m_up = std::move(up);
    m_graph.emplace(m_topology, m_up);
    m_distances_by_leaf.clear();
    m_paths.clear();
}

std::span<const link::Path> PortPaths::between(wire::Address adapter, wire::Address peer) {
    const auto [entry, is_new] = m_paths.try_emplace(std::uint64_t{adapter} << 32 | peer);
    if (is_new && peer < m_topology.adapter_count()) {
        entry->second = pair_ports(adapter, peer);
    }
    return entry->second;
}

/// Gives kNone if no cables join the two ports.
std::uint32_t PortPaths::switches_between(std::uint32_t source, std::uint32_t destination) {
    const CableEnd first = m_graph->peer_of(source);
    const CableEnd last = m_graph->peer_of(destination);
    if (!first.is_switch() || !last.is_switch()) {
        return first == CableEnd::host(destination) ? 0 : kNone;
    }
    std::vector<std::uint32_t>& distances = m_distances_by_leaf[last.node];
    if (distances.empty()) {
        distances = m_graph->distances_from({last.node});
    }
    return distances[first.node] == kNone ? kNone : distances[first.node] + 1;
}

std::vector<link::Path> PortPaths::pair_ports(std::uint32_t adapter, std::uint32_t peer) {
    const std::vector<std::uint32_t> own = m_topology.ports_of(adapter);
    const std::vector<std::uint32_t> theirs = m_topology.ports_of(peer);
    // Like ports pair up. If one end has more, its peers take them in turn.
    const std::size_t most = std::max(own.size(), theirs.size());
    const std::size_t turn = own.size() == theirs.size() ? 0 : adapter + peer;
    std::vector<std::tuple<std::uint32_t, std::size_t, std::uint8_t, std::uint32_t>> candidates;
    for (std::size_t near = 0; near < own.size(); ++near) {
        for (std::size_t far = 0; far < theirs.size(); ++far) {
            candidates.emplace_back(switches_between(own[near], theirs[far]),
                                    (far + most - near + turn) % most, near, theirs[far]);
        }
    }
    std::ranges::sort(candidates);
    std::vector<link::Path> paths;
    for (const auto& [switches, preference, port, destination] : candidates) {
        const link::Path path{port, own[port], destination};
        const auto shares_a_port = [&path](const link::Path& other) {
            return other.source == path.source || other.destination == path.destination;
        };
        if (switches != kNone && switches == std::get<0>(candidates.front()) &&
            std::ranges::none_of(paths, shares_a_port)) {
            paths.push_back(path);
        }
    }
    std::ranges::sort(paths, {}, &link::Path::port);
    return paths;
}

}  // namespace hcasim::fabric
