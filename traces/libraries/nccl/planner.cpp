#include "traces/libraries/nccl/planner.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "traces/libraries/limits.h"

namespace hcasim::traces::nccl {
namespace {

/// A multicast fan's reader draws from every member, and its writer reaches them all, but each
/// uses its own link once. Without multicast a writer sends each destination its own copy.
void route_fan(Route& route, const Layout& layout, std::uint32_t rank, const Port& port,
               bool is_outward) {
    const std::uint32_t node = layout.seat_of(rank).node;
    const std::span<const std::uint32_t> members = layout.node(node);
    const bool is_heads_side = (port.kind == Port::Kind::fan_out) == is_outward;
    route.id.is_second = port.is_multicast;
    route.id.source = node;
    route.id.destination = node;
    if (port.is_multicast && is_heads_side) {
        route.loads.push_back({rank, is_outward});
        for (const std::uint32_t member : members) {
            route.loads.push_back({member, !is_outward});
        }
    }
    if (!port.is_multicast && is_outward) {
        const double share = is_heads_side ? 1 : 1.0 / port.number;
        double total = 0;
        for (const std::uint32_t member : is_heads_side ? members : members.first(port.number)) {
            if (member != rank) {
                route.loads.push_back({member, false, share});
                total += share;
            }
        }
        route.loads.push_back({rank, true, total});
    }
    if (!port.is_multicast && is_heads_side) {
        route.copies = static_cast<std::uint32_t>(members.size());
    }
}

}  // namespace

Planner::Planner(const Graph& graph, std::vector<std::uint32_t> hosts, Communicators& communicators,
                 System system, std::uint64_t eager_limit)
    : m_graph(graph),
      m_hosts(std::move(hosts)),
      m_communicators(communicators),
      m_system(std::move(system)),
      m_order(graph, eager_limit),
      m_connections(graph.ranks) {
    for (std::uint32_t rank = 0; rank < graph.ranks; ++rank) {
        m_ranks_by_host[m_hosts[rank]] = rank;
    }
    for (std::uint32_t rank = 0; rank < graph.ranks; ++rank) {
        connect_collectives(rank);
    }
    for (const auto& [pair, messages] : m_order.messages()) {
        std::set<std::pair<std::uint64_t, std::uint8_t>> sizes;
        for (const Message& message : messages) {
            if (sizes.emplace(message.bytes, message.traffic_class).second) {
                connect(plan_of(pair, message), pair.first);
            }
        }
    }
    if (m_ignores_algo) {
        m_notes.emplace_back(
            "some collectives lack the algorithm that was asked for, so NCCL's tuner chose theirs");
    }
    if (!m_order.pairs_messages()) {
        m_notes.emplace_back(
            "NCCL cannot match by tag or wildcard as this trace does, so its sends and receives "
            "went through the MPI library");
    }
}

void Planner::connect_collectives(std::uint32_t rank) {
    // Thousands of collectives have a handful of shapes.
    std::set<CollectiveShape> shapes;
    for (const Operation& operation : m_graph.program_of(rank).operations()) {
        if (operation.kind == Kind::collective &&
            shapes.insert(m_communicators.shape_of(operation, rank)).second) {
            const Plan plan = plan_of(operation, rank);
            if (!plan.moves_nothing() && !is_exchange(plan.collective())) {
                (plan.ignores_algo() ? m_ignores_algo : m_heeds_algo) = true;
            }
            connect(plan, rank);
        }
    }
}

void Planner::connect(const Plan& plan, std::uint32_t rank) {
    if (plan.layout().shape.nodes == 1) {
        return;
    }
    for (const Routine& routine : plan.routines(rank)) {
        for (const Route& route : routes_of(plan, rank, routine, true)) {
            const std::uint32_t destination = route.id.destination;
            if (route.is_far) {
                m_connections.add(route.id, proxy_of(sender_for(plan, rank, destination)),
                                  proxy_of(destination), routine.format);
            }
        }
    }
    check_queue_pairs(m_connections.end_count() * m_system.options.variables.qps);
}

const Layout& Planner::layout_of(const Communicator& members) {
    const auto id = static_cast<std::uint32_t>(m_layouts.size());
    return m_layouts.try_emplace(&members, m_system, members, m_hosts, id).first->second;
}

Plan Planner::plan_of(const Operation& collective, std::uint32_t rank) {
    const Layout& layout = layout_of(m_communicators.of(collective.group, rank));
    const Split* split = m_communicators.split_of(collective, rank);
    Plan plan = split != nullptr ? Plan(layout, *split)
                                 : Plan(layout, collective.collective,
                                        m_graph.root_of(collective, rank), collective.bytes);
    plan.traffic_class = collective.traffic_class;
    plan.label = collective.label;
    return plan;
}

Plan Planner::plan_of(Order::Pair pair, const Message& message) {
    const auto [low, high] = std::minmax(pair.first, pair.second);
    const auto [entry, is_new] = m_pairs.try_emplace({low, high});
    if (is_new) {
        entry->second = {{low, high}, 1, {{low, 0}, {high, 1}}};
    }
    Plan plan = Plan::message(layout_of(entry->second), pair.first, message.bytes);
    plan.traffic_class = message.traffic_class;
    plan.label = message.label;
    return plan;
}

/// The first of the GPUs that share an adapter has the proxy for them all.
std::uint32_t Planner::proxy_of(std::uint32_t rank) const {
    const std::uint32_t host = m_hosts[rank] - m_hosts[rank] % m_system.gpus_per_adapter;
    const auto owner = m_ranks_by_host.find(host);
    if (owner == m_ranks_by_host.end()) {
        throw InputError(
            fmt::format("server.gpus_per_adapter: rank {} needs the adapter of host {}, on which "
                        "its job has no rank",
                        rank, host));
    }
    return owner->second;
}

/// PXN: a GPU on the destination's rail sends for the source, so that no packet changes rail.
std::uint32_t Planner::sender_for(const Plan& plan, std::uint32_t source,
                                  std::uint32_t destination) const {
    const Variables& variables = m_system.options.variables;
    const bool may_relay =
        variables.pxn_disable == 0 &&
        (is_exchange(plan.collective()) ? variables.p2p_pxn_level != 0 : variables.cross_nic != 1);
    const std::uint32_t gpus = m_system.gpus_per_server;
    const std::uint32_t host = m_hosts[source] / gpus * gpus + m_hosts[destination] % gpus;
    const auto relay = m_ranks_by_host.find(host);
    if (!may_relay || relay == m_ranks_by_host.end() ||
        host / m_system.gpus_per_adapter == m_hosts[source] / m_system.gpus_per_adapter) {
        return source;
    }
    const std::span<const std::uint32_t> node =
        plan.layout().node(plan.layout().seat_of(source).node);
    const bool is_member = std::ranges::find(node, relay->second) != node.end();
    return is_member || plan.is_message() ? relay->second : source;
}

std::vector<Route> Planner::routes_of(const Plan& plan, std::uint32_t rank, const Routine& routine,
                                      bool is_outward) const {
    std::vector<Route> routes;
    for (const Port& port : is_outward ? routine.outs : routine.ins) {
        routes.push_back(route_of(plan, rank, routine, port, is_outward));
    }
    return routes;
}

Route Planner::route_of(const Plan& plan, std::uint32_t rank, const Routine& routine,
                        const Port& port, bool is_outward) const {
    const Layout& layout = plan.layout();
    Route route{{layout.id, routine.channel, port.kind}};
    route.id.traffic_class = plan.traffic_class;
    if (port.kind == Port::Kind::collnet) {
        route.id.source = port.number;
        route.id.destination = rank;
        route.is_far = true;
        return route;
    }
    if (port.kind != Port::Kind::peer) {
        route_fan(route, layout, rank, port, is_outward);
        return route;
    }
    const std::uint32_t peer = port.number;
    route.id.is_second = is_exchange(plan.collective());
    route.id.source = is_outward ? rank : peer;
    route.id.destination = is_outward ? peer : rank;
    route.is_far = layout.seat_of(rank).node != layout.seat_of(peer).node;
    if (is_outward) {
        const std::uint32_t target = route.is_far ? sender_for(plan, rank, peer) : peer;
        route.is_relayed = route.is_far && target != rank;
        if (target != rank) {
            route.loads = {{rank, true}, {target, false}};
        }
    }
    return route;
}

}  // namespace hcasim::traces::nccl
