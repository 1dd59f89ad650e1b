#include "models/hca/throttles.h"

namespace hcasim::hca {

void Throttles::on_notification(QueuePair& qp) {
    if (m_core.parameters.congestion.algorithm != congestion::Algorithm::none) {
        ++m_core.counters.rp_cnp_handled;
        m_throttles.try_emplace(qp.number, m_core, qp).first->second.on_notification();
    }
}

Throttles::Throttle::Throttle(Core& core, QueuePair& qp)
    : m_core(core),
      m_qp(qp),
      m_timer(core.calendar, Callback<>::to<&Throttle::on_deadline>(this)) {}

void Throttles::Throttle::on_notification() {
    if (!m_reaction || m_epoch != m_qp.send_ring.epoch) {
        m_reaction = congestion::make_reaction(m_core.parameters.congestion);
        m_epoch = m_qp.send_ring.epoch;
    }
    m_reaction->on_notification(m_core.calendar.now());
    apply();
}

void Throttles::Throttle::on_deadline() {
    if (m_epoch == m_qp.send_ring.epoch) {
        m_reaction->on_deadline(m_core.calendar.now());
        apply();
    }
}

void Throttles::Throttle::apply() {
    m_qp.congested_rate = m_reaction->rate(m_core.port->rate());
    m_core.signal.configure_turns(m_qp);
    m_timer.set(m_reaction->next_deadline());
}

}  // namespace hcasim::hca
