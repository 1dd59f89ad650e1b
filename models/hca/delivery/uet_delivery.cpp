#include "models/hca/delivery/uet_delivery.h"

namespace hcasim::hca {
namespace {

/// The start of UDP's dynamic ports.
constexpr std::uint16_t kDynamicPorts = 0xC000;

}  // namespace

UetDelivery::UetDelivery(Core& core, const Needs& needs)
    : m_core(core), m_needs(needs), m_paths(core.parameters.congestion.uet.paths) {}

void UetDelivery::adjust(transport::Attributes& attributes) const {
    attributes.window = std::min(attributes.window, attributes.selective_window);
    attributes.trusts_sacks = true;
}

// Sending

void UetDelivery::start(QueuePair& qp, bool is_first_time) {
    if (!is_first_time) {
        return;
    }
    const congestion::Parameters& congestion = m_core.parameters.congestion;
    const Rate rate = m_needs.port->rate_for(qp);
    transport::UetInitiator::Settings settings{
        .ordered = qp.context.recovery == HCA_GO_BACK_N,
        .selective_window = qp.attributes(m_core.parameters.core).selective_window};
    if (congestion.uses_credits()) {
        settings.speculation = congestion.uet.largest_window(rate, congestion.round_trip());
    }
    m_initiator = {settings, wire::Psn{qp.context.send_psn}};
    if (congestion.uses_nscc()) {
        m_nscc.emplace(congestion.uet, rate, congestion.round_trip(), qp.context.mtu);
        apply_window(qp);
    }
}

/// A packet goes only if a full one would still fit, or if none is in flight.
void UetDelivery::apply_window(const QueuePair& qp) {
    m_initiator.set_window(m_nscc->window() - qp.context.mtu + 1);
}

bool UetDelivery::can_send(const QueuePair& qp) const {
    return m_initiator.can_send(qp.requester.model(), qp.send_queue());
}

Delivery::Request UetDelivery::next_request(QueuePair& qp) {
    const auto [transmission, pds] = m_initiator.next_packet(qp.requester.model(), qp.send_queue());
    return {transmission, pds};
}

std::uint16_t UetDelivery::next_entropy(const QueuePair& qp) {
    const bool sprays =
        m_core.parameters.congestion.uet.sprays && qp.context.recovery == HCA_SELECTIVE;
    return sprays ? kDynamicPorts | static_cast<std::uint16_t>(qp.entropy + m_paths.next())
                  : qp.entropy;
}

void UetDelivery::prepare(const QueuePair& qp, wire::Packet& packet) {
    const wire::OpcodeInfo& info = wire::info(packet.header.opcode);
    packet.header.source_qp = qp.number;
    if (info.kind != wire::PacketKind::acknowledge) {
        packet.entropy = next_entropy(qp);
        if (!info.is_response()) {
            packet.traffic_class |= wire::kEcnCapable;
        }
        return;
    }
    packet.entropy = m_entropy_heard;
    packet.stamp = m_stamp_heard;
    if (!packet.pds.is_control()) {
        packet.pds = target.next_ack();
    }
}

// Receiving

void UetDelivery::observe(QueuePair& qp, wire::Packet& packet, bool is_marked) {
    if (wire::info(packet.header.opcode).is_response()) {
        return;
    }
    m_core.counters.uet_contexts_opened +=
        target.on_request(packet.header, packet.pds, is_marked) ? 1 : 0;
    m_entropy_heard = packet.entropy;
    m_stamp_heard = packet.stamp;
    if (target.credit_owed() > 0) {
        m_needs.pacer.review(qp);
    }
    if (packet.pds.trimmed) {
        m_needs.replies->send_control(qp, packet.header.psn, target.nack_for(packet.pds));
    }
}

transport::RequesterActions UetDelivery::on_response(QueuePair& qp, const wire::Packet& packet) {
    const auto [actions, bytes] =
        m_initiator.on_response(qp.requester.model(), qp.send_queue(), packet.header, packet.pds);
    if (wire::info(packet.header.opcode).kind == wire::PacketKind::acknowledge &&
        !packet.pds.grants) {
        learn(qp, packet, bytes);
    }
    return actions;
}

void UetDelivery::learn(const QueuePair& qp, const wire::Packet& reply, std::uint32_t bytes) {
    const wire::Pds pds = reply.pds;
    const auto path = static_cast<std::uint8_t>(reply.entropy - qp.entropy);
    if (pds.nack && !pds.last_hop) {
        m_paths.on_trimmed(path);
    } else if (pds.marked) {
        m_paths.on_marked(path);
    } else {
        m_paths.on_clear(path);
    }
    if (!m_nscc) {
        return;
    }
    const Time now = m_core.calendar.now();
    if (pds.nack) {
        // Credits look after the last hop.
        m_nscc->on_trim(now, bytes, m_initiator.in_flight(),
                        !pds.last_hop || !m_core.parameters.congestion.uses_credits());
    } else {
        m_nscc->on_ack(now, now - reply.stamp, pds.marked, bytes, m_initiator.in_flight());
    }
    apply_window(qp);
}

// Timeouts

Time UetDelivery::ack_timeout(Time longest) const {
    const congestion::Parameters& congestion = m_core.parameters.congestion;
    const Time first = congestion.uet.first_timeout(congestion.round_trip());
    // Gently while the cause may be congestion, and then fast enough to outlast a repair.
    const std::uint32_t count = std::min(m_initiator.timeouts(), 8U);
    const std::uint32_t doublings = count <= 2 ? count : 2 * count - 2;
    return std::min(first * (std::int64_t{1} << doublings), std::max(longest, first));
}

transport::RequesterActions UetDelivery::on_timeout(QueuePair& qp) {
    const std::uint32_t lost = m_initiator.in_flight();
    const transport::RequesterActions actions =
        m_initiator.on_timeout(qp.requester.model(), qp.send_queue());
    if (actions.finding == transport::Finding::ack_timeout) {
        m_paths.on_timeout();
        if (m_nscc) {
            m_nscc->on_loss(lost);
            apply_window(qp);
        }
    }
    return actions;
}

}  // namespace hcasim::hca
