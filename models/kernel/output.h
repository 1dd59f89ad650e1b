#pragma once

#include <algorithm>

#include "models/base/ring.h"
#include "models/kernel/kernel.h"
#include "models/kernel/link_ends.h"

namespace hcasim::kernel {

/// A stage's way out. The next stage pushes back by withholding END_REQ. What the owner sends in
/// the meantime waits here, so an owner takes on no new work while blocked().
template <class Item>
class Output : public Initiator<Item> {
public:
    explicit Output(Callback<> on_unblocked = {}) : m_on_unblocked(on_unblocked) {}

    bool blocked() const { return m_blocked; }

    void send(Item item) {
        if (m_blocked) {
            m_backlog.push(item);
            return;
        }
        sc_core::sc_time delay;
        if (m_held_until != Time{}) [[unlikely]] {
            delay = annotation_for(std::max(m_held_until, systemc_now()));
        }
        m_blocked = this->forward(item, tlm::BEGIN_REQ, delay) == tlm::TLM_ACCEPTED;
    }

    /// What is sent from now on is annotated to arrive no sooner than this.
    void hold_until(Time when) { m_held_until = std::max(m_held_until, when); }

private:
    tlm::tlm_sync_enum nb_transport_bw(Item& /*item*/, tlm::tlm_phase& /*phase*/,
                                       sc_core::sc_time& /*delay*/) override {
        m_blocked = false;
        while (!m_blocked && !m_backlog.empty()) {
            send(m_backlog.take());
        }
        if (!m_blocked) {
            m_on_unblocked();
        }
        return tlm::TLM_COMPLETED;
    }

    bool m_blocked = false;
    Time m_held_until;
    Ring<Item> m_backlog;
    Callback<> m_on_unblocked;
};

}  // namespace hcasim::kernel
