#include "fabric/plan/round_trip.h"

#include <queue>

namespace hcasim::fabric {

/// Dijkstra's search, over the hosts and then the switches.
std::vector<Reach> reach_from(const Plan& plan, std::uint32_t source) {
    const Topology& topology = plan.topology;
    const std::uint32_t hosts = topology.host_count();
    std::vector<Reach> reach(hosts + topology.switch_count());
    std::priority_queue<std::pair<Time, std::uint32_t>, std::vector<std::pair<Time, std::uint32_t>>,
                        std::greater<>>
        nearest;
    const auto cross = [&](Reach from, std::uint32_t index, CableEnd end) {
        const CablePlan cable = plan.cable_plan(index, plan.initial_changes);
        const std::uint32_t node = end.is_host() ? topology.adapter_of(end.node) : hosts + end.node;
        const Time time =
            from.one_way + cable.latency + (end.is_host() ? Time{} : plan.latency_of(end.node));
        if (time < reach[node].one_way) {
            reach[node] = {time, std::min(from.slowest, cable.rate)};
            nearest.emplace(time, node);
        }
    };
    reach[source].one_way = {};
    for (const std::uint32_t port : topology.ports_of(source)) {
        if (const std::uint32_t index = plan.cable_of_host(port); index != kNone) {
            cross(reach[source], index, plan.peer_of_host(port));
        }
    }
    while (!nearest.empty()) {
        const auto [time, node] = nearest.top();
        nearest.pop();
        if (node < hosts || time != reach[node].one_way) {
            continue;
        }
        for (const std::uint32_t index : plan.cables_of(node - hosts)) {
            if (index != kNone) {
                cross(reach[node], index, topology.cables[index].far_from(node - hosts));
            }
        }
    }
    return reach;
}

RoundTrip longest_round_trip(const Plan& plan, std::uint32_t hosts) {
    RoundTrip trip;
    // The host that is farthest from any other is one end of a tree's longest path.
    for (int sweep = 0; sweep < 2 && hosts > 0; ++sweep) {
        trip.first_host = trip.second_host;
        const std::vector<Reach> reach = reach_from(plan, trip.first_host);
        for (std::uint32_t host = 0; host < hosts; ++host) {
            const auto [one_way, slowest] = reach[host];
            const Time packet = slowest.time_for(plan.link.largest_frame());
            if (one_way != Time::never() && host != trip.first_host &&
                one_way * 2 + packet >= trip.time) {
                trip = {trip.first_host, host, one_way * 2 + packet};
            }
        }
    }
    return trip;
}

}  // namespace hcasim::fabric
