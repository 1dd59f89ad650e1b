// The part of Switch that chooses a packet's port and lane.

#include <utility>

#include "fabric/switch/switch.h"

namespace hcasim::fabric {

Switch::Choice Switch::choice_for(const Plan& plan) {
    switch (plan.parameters.routing) {
    case Routing::adaptive:
        return Choice::by_queue;
    case Routing::spray:
        // An Ultra Ethernet sender sprays by itself, through ECMP.
        return plan.link.framing.is_uet() ? Choice::by_hash : Choice::at_random;
    case Routing::flowlet:
        return Choice::by_flowlet;
    default:
        // Only IP is routed, and so has ECMP.
        return plan.link.framing.has_ip() ? Choice::by_hash : Choice::by_table;
    }
}

/// Gives kNone if there is no port.
std::uint32_t Switch::route(const wire::Packet& packet) {
    const std::uint32_t host = m_island.host_towards(packet.source, packet.destination);
    if (m_by_rule) {
        return route_by_rule(host, packet);
    }
    if (host >= m_forwarding.ports.size() || m_forwarding.ports[host] == kNoPort) {
        return kNone;
    }
    const std::uint32_t leaf = m_around.leaf_of[host];
    const std::span<const PortIndex> group = m_forwarding.group_towards(leaf);
    if (m_choice == Choice::by_table || group.empty()) {
        return m_forwarding.ports[host];
    }
    const std::uint32_t shortest = choose(group, packet);
    return m_layers == kLayersWithDetours ? weigh_detour(packet, leaf, shortest) : shortest;
}

std::uint32_t Switch::route_by_rule(std::uint32_t host, const wire::Packet& packet) {
    const std::span<const PortIndex> ports = m_port_numbers;
    if (const auto down = m_rule.bundle_down_to(host)) {
        return m_choice == Choice::by_table || m_rule.bundle == 1
                   ? *down + m_rule.cable_to(host)
                   : choose(ports.subspan(*down, m_rule.bundle), packet);
    }
    if (m_rule.up_ports == 0) {
        return kNone;
    }
    return m_choice == Choice::by_table ? m_rule.port_up_to(host)
                                        : choose(ports.subspan(m_rule.down_ports), packet);
}

std::vector<std::uint32_t> Switch::outputs_for(const wire::Packet& packet, bool all) {
    const std::uint32_t host = m_island.host_towards(packet.source, packet.destination);
    std::span<const PortIndex> ports = m_port_numbers;
    if (m_by_rule) {
        const auto down = m_rule.bundle_down_to(host);
        ports = down ? ports.subspan(*down, m_rule.bundle) : ports.subspan(m_rule.down_ports);
    } else {
        ports = m_forwarding.group_towards(m_around.leaf_of[host]);
    }
    if (all && !ports.empty()) {
        return {ports.begin(), ports.end()};
    }
    const std::uint32_t port = route(packet);
    return port == kNone ? std::vector<std::uint32_t>{} : std::vector{port};
}

/// A switch knows of its own dead ports at once, and avoids them if it has a choice.
std::uint32_t Switch::choose(std::span<const PortIndex> ports, const wire::Packet& packet) {
    if (m_choice == Choice::by_queue) {
        return least_loaded(ports, packet);
    }
    if (m_choice == Choice::by_flowlet) {
        return follow_flowlet(ports, packet);
    }
    const std::uint64_t hash = m_choice == Choice::by_hash ? hash_of(packet) : m_random.next();
    const auto count = static_cast<std::uint32_t>(ports.size());
    const std::uint32_t first = ports[static_cast<std::uint32_t>(hash) % count];
    if (m_ports[first]->active()) [[likely]] {
        return first;
    }
    std::vector<PortIndex> working;
    std::ranges::copy_if(ports, std::back_inserter(working),
                         [this](PortIndex port) { return m_ports[port]->active(); });
    return working.empty() ? first : working[(hash >> 32) % working.size()];
}

/// RoCE's protocol and destination port never vary, and TCP's are part of the entropy.
std::uint64_t Switch::hash_of(const wire::Packet& packet) const {
    return mix(m_hash_seed + packet.entropy,
               std::uint64_t{packet.source} << 32 | packet.destination);
}

/// Flows that share an entry of the table are one flow to it.
std::uint32_t Switch::follow_flowlet(std::span<const PortIndex> ports, const wire::Packet& packet) {
    constexpr std::size_t kEntries = 4096;
    m_flowlets.resize(kEntries);
    Flowlet& flowlet = m_flowlets[hash_of(packet) % kEntries];
    const Time gap = m_calendar.now() - std::exchange(flowlet.last_packet, m_calendar.now());
    if (gap >= m_around.plan.parameters.flowlet_gap ||
        std::ranges::find(ports, flowlet.port) == ports.end() || !m_ports[flowlet.port]->active()) {
        flowlet.port = least_loaded(ports, packet);
        ++m_counters.flowlets;
    }
    return flowlet.port;
}

/// Queues are compared in coarse steps, and equals are drawn at random. With exact depths, a flow
/// would keep to the port that its last packet has just left, and meet the same rivals further on.
std::uint32_t Switch::least_loaded(std::span<const PortIndex> ports, const wire::Packet& packet) {
    const std::size_t start = m_random.below(static_cast<std::uint32_t>(ports.size()));
    std::uint32_t best = ports[start];
    std::uint64_t least = ~std::uint64_t{0};
    for (std::size_t step = 0; step < ports.size() && least > 0; ++step) {
        const std::uint32_t port = ports[(start + step) % ports.size()];
        const std::uint8_t lane = lane_for(packet, port);
        if (lane == link::kManagementLane || !m_ports[port]->active()) {
            continue;
        }
        const std::uint64_t depth = m_ports[port]->queued_bytes(lane) / m_adaptive_step;
        best = depth < least ? port : best;
        least = std::min(least, depth);
    }
    return best;
}

std::uint8_t Switch::lane_for(const wire::Packet& packet, std::uint32_t output) const {
    if (m_layers == 1) [[likely]] {
        return m_buffer ? packet.lane() : m_sl_to_vl[packet.service_level];
    }
    const std::uint8_t lane =
        m_buffer ? m_settings.link.priority_of({packet.dscp(), packet.service_level})
                 : m_sl_to_vl[packet.service_level];
    const Cable* out = m_cables[output];
    const bool is_lossless = !m_buffer || (m_settings.link.lossless() & link::lane_bit(lane)) != 0;
    if (out == nullptr || !out->joins_switches() || lane == link::kManagementLane || !is_lossless) {
        return lane;
    }
    const std::uint32_t width = m_around.plan.link.lanes / m_layers;
    const auto [input, input_lane] = input_of(packet.receipt);
    const std::uint32_t layer = next_layer(*out, m_cables[input], input_lane / width, m_layers);
    return static_cast<std::uint8_t>(lane % width + layer * width);
}

}  // namespace hcasim::fabric
