#include "models/hca/delivery/credit_pacer.h"

#include <utility>

#include "models/hca/delivery/uet_delivery.h"

namespace hcasim::hca {

void CreditPacer::review(QueuePair& qp) {
    if (!std::exchange(dynamic_cast<UetDelivery&>(*qp.delivery).awaits_pacer, true)) {
        m_turns.push(&qp);
        plan();
    }
}

void CreditPacer::plan() {
    if (!m_timer) {
        m_timer.emplace(m_core.calendar, Callback<>::to<&CreditPacer::grant>(this));
    }
    m_timer->set(std::max(m_free_at, m_core.calendar.now()));
}

void CreditPacer::grant() {
    QueuePair& qp = *m_turns.take();
    // The QP may have been reset since it joined the line.
    auto* delivery = dynamic_cast<UetDelivery*>(qp.delivery);
    if (delivery != nullptr && std::exchange(delivery->awaits_pacer, false)) {
        transport::UetTarget& target = delivery->target;
        const std::uint32_t most =
            m_core.parameters.congestion.uet.pull * qp.context.mtu / wire::kCreditUnitBytes;
        const std::uint32_t units = std::min(target.credit_owed(), most);
        m_free_at = m_core.calendar.now() +
                    m_needs.port->total_rate().time_for(units * wire::kCreditUnitBytes);
        m_needs.replies->send_control(qp, {}, target.grant(units));
        if (target.credit_owed() > 0) {
            review(qp);
        }
    }
    if (!m_turns.empty()) {
        plan();
    }
}

}  // namespace hcasim::hca
