#include "models/hca/delivery/uet_delivery.h"

#include <utility>

#include "models/hca/common/core.h"

namespace hcasim::hca {
namespace {

/// UDP's dynamic ports.
constexpr std::uint16_t kDynamicPorts = 0xC000;

}  // namespace

DeliveryContext::DeliveryContext(Core& core, QueuePair& qp)
    : m_core(core), m_qp(qp), m_paths(core.parameters.congestion.uet.paths) {}

void DeliveryContext::open(wire::Psn first_psn) {
    const congestion::Parameters& congestion = m_core.parameters.congestion;
    const Rate rate = m_core.port->rate();
    transport::UetInitiator::Settings settings{
        .ordered = m_qp.context.recovery == HCA_GO_BACK_N,
        .selective_window = m_qp.attributes(m_core.parameters.core).selective_window};
    if (congestion.uses_credits()) {
        settings.speculation = congestion.uet.largest_window(rate, congestion.round_trip());
    }
    m_initiator = {settings, first_psn};
    if (congestion.uses_nscc()) {
        m_nscc.emplace(congestion.uet, rate, congestion.round_trip(), m_qp.context.mtu);
        apply_window();
    }
}

/// A packet goes only if a full one would still fit, or if none is in flight.
void DeliveryContext::apply_window() {
    m_initiator.set_window(m_nscc->window() - m_qp.context.mtu + 1);
}

bool DeliveryContext::can_send() const {
    return m_initiator.can_send(m_qp.requester.model(), m_qp.send_queue());
}

transport::UetInitiator::Sent DeliveryContext::next_packet() {
    return m_initiator.next_packet(m_qp.requester.model(), m_qp.send_queue());
}

bool DeliveryContext::sprays() const {
    return m_core.parameters.congestion.uet.sprays && m_qp.context.recovery == HCA_SELECTIVE;
}

std::uint16_t DeliveryContext::next_entropy() {
    return sprays() ? kDynamicPorts | static_cast<std::uint16_t>(m_qp.entropy + m_paths.next())
                    : m_qp.entropy;
}

transport::RequesterActions DeliveryContext::on_response(const wire::Packet& response) {
    const auto [actions, bytes] = m_initiator.on_response(m_qp.requester.model(), m_qp.send_queue(),
                                                          response.header, response.pds);
    if (wire::info(response.header.opcode).kind == wire::PacketKind::acknowledge &&
        !response.pds.grants) {
        learn(response, bytes);
    }
    return actions;
}

void DeliveryContext::learn(const wire::Packet& reply, std::uint32_t bytes) {
    const wire::Pds pds = reply.pds;
    const auto path = static_cast<std::uint8_t>(reply.entropy - m_qp.entropy);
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
    apply_window();
}

transport::RequesterActions DeliveryContext::on_timeout() {
    const std::uint32_t lost = m_initiator.in_flight();
    const transport::RequesterActions actions =
        m_initiator.on_timeout(m_qp.requester.model(), m_qp.send_queue());
    if (actions.finding == transport::Finding::ack_timeout) {
        m_paths.on_timeout();
        if (m_nscc) {
            m_nscc->on_loss(lost);
            apply_window();
        }
    }
    return actions;
}

Time DeliveryContext::timeout(Time longest) const {
    const congestion::Parameters& congestion = m_core.parameters.congestion;
    const Time first = congestion.uet.first_timeout(congestion.round_trip());
    // Gently while the cause may be congestion, and then fast enough to outlast a repair.
    const std::uint32_t count = std::min(m_initiator.timeouts(), 8U);
    const std::uint32_t doublings = count <= 2 ? count : 2 * count - 2;
    return std::min(first * (std::int64_t{1} << doublings), std::max(longest, first));
}

void DeliveryContext::on_request(wire::Packet& request, bool is_marked) {
    m_core.counters.uet_contexts_opened +=
        target.on_request(request.header, request.pds, is_marked) ? 1 : 0;
    m_entropy_heard = request.entropy;
    m_stamp_heard = request.stamp;
    if (target.credit_owed() > 0) {
        m_core.credit_pacer().review(m_qp);
    }
}

void DeliveryContext::echo_into(wire::Packet& reply) const {
    reply.entropy = m_entropy_heard;
    reply.stamp = m_stamp_heard;
}

CreditPacer::CreditPacer(Core& core)
    : m_core(core), m_timer(core.calendar, Callback<>::to<&CreditPacer::grant>(this)) {}

void CreditPacer::review(QueuePair& qp) {
    if (!std::exchange(qp.delivery->awaits_pacer, true)) {
        m_turns.push(&qp);
        m_timer.set(std::max(m_free_at, m_core.calendar.now()));
    }
}

void CreditPacer::grant() {
    QueuePair& qp = *m_turns.take();
    // It may have been reset since.
    if (qp.delivery && std::exchange(qp.delivery->awaits_pacer, false)) {
        transport::UetTarget& target = qp.delivery->target;
        const std::uint32_t most =
            m_core.parameters.congestion.uet.pull * qp.context.mtu / wire::kCreditUnitBytes;
        const std::uint32_t units = std::min(target.credit_owed(), most);
        m_free_at =
            m_core.calendar.now() + m_core.port->rate().time_for(units * wire::kCreditUnitBytes);
        m_core.signal.send_control(qp, {}, target.grant(units));
        if (target.credit_owed() > 0) {
            review(qp);
        }
    }
    if (!m_turns.empty()) {
        m_timer.set(std::max(m_free_at, m_core.calendar.now()));
    }
}

}  // namespace hcasim::hca
