// The part of Switch that takes a dragonfly's packets through a third group. It is UGAL with local
// knowledge: Kim, Dally, Scott and Abts, ISCA 2008.

#include "fabric/switch/switch.h"

namespace hcasim::fabric {

void Switch::set_layers(std::uint8_t layers) {
    m_layers = layers;
    m_global_ports.clear();
    m_detour_ports.clear();
    if (layers != kLayersWithDetours) {
        return;
    }
    const Plan& plan = m_around.plan;
    const auto is_global = [&plan](std::uint32_t cable) {
        return cable != kNone && plan.topology.cables[cable].raises;
    };
    for (std::uint32_t port = 0; port < ports(); ++port) {
        const auto index = static_cast<PortIndex>(port);
        const Cable* own = m_cables[port];
        if (own != nullptr && own->raises) {
            m_global_ports.push_back(index);
            m_detour_ports.push_back(index);
        } else if (own != nullptr && own->joins_switches()) {
            const auto& theirs = plan.cables_of(own->far_from(m_number).node);
            m_detour_ports.insert(m_detour_ports.end(), std::ranges::count_if(theirs, is_global),
                                  index);
        }
    }
}

/// Only a packet that is still in its first group, and bound for another, may take a detour.
std::uint32_t Switch::weigh_detour(const wire::Packet& packet, std::uint32_t leaf,
                                   std::uint32_t shortest) {
    const std::vector<SwitchPlan>& switches = m_around.plan.topology.switches;
    const std::uint32_t group = switches[m_number].group;
    const std::uint32_t source = m_island.host_towards(packet.destination, packet.source);
    if (switches[leaf].group == group || switches[m_around.leaf_of[source]].group != group) {
        return shortest;
    }
    const bool is_first_switch = m_around.leaf_of[source] == m_number;
    const std::vector<PortIndex>& others = is_first_switch ? m_detour_ports : m_global_ports;
    if (others.empty()) {
        return shortest;
    }
    if (!is_first_switch && !m_cables[shortest]->raises) {
        // A second step within the first group could close a credit loop.
        return least_loaded(others, packet);
    }
    const std::uint32_t other = others[m_random.below(static_cast<std::uint32_t>(others.size()))];
    const std::uint8_t lane = lane_for(packet, shortest);
    if (lane == link::kManagementLane || !m_ports[other]->active()) {
        return shortest;
    }
    // A detour crosses two global cables in place of one, so its queue counts twice.
    const std::uint64_t cost =
        2 * std::uint64_t{m_ports[other]->queued_bytes(lane_for(packet, other))} + m_adaptive_step;
    const bool is_better = m_ports[shortest]->queued_bytes(lane) > cost;
    return is_better || !m_ports[shortest]->active() ? other : shortest;
}

}  // namespace hcasim::fabric
