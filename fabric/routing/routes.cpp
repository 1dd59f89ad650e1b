#include "fabric/routing/routes.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "models/base/error.h"

namespace hcasim::fabric {
namespace {

constexpr std::uint64_t kMostTableEntries = 1ULL << 28;

/// Shares a discipline's ways out among the hosts, so that each port carries about as many paths.
class Balancer {
public:
    Balancer(const Graph& graph, const Discipline& discipline, Routes& routes)
        : m_graph(graph),
          m_discipline(discipline),
          m_routes(routes),
          m_ways(graph.size()),
          m_loads(graph.size()),
          m_main_paths(graph.size()),
          m_hosts_served(graph.size()),
          m_group_ids(graph.size()),
          m_main_edge(graph.size()),
          m_joins(graph.size()),
          m_sources(graph.size()),
          m_costs(graph.size()) {
        for (std::uint32_t node = 0; node < graph.size(); ++node) {
            m_loads[node].resize(graph.topology().switches[node].ports);
        }
    }

    /// Each round after the first chooses each host's paths again, knowing those of all the others.
    void route_all(bool with_groups) {
        for (std::uint32_t node = 0; node < m_graph.size(); ++node) {
            m_main_paths[node].assign(m_loads[node].size(), 0);
            m_hosts_served[node] = 0;
        }
        for (const std::uint32_t leaf : m_graph.leaves()) {
            route_to(leaf, with_groups);
        }
    }

private:
    void route_to(std::uint32_t leaf, bool with_groups) {
        for (auto& edges : m_ways.edges) {
            edges.clear();
        }
        m_discipline.find_ways(leaf, m_ways);
        m_nearest_first.clear();
        for (std::uint32_t node = 0; node < m_graph.size(); ++node) {
            if (!m_ways.edges[node].empty()) {
                m_nearest_first.push_back(node);
            }
        }
        std::ranges::stable_sort(m_nearest_first, {},
                                 [this](std::uint32_t node) { return m_ways.distances[node]; });
        for (const std::uint32_t host : m_graph.hosts_on(leaf)) {
            m_routes.tables[leaf].ports[host] = static_cast<PortIndex>(m_graph.peer_of(host).port);
            if (m_discipline.heights() != nullptr) {
                choose_main_path(leaf);
            }
            count_paths(host, -1);
            choose_ports(host, leaf);
            count_paths(host, 1);
        }
        if (with_groups) {
            note_groups(leaf);
        }
    }

    /// In a fat tree each host has one way down from one root, which all paths to it join if they
    /// can. Hosts that differ then share no cable on the way down.
    void choose_main_path(std::uint32_t leaf) {
        const std::vector<std::uint32_t>& heights = *m_discipline.heights();
        std::ranges::fill(m_main_edge, nullptr);
        for (std::uint32_t node = leaf;;) {
            const auto use_of = [&](const Graph::Edge& up) {
                return std::pair{m_main_paths[node][up.port], m_hosts_served[up.to]};
            };
            const Graph::Edge* best = nullptr;
            for (const Graph::Edge& edge : m_graph.edges(node)) {
                if (heights[edge.to] > heights[node] &&
                    (best == nullptr || use_of(edge) < use_of(*best))) {
                    best = &edge;
                }
            }
            if (best == nullptr) {
                break;
            }
            ++m_main_paths[node][best->port];
            node = best->to;
            ++m_hosts_served[node];
            m_main_edge[node] = m_graph.edge_at(node, best->to_port);
        }
        m_joins[leaf] = 0;
        for (const std::uint32_t node : m_nearest_first) {
            const bool joins = m_main_edge[node] != nullptr ||
                               std::ranges::any_of(m_ways.edges[node], [this](const auto* edge) {
                                   return m_joins[edge->to] != 0;
                               });
            m_joins[node] = joins ? 1 : 0;
        }
    }

    /// Nearest first, so that each switch knows the load on the whole of each way.
    void choose_ports(std::uint32_t host, std::uint32_t leaf) {
        m_costs[leaf] = 0;
        for (const std::uint32_t node : m_nearest_first) {
            const auto load_by = [&](const Graph::Edge* edge) {
                return m_loads[node][edge->port] + m_costs[edge->to];
            };
            const auto rank = [&](const Graph::Edge* edge) {
                return std::tuple{edge != m_main_edge[node], m_joins[edge->to] == 0, load_by(edge)};
            };
            const Graph::Edge* chosen = *std::ranges::min_element(m_ways.edges[node], {}, rank);
            m_routes.tables[node].ports[host] = static_cast<PortIndex>(chosen->port);
            m_costs[node] = load_by(chosen);
        }
    }

