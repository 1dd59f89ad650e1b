// The part of Switch that only Ultra Ethernet has.

#include "fabric/switch/switch.h"

namespace hcasim::fabric {

/// Trimmed requests and replies pass the data that is queued.
void Switch::forward_uet(wire::Packet* packet, std::uint32_t output) {
    link::Port& port = *m_ports[output];
    const bool is_request = packet->ecn() != 0 && !packet->pds.trimmed;
    const bool is_lossless = (m_settings.link.lossless() & link::lane_bit(packet->lane())) != 0;
    const std::uint32_t queued = port.queued_bytes(packet->lane());
    const bool is_full = !is_lossless && (queued >= m_buffer->plan().ports[output].trim_above ||
                                          !m_buffer->may_queue(packet->lane(), queued));
    const bool overflows = is_request && is_full;
    if (is_full && wire::info(packet->header.opcode).kind == wire::PacketKind::read_response) {
        ++m_counters.congested_responses;
    }
    const bool is_urgent = packet->pds.trimmed ||
                           wire::info(packet->header.opcode).kind == wire::PacketKind::acknowledge;
    if (overflows ? !trim(*packet, output) : !is_urgent && !joins_ethernet_queue(*packet, output)) {
        port.count_no_room(packet->lane());
        drop(packet);
        return;
    }
    port.send(packet, is_urgent || overflows);
}

/// Trimmed packets may take half of a link, so that a vast incast still gets data through.
bool Switch::trim(wire::Packet& packet, std::uint32_t output) {
    const Rate rate = m_ports[output]->rate();
    const std::uint32_t bytes = m_around.plan.link.framing.trimmed_frame_bytes();
    m_trims_paid_at.resize(m_ports.size());
    const Time paid_at = std::max(m_trims_paid_at[output], m_calendar.now());
    if (!m_around.plan.congestion.uet.trimming ||
        paid_at - m_calendar.now() > rate.time_for(m_buffer->plan().ports[output].trim_above) * 2) {
        return false;
    }
    m_trims_paid_at[output] = paid_at + rate.time_for(bytes + m_gap_bytes) * 2;

    // It gives back its cells, and then has room for fewer.
    on_sent(packet.receipt);
    packet.receipt.frame_bytes = static_cast<std::uint16_t>(bytes);
    const auto [input, lane] = input_of(packet.receipt);
    invariant(m_buffer->admit(input, lane, bytes), "a trimmed packet fits where the whole one did");
    packet.payload.clear();
    packet.traffic_class = wire::traffic_class(packet.dscp());
    packet.pds.trimmed = true;
    packet.pds.last_hop = !m_cables[output]->joins_switches();
    ++m_counters.trimmed;
    return true;
}

}  // namespace hcasim::fabric
