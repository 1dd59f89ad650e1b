#include "fabric/routing/graph.h"

#include <algorithm>
#include <functional>
#include <set>

namespace hcasim::fabric {

Graph::Graph(const Topology& topology, const std::vector<bool>& up)
    : m_topology(topology), m_edges(size()), m_hosts(size()), m_peers(topology.host_count()) {
    for (std::uint32_t index = 0; index < topology.cables.size(); ++index) {
        const Cable& cable = topology.cables[index];
        m_whole = m_whole && (up[index] || !cable.joins_switches());
        if (!up[index] || !cable.is_used()) {
            continue;
        }
        for (const auto& [own, peer] :
             {std::pair{cable.first, cable.second}, std::pair{cable.second, cable.first}}) {
            if (own.is_host()) {
                m_peers[own.node] = peer;
            } else if (peer.is_switch() && peer.node != own.node) {
                m_edges[own.node].push_back({own.port, peer.node, peer.port, index});
            }
        }
    }
    for (std::uint32_t host = 0; host < m_peers.size(); ++host) {
        if (m_peers[host].is_switch()) {
            m_hosts[m_peers[host].node].push_back(host);
        }
    }
    for (std::uint32_t node = 0; node < size(); ++node) {
        std::ranges::sort(m_edges[node], {}, &Edge::port);
        if (!m_hosts[node].empty()) {
            m_leaves.push_back(node);
        }
    }
}

const Graph::Edge* Graph::edge_at(std::uint32_t node, std::uint32_t port) const {
    const auto edge = std::ranges::lower_bound(m_edges[node], port, {}, &Edge::port);
    return edge != m_edges[node].end() && edge->port == port ? &*edge : nullptr;
}

std::vector<std::uint32_t> Graph::distances_from(const std::vector<std::uint32_t>& sources) const {
    std::vector<std::uint32_t> distances(size(), kNone);
    std::vector<std::uint32_t> queue = sources;
    for (const std::uint32_t source : sources) {
        distances[source] = 0;
    }
    for (std::size_t next = 0; next < queue.size(); ++next) {
        for (const Edge& edge : m_edges[queue[next]]) {
            if (distances[edge.to] == kNone) {
                distances[edge.to] = distances[queue[next]] + 1;
                queue.push_back(edge.to);
            }
        }
    }
    return distances;
}

std::vector<std::uint32_t> Graph::islands() const {
    std::vector<std::uint32_t> islands(size(), kNone);
    for (std::uint32_t first = 0; first < size(); ++first) {
        for (std::vector<std::uint32_t> open{first}; !open.empty();) {
            const std::uint32_t node = open.back();
            open.pop_back();
            if (islands[node] == kNone) {
                islands[node] = first;
                for (const Edge& edge : m_edges[node]) {
                    open.push_back(edge.to);
                }
            }
        }
    }
    return islands;
}

Graph::Planes Graph::planes() const {
    const std::vector<std::uint32_t> island = islands();
    std::vector<std::uint32_t> planes;
    for (std::uint32_t host = 0; host < m_peers.size(); ++host) {
        const CableEnd peer = m_peers[host];
        planes.push_back(peer.is_switch()
                             ? island[peer.node]
                             : size() + (peer.is_host() ? std::min(host, peer.node) : host));
    }
    return planes;
}

std::vector<Graph::Planes> Graph::planes_of_adapters() const {
    const Planes plane = planes();
    std::vector<Planes> all(m_topology.adapter_count());
    for (std::uint32_t host = 0; host < plane.size(); ++host) {
        all[m_topology.adapter_of(host)].push_back(plane[host]);
    }
    return all;
}

std::optional<std::uint32_t> Graph::first_cut_off(std::uint32_t hosts) const {
    const std::vector<Planes> all = planes_of_adapters();
    std::set<Planes> kinds;
    for (std::uint32_t host = 0; host < hosts; ++host) {
        const auto is_joined = std::bind_front(share_a_plane, std::cref(all[host]));
        if (kinds.insert(all[host]).second && !std::ranges::all_of(kinds, is_joined)) {
            return host;
        }
    }
    return std::nullopt;
}

bool share_a_plane(const Graph::Planes& first, const Graph::Planes& second) {
    return std::ranges::find_first_of(first, second) != first.end();
}

}  // namespace hcasim::fabric
