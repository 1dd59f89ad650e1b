#pragma once

#include "models/transport/psn_window.h"

namespace hcasim::transport {

/// Selective recovery at the responder: the packets that have come ahead of their turn.
class Arrivals {
public:
    bool any() const { return m_count > 0; }
    bool has(Psn psn) const { return m_arrived.test(psn); }
    /// Waiting in the adapter's reorder buffer, rather than already in memory.
    bool is_held(Psn psn) const { return m_held.test(psn); }
    bool ends_message(Psn psn) const { return m_ends_message.test(psn); }

    void add(Psn psn, bool held, bool ends_message) {
        m_arrived.set(psn);
        m_held.set(psn, held);
        m_ends_message.set(psn, ends_message);
        ++m_count;
    }

    void remove(Psn psn) {
        m_count -= has(psn) ? 1 : 0;
        for (PsnWindow* flags : {&m_arrived, &m_held, &m_ends_message}) {
            flags->set(psn, false);
        }
    }

    /// Fills in a selective ACK for the 64 PSNs that end at the latest arrival, or else for those
    /// that follow the expected one.
    void describe(Psn expected, Psn latest, wire::TransportHeader& header) const {
        const bool far_ahead =
            latest.since(expected) > wire::kSackBits && !latest.precedes(expected);
        header.sack_base = far_ahead ? latest - (wire::kSackBits - 1) : expected + 1;
        header.sack_bitmap = m_arrived.word_from(header.sack_base);
    }

    bool operator==(const Arrivals&) const = default;

private:
    std::uint32_t m_count = 0;
    PsnWindow m_arrived;
    PsnWindow m_held;
    PsnWindow m_ends_message;
};

}  // namespace hcasim::transport
