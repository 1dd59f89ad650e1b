#include "models/hca/send/outlet.h"

namespace hcasim::hca {

Outlet::Outlet(const Parameters& parameters, std::uint32_t capacity)
    : m_grant_bytes(parameters.grant_bytes()),
      m_room(link::lane_bit(parameters.link.lanes) - 1),
      m_arbiters(parameters.link.lanes,
                 [&own = parameters.core] {
                     return own.arbiter_factory ? own.arbiter_factory()
                                                : make_arbiter(own.arbitration);
                 }),
      m_capacity(capacity) {
    m_free_bytes.fill(capacity);
}

void Outlet::resume(QueuePair& qp, std::uint8_t lane) {
    m_resumed.resize(m_free_bytes.size());
    m_resumed[lane].push(&qp);
    m_resuming |= link::lane_bit(lane);
}

Turn Outlet::take_resumed() {
    const auto lane =
        static_cast<std::uint8_t>(std::countr_zero(static_cast<LaneMask>(m_room & m_resuming)));
    QueuePair* qp = m_resumed[lane].take();
    if (m_resumed[lane].empty()) {
        m_resuming ^= link::lane_bit(lane);
    }
    return {qp, lane};
}

}  // namespace hcasim::hca
