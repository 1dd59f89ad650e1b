#include "fabric/switch.h"

namespace hcasim::fabric {

Switch::Switch(Calendar& calendar, wire::PacketPool& pool, const Plan& plan, std::uint32_t number,
               const std::vector<std::uint32_t>& leaf_of)
    : m_calendar(calendar),
      m_rule(plan.topology.switches[number].rule),
      m_sl_to_vl(link::sl_modulo(plan.link.lanes)),
      m_by_rule(!plan.needs_tables()),
      m_marks(plan.congestion.algorithm == congestion::Algorithm::ibcc),
      m_gap_bytes(plan.link.framing.gap_bytes()),
      m_adaptive_step(plan.parameters.adaptive_step.count32()),
      m_hash_seed(Random(plan.parameters.seed, Stream::ecmp, number).next()),
      m_random(plan.parameters.seed, Stream::switches, number),
      m_leaf_of(leaf_of),
      m_cables(plan.topology.switches[number].ports),
      m_plan(plan),
      m_pool(pool),
      m_forward(calendar.event<&Switch::forward>(this)) {
    const Parameters& parameters = plan.parameters;
    if (parameters.routing != Routing::fixed) {
        m_choice = parameters.routing == Routing::adaptive ? Choice::by_queue : Choice::at_random;
    } else if (plan.link.framing.network == wire::Network::roce_v2) {
        // It is routed, and so has ECMP.
        m_choice = Choice::by_hash;
    }
    for (std::uint32_t up = 0; m_by_rule && up < m_rule.up_ports; ++up) {
        m_up_ports.push_back(static_cast<PortIndex>(m_rule.down_ports + up));
    }
    const Time latency = parameters.switch_latency.value_or(
        plan.topology.switches[number].latency.value_or(parameters.latency(plan.is_ethernet())));
    link::PortOwner& owner = *this;
    for (std::uint32_t port = 0; port < m_cables.size(); ++port) {
        m_ports.push_back(std::make_unique<link::Port>(
            calendar, pool, plan.link, link::Receiver{parameters.switch_buffer, true, latency},
            owner, port));
    }
}

/// Gives kNone if there is no port.
std::uint32_t Switch::route(const wire::Packet& packet) {
    const std::uint32_t host = packet.destination;
    if (m_by_rule) {
        if (const auto down = m_rule.port_down_to(host); down || m_rule.up_ports == 0) {
            return down.value_or(kNone);
        }
        return m_choice == Choice::by_table ? m_rule.port_up_to(host) : choose(m_up_ports, packet);
    }
    if (host >= m_forwarding.ports.size() || m_forwarding.ports[host] == kNoPort) {
        return kNone;
    }
    const std::span<const PortIndex> group = m_forwarding.group_towards(m_leaf_of[host]);
    return m_choice == Choice::by_table || group.empty() ? m_forwarding.ports[host]
                                                         : choose(group, packet);
}

/// A switch knows of its own dead ports at once, and avoids them if it has a choice.
std::uint32_t Switch::choose(std::span<const PortIndex> ports, const wire::Packet& packet) {
    if (m_choice == Choice::by_queue) {
        return least_loaded(ports, packet);
    }
    // The protocol and the destination port, which complete the five-tuple, never vary.
    const std::uint64_t addresses = std::uint64_t{packet.source} << 32 | packet.destination;
    const std::uint64_t hash = m_choice == Choice::by_hash
                                   ? mix(m_hash_seed + packet.entropy, addresses)
                                   : m_random.next();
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
    const std::uint8_t lane = m_sl_to_vl[packet.service_level];
    const Cable* out = m_layered ? m_cables[output] : nullptr;
    if (out == nullptr || !out->joins_switches() || lane == link::kManagementLane) {
        return lane;
    }
    const std::uint32_t half = m_plan.link.lanes / 2;
    const auto [input, input_lane] = input_of(packet.receipt);
    const bool upper = is_in_upper_layer(*out, m_cables[input], input_lane >= half);
    return static_cast<std::uint8_t>(lane % half + (upper ? half : 0));
}

/// A port that is short of credits is only a victim of congestion further on, unless it is a host
/// that withholds them.
void Switch::mark(wire::Packet& packet, std::uint32_t output) {
    const congestion::IbccParameters& ibcc = m_plan.congestion.ibcc;
    const link::Port& port = *m_ports[output];
    const bool is_congested = port.queued_bytes(packet.lane()) > ibcc.threshold.count() &&
                              (port.has_credits_for(packet) || !m_cables[output]->joins_switches());
    if (is_congested && packet.frame_bytes() >= ibcc.packet_size.count() &&
        packet.congestion == 0 && m_random.below(ibcc.marking_rate + 1) == 0) {
        packet.congestion = wire::kFecn;
        ++m_marked;
    }
}

void Switch::on_received(std::uint32_t input, wire::Packet* packet) {
    m_ports[input]->show_received(*packet);
    packet->receipt.note = input;
    packet->receipt.flags = packet->lane();
    forward(packet);
}

void Switch::forward(wire::Packet* packet) {
    const std::uint32_t number = route(*packet);
    link::Port* output = number == kNone ? nullptr : m_ports[number].get();
    const std::uint8_t lane = output == nullptr ? link::kManagementLane : lane_for(*packet, number);
    if (lane == link::kManagementLane || !output->connected()) {
        ++m_unroutable;
        on_sent(packet->receipt);
        m_pool.release(packet);
        return;
    }
    // A faster output must start late enough not to run out of bytes.
    const Time earliest =
        packet->tail_time - output->rate().time_for(packet->frame_bytes() + m_gap_bytes);
    if (earliest > m_calendar.now()) {
        m_calendar.schedule(earliest, m_forward, packet);
        return;
    }
    packet->receipt.lane = lane;
    if (m_marks) {
        mark(*packet, number);
    }
    output->send(packet);
}

void Switch::on_sent(wire::Receipt receipt) {
    const auto [input, lane] = input_of(receipt);
    m_ports[input]->release(lane, receipt.frame_bytes);
}

}  // namespace hcasim::fabric