    /// Adds the paths that the tables have to this host, or with a sign of -1 takes them away.
    void count_paths(std::uint32_t host, std::int64_t sign) {
        for (const std::uint32_t node : m_nearest_first) {
            m_sources[node] = sign * std::ssize(m_graph.hosts_on(node));
        }
        for (std::size_t index = m_nearest_first.size(); index-- > 0;) {
            const std::uint32_t node = m_nearest_first[index];
            if (const auto* edge = m_graph.edge_at(node, m_routes.tables[node].ports[host])) {
                m_loads[node][edge->port] += m_sources[node];
                m_sources[edge->to] += m_sources[node];
            }
        }
    }

    void note_groups(std::uint32_t leaf) {
        std::vector<PortIndex> ports;
        for (const std::uint32_t node : m_nearest_first) {
            ports.clear();
            for (const Graph::Edge* edge : m_ways.edges[node]) {
                ports.push_back(static_cast<PortIndex>(edge->port));
            }
            Forwarding& table = m_routes.tables[node];
            const auto [entry, is_new] = m_group_ids[node].try_emplace(ports, table.groups.size());
            if (is_new) {
                table.groups.push_back(ports);
            }
            table.group_of[leaf] = entry->second;
        }
    }

    const Graph& m_graph;
    const Discipline& m_discipline;
    Routes& m_routes;
    Ways m_ways;
    std::vector<std::uint32_t> m_nearest_first;
    // By switch and port: the paths between hosts that leave there, and the main paths that enter.
    std::vector<std::vector<std::int64_t>> m_loads;
    std::vector<std::vector<std::uint32_t>> m_main_paths;
    // By switch.
    std::vector<std::uint32_t> m_hosts_served;
    std::vector<std::map<std::vector<PortIndex>, std::uint16_t>> m_group_ids;
    // By switch, for the present host.
    std::vector<const Graph::Edge*> m_main_edge;
    std::vector<std::uint8_t> m_joins;
    std::vector<std::int64_t> m_sources;
    std::vector<std::int64_t> m_costs;
};

Engine natural_engine(Shape shape) {
    if (shape == Shape::grid) {
        return Engine::dor;
    }
    return shape == Shape::dragonfly ? Engine::dragonfly : Engine::ftree;
}

}  // namespace

void check_table_size(const Topology& topology) {
    const std::uint64_t columns = std::max(topology.host_count(), topology.switch_count());
    const bool has_giant = std::ranges::any_of(
        topology.switches, [](const SwitchPlan& plan) { return plan.ports >= kNoPort; });
    if (topology.switch_count() * columns > kMostTableEntries || has_giant) {
        throw InputError(fmt::format(
            "{} switches and {} hosts are too many for forwarding tables, which this run needs",
            topology.switch_count(), topology.host_count()));
    }
}

Routes make_routes(const Graph& graph, const RouteOptions& options) {
    const Topology& topology = graph.topology();
    check_table_size(topology);
    Routes routes{options.engine == Engine::automatic ? natural_engine(topology.shape)
                                                      : options.engine};
    const bool needs_layers = std::ranges::any_of(topology.cables, &Cable::raises);
    const bool lacks_lanes =
        needs_layers && options.layers < 2 && options.engine == Engine::automatic;
    std::unique_ptr<Discipline> discipline =
        lacks_lanes ? nullptr : make_discipline(routes.engine, graph, options.roots);
    if (!discipline) {
        routes.engine = Engine::updn;
        discipline = make_discipline(routes.engine, graph, options.roots);
    }
    if (routes.engine == Engine::dor || routes.engine == Engine::dragonfly) {
        routes.layers = options.layers;
    }
    routes.tables.assign(graph.size(),
                         {std::vector(topology.host_count(), kNoPort),
                          {{}},
                          std::vector<std::uint16_t>(options.with_groups ? graph.size() : 0)});
    Balancer balancer(graph, *discipline, routes);
    balancer.route_all(options.with_groups);
    // There, the main paths leave no choice.
    if (topology.shape != Shape::regular_tree || !graph.is_whole() ||
        routes.engine != Engine::ftree) {
        balancer.route_all(false);
    }
    return routes;
}

}  // namespace hcasim::fabric
