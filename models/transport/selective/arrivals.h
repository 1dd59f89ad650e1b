#pragma once

#include <optional>

#include "models/transport/selective/psn_window.h"
#include "models/wire/headers.h"

namespace hcasim::transport {

/// Selective recovery at the responder: the packets that have come ahead of their turn.
class Arrivals {
public:
    Arrivals() = default;
    explicit Arrivals(std::uint32_t window)
        : m_arrived(window), m_held(window), m_ends_message(window) {}

    bool any() const { return m_count > 0; }
    bool has(Psn psn) const { return m_arrived.test(psn); }
    /// Whether the packet waits in the adapter's reorder buffer, and is not yet in memory.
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

    /// Records that an early packet was dropped because the reorder buffer was full.
    void refuse(Psn psn) {
        const Span known = m_refused.value_or(Span{psn, psn});
        m_refused = {psn.precedes(known.first) ? psn : known.first,
                     known.last.precedes(psn) ? psn : known.last};
    }

    bool has_refused() const { return m_refused.has_value(); }

    /// Forgets the dropped packets, once the requester has been told and will resend them all.
    void forget_refusals() { m_refused.reset(); }

    /// Whether the packet that is now expected may be one that refuse() recorded as dropped.
    bool reaches_refusal(Psn expected) {
        if (m_refused && m_refused->last.precedes(expected)) {
            m_refused.reset();
        }
        return m_refused && !has(expected) && !expected.precedes(m_refused->first);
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
    struct Span {
        Psn first;
        Psn last;

        bool operator==(const Span&) const = default;
    };

    std::uint32_t m_count = 0;
    std::optional<Span> m_refused;
    PsnWindow m_arrived;
    PsnWindow m_held;
    PsnWindow m_ends_message;
};

}  // namespace hcasim::transport
